"""What a Station adapter does: only what the protocol leaves to each vendor.

A Python adapter is a class with these methods, plain or async, and the control API is the same
calls over HTTP. Arguments and results are JSON, as the control schema defines it.
"""

from typing import Protocol

from stationcheck.engine.adapters.calls import CallTable
from stationcheck.jsondata import JsonObject

CALLS = CallTable(
    title="stationcheck control API for Arkret Stations",
    schema="control",
    secret_members=frozenset({"signing_key", "proof_key", "hpke_private_key", "grant", "token"}),
)


class Capabilities(Protocol):
    @CALLS.add("capabilities/get", "nothing", "capabilities")
    async def capabilities(self) -> JsonObject:
        """Name the optional hooks on offer, the Station's time and its limits. Required."""


class Devices(Protocol):
    @CALLS.add("devices/create", "create_device", "device")
    async def create_device(self, account_id: JsonObject | None = None) -> JsonObject:
        """Make an active device with a session, on the given account or a new one. Required."""


class Revocation(Protocol):
    @CALLS.add("revocation/revoke", "device_of_account", "done")
    async def revoke_device(self, account_id: JsonObject, device_id: str) -> JsonObject:
        """Hook `revocation`. Revoke the device. Return once the Station has accepted that."""


class Agents(Protocol):
    @CALLS.add("agents/create", "create_agent", "agent")
    async def create_agent(self, controller_account_id: JsonObject) -> JsonObject:
        """Hook `agents`. Make an active Agent of that controller, with a runtime key, and a
        session that may propose drafts and list and acknowledge deliveries.
        """

    @CALLS.add("agents/replace_key", "account", "agent")
    async def replace_agent_key(self, account_id: JsonObject) -> JsonObject:
        """Hook `agents`. Replace the Agent's key authorization, and open a session under it."""


class Approvals(Protocol):
    @CALLS.add("approvals/request", "account", "approval")
    async def request_approval(self, account_id: JsonObject) -> JsonObject:
        """Hook `approvals`. Have a new runtime of this Agent ask its controller for approval."""

    @CALLS.add("approvals/withdraw", "withdraw_approval", "done")
    async def withdraw_approval(
        self, account_id: JsonObject, approval_request_id: str
    ) -> JsonObject:
        """Hook `approvals`. End that request of the Agent's, in any way."""


class Welcomes(Protocol):
    @CALLS.add("welcomes/deliver", "deliver_welcome", "welcomed")
    async def deliver_welcome(self, account_id: JsonObject, verification_method: str) -> JsonObject:
        """Hook `welcomes`. Have one MLS Welcome queued for that device or Agent runtime."""


class Realms(Protocol):
    @CALLS.add("realms/create", "create_realm", "realm")
    async def create_realm(
        self, member_account_ids: list[JsonObject], history_access: str
    ) -> JsonObject:
        """Hook `realms`. Make a private Realm that these accounts have joined, in this order.
        The first creates it.
        """

    @CALLS.add("realms/join", "membership", "committed")
    async def join_stream(self, stream_ref: JsonObject, account_id: JsonObject) -> JsonObject:
        """Hook `realms`. Have the account join the Realm or Circle. Name the Event that did it."""

    @CALLS.add("realms/leave", "membership", "committed")
    async def leave_stream(self, stream_ref: JsonObject, account_id: JsonObject) -> JsonObject:
        """Hook `realms`. Have the account leave, and lose its access. Name the Event."""

    @CALLS.add("realms/post", "post_messages", "posted")
    async def post_messages(
        self, stream_ref: JsonObject, account_id: JsonObject, texts: list[str]
    ) -> JsonObject:
        """Hook `realms`. Have the member commit one plaintext message for each text, in order."""


class Circles(Protocol):
    @CALLS.add("circles/create", "create_circle", "circle")
    async def create_circle(
        self, realm_id: str, account_id: JsonObject, member_account_ids: list[JsonObject]
    ) -> JsonObject:
        """Hook `circles`. Make a Circle whose existence only its members may know."""


class Sidecars(Protocol):
    @CALLS.add("sidecars/create", "create_sidecar", "sidecar")
    async def create_sidecar(self, realm_id: str, account_id: JsonObject) -> JsonObject:
        """Hook `sidecars`. Make a Sidecar with a first Commit, which no other member may see."""


class Mentions(Protocol):
    @CALLS.add("mentions/mention", "mention", "committed")
    async def mention(
        self, stream_ref: JsonObject, account_id: JsonObject, mentioned_account_id: JsonObject
    ) -> JsonObject:
        """Hook `mentions`. Have the member commit an Event that notifies the other one."""


class Lag(Protocol):
    @CALLS.add("lag/fall_behind", "stream", "done")
    async def fall_behind(self, stream_ref: JsonObject) -> JsonObject:
        """Hook `lag`. Serve the account stream from a state that lacks this stream's newest Commit,
        and no other, and can still catch up, as a replica that is behind would. Fake no error.
        """

    @CALLS.add("lag/catch_up", "stream", "done")
    async def catch_up(self, stream_ref: JsonObject) -> JsonObject:
        """Hook `lag`. Let that state catch up, and return once it has."""


class Mls(Protocol):
    """These build and sign. The runner submits what they return, later or never."""

    @CALLS.add("mls/build_genesis", "build_genesis", "built_event")
    async def build_genesis(
        self, stream_ref: JsonObject, account_id: JsonObject, verification_method: str
    ) -> JsonObject:
        """Hook `mls`. Build the ak.mls.genesis Event of a new group that holds only its author."""

    @CALLS.add("mls/build_commit", "build_commit", "built_commit")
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

    @CALLS.add("mls/build_message", "build_message", "built_event")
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
    @CALLS.add("second_station/create_twin", "device_of_account", "twin")
    async def create_twin(self, account_id: JsonObject, device_id: str) -> JsonObject:
        """Hook `second_station`. At another Station that runs the same software, make an account
        of the same principal, and a device with the same id if you can.
        """


class Federation(Protocol):
    @CALLS.add("federation/create_peer", "nothing", "with_session")
    async def create_peer(self) -> JsonObject:
        """Hook `federation`. Give credentials that the Station knows as a trusted peer's."""


class Peers(Protocol):
    @CALLS.add("peers/trust", "trust_peer", "done")
    async def trust_peer(
        self,
        service_id: str,
        trust_domain: str,
        url: str,
        verification_method: str,
        public_key: str,
        did_log: list[JsonObject],
    ) -> JsonObject:
        """Hook `peers`. Have the Station take this peer, which the runner plays, for a resolved
        and allowed one, and reach it at `url` instead of the endpoint in its DID document.
        """


class RemoteMembers(Protocol):
    @CALLS.add("remote_members/join", "join_remote_member", "committed")
    async def join_remote_member(
        self, realm_id: str, account_id: JsonObject, device: JsonObject, station: JsonObject
    ) -> JsonObject:
        """Hook `remote_members`. Have this account of a trusted peer join a Realm of yours.
        Sign as its device and as its Station where you must. Let the peer see the Realm's
        plaintext. Name the Event of the join.
        """


class StationWrite(Protocol):
    @CALLS.add("station_write/write", "write_station_value", "written")
    async def write_station_value(
        self,
        account_id: JsonObject,
        key: str,
        expected_server_revision: int,
        content: JsonObject | None,
    ) -> JsonObject:
        """Hook `station_write`. Write or remove a station_cas key by the Station's own path."""


class Gc(Protocol):
    @CALLS.add("gc/collect", "collect", "collected")
    async def collect(self, account_id: JsonObject, after_ms: int) -> JsonObject:
        """Hook `gc`. Run every collector over this account alone, under its usual rules, as if
        `after_ms` had passed. Name the keys whose tombstones were collected.
        """


class Clock(Protocol):
    @CALLS.add("clock/advance", "advance_clock", "time")
    async def advance_clock(self, ms: int) -> JsonObject:
        """Hook `clock`. Move the Station's time forward for good."""

    @CALLS.add("clock/renew_session", "device_of_account", "with_session")
    async def renew_session(self, account_id: JsonObject, device_id: str) -> JsonObject:
        """Hook `clock`. Open a new session for the device, whose last one may have expired."""


class Restart(Protocol):
    @CALLS.add("restart/restart", "nothing", "done")
    async def restart(self) -> JsonObject:
        """Hook `restart`. Stop the Station and start it on the same storage and URL. Return once
        the old instance takes no more requests. Sessions must stay valid.
        """


class Kill(Protocol):
    @CALLS.add("kill/kill", "nothing", "done")
    async def kill(self) -> JsonObject:
        """Hook `kill`. As `restart`, but end the Station as SIGKILL does, with no time to save."""


HOOKS = CALLS.capabilities - {"capabilities", "devices"}
