"""What a Station adapter does: only what the protocol leaves to each vendor.

A Python adapter is a class with these methods, plain or async, and the control API is the same
calls over HTTP. Arguments and results are JSON, as the control schema defines it.
"""

from typing import Protocol

from stationcheck.engine.adapter import Call, CallTable
from stationcheck.jsondata import JsonObject


class Capabilities(Protocol):
    async def capabilities(self) -> JsonObject:
        """Name the optional hooks on offer, the Station's time and its limits. Required."""


class Devices(Protocol):
    async def create_device(self, account_id: JsonObject | None = None) -> JsonObject:
        """Make an active device with a session, on the given account or a new one. Required."""


class Revocation(Protocol):
    async def revoke_device(self, account_id: JsonObject, device_id: str) -> JsonObject:
        """Hook `revocation`. Revoke the device. Return once the Station has accepted that."""


class Agents(Protocol):
    async def create_agent(self, controller_account_id: JsonObject) -> JsonObject:
        """Hook `agents`. Make an active Agent of that controller, with a runtime key, and a
        session that may propose drafts and list and acknowledge deliveries.
        """

    async def replace_agent_key(self, account_id: JsonObject) -> JsonObject:
        """Hook `agents`. Replace the Agent's key authorization, and open a session under it."""


class Approvals(Protocol):
    async def request_approval(self, account_id: JsonObject) -> JsonObject:
        """Hook `approvals`. Have a new runtime of this Agent ask its controller for approval."""

    async def withdraw_approval(
        self, account_id: JsonObject, approval_request_id: str
    ) -> JsonObject:
        """Hook `approvals`. End that request of the Agent's, in any way."""


class Welcomes(Protocol):
    async def deliver_welcome(self, account_id: JsonObject, verification_method: str) -> JsonObject:
        """Hook `welcomes`. Have one MLS Welcome queued for that device or Agent runtime."""


class Realms(Protocol):
    async def create_realm(self, member_account_ids: list[JsonObject]) -> JsonObject:
        """Hook `realms`. Make a Realm that these accounts have joined. The first creates it."""


class Federation(Protocol):
    async def create_peer(self) -> JsonObject:
        """Hook `federation`. Give credentials that the Station knows as a trusted peer's."""


class StationWrite(Protocol):
    async def write_station_value(
        self,
        account_id: JsonObject,
        key: str,
        expected_server_revision: int,
        content: JsonObject | None,
    ) -> JsonObject:
        """Hook `station_write`. Write or remove a station_cas key by the Station's own path."""


class Gc(Protocol):
    async def collect(self, account_id: JsonObject, after_ms: int) -> JsonObject:
        """Hook `gc`. Run every collector over this account alone, under its usual rules, as if
        `after_ms` had passed. Name the keys whose tombstones were collected.
        """


class Clock(Protocol):
    async def advance_clock(self, ms: int) -> JsonObject:
        """Hook `clock`. Move the Station's time forward for good."""

    async def renew_session(self, account_id: JsonObject, device_id: str) -> JsonObject:
        """Hook `clock`. Open a new session for the device, whose last one may have expired."""


class Restart(Protocol):
    async def restart(self) -> JsonObject:
        """Hook `restart`. Stop the Station and start it on the same storage and URL. Return once
        the old instance takes no more requests. Sessions must stay valid.
        """


class Kill(Protocol):
    async def kill(self) -> JsonObject:
        """Hook `kill`. As `restart`, but end the Station as SIGKILL does, with no time to save."""


CAPABILITIES = Call("capabilities/get", Capabilities.capabilities, "nothing", "capabilities")
CREATE_DEVICE = Call("devices/create", Devices.create_device, "create_device", "device")
REVOKE_DEVICE = Call("revocation/revoke", Revocation.revoke_device, "device_of_account", "done")
CREATE_AGENT = Call("agents/create", Agents.create_agent, "create_agent", "agent")
REPLACE_AGENT_KEY = Call("agents/replace_key", Agents.replace_agent_key, "account", "agent")
REQUEST_APPROVAL = Call("approvals/request", Approvals.request_approval, "account", "approval")
WITHDRAW_APPROVAL = Call(
    "approvals/withdraw", Approvals.withdraw_approval, "withdraw_approval", "done"
)
DELIVER_WELCOME = Call("welcomes/deliver", Welcomes.deliver_welcome, "deliver_welcome", "welcomed")
CREATE_REALM = Call("realms/create", Realms.create_realm, "create_realm", "realm")
CREATE_PEER = Call("federation/create_peer", Federation.create_peer, "nothing", "with_session")
WRITE_STATION_VALUE = Call(
    "station_write/write", StationWrite.write_station_value, "write_station_value", "written"
)
COLLECT = Call("gc/collect", Gc.collect, "collect", "collected")
ADVANCE_CLOCK = Call("clock/advance", Clock.advance_clock, "advance_clock", "time")
RENEW_SESSION = Call(
    "clock/renew_session", Clock.renew_session, "device_of_account", "with_session"
)
RESTART = Call("restart/restart", Restart.restart, "nothing", "done")
KILL = Call("kill/kill", Kill.kill, "nothing", "done")

CALLS = CallTable(
    title="stationcheck control API for Arkret Stations",
    schema="control",
    calls=tuple(call for call in list(globals().values()) if isinstance(call, Call)),
    secret_members=frozenset({"signing_key", "proof_key", "hpke_private_key", "grant", "token"}),
)
HOOKS = frozenset(call.route.partition("/")[0] for call in CALLS.calls) - {
    "capabilities",
    "devices",
}
