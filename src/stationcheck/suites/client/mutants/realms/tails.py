"""Faults that `scenarios/realms/tails.py` must catch."""

from collections.abc import Iterable

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.mutants.common import has_gap, read_whole
from stationcheck.suites.client.reference.failures import Jump, Unreadable, demand
from stationcheck.suites.client.reference.realms.buckets import Buckets
from stationcheck.suites.client.reference.realms.history import History
from stationcheck.suites.client.reference.realms.rows import Link
from stationcheck.suites.client.reference.realms.tails import Tails
from stationcheck.suites.client.reference.realms.windows import Windows
from stationcheck.suites.client.reference.stream.subscriber import Subscriber


@mutant(breaks="CS-12.3.3-1", also=["CS-5.2-21"])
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


@mutant(breaks="CS-2.2-2", also=["CS-2.2-1"])
class GapResetsAccount(Subscriber):
    """Redoes the whole baseline when one window has passed over rows."""

    def round(self) -> None:
        self._has_gap = False
        super().round()
        if self._has_gap:
            self.discard_cursor()

    def apply(self, frame: JsonObject) -> list[Unreadable]:
        self._has_gap |= has_gap(frame)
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


@mutant(breaks="CS-13.1-1", also=["CS-12.3-1"])
class DownloadsEverything(Windows):
    """Reads a stream from its genesis when it first meets it."""

    def context(self, window: JsonObject, below: Link) -> Link | None:
        if not self.timelines.head(window["stream_ref"]) and below.position >= 0:
            read_whole(self.rows, window["stream_ref"])
        return super().context(window, below)


@mutant(breaks="CS-12.3.3-1")
class FloorByPositionOnly(History):
    """Checks that a backfill ends at the floor's position, but not at the floor's Commit."""

    def check_floor(self, oldest: Link, floor: Link | None) -> None:
        demand(floor and floor.position == oldest.position, "history ends off its floor")


@mutant(breaks="CS-2.2-2")
class GapResetsDeliveries(Subscriber):
    """Forgets which deliveries it has handled and ACKed when a window has passed over rows."""

    def apply(self, frame: JsonObject) -> list[Unreadable]:
        if has_gap(frame):
            self.store.execute("DELETE FROM jobs WHERE pending IS NULL")
        return super().apply(frame)


@mutant(breaks="CS-13-2", also=["CS-10-6", "CS-10-7", "CS-10-8", "CS-10.1-21"])
class BaselineHasNoDeliveries(Subscriber):
    """Looks for to_device only in a delta, as it is none of the baseline's channels."""

    def apply(self, frame: JsonObject) -> list[Unreadable]:
        return super().apply(frame | {"to_device": {}} if "baseline" in frame else frame)


@mutant(breaks="CS-13.1-1")
class WaitsForWholeRoster(Buckets):
    """Shows nothing of a Realm from a bucket that has only a part of its members."""

    def apply(self, realm_id: str, bucket: JsonObject) -> None:
        if not bucket.get("member_roster", {}).get("limited"):
            super().apply(realm_id, bucket)
