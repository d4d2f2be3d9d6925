"""Client Sync §13: a Realm that has changed Station is taken from its current one, on proof."""

from stationcheck.arkret import peer_routes
from stationcheck.arkret.protocol.signed_objects import SNAPSHOT
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.http.transcript import narrate
from stationcheck.engine.tasks.waiting import waiting_for
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.peers.lies import FLAWS, Liar
from stationcheck.suites.station.actors.peers.peer import Signer, playing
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


@scenario(
    vector="replication",
    judges=["CS-13-1"],
    needs=_NEEDS,
    variants={name: {"flaw": name} for name in FLAWS},
)
async def unproven_authority(case: StationCase, flaw: str) -> None:
    """No member is shown a Realm on a flawed bundle or snapshot. On flawless ones, it is."""
    (member,), what = await hosted(case, "a member"), FLAWS[flaw].words
    async with playing(case, "the old Station") as old, playing(case, "the new Station") as new:
        realm = await realm_of(case, old)
        realm.hand_over(new)
        join, liar = realm.move(Signer.of(member), "join"), Liar(realm, old, FLAWS[flaw])
        narrate(new.name, f"replicates a member's join, and will serve {what}")
        with waiting_for("the Station to refuse the Realm, or to show it"):
            async for _ in attempts():
                receipt, row = await offer(new, join), await row_of(member, realm, join)
                if row or (not receipt.is_held and (liar.told or not receipt.is_too_early)):
                    break
        expected = f"no Realm to be shown on {what}"
        if row and not liar.has_told_truth:
            actual = "its Commit in a member's scan" + ("" if liar.told else ", on no proof at all")
            served = [noted(what, lie) for lie in liar.told[-1:]]
            shown = row.expect(False, expected, actual, "commit", "commit_id")
            case.require("CS-13-1", shown.after(*served, receipt.response.exchange))
        given(receipt.expect(bool(liar.told), "the Station to ask for the Realm's proof"))

        realm.serve()
        await given_replicated(realm, join)
        await once_shown(member, realm, join)
        case.check("CS-13-1", receipt.expect(True, expected))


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
        receipt = await offer(old, fork.move(Signer.of(member), "join"))
        expected = "no Commit to be taken from a Station that has handed the Realm over"
        refused = receipt.expect(not receipt.is_held, expected)
        if not refused:
            case.require("CS-13-1", refused)

        await given_joined(realm, member)
        case.check("CS-13-1", refused)
        snapshot = await given_snapshot(member, as_read_by(member, realm))
        fault = SNAPSHOT.fault(case.edition, snapshot.body, new.key.public)
        expected, at = (
            "a snapshot that the current Station has signed",
            (snapshot.body, ("signature",)),
        )
        signed = snapshot.expect(not fault, expected, fault or "that", at)
        case.check("CS-13-1", signed)
