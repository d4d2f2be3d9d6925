"""Fetches and verifies signed snapshots (Client Sync §5.2)."""

from dataclasses import dataclass

from stationcheck.arkret.protocol.signed_objects import SNAPSHOT
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import demand
from stationcheck.suites.client.reference.realms.authority import Authority
from stationcheck.suites.client.reference.realms.current import check_sources
from stationcheck.suites.client.reference.realms.rows import Link
from stationcheck.suites.client.reference.wire import Wire


def head_in(snapshot: JsonObject, ref: JsonObject) -> Link | None:
    heads = (head for head in snapshot["visible_stream_heads"] if head["stream_ref"] == ref)
    return next((Link(head["stream_position"], head["commit_id"]) for head in heads), None)


@dataclass
class Snapshots:
    wire: Wire
    authority: Authority

    def newest(self, realm_id: str) -> JsonObject:
        snapshot = self.wire.call(Op.SNAPSHOT_HEAD, realm_id=realm_id)
        self.check(realm_id, snapshot)
        return snapshot

    def anchor(self, ref: JsonObject, basis: JsonObject) -> Link:
        """The Commit below a window, as the basis's own snapshot names it."""
        snapshot = self.exact(ref["realm_id"], basis["snapshot_ref"])
        self.check(ref["realm_id"], snapshot)
        self.check_binding(ref, basis, snapshot)
        return Link(basis["anchor_position"], basis["anchor_commit_ref"])

    def check_binding(self, ref: JsonObject, basis: JsonObject, snapshot: JsonObject) -> None:
        anchor = Link(basis["anchor_position"], basis["anchor_commit_ref"])
        same_term = snapshot["governance_generation"] == basis["governance_generation"]
        demand(same_term and head_in(snapshot, ref) == anchor, "a basis and its snapshot differ")

    def exact(self, realm_id: str, snapshot_ref: str) -> JsonObject:
        snapshot = self.wire.call(Op.SNAPSHOT_BY_REF, key=snapshot_ref, realm_id=realm_id)
        demand(snapshot["snapshot_id"] == snapshot_ref, "another snapshot came than was asked for")
        return snapshot

    def check(self, realm_id: str, snapshot: JsonObject) -> None:
        demand(snapshot["realm_id"] == realm_id, "a snapshot is of another Realm")
        self.check_origin(snapshot)
        self.check_contents(snapshot)

    def check_origin(self, snapshot: JsonObject) -> None:
        self.authority.check(snapshot["realm_id"], SNAPSHOT, snapshot)

    def check_contents(self, snapshot: JsonObject) -> None:
        heads, results = snapshot["visible_stream_heads"], snapshot["current_state_entries"]
        check_sources(snapshot["realm_id"], heads, results)
        for floor in snapshot["retention_and_history_floor"]["stream_floors"]:
            head = head_in(snapshot, floor["stream_ref"])
            demand(head and floor["oldest_position"] <= head.position, "a floor lies past its head")
