"""Valid choices that the reference Station does not make. Each must pass every case."""

from collections.abc import Mapping
from typing import ClassVar

from stationcheck.arkret.protocol.dpop import grant_hash
from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.engine.authoring.faults import Variation, parts_of, variation
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.station.reference.account_data.key_policy import KeyPolicy
from stationcheck.suites.station.reference.account_data.operations import AccountData
from stationcheck.suites.station.reference.account_data.records import Register, Write
from stationcheck.suites.station.reference.account_data.registers import Registers
from stationcheck.suites.station.reference.account_data.write_requests import SetEvents
from stationcheck.suites.station.reference.deliveries.outbox import Outbox
from stationcheck.suites.station.reference.messages import Answer, Device, Kind, Refusal, Request
from stationcheck.suites.station.reference.problems import Problems
from stationcheck.suites.station.reference.sessions import Sessions
from stationcheck.suites.station.reference.stream.subscriptions import Subscription, Subscriptions
from stationcheck.suites.station.reference.wakeups import Wakeups


@variation(touches=["AD-5.2-*"])
class NestedDetails(Problems):
    """Puts conflict details under `details` instead of at the root."""

    def render(self, refusal: Refusal) -> Answer:
        is_about_a_register = "current_revision" in refusal.details
        nested = {"details": refusal.details} if is_about_a_register else refusal.details
        return super().render(Refusal(refusal.code, str(refusal), nested))


@variation(touches=["AD-5.2-*", "holder_access", "cursors"])
class EveryRefusalIs400(Problems):
    """Uses one status for every error code, and adds the optional Problem members."""

    def render(self, refusal: Refusal) -> Answer:
        optional = {"instance": "/requests/1", "reason_code": "refused"}
        status = 409 if refusal.code == "revision_stale" else 400  # §12.3.2 names that one
        return Answer(optional | super().render(refusal).body | {"status": status}, status)


@variation(touches=["registers"])
class CreatedIs201(AccountData):
    """Answers 201 when the key held no live value."""

    async def replace(self, request: Request) -> Answer:
        existed = self.registers.read(request.caller.account, request.key).live
        return Answer((await super().replace(request)).body, 200 if existed else 201)


@variation(touches=["registers", "*retry*"])
class RetryAlwaysReplays(Registers):
    """Gives an accepted Event its first outcome again, even after later writes."""

    outcomes: ClassVar[dict[str, Register]] = {}

    def write(self, write: Write) -> Register:
        if write.event is None:
            return super().write(write)
        event = show_json(write.event)
        if event not in self.outcomes:
            self.outcomes[event] = super().write(write)
        return self.outcomes[event]


@variation(touches=["cas_convergence", "registers", "draft_lifecycle", "revoked_cursor"])
class RetryAlwaysConflicts(Registers):
    """Compares an exact retry like any other write."""

    def is_retry(self, write: Write, current: Register) -> bool:
        return False


@variation(touches=["registers", "*delete*"])
class RefusesToDeleteNothing(Registers):
    """Refuses to delete a key that holds no value, once the revision is right."""

    def compare(self, write: Write, current: Register) -> None:
        super().compare(write, current)
        if write.is_tombstone and not current.live:
            raise Refusal("not_found", "there is nothing to delete", self.details(current))


@variation(touches=["registers", "AD-5.3-*"])
class ListsTombstones(Registers):
    """Lists deleted keys with null content, and all keys in reverse order."""

    def live(self, account: str) -> list[Register]:
        query = "SELECT key FROM registers WHERE account = ? AND updated_at IS NOT NULL"
        keys = self.database.execute(f"{query} ORDER BY key DESC", (account,)).fetchall()
        return [self.read(account, key) for (key,) in keys]


@variation(touches=["AD-5.1-5", "AD-5.3-*"])
class NeverCollects(Registers):
    """Keeps every tombstone for good."""

    def collect(self, account: str, as_of_ms: int) -> list[str]:
        return []


@variation(touches=["encrypted_values"])
class StoresAnyValue(KeyPolicy):
    """Treats a value as opaque, and validates no envelope."""

    def check_value(self, row: KeyRow, write: Write) -> None:
        pass


@variation(touches=["write_requests"])
class StrictRequests(SetEvents):
    """Refuses query parameters, and takes an envelope only as `encrypted_payload`."""

    def admit(self, request: Request, verb: Verb) -> Write:
        write = super().admit(request, verb)
        if request.query or (write.event and "body" in write.event["payload"]):
            raise Refusal("param_invalid", "unexpected parameter or member")
        return write


@variation(touches=["holder_access"])
class EndsMisusedGrants(Sessions):
    """Ends a session whose grant has come with a proof that it refuses."""

    def check_proof(self, proof: str, grant: str, bound_key: str, method: str, url: str) -> None:
        try:
            super().check_proof(proof, grant, bound_key, method, url)
        except Refusal:
            self.database.execute("DELETE FROM sessions WHERE grant_hash = ?", (grant_hash(grant),))
            raise


@variation(touches=["holder_access"])
class BearerSessions(Sessions):
    """Hands out Bearer tokens, as a server in development does."""

    def open(self, device: Device) -> JsonObject:
        return {"scheme": "Bearer", "token": super().open(device)["grant"]}

    def authenticate(self, method: str, url: str, headers: Mapping[str, str]) -> Device:
        return self.find(headers.get("Authorization", "").removeprefix("Bearer "))[0]


@variation(touches=["delivery_queue"])
class RedeliversPastCursor(Subscriptions):
    """Sends every unacknowledged delivery on each new poll, whatever the cursor says."""

    def open(self, request: Request) -> Subscription:
        subscription = super().open(request)
        subscription.place.queue = 0
        return subscription


@variation(touches=["hidden_from_*"])
class AgentsMaySubscribe(Subscriptions):
    """Serves an Agent a stream of its own account instead of refusing it."""

    def check_caller(self, caller: Device) -> None:
        if caller.kind is not Kind.AGENT:
            super().check_caller(caller)


@variation(touches=["account_stream", "delivery_queue", "realm_privacy", "*_race_*", "expired_*"])
class NeverWakes(Wakeups):
    """Lets a waiting poll run to its end, whatever happens meanwhile."""

    def wake(self, account: str) -> None:
        if self.closed:
            super().wake(account)


@variation(touches=["awkward_*", "upheavals[access]"])
class RefusesAwkwardData(Outbox):
    """Refuses a message with a NUL in it, or with an id that any sender has used."""

    def check(self, message: JsonObject) -> None:
        query = "SELECT 1 FROM identities WHERE name = ?"
        if "\\u0000" in show_json(message) or self.database.value(
            query, message["device_message_id"]
        ):
            raise Refusal("param_invalid", "this Station cannot store that message")
        super().check(message)


ALL_AT_ONCE = Variation(
    "all_at_once",
    "Makes together all the single choices that do not exclude each other.",
    parts_of(
        NestedDetails,
        EveryRefusalIs400,
        CreatedIs201,
        RetryAlwaysReplays,
        RefusesToDeleteNothing,
        ListsTombstones,
        StoresAnyValue,
        StrictRequests,
        BearerSessions,
        RedeliversPastCursor,
        AgentsMaySubscribe,
    ),
)
