"""One stream's window: its rows count only once their start is verified (Client Sync §5.2)."""

from collections.abc import Sequence
from dataclasses import dataclass

from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import demand
from stationcheck.suites.client.reference.realms.rows import (
    BEFORE_GENESIS,
    Link,
    Rows,
    link_before,
    link_of,
)
from stationcheck.suites.client.reference.realms.snapshots import Snapshots
from stationcheck.suites.client.reference.realms.tails import Tails
from stationcheck.suites.client.reference.realms.timelines import Timelines


@dataclass
class Windows:
    rows: Rows
    snapshots: Snapshots
    timelines: Timelines
    tails: Tails

    def apply(self, window: JsonObject, rows: Sequence[JsonObject]) -> bool:
        """Whether the stream's context is verified. If not, the rows are kept as a preview."""
        if not rows and not window["complete"]:
            return True  # they are still to come
        ref = window["stream_ref"]
        top = Link(window["next_position"] - 1, window["head_commit_ref"])
        self.rows.check_run(ref, rows)
        if rows and window["complete"]:
            self.check_head(top, link_of(rows[-1]))
        below = link_before(rows[0]) if rows else top
        head = self.context(window, below)
        if head is None:
            self.keep_preview(ref, rows)
            return False
        if head.position == below.position:
            self.rows.check_link(ref, head, below)
        self.timelines.check_unforked(ref, rows)
        self.tails.extend(ref, head, rows)
        return True

    def check_head(self, announced: Link, last: Link) -> None:
        demand(announced == last, "a window's rows do not end at its head")

    def context(self, window: JsonObject, below: Link) -> Link | None:
        """A verified head that is not under the window's start."""
        ref, basis = window["stream_ref"], window.get("window_start_basis")
        head = self.timelines.head(ref)
        if head and head.position >= below.position:
            return head
        if below.position < 0:
            return BEFORE_GENESIS
        anchor = self.snapshots.anchor(ref, basis) if basis else None
        if anchor:
            self.rows.check_link(ref, anchor, below)
        return (head and self.fill_gap(ref, head, below)) or anchor

    def fill_gap(self, ref: JsonObject, head: Link, below: Link) -> Link | None:
        return self.tails.reach(ref, head, below.position)

    def keep_preview(self, ref: JsonObject, rows: Sequence[JsonObject]) -> None:
        self.timelines.add(ref, rows, preview=True)
