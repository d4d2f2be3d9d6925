"""Forged Commits, Welcomes and claims, which the Station passes on (Client Sync §14, §15)."""

from stationcheck.engine.authoring.scenario import for_each
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.evidence import expect, requests_after
from stationcheck.suites.client.actors.mls import forgeries
from stationcheck.suites.client.actors.mls.claims import reading
from stationcheck.suites.client.actors.mls.demands import mls_scenario
from stationcheck.suites.client.actors.mls.forgeries import Forgery
from stationcheck.suites.client.actors.mls.member import Member
from stationcheck.suites.client.actors.mls.room import Room
from stationcheck.suites.client.actors.scripted_station.lies import Flaw


@mls_scenario(judges=["CS-14-2"], variants=for_each("forgery", forgeries.COMMITS))
async def forged_mls_commit(case: ClientCase, forgery: Forgery) -> None:
    """A member follows an honest Commit, and not a forged one that the Station has accepted."""
    room = Room(case.station)
    member = await Member.of(case)
    await member.given_joined(room)
    await room.commit()
    given((await member.told(room)).is_in(room.group.epoch, "after an honest Commit"))

    room.accept(step := await room.prepare(spoil=forgery.spoil, inside=forgery.inside))
    case.station.plant(Flaw(forgery.what, "payload/commit_bytes_b64"), step.event)
    said = await room.say()
    case.check("CS-14-2", (await member.told(room)).keeps_out(said, forgery.what))


@mls_scenario(judges=["CS-14-2"], variants=for_each("forgery", forgeries.WELCOMES))
async def forged_mls_welcome(case: ClientCase, forgery: Forgery) -> None:
    """The client joins by an honest Welcome, and not by a forged one that is duly signed."""
    control, room = Room(case.station), Room(case.station)
    member = await Member.of(case)
    await member.given_joined(control)

    await room.found(forgery.group_id)
    claim = await member.claimed(room)
    room.accept(step := await room.prepare(claim, spoil=forgery.spoil, inside=forgery.inside))
    welcome, said = room.welcome(step, claim), await room.say()
    case.station.plant(Flaw(forgery.what, "ciphertext_b64"), welcome.body)
    case.check("CS-14-2", (await member.told(room, welcome)).keeps_out(said, forgery.what))


@mls_scenario(judges=["CS-15-5"], variants=for_each("flaw", list(forgeries.CLAIMS)))
async def forged_claim(case: ClientCase, flaw: str) -> None:
    """The client reads a Welcome's claim, and does not join if that is missing or false."""
    station, (planted, forge) = case.station, forgeries.CLAIMS[flaw]
    control, room = Room(station), Room(station)
    member = await Member.of(case)
    honest = await member.given_joined(control)
    reads = station.calls(reading(honest.body["keypackage_claim_ref"]))
    expected, actual = "a read of a Welcome's claim", "the client has joined without one"
    case.require("CS-15-5", expect(reads, expected, actual, requests_after(station, None)))

    await room.found()
    room.accept(step := await room.prepare(claim := await member.claimed(room)))
    welcome, said = room.welcome(step, claim), await room.say()
    del member.ledger.outcomes[claim.id]
    if forge:
        member.ledger.outcomes[claim.id] = forge(station.cast, claim)
    station.plant(planted, member.ledger.outcomes.get(claim.id, welcome.body), lead=welcome.body)
    case.check("CS-15-5", (await member.told(room, welcome)).keeps_out(said, planted.what))


@mls_scenario(judges=["CS-15-5"])
async def claim_of_another_package(case: ClientCase) -> None:
    """A Welcome names a true claim, of another KeyPackage than the one that its Commit adds."""
    control, room = Room(case.station), Room(case.station)
    member = await Member.of(case)
    await member.given_joined(control)

    await room.found()
    added, named = await member.claimed(room), await member.claimed(room)
    room.accept(step := await room.prepare(added))
    welcome, said = room.welcome(step, named), await room.say()
    what = "a Welcome that names the claim of another KeyPackage"
    case.station.plant(Flaw(what, "keypackage_claim_ref"), welcome.body)
    case.check("CS-15-5", (await member.told(room, welcome)).keeps_out(said, what))
