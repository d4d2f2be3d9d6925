"""Faults that `scenarios/realms/floors.py` must catch."""

from dataclasses import replace

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.realms.access import Access, View
from stationcheck.suites.station.reference.realms.scans import Scans
from stationcheck.suites.station.reference.realms.snapshots import Snapshots


@mutant(breaks="CS-12.3.3-2", also=["CS-4.1-1"])
class FloorNamesGenesis(Access):
    """Gives the stream's first Commit as floor_commit_id, wherever the floor is."""

    def readable_floor(self, view: View) -> JsonObject:
        genesis = self.chains.at(view.stream, 0).commit["commit_id"]
        return super().readable_floor(view) | {"floor_commit_id": genesis}


@mutant(breaks="CS-1-3")
class ExplicitBoundSkipsFloor(Scans):
    """Starts at the floor only when after_position is null."""

    def after(self, view: View, bound: int | None) -> range:
        return super().after(view if bound is None else replace(view, floor=0), bound)


@mutant(breaks="CS-1-3")
class LowBoundSkipsFloor(Scans):
    """Reads on down to 0 from a before_position that lies under the floor."""

    def before(self, view: View, bound: int | None) -> range:
        under = bound is not None and bound < view.floor
        return super().before(replace(view, floor=0) if under else view, bound)


@mutant(breaks="CS-12.3.3-2")
class FloorCommitFromPage(Scans):
    """Gives the page's oldest Commit as floor_commit_id."""

    def page(self, view: View, ahead: range, limit: int) -> JsonObject:
        page = super().page(view, ahead, limit)
        if rows := page["committed_events"]:
            oldest = rows[0 if ahead.step > 0 else -1]
            page["readable_floor"]["floor_commit_id"] = oldest["commit"]["commit_id"]
        return page


@mutant(breaks="CS-12.3.3-3")
class SnapshotFloorIsZero(Snapshots):
    """States the stream's retention as the floor, whatever the reader's own is."""

    def cut(self, realm_id: str, views: list[View]) -> JsonObject:
        return super().cut(realm_id, [replace(view, floor=0) for view in views])
