"""Faults with previews, gaps and tails."""

from collections.abc import Iterable, Sequence

from stationcheck.arkret.client.failures import Jump, Unreadable, demand
from stationcheck.arkret.client.realms.buckets import Buckets
from stationcheck.arkret.client.realms.history import History
from stationcheck.arkret.client.realms.rows import BEFORE_GENESIS, Link, link_of
from stationcheck.arkret.client.realms.tails import Tails
from stationcheck.arkret.client.realms.windows import Windows
from stationcheck.arkret.client.subscriber import Subscriber
from stationcheck.engine.faults import mutant
from stationcheck.jsondata import JsonObject


@mutant(breaks="CS-5.2-14", also=["CS-5.2-1", "CS-5.2-21", "CS-5.2-15", "CS-12.3.3-1"])
class ShowsPreviews(Windows):
    """Shows a preview's rows, since each of them verifies."""

    def keep_preview(self, ref: JsonObject, rows: Sequence[JsonObject]) -> None:
        self.timelines.add(ref, rows)


@mutant(breaks="CS-5.2-14")
class UnflaggedIsVerified(Windows):
    """Starts from the first row's predecessor, unless the window says preview_only."""

    def context(self, window: JsonObject, below: Link) -> Link | None:
        return super().context(window, below) or (None if window.get("preview_only") else below)


@mutant(breaks="CS-5.2-16")
class PreviewFailsFrame(Subscriber):
    """Keeps nothing else of a frame that has a preview."""

    def apply(self, frame: JsonObject) -> list[Unreadable]:
        windows = (
            w for bucket in frame.get("realms", {}).values() for w in bucket.get("streams", ())
        )
        if "baseline" not in frame and any(window.get("preview_only") for window in windows):
            return super().apply({"realms": frame["realms"]})
        return super().apply(frame)


@mutant(breaks="CS-5.2-1")
class DisplayLiftsPreview(Buckets):
    """Takes state_at_window_start for the state at the window's start."""

    def apply(self, realm_id: str, bucket: JsonObject) -> None:
        super().apply(realm_id, bucket)
        for row in bucket["committed_events"] if "state_at_window_start" in bucket else ():
            self.windows.timelines.add(row["commit"]["stream_ref"], [row])


@mutant(breaks="CS-5.2-21")
class FloorLiftsPreview(History):
    """Lifts a preview once a scan has reached the floor, wherever that is."""

    def stays_preview(self, ref: JsonObject, below: Link) -> bool:
        return False


@mutant(breaks="CS-5.2-15", also=["CS-5.1-5"])
class ReachingZeroIsEnough(History):
    """Lifts a preview if a scan ends at position 0, whatever lies between."""

    def descend(self, ref: JsonObject, head: Link) -> tuple[list[JsonObject], Link | None]:
        asking = {"realm_id": ref["realm_id"], "stream_ref": ref, "limit": 1000}
        rows = self.rows.ask(asking | {"after_position": None})["committed_events"]
        for row in rows:
            self.rows.check(ref, row)
        return rows, link_of(rows[0])


@mutant(breaks="CS-12.3.3-1")
class FloorIsGap(History):
    """Takes history that does not reach position 0 for broken."""

    def check_floor(self, oldest: Link, floor: Link | None) -> None:
        super().check_floor(oldest, Link(0, oldest.commit_id))


@mutant(breaks="CS-12.3.3-1")
class JumpOnlyStops(Buckets):
    """Stops at a jump, and fetches nothing that could explain it."""

    def recover(self, ref: JsonObject) -> None:
        pass


@mutant(breaks="CS-12.3.3-1")
class StepsOverJump(Windows):
    """Goes on from the window when a scan cannot close the gap."""

    def fill_gap(self, ref: JsonObject, head: Link, below: Link) -> Link | None:
        try:
            return super().fill_gap(ref, head, below)
        except Jump:
            return below


@mutant(breaks="CS-2.2-2")
class GapResetsAccount(Subscriber):
    """Redoes the whole baseline when one window has passed over rows."""

    def round(self) -> None:
        self._has_gap = False
        super().round()
        if self._has_gap:
            self.discard_cursor()

    def apply(self, frame: JsonObject) -> list[Unreadable]:
        for bucket in () if "baseline" in frame else frame.get("realms", {}).values():
            self._has_gap |= any(window["limited"] for window in bucket.get("streams", ()))
        return super().apply(frame)


@mutant(breaks="CS-4-8")
class IgnoresStreamsLimited(Buckets):
    """Follows only the streams that a bucket has room for."""

    def fill_in(self, realm_id: str, bucket: JsonObject) -> None:
        pass


@mutant(breaks="CS-13-2", also=["CS-4-8"])
class NoSidecarTails(Tails):
    """Fetches the tails of the Realm and its Circles only."""

    def catch_up(self, realm_id: str, anchors: Iterable[JsonObject]) -> None:
        super().catch_up(realm_id, (a for a in anchors if a["stream_ref"]["kind"] != "sidecar"))


@mutant(breaks="CS-13.1-1")
class DownloadsEverything(Windows):
    """Reads a stream from its genesis when it first meets it."""

    def context(self, window: JsonObject, below: Link) -> Link | None:
        if not self.timelines.head(window["stream_ref"]) and "window_start_basis" in window:
            self.rows.scan(window["stream_ref"], after_position=None)
        return super().context(window, below)


@mutant(breaks="CS-12.3.3-1")
class FloorByPositionOnly(History):
    """Checks that a backfill ends at the floor's position, but not at the floor's Commit."""

    def check_floor(self, oldest: Link, floor: Link | None) -> None:
        demand(floor and floor.position == oldest.position, "history ends off its floor")


@mutant(breaks="CS-5.2-14")
class BackfillLiftsWholeRealm(History):
    """Lifts the previews of all a Realm's streams once one of them is scanned to position 0."""

    def stays_preview(self, ref: JsonObject, below: Link) -> bool:
        if below == BEFORE_GENESIS:
            query = "UPDATE stream_rows SET preview = 0 WHERE instr(stream, ?)"
            self.timelines.store.execute(query, (ref["realm_id"],))
        return super().stays_preview(ref, below)


@mutant(breaks="CS-5.2-21")
class LiveRowEndsPreview(History):
    """Goes by whether the stream's newest row is a preview."""

    def stays_preview(self, ref: JsonObject, below: Link) -> bool:
        return not self.timelines.verified(ref) and super().stays_preview(ref, below)
