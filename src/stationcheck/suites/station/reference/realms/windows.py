"""One stream's window: its newest rows, and what proves their start (Client Sync §5.2)."""

from dataclasses import dataclass

from stationcheck.jsondata import JsonObject, present
from stationcheck.suites.station.reference.realms.access import Access, View
from stationcheck.suites.station.reference.realms.snapshots import Snapshots


@dataclass(frozen=True)
class Window:
    header: JsonObject
    rows: list[JsonObject]
    tail: int
    """The first position that the reader has not been told of."""
    room: int
    """The bytes that are left for the frame's other windows."""


@dataclass
class Windows:
    access: Access
    snapshots: Snapshots

    def cut(self, view: View, tail: int, limit: int, room: int) -> Window:
        """What does not fit is passed over, with `limited`, for the reader to scan."""
        wanted = self.wanted(view, tail, limit)
        rows, room = self.access.rows(view, wanted, room)
        deferred = bool(wanted) and not rows
        start = view.next_position - len(rows)
        scalars = {"limited": start > tail, "window_limit": limit, "complete": not deferred}
        header = view.anchor | scalars | self.context(view, start)
        return Window(header, rows[::-1], tail if deferred else view.next_position, room)

    def wanted(self, view: View, tail: int, limit: int) -> range:
        return range(view.next_position - 1, tail - 1, -1)[:limit]

    def context(self, view: View, start: int) -> JsonObject:
        if start == 0:
            return {}
        snapshot = self.snapshots.at(view, start - 1) if start > view.floor else None
        if snapshot is None:
            return {"preview_only": True}
        self.snapshots.keep(view.account, snapshot["snapshot_id"])
        return {"window_start_basis": self.basis(view, start - 1, snapshot)}

    def basis(self, view: View, anchor: int, snapshot: JsonObject) -> JsonObject:
        dependencies = snapshot.get("history_basis", {}).get("accepted_dependency_refs")
        return present(accepted_dependency_refs=dependencies or None) | {
            "anchor_position": anchor,
            "anchor_commit_ref": self.access.chains.at(view.stream, anchor).commit["commit_id"],
            "snapshot_ref": snapshot["snapshot_id"],
            "governance_generation": snapshot["governance_generation"],
        }
