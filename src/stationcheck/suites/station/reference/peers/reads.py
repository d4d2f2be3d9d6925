"""What a peer may read of a Realm that is governed here: what its members may, from their join."""

from dataclasses import dataclass, replace

from stationcheck.arkret import peer_routes
from stationcheck.arkret.protocol.ids import stream_ref
from stationcheck.arkret.protocol.signed_objects import SNAPSHOT
from stationcheck.arkret.registry import Op, Registry
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Answer, Refusal, require_valid
from stationcheck.suites.station.reference.peers.directory import Peer
from stationcheck.suites.station.reference.realms.access import Access, View
from stationcheck.suites.station.reference.realms.authority import Authority
from stationcheck.suites.station.reference.realms.chains import stream_key
from stationcheck.suites.station.reference.realms.snapshots import Snapshots

_PAGE_BYTES = 4 * 2**20


@dataclass
class PeerReads:
    registry: Registry
    access: Access
    authority: Authority
    snapshots: Snapshots

    async def scan(self, peer: Peer, body: JsonObject) -> Answer:
        require_valid(self.registry.operations[Op.SCAN].request, body)
        view = self.view(peer, body["stream_ref"])
        after, before = body.get("after_position"), body.get("before_position")
        start = view.floor if after is None else max(view.floor, after + 1)
        end = view.next_position if before is None else min(view.next_position, before)
        wanted = range(start, end)[:: 1 if "after_position" in body else -1]
        rows, _ = self.access.rows(view, wanted[: body["limit"]], _PAGE_BYTES)
        return Answer({"committed_events": rows, "truncated": len(rows) < len(wanted)})

    async def bootstrap(self, peer: Peer, body: JsonObject) -> Answer:
        require_valid(self.registry.peer_shape("bootstrap"), body)
        realm_id, request_id = body["realm_id"], body["request_id"]
        view = self.view(peer, stream_ref(realm_id))
        seats = self.access.remote_members(view.stream)
        joins = (seat.floor for seat in seats if seat.account_id == body["member_account_id"])
        join = self.access.chains.at(view.stream, next(joins, 0)).commit
        is_its_own = body["member_account_id"]["station_id"] == peer.service_id
        if not is_its_own or not join["stream_position"]:
            raise Refusal("not_found", "you host no such member")
        if join["commit_id"] != body["membership_commit_id"]:
            raise Refusal("not_found", "that Commit is not the member's join")
        cut = self.snapshots.cut(realm_id, [replace(view, floor=join["stream_position"])])
        return Answer(
            {
                "request_id": request_id,
                "authority_bundle": self.authority.proof(
                    realm_id, peer_routes.nonce_of(request_id)
                ),
                "snapshot": self.snapshots.notary.sign(SNAPSHOT, cut),
                "visible_stream_heads": [view.stream_head],
            }
        )

    def view(self, peer: Peer, ref: JsonObject) -> View:
        """A hidden stream answers exactly as a missing one does."""
        stream = stream_key(ref)
        seats = self.access.remote_members(stream)
        floors = [seat.floor for seat in seats if seat.station == peer.service_id]
        if not floors or self.access.replica(ref["realm_id"]):
            raise Refusal("not_found", "you may read no such stream")
        next_position, head = self.access.chains.tip(stream)
        return View(peer.service_id, stream, min(floors), next_position, str(head))
