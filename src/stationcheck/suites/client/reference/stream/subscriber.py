"""The account stream: each frame and its cursor in one transaction (Client Sync §2, §12.3)."""

from collections.abc import Sequence
from dataclasses import dataclass

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.account_data.revisions import Registers
from stationcheck.suites.client.reference.deliveries.inbox import Inbox
from stationcheck.suites.client.reference.drafts.intents import Intents
from stationcheck.suites.client.reference.failures import ClientError, Jump, Refused, Unreadable
from stationcheck.suites.client.reference.realms.buckets import Buckets
from stationcheck.suites.client.reference.store import Store
from stationcheck.suites.client.reference.stream.baselines import Baseline
from stationcheck.suites.client.reference.wire import Wire

_CURSOR = "cursor"
_DEAD_CURSOR = (
    *("cursor_expired", "cursor_integrity_invalid", "cursor_unrecognized", "cursor_revoked"),
    *("stream_resync_required", "stream_dropped", "param_invalid"),
)


@dataclass
class Subscriber:
    store: Store
    wire: Wire
    baseline: Baseline
    registers: Registers
    intents: Intents
    inbox: Inbox
    buckets: Buckets
    realm_ids: Sequence[str]

    def sync(self) -> None:
        self.inbox.settle()  # what a crash or a failed handler has left
        try:
            self.round()
        except Refused as refusal:
            self.on_refusal(refusal)

    def on_refusal(self, refusal: Refused) -> None:
        """Any other, revision_stale among them, leaves the cursor for the next round."""
        if not (refusal.op is Op.SUBSCRIBE and refusal.code in _DEAD_CURSOR and self.cursor()):
            raise refusal
        self.discard_cursor()
        self.round()

    def round(self) -> None:
        unreadable: list[Unreadable] = []
        for frame in self.wire.frames(self.query()):
            if frame["kind"] == "resync_required":
                self.discard_cursor()
            elif frame["kind"] == "unauthorized":
                raise ClientError("the session has lost its authority")
            elif "cursor" in frame:
                unreadable += self.take(frame)
        if unreadable:
            raise unreadable[0]

    def query(self) -> dict[str, str]:
        query = {"catchup": "true"}
        if self.realm_ids:
            query["filter"] = encode({"realm_ids": sorted(self.realm_ids)}).decode()
        if cursor := self.cursor():
            return query | {"after": cursor}
        with self.store.transaction():
            self.baseline.begin()
        return query

    def take(self, frame: JsonObject) -> list[Unreadable]:
        try:
            unreadable = self.commit(frame)
        except Jump as jump:
            with self.store.transaction():
                self.buckets.recover(jump.stream_ref)
            raise
        self.inbox.settle()
        return unreadable

    def commit(self, frame: JsonObject) -> list[Unreadable]:
        with self.store.transaction():
            unreadable = self.apply(frame)
            self.save_cursor(frame["cursor"])
        return unreadable

    def apply(self, frame: JsonObject) -> list[Unreadable]:
        if segment := frame.get("baseline"):
            self.baseline.before_page(segment)
        self.buckets.apply_all(frame.get("realms", {}), self.realm_ids)
        unreadable = self.registers.apply_all(frame.get("account_data", {"events": []}))
        if container := frame.get("agent_draft_pending_intents"):
            self.intents.apply_all(container)
        self.inbox.receive(frame.get("to_device", {}))
        self.inbox.notify(frame.get("notifications", {"items": []}))
        if segment:
            self.baseline.after_page(segment)
        return unreadable

    def cursor(self) -> str | None:
        """It is bound to its filter, so it is of no use once other Realms are followed."""
        token, realm_ids = self.store.note(_CURSOR) or (None, None)
        return token if realm_ids == sorted(self.realm_ids) else None

    def save_cursor(self, token: str) -> None:
        self.store.set_note(_CURSOR, [token, sorted(self.realm_ids)])

    def discard_cursor(self) -> None:
        self.store.set_note(_CURSOR, None)
