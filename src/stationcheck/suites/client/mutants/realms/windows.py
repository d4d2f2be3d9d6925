"""Faults that `scenarios/realms/windows.py` must catch."""

from collections.abc import Sequence

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.client.reference.failures import Unreadable
from stationcheck.suites.client.reference.realms.buckets import Buckets
from stationcheck.suites.client.reference.realms.history import History
from stationcheck.suites.client.reference.realms.rows import BEFORE_GENESIS, Link, link_of
from stationcheck.suites.client.reference.realms.windows import Windows
from stationcheck.suites.client.reference.stream.subscriber import Subscriber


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


@mutant(breaks="CS-5.2-16", also=["CS-13-2"])
class PreviewFailsFrame(Subscriber):
    """Keeps nothing else of a frame that has a preview."""

    def apply(self, frame: JsonObject) -> list[Unreadable]:
        windows = (
            w for bucket in frame.get("realms", {}).values() for w in bucket.get("streams", ())
        )
        if any(window.get("preview_only") for window in windows):
            return super().apply({"realms": frame["realms"]})
        return super().apply(frame)


@mutant(breaks="CS-5.2-1")
class DisplayLiftsPreview(Buckets):
    """Takes state_at_window_start for the state at the window's start."""

    def apply(self, realm_id: str, bucket: JsonObject) -> None:
        super().apply(realm_id, bucket)
        if "state_at_window_start" in bucket:
            for row in bucket["committed_events"]:
                self.windows.timelines.add(row["commit"]["stream_ref"], [row])


@mutant(breaks="CS-5.2-21")
class FloorLiftsPreview(History):
    """Lifts a preview once a scan has reached the floor, wherever that is."""

    def stays_preview(self, ref: JsonObject, below: Link) -> bool:
        return False


@mutant(breaks="CS-5.2-15", also=["CS-5.1-5", "CS-12.3.3-1", "CS-5.2-21"])
class ReachingZeroIsEnough(History):
    """Lifts a preview if a scan ends at position 0, whatever lies between."""

    def descend(self, ref: JsonObject, head: Link) -> tuple[list[JsonObject], Link | None]:
        asking = {"realm_id": ref["realm_id"], "stream_ref": ref, "limit": 200}
        rows, more = list[JsonObject](), True
        while more:
            after = link_of(rows[-1]).position if rows else None
            page = self.rows.ask(asking | {"after_position": after})
            rows += page["committed_events"]
            more = page["truncated"] and bool(page["committed_events"])
        for row in rows:
            self.rows.check(ref, row)
        return rows, link_of(rows[0]) if rows else None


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
        query = "SELECT preview FROM stream_rows WHERE stream = ? ORDER BY position DESC"
        is_preview = bool(self.timelines.store.value(query, show_json(ref)))
        return is_preview and super().stays_preview(ref, below)


@mutant(breaks="CS-5.2-21", also=["CS-12.3.3-1"])
class IgnoresFloor(History):
    """Keeps whatever a scan gives, and never looks at readable_floor."""

    def check_floor(self, oldest: Link, floor: Link | None) -> None:
        pass
