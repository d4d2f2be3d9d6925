"""A basis is a snapshot of its own: one stream as of the anchor, signed for its reader (§5.2)."""

from stationcheck.arkret.editions import HISTORY_SNAPSHOTS
from stationcheck.arkret.protocol.ids import account_actor
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.chains import stream_key
from stationcheck.suites.station.reference.realms.snapshots import Snapshots


class HistorySnapshots(Snapshots):
    editions = HISTORY_SNAPSHOTS

    def cut(self, realm_id: str, views: list[View]) -> JsonObject:
        return super().cut(realm_id, views) | {"purpose": "full_recovery"}

    def as_basis(self, view: View, snapshot: JsonObject) -> JsonObject:
        """This Station keeps past state only in the snapshots that it has issued."""
        if snapshot["purpose"] == "stream_history":
            return snapshot
        return self.issue(view.account, self.narrowed(view, snapshot))

    def anchors_in(self, snapshot: JsonObject) -> list[JsonObject]:
        own = snapshot.get("history_basis", {}).get("stream_ref")
        return [head for head in super().anchors_in(snapshot) if own in (None, head["stream_ref"])]

    def narrowed(self, view: View, whole: JsonObject) -> JsonObject:
        results = self.results_for(view, whole["current_state_entries"])
        sources = [view.ref, *(result["source_stream_ref"] for result in results)]

        def own(rows: list[JsonObject]) -> list[JsonObject]:
            return [row for row in rows if row["stream_ref"] in sources]

        retention, heads = whole["retention_and_history_floor"], own(whole["visible_stream_heads"])
        head = next(each for each in heads if each["stream_ref"] == view.ref)
        return {
            "realm_id": whole["realm_id"],
            "governance_generation": whole["governance_generation"],
            "purpose": "stream_history",
            "history_basis": self.history_basis(view, head, results),
            "visible_stream_heads": heads,
            "current_state_entries": results,
            "retention_and_history_floor": retention
            | {"stream_floors": own(retention["stream_floors"])},
            "created_at": self.notary.clock.timestamp(),
        }

    def results_for(self, view: View, results: list[JsonObject]) -> list[JsonObject]:
        """The stream's own, and the reader's membership of the Realm, on which access rests."""
        reader = account_actor(self.notary.accounts.account_id(view.account))
        admitting = {"kind": "member_state", "actor_id": reader}
        return [
            r for r in results if view.ref == r["source_stream_ref"] or r["selector"] == admitting
        ]

    def history_basis(self, view: View, head: JsonObject, results: list[JsonObject]) -> JsonObject:
        elsewhere = (each for each in results if each["source_stream_ref"] != view.ref)
        return {
            "account_id": self.notary.accounts.account_id(view.account),
            "stream_ref": view.ref,
            "anchor_position": head["stream_position"],
            "anchor_commit_ref": head["commit_id"],
            "accepted_dependency_refs": list(map(self._source_of, elsewhere)),
        }

    def _source_of(self, result: JsonObject) -> JsonObject:
        ref = result["source_stream_ref"]
        revision: JsonObject = result["revision"]
        commit = self.access.chains.at(stream_key(ref), revision["stream_position"]).commit
        return revision | {"stream_ref": ref, "event_id": commit["event_ref"]}
