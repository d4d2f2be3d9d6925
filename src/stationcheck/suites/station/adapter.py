"""What a Station adapter does: only what the protocol leaves to each vendor.

A Python adapter is a class with these methods, plain or async, and the control API is the same
calls over HTTP. Arguments and results are JSON, as the control schema defines it.
"""

from typing import Protocol

from stationcheck.engine.adapters.calls import Call, CallTable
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
    async def create_realm(
        self, member_account_ids: list[JsonObject], history_access: str
    ) -> JsonObject:
        """Hook `realms`. Make a private Realm that these accounts have joined, in this order.
        The first creates it.
        """

    async def join_stream(self, stream_ref: JsonObject, account_id: JsonObject) -> JsonObject:
        """Hook `realms`. Have the account join the Realm or Circle. Name the Event that did it."""

    async def leave_stream(self, stream_ref: JsonObject, account_id: JsonObject) -> JsonObject:
        """Hook `realms`. Have the account leave, and lose its access. Name the Event."""

    async def post_messages(
        self, stream_ref: JsonObject, account_id: JsonObject, texts: list[str]
    ) -> JsonObject:
        """Hook `realms`. Have the member commit one plaintext message for each text, in order."""


class Circles(Protocol):
    async def create_circle(
        self, realm_id: str, account_id: JsonObject, member_account_ids: list[JsonObject]
    ) -> JsonObject:
        """Hook `circles`. Make a Circle whose existence only its members may know."""


class Sidecars(Protocol):
    async def create_sidecar(self, realm_id: str, account_id: JsonObject) -> JsonObject:
        """Hook `sidecars`. Make a Sidecar with a first Commit, which no other member may see."""


class Mentions(Protocol):
    async def mention(
        self, stream_ref: JsonObject, account_id: JsonObject, mentioned_account_id: JsonObject
    ) -> JsonObject:
        """Hook `mentions`. Have the member commit an Event that notifies the other one."""


class Mls(Protocol):
    """These build and sign. The runner submits what they return, later or never."""

    async def build_genesis(
        self, stream_ref: JsonObject, account_id: JsonObject, verification_method: str
    ) -> JsonObject:
        """Hook `mls`. Build the ak.mls.genesis Event of a new group that holds only its author."""

    async def build_commit(
        self,
        stream_ref: JsonObject,
        account_id: JsonObject,
        verification_method: str,
        added: list[JsonObject],
    ) -> JsonObject:
        """Hook `mls`. Build an ak.mls.commit Event on the last accepted epoch, and its Welcomes.
        It adds these endpoints, removes whoever has left, and covers the current revision.
        """

    async def build_message(
        self,
        stream_ref: JsonObject,
        account_id: JsonObject,
        verification_method: str,
        text: str,
        encrypted: bool,
    ) -> JsonObject:
        """Hook `mls`. Build a message Event, in plaintext or under the last accepted epoch."""


class SecondStation(Protocol):
    async def create_twin(self, account_id: JsonObject, device_id: str) -> JsonObject:
        """Hook `second_station`. At another Station that runs the same software, make an account
        of the same principal, and a device with the same id if you can.
        """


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
JOIN_STREAM = Call("realms/join", Realms.join_stream, "membership", "committed")
LEAVE_STREAM = Call("realms/leave", Realms.leave_stream, "membership", "committed")
POST_MESSAGES = Call("realms/post", Realms.post_messages, "post_messages", "posted")
CREATE_CIRCLE = Call("circles/create", Circles.create_circle, "create_circle", "circle")
CREATE_SIDECAR = Call("sidecars/create", Sidecars.create_sidecar, "create_sidecar", "sidecar")
MENTION = Call("mentions/mention", Mentions.mention, "mention", "committed")
BUILD_GENESIS = Call("mls/build_genesis", Mls.build_genesis, "build_genesis", "built_event")
BUILD_COMMIT = Call("mls/build_commit", Mls.build_commit, "build_commit", "built_commit")
BUILD_MESSAGE = Call("mls/build_message", Mls.build_message, "build_message", "built_event")
CREATE_TWIN = Call(
    "second_station/create_twin", SecondStation.create_twin, "device_of_account", "twin"
)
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
HOOKS = CALLS.capabilities - {"capabilities", "devices"}
