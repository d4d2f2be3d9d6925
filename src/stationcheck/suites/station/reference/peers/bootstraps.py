"""Takes a member's snapshot of a Realm from the Station that governs it (Client Sync §13)."""

import secrets
from dataclasses import dataclass

from stationcheck.arkret import peer_routes
from stationcheck.arkret.protocol.ids import uuid7_id
from stationcheck.arkret.protocol.signed_objects import SNAPSHOT
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.station.reference.peers.charters import Charter, Charters, demand


def row_about(ref: JsonObject, rows: list[JsonObject]) -> JsonObject:
    return next((row for row in rows if row["stream_ref"] == ref), {})


@dataclass
class Bootstraps:
    charters: Charters

    async def snapshot(self, governor: str, account_id: JsonObject, join: JsonObject) -> JsonObject:
        """`join` is the Commit that let the member in."""
        courier, realm_id = self.charters.courier, join["realm_id"]
        request_id = uuid7_id("request", courier.notary.clock.now_ms(), secrets.token_bytes(10))
        asked = {
            "request_id": request_id,
            "realm_id": realm_id,
            "member_account_id": account_id,
            "membership_commit_id": join["commit_id"],
        }
        answer = await courier.ask(governor, peer_routes.BOOTSTRAP, asked)
        bundle, snapshot = members(answer.get("authority_bundle")), members(answer.get("snapshot"))
        charter = self.charters.verify(bundle, realm_id, peer_routes.nonce_of(request_id))
        schema = self.charters.registry.operations[Op.SNAPSHOT_HEAD].response
        demand(schema and not schema.violation(snapshot), "the snapshot is malformed")
        demand(self.is_authentic(charter, snapshot), "the snapshot is not the current Station's")
        ref, position = join["stream_ref"], join["stream_position"]
        floor = row_about(ref, snapshot["retention_and_history_floor"]["stream_floors"])
        head = row_about(ref, snapshot["visible_stream_heads"])
        is_from_join = floor.get("oldest_position") == position <= head.get("stream_position", -1)
        demand(is_from_join, "the snapshot does not begin at the member's join")
        return snapshot

    def is_authentic(self, charter: Charter, snapshot: JsonObject) -> bool:
        return self.charters.is_current(charter, SNAPSHOT, snapshot)
