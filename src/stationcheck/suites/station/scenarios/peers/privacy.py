"""Client Sync §3 and §3.3: a member's Station gets a Realm's Commits, and nothing private."""

from stationcheck.arkret import peer_routes
from stationcheck.arkret.protocol.encoding import b64u
from stationcheck.arkret.protocol.ids import new_id, stream_ref
from stationcheck.arkret.registry import Verb
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.http.responses import Response
from stationcheck.engine.tasks.waiting import waiting_for
from stationcheck.engine.verdicts.recorder import Expectation, first_broken, given
from stationcheck.engine.verdicts.records import Evidence, Observation
from stationcheck.jsondata import JsonObject, pointer
from stationcheck.suites.station import adapter
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.drafts import given_consumed, given_proposed
from stationcheck.suites.station.actors.needs import DRAFTS
from stationcheck.suites.station.actors.peers.peer import Peer, playing
from stationcheck.suites.station.actors.peers.replicating import attempts
from stationcheck.suites.station.actors.realms.reads import history
from stationcheck.suites.station.actors.realms.streams import Realm
from stationcheck.suites.station.model.replies import path_of


async def _post_comes(realm: Realm, peer: Peer) -> None:
    (marker,) = await realm.post()
    with waiting_for("the Station to replicate a message to the peer"):
        async for _ in attempts():
            if any(marker.event_id in each.text for each in peer.heard):
                return


async def _scan(peer: Peer, realm_id: str) -> Response:
    asked = {"realm_id": realm_id, "stream_ref": stream_ref(realm_id), "limit": 100}
    return await peer.ask(peer_routes.SCAN, asked | {"after_position": None})


def _lacks(told: list[tuple[Evidence, object]], traces: list[str], what: str) -> Expectation:
    expected = f"no trace of {what} in what a peer is sent or may read"
    return first_broken(
        Expectation(path is None, expected, trace, (evidence,), pointer(path or ()), whole=value)
        for evidence, value in told
        for trace in traces
        for path in [path_of(trace, value)]
    )


@scenario(
    vector="replication",
    judges=["CS-3.3-18"],
    may_fail=["CS-3-1"],
    needs=[*DRAFTS, "realms", "peers", "remote_members"],
    variants=for_each("fellow", ["stranger", "same_principal"]),
)
async def nothing_private_is_replicated(case: StationCase, fellow: str) -> None:
    """A fellow member's Station gets no intent or account data: by push, scan or snapshot."""
    phone = await case.device()
    realm, agent = await case.realm(phone), await case.agent(phone.account)
    async with playing(case) as peer:
        member = peer.account(twin_of=phone if fellow == "same_principal" else None)
        device, station = (
            {"verification_method": s.method, "signing_key": b64u(s.key.seed)}
            for s in (member, peer)
        )
        joined = await case.hook(
            adapter.RemoteMembers.join_remote_member,
            realm_id=realm.id,
            account_id=member.account_id,
            device=device,
            station=station,
        )
        await _post_comes(realm, peer)
        proposals = [await given_proposed(agent, [phone], realm_id=realm.id) for _ in range(2)]
        writes = [await given_consumed(phone, proposals[1])]
        writes.append(phone.prepare(Verb.PUT, case.ordinary_key(), expecting=0))
        given((await phone.send(writes[-1])).accepted())
        await _post_comes(realm, peer)

        rows = await history(phone, realm)
        join = next((row.id for row in rows if row.event_id == joined["event_id"]), None)
        given(rows[-1].reply.expect(bool(join), "the remote member's join", "no such row"))
        asked: JsonObject = {"request_id": new_id("request"), "realm_id": realm.id}
        asked |= {"member_account_id": member.account_id, "membership_commit_id": join}
        shared = [await _scan(peer, realm.id), await peer.ask(peer_routes.BOOTSTRAP, asked)]
        private = [await _scan(peer, each.account.control_realm_id) for each in (phone, agent)]

    told: list[tuple[Evidence, object]] = [
        (Observation(f"the Station's request to the peer's {each.path}", each.text), each.body)
        for each in peer.heard
    ]
    told += [(each.exchange, each.json) for each in (*shared, *private)]
    traces = [
        trace
        for each in proposals
        for trace in (
            each.event["event_id"],
            *(each.payload[name] for name in ("draft_id", "content_digest")),
            *(sealed["ciphertext"] for sealed in each.payload["content_handoff"]["recipients"]),
        )
    ]
    own = [trace for w in writes for trace in (w.event["event_id"], w.content["ciphertext"])]
    case.check("CS-3-1", _lacks(told, [*own, writes[0].key], "account data"))
    if hidden := _lacks(told, traces, "an intent"):
        for each in shared:
            status, expected = each.exchange.status, "a peer to read the Realm of its member"
            given(Expectation(status == 200, expected, str(status), (each.exchange,)))
    case.check("CS-3.3-18", hidden)
