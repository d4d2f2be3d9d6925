"""Client Sync §13: a Realm that has changed Station is taken from its current one, on proof."""

from stationcheck.arkret import peer_routes
from stationcheck.arkret.protocol.signed_objects import SNAPSHOT
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.http.transcript import narrate
from stationcheck.engine.tasks.waiting import waiting_for
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import Observation
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.peers.lies import FLAWS, Liar
from stationcheck.suites.station.actors.peers.peer import Heard, Signer, playing
from stationcheck.suites.station.actors.peers.replicating import (
    as_read_by,
    attempts,
    given_joined,
    given_replicated,
    hosted,
    offer,
    once_shown,
    realm_of,
    row_of,
)
from stationcheck.suites.station.actors.realms.reads import given_snapshot
from stationcheck.suites.station.model.realms.rows import noted

_NEEDS = ("realms", "peers")
_MOST_LIES = 8  # more than one first sync asks for, so a Station that asks on has refused them


@scenario(
    vector="replication",
    judges=["CS-13-1"],
    needs=_NEEDS,
    variants={name: {"flaw": name} for name in FLAWS},
)
async def unproven_authority(case: StationCase, flaw: str) -> None:
    """No member is shown a Realm on a flawed bundle or snapshot. On flawless ones, it is."""
    (member,), what = await hosted(case, "a member"), FLAWS[flaw].words
    async with (
        playing(case, "the first Station") as first,
        playing(case, "the second Station") as second,
        playing(case, "the current Station") as new,
    ):
        realm = await realm_of(case, first)
        realm.hand_over(second)
        realm.hand_over(new)
        join, liar = realm.move(Signer.of(member), "join"), Liar(realm, FLAWS[flaw])
        narrate(new.name, f"replicates a member's join, and will serve {what}")
        with waiting_for("the Station to refuse the Realm, or to show it"):
            async for _ in attempts():
                receipt, row = await offer(new, join), await row_of(member, realm, join)
                is_refused = not receipt.is_held and (liar.told or not receipt.is_too_early)
                if row or is_refused or liar.bootstraps > 2 or len(liar.told) > _MOST_LIES:
                    break
        if not row:
            given(receipt.expect(bool(liar.told), "the Station to ask for the Realm's proof"))
            liar.is_lying = False
            await given_replicated(realm, join)
            row = await once_shown(member, realm, join)

    # Only a true proof, which it must have fetched since, can have opened the Realm.
    actual = "its Commit in a member's scan" + ("" if liar.told else ", on no proof at all")
    expected, served = f"no Realm to be shown on {what}", [noted(what, x) for x in liar.told[-1:]]
    shown = row.expect(liar.has_told_truth, expected, actual, "commit", "commit_id")
    case.check("CS-13-1", shown.after(*served, receipt.response.exchange))


@scenario(vector="replication", judges=["CS-13-1"], needs=_NEEDS)
async def fresh_nonces(case: StationCase) -> None:
    """No nonce serves the first syncs of two Realms."""
    (member,), asked = await hosted(case, "a member"), list[list[Heard]]()
    async with playing(case) as peer:
        for _ in range(2):
            await given_joined(realm := await realm_of(case, peer), member)
            asked.append([h for h in peer.heard if h.body.get("realm_id") == realm.id and h.nonce])
    old = {each.nonce for each in asked[0]}
    for each in asked[1]:
        seen = Observation(f"the Station's request to the peer's {each.path}", each.text)
        at = "/nonce" if "nonce" in each.body else "/request_id"
        is_new = each.nonce not in old
        case.check("CS-13-1", Expectation(is_new, "a new nonce", "another Realm's", (seen,), at))
    if not asked[1]:
        raise Blocked("the Station has shown a Realm without asking its peer for a bundle")


@scenario(vector="replication", judges=["CS-13-1"], needs=_NEEDS)
async def old_station_signs_on(case: StationCase) -> None:
    """After a handoff, the old Station only locates: Commits and snapshots are the new one's."""
    (member,) = await hosted(case, "a member")
    async with playing(case, "the old Station") as old, playing(case, "the new Station") as new:
        realm = await realm_of(case, old)
        fork = realm.hand_over(new)
        fork.serve()
        # It passes on the true bundle. One that hid the handoff could be told from no honest one.
        old.answers[peer_routes.BUNDLE.path] = realm.bundle
        narrate(old.name, "commits a member's join after the handoff, and replicates it")
        receipt = await offer(old, late := fork.move(Signer.of(member), "join"))
        expected = "no Commit to be shown from a Station that has handed the Realm over"
        # It may answer before it verifies, so the true join is the marker.
        if not (row := await row_of(member, realm, late)):
            await given_joined(realm, member)
            row = await row_of(member, realm, late)
        if row:
            shown = row.expect(False, expected, "one in a member's scan", "commit", "commit_id")
            case.require("CS-13-1", shown.after(receipt.response.exchange))

        snapshot = await given_snapshot(member, as_read_by(member, realm))
        fault = SNAPSHOT.fault(case.edition, snapshot.body, new.key.public)
        expected, at = (
            "a snapshot that the current Station has signed",
            (snapshot.body, ("signature",)),
        )
        signed = snapshot.expect(not fault, expected, fault or "that", at)
        case.check("CS-13-1", signed)
