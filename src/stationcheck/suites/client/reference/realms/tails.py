"""Brings one stream up to date by scanning, and leaves the others alone (§2.2, §4, §13)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import Jump
from stationcheck.suites.client.reference.realms.current import Current
from stationcheck.suites.client.reference.realms.rows import Link, Rows, link_before, link_of
from stationcheck.suites.client.reference.realms.snapshots import Snapshots, head_in
from stationcheck.suites.client.reference.realms.timelines import Timelines


@dataclass
class Tails:
    rows: Rows
    snapshots: Snapshots
    timelines: Timelines
    current: Current

    def extend(self, ref: JsonObject, head: Link, rows: Sequence[JsonObject]) -> Link:
        """Adds those of a verified run that lie past the head, and returns the new one."""
        if fresh := [row for row in rows if link_of(row).position > head.position]:
            self.rows.check_link(ref, head, link_before(fresh[0]))
            self.timelines.add(ref, fresh)
            head = link_of(fresh[-1])
        self.timelines.move_head(ref, head)
        return head

    def reach(self, ref: JsonObject, head: Link, position: int) -> Link | None:
        """Scans up to that position. None if the floor has risen past the head, which is no gap."""
        while head.position < position:
            page = self.rows.scan(ref, after_position=None if head.position < 0 else head.position)
            if page.floor and page.floor.position > head.position + 1:
                return None
            wanted = [row for row in page.rows if link_of(row).position <= position]
            if not wanted or link_of(wanted[-1]).position <= head.position:
                raise Jump(ref)
            head = self.extend(ref, head, wanted)
        return head

    def catch_up(self, realm_id: str, anchors: Iterable[JsonObject]) -> None:
        """For streams with no verified window: from the newest snapshot, each to its own end."""
        behind = [a for a in anchors if self.position_of(a["stream_ref"]) < a["next_position"] - 1]
        if behind:
            snapshot = self.snapshots.newest(realm_id)
            self.current.install(realm_id, snapshot["current_state_entries"])
            for anchor in behind:
                self.follow(anchor["stream_ref"], snapshot, anchor["next_position"] - 1)

    def position_of(self, ref: JsonObject) -> int:
        head = self.timelines.head(ref)
        return head.position if head else -1

    def follow(self, ref: JsonObject, snapshot: JsonObject, end: int) -> None:
        """At least to the snapshot's head, so that history and current results are of one cut."""
        signed, own = head_in(snapshot, ref), self.timelines.head(ref)
        end = max(end, signed.position) if signed else end
        if not (own and self.reach(ref, own, end)) and signed:
            self.timelines.move_head(ref, signed)
            self.reach(ref, signed, end)

    def listed(self, realm_id: str) -> list[JsonObject]:
        """Every stream that the Station shows us, with its head."""
        anchors, query = [], dict[str, str]()
        while True:
            page = self.rows.wire.call(Op.LIST_STREAMS, key=realm_id, body=None, **query)
            anchors += page["streams"]
            if page.get("next_cursor") in (None, query.get("cursor")):
                return anchors
            query = {"cursor": page["next_cursor"]}

    def start_anew(self, ref: JsonObject) -> None:
        """After a jump: only a snapshot that lies past it lets the stream go on."""
        signed = head_in(self.snapshots.newest(ref["realm_id"]), ref)
        if signed and signed.position > self.position_of(ref):
            self.timelines.move_head(ref, signed)
