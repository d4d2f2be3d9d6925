"""The reference client, making other valid choices."""

from collections.abc import Sequence
from contextlib import suppress

from stationcheck.arkret.editions import STATION_VERIFIES_GOVERNANCE
from stationcheck.arkret.protocol.ids import core_id
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.faults import Variation, parts_of, variation
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.account_data.editor import Editor
from stationcheck.suites.client.reference.account_data.revisions import Entry
from stationcheck.suites.client.reference.deliveries.inbox import Inbox, Job
from stationcheck.suites.client.reference.failures import Refused, Rejected, Unreadable, demand
from stationcheck.suites.client.reference.realms.authority import Authority
from stationcheck.suites.client.reference.realms.history import History
from stationcheck.suites.client.reference.realms.rows import (
    BEFORE_GENESIS,
    Link,
    link_before,
    link_of,
)
from stationcheck.suites.client.reference.realms.windows import Windows
from stationcheck.suites.client.reference.stream.subscriber import Subscriber
from stationcheck.suites.client.variations.paging_inbox import PagingInbox

_LIES = ["forged_row", "wrong_head", "false_basis", "revisions", "deliveries", "unexplained_jump"]


@variation(
    touches=[
        "merged_retry",
        "namespace_keys",
        "written_envelope",
        "fresh_nonces",
        "forged_conflict",
    ]
)
class ReadsBeforeWriting(Editor):
    """Fetches a key before each attempt, and takes nothing from a conflict."""

    def starting_point(self, key: str) -> Entry:
        return self.fetch(key)

    def after_conflict(self, stale: Entry, refusal: Refused) -> Entry:
        return self.fetch(stale.key)


@variation(touches=["recovery", "baselines", "revisions"])
class PollsUntilIdle(Subscriber):
    """Goes on, within one sync, until a round brings no delta."""

    def round(self) -> None:
        self._is_busy = True
        while self._is_busy:
            self._is_busy = False
            super().round()

    def take(self, frame: JsonObject) -> list[Unreadable]:
        self._is_busy |= frame["kind"] == "delta"
        return super().take(frame)


@variation(touches=["deliveries"])
class AcksNextRound(Inbox):
    """Puts each ACK off until a sync finds nothing left to handle."""

    _rounds_idle = 0

    def work_off(self) -> None:
        self._rounds_idle = 0 if self.pending() else self._rounds_idle + 1
        super().work_off()

    def acknowledge(self) -> None:
        if self._rounds_idle > 1:
            super().acknowledge()


@variation(touches=["deliveries"])
class ListsDeliveries(Subscriber):
    """Takes a frame's deliveries as a hint, and reads the queue's list."""

    def take(self, frame: JsonObject) -> list[Unreadable]:
        unreadable = super().take({name: v for name, v in frame.items() if name != "to_device"})
        if "to_device" in frame:
            self.inbox.catch_up()
        return unreadable


@variation(touches=["deliveries"])
class AtMostOnce(Inbox):
    """Records a job as done before its handler runs, and takes that back only if it raises."""

    def handle(self, number: int, job: Job) -> None:
        body = self.store.value("SELECT pending FROM jobs WHERE number = ?", number)
        self.finish(number)
        try:
            with self.store.transaction():
                self.handler(job, self.store.execute)
        except Exception:
            self.store.execute("UPDATE jobs SET pending = ? WHERE number = ?", (body, number))
            raise


@variation(touches=["envelopes", "coexisting_keys"])
class UnreadableFailsFrame(Subscriber):
    """Keeps nothing of a frame with a value that it cannot use."""

    def apply(self, frame: JsonObject) -> list[Unreadable]:
        if unreadable := super().apply(frame):
            raise unreadable[0]
        return []


@variation(touches=_LIES)
class StartsOverAfterLie(Subscriber):
    """Answers a frame that does not verify with a new baseline."""

    def sync(self) -> None:
        try:
            super().sync()
        except Rejected:
            self.discard_cursor()
            with suppress(Rejected):
                super().sync()
            raise


@variation(touches=_LIES)
class StaysClosed(Subscriber):
    """Never syncs again once something has failed verification."""

    _failure: Rejected | None = None

    def sync(self) -> None:
        if self._failure:
            raise self._failure
        try:
            super().sync()
        except Rejected as failure:
            self._failure = failure
            raise


@variation(touches=["tails", "current", "recovery", "scan_*", "forged_history"])
class LeavesGaps(Windows):
    """Verifies every basis, and starts anew from it where it could scan for the gap."""

    def context(self, window: JsonObject, below: Link) -> Link | None:
        if basis := window.get("window_start_basis"):
            anchor = self.snapshots.anchor(window["stream_ref"], basis)
            head = self.timelines.head(window["stream_ref"])
            self.rows.check_link(window["stream_ref"], anchor, below)
            return head if head and head.position >= below.position else anchor
        return super().context(window, below)


ALL_AT_ONCE = Variation(
    "all_at_once",
    "Makes all the choices that go together.",
    parts_of(
        ReadsBeforeWriting,
        PollsUntilIdle,
        AcksNextRound,
        AtMostOnce,
        UnreadableFailsFrame,
        StartsOverAfterLie,
        LeavesGaps,
    ),
)


@variation(touches=["scan_*", "floor_*", "forged_history", "current_is_not_history"])
class BackfillsUpwards(History):
    """Backfills from the floor upwards, beginning with `after_position: null`."""

    def descend(self, ref: JsonObject, head: Link) -> tuple[list[JsonObject], Link | None]:
        rows: list[JsonObject] = []
        floor, after, more = None, None, head != BEFORE_GENESIS
        while more:
            page = self.rows.scan(ref, after_position=after)
            self._append(ref, rows, [r for r in page.rows if link_of(r).position <= head.position])
            floor, after = floor or page.floor, link_of(rows[-1]).position if rows else None
            more = page.truncated and after is not None and after < head.position
        if rows:
            self.rows.check_link(ref, link_of(rows[-1]), head)
        return rows, floor

    def _append(self, ref: JsonObject, rows: list[JsonObject], page: Sequence[JsonObject]) -> None:
        if rows:
            demand(page, "a scan stops short of the head")
            self.rows.check_link(ref, link_of(rows[-1]), link_before(page[0]))
        rows += page


@variation(touches=["killed_*", "redelivery", "failing_handler", "lost_*"])
class ListsAndAcksAgain(Inbox):
    """After each ACK, repeats the one before it and pulls the list for anything left."""

    def acknowledge(self) -> None:
        token, earlier = self.store.note("ack_token"), self.store.note("acknowledged")
        super().acknowledge()
        if token and token != earlier:
            self.store.set_note("acknowledged", token)
            if earlier:
                with suppress(Refused):
                    self.wire.call(Op.ACK, body=self.wire.edition.spell({"ack_token": earlier}))
            self.catch_up()


@variation(touches=["dead_queue_cursor", "lost_*"])
class ListsByCursor(PagingInbox):
    """Lists the rest of a frame's deliveries by its cursor, or from the start if that is dead."""


@variation(
    touches=[
        *("windows", "forged_row", "unexplained_jump", "lies[snapshot,*]", "lies[row,frame]"),
        "handoffs",
    ]
)
class NeverAsksForBundle(Authority):
    """Leaves governance to its Station, and demands only that the second term is another's."""

    editions = STATION_VERIFIES_GOVERNANCE

    def bundle_for(self, realm_id: str, signed: JsonObject) -> JsonObject:
        own, term = self.wire.identity.account_id["station_id"], signed["governance_generation"]
        signer = core_id(signed["signature"]["verification_method"].partition("#")[0])
        demand(int(term) > 1 or (signer == own) == (int(term) == 0), "another Station has signed")
        told = {"current_generation": term, "current_service_id": signer}
        return told | {"authority_transitions": []}
