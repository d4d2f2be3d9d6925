"""Snapshots whose governance the Station has verified, and bases of one stream (§5.2)."""

from stationcheck.arkret.editions import HISTORY_SNAPSHOTS
from stationcheck.arkret.protocol.signed_objects import SNAPSHOT
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import demand
from stationcheck.suites.client.reference.realms.snapshots import Snapshots


class HistorySnapshots(Snapshots):
    editions = HISTORY_SNAPSHOTS

    def check_origin(self, snapshot: JsonObject) -> None:
        named = SNAPSHOT.id_of(snapshot) == snapshot["snapshot_id"]
        demand(named, "a snapshot's id is not that of its content")

    def check_binding(self, ref: JsonObject, basis: JsonObject, snapshot: JsonObject) -> None:
        super().check_binding(ref, basis, snapshot)
        demand(snapshot["purpose"] == "stream_history", "a whole snapshot is given as a basis")
        signed = snapshot["history_basis"]
        self.check_reader(signed)
        self.check_window(ref, basis, signed)

    def check_reader(self, signed: JsonObject) -> None:
        demand(signed["account_id"] == self.wire.identity.account_id, "a basis is another's")

    def check_window(self, ref: JsonObject, basis: JsonObject, signed: JsonObject) -> None:
        due = {"stream_ref": ref, "accepted_dependency_refs": []} | basis
        names = signed.keys() - {"account_id"}
        demand(all(signed[name] == due[name] for name in names), "a basis is another window's")
