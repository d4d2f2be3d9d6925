"""Faults that `scenarios/stream/cursors.py` must catch."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from stationcheck.arkret.editions import OPAQUE_CURSORS
from stationcheck.arkret.official.ids import CURSOR_OPAQUE
from stationcheck.arkret.protocol.cursor_form import claims_of
from stationcheck.arkret.protocol.encoding import now_ms, timestamp
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.client.mutants.common import read_whole
from stationcheck.suites.client.reference.failures import ClientError, Refused
from stationcheck.suites.client.reference.realms.rows import Rows
from stationcheck.suites.client.reference.realms.tails import Tails
from stationcheck.suites.client.reference.stream.baselines import Baseline
from stationcheck.suites.client.reference.stream.subscriber import Subscriber
from stationcheck.suites.client.variations.paging_inbox import PagingInbox


@mutant(breaks="CS-2.2-1", also=["AD-5.5-8", "CS-2.3-1"])
class CursorInMemory(Subscriber):
    """Starts without a cursor each time that it is started."""

    _has_synced = False

    def sync(self) -> None:
        if not self._has_synced:
            self.discard_cursor()
        self._has_synced = True
        super().sync()


@mutant(breaks="CS-2.2-1", also=["CS-12.3.2-1", "CS-12.3.2-5"])
class AnyErrorResets(Subscriber):
    """Starts over after every refusal."""

    def on_refusal(self, refusal: Refused) -> None:
        if refusal.op is Op.SUBSCRIBE:
            self.discard_cursor()
        raise refusal


@mutant(breaks="CS-12.3.1-1", also=["CS-2.2-1"])
class UnrecognizedIsTransient(Subscriber):
    """Knows two of the three cursor errors, and retries after the third."""

    editions = OPAQUE_CURSORS

    def on_refusal(self, refusal: Refused) -> None:
        if refusal.code == "cursor_unrecognized":
            raise refusal
        super().on_refusal(refusal)


@mutant(breaks="CS-12.3.1-1", also=["CS-2.2-1", "CS-3.3-8"])
class BaselineOnlyAdds(Baseline):
    """Never drops what a new baseline lacks."""

    def reconcile(self, channel: str) -> None:
        pass


@mutant(breaks="CS-12.3.1-2")
class ResetWipesCommits(Subscriber):
    """Empties its Realm tables along with the cursor."""

    def discard_cursor(self) -> None:
        super().discard_cursor()
        for table in ("heads", "stream_rows"):
            self.store.execute(f"DELETE FROM {table}")


@mutant(breaks="CS-12.3-1")
class FallsBackOnInviter(Rows):
    """Scans at an invite's locator when its own Station is unavailable."""

    def ask(self, asking: JsonObject) -> JsonObject:
        try:
            return super().ask(asking)
        except Refused:
            for url in self._locators(asking["realm_id"]):
                identity = replace(self.wire.identity, station_url=url)
                with suppress(ClientError):
                    return replace(self.wire, identity=identity).call(Op.SCAN, body=asking)
            raise

    def _locators(self, realm_id: str) -> list[str]:
        invites = self.wire.call(Op.GET, key="ak.account.invite_delivery")["content"]
        return [
            hint["endpoint_url"]
            for invite in invites["delivery_entries"]
            if invite["realm_id"] == realm_id
            for hint in invite["authority_locator_hints"]
        ]


@mutant(breaks="CS-12.3.1-1", also=["CS-3.3-8"])
class AbandonedBaselineCounts(Baseline):
    """Keeps the marks of an unfinished baseline when it starts anew, so deleted rows stay."""

    def begin(self) -> None:
        if self.store.note("unfinished"):
            self.store.set_note("snapshot_cursor", None)
        else:
            super().begin()

    def after_page(self, segment: JsonObject) -> None:
        super().after_page(segment)
        begun = {*(self.store.note("unfinished") or ()), *segment["channels"]}
        self.store.set_note("unfinished", sorted(begun - set(self.completed(segment))))


@mutant(breaks="CS-12.3.1-2")
class ResetWipesPrivateStreams(Subscriber):
    """Drops its Circles and Sidecars along with the cursor, as it may have lost them."""

    def discard_cursor(self) -> None:
        super().discard_cursor()
        for ref in self.buckets.tails.timelines.streams():
            for table in ("heads", "stream_rows") if ref["kind"] != "realm" else ():
                self.store.execute(f"DELETE FROM {table} WHERE stream = ?", (show_json(ref),))


@mutant(breaks="CS-12.3.1-1")
class RetriesDeadQueueCursor(PagingInbox):
    """Reads the queue's list by cursor, and takes a refusal of that for a passing one."""

    def on_refusal(self, refusal: Refused) -> None:
        raise refusal


@mutant(breaks="CS-12.3-1")
class TailBeforeSnapshot(Tails):
    """Scans each stream's newest rows before it has a snapshot to go on from."""

    def catch_up(self, realm_id: str, anchors: Iterable[JsonObject]) -> None:
        listed = list(anchors)
        for anchor in listed:
            self.rows.scan(anchor["stream_ref"], before_position=anchor["next_position"], limit=20)
        super().catch_up(realm_id, listed)


@mutant(breaks="CS-12.3-1")
class RecoveryReadsEverything(Subscriber):
    """After a dead cursor, reads each stream's whole history for what it may have missed."""

    def on_refusal(self, refusal: Refused) -> None:
        super().on_refusal(refusal)
        for ref in self.buckets.tails.timelines.streams():
            read_whole(self.buckets.tails.rows, ref)


@mutant(breaks=CURSOR_OPAQUE)
class ReadsCursorsExpiry(Subscriber):
    """Spares itself a refusal by dropping a cursor whose expires_at is past."""

    def cursor(self) -> str | None:
        token = super().cursor()
        expiry = claims_of(token or "").get("expires_at")
        return None if expiry and expiry < timestamp(now_ms()) else token
