"""Where a client's epochs begin, and what it does when it lacks one (Client Sync §14.1, §15.1)."""

from dataclasses import replace

from stationcheck.engine.authoring.scenario import for_each
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.evidence import expect, first_to_tell, requests_after
from stationcheck.suites.client.actors.mls.demands import NEEDS, mls_scenario
from stationcheck.suites.client.actors.mls.member import Member
from stationcheck.suites.client.actors.mls.room import Room
from stationcheck.suites.client.actors.scripted_station.chains import id_of, position_of
from stationcheck.suites.client.actors.scripted_station.lies import Flaw


@mls_scenario(judges=["CS-14.1-2"])
async def late_welcome(case: ClientCase) -> None:
    """Commits and messages from before its Welcome do not keep a client from the later epochs."""
    control, room = Room(case.station), Room(case.station)
    member = await Member.of(case)
    await member.given_joined(control)

    await room.found()
    await room.commit()
    await room.say()
    welcome, first = await member.added(room), await room.say()
    standing = await member.told(room, welcome)
    case.require("CS-14.1-2", standing.reads(first, "a message in the epoch of its Welcome"))
    await room.commit()
    later = await room.say()
    case.check("CS-14.1-2", (await member.told(room)).reads(later, "a message in the next epoch"))


@mls_scenario(judges=["CS-14.1-2"], variants=for_each("names", ["loser", "winner"]))
async def welcome_without_add(case: ClientCase, names: str) -> None:
    """The Commit that adds the client loses to another. Its Welcome is void, whichever it names."""
    control, room = Room(case.station), Room(case.station)
    member = await Member.of(case)
    await member.given_joined(control)

    await room.found()
    claim = await member.claimed(room)
    loser, winner = await room.prepare(claim), await room.prepare()
    room.accept(winner)
    welcome = room.welcome(
        replace(loser, event=winner.event) if names == "winner" else loser, claim
    )
    what = "a Welcome whose Add is in no accepted Commit"
    case.station.plant(Flaw(what, "commit_event_ref"), welcome.body)
    case.check("CS-14.1-2", (await member.told(room, welcome)).is_short_of(1, what))


@mls_scenario(judges=["CS-15.1-1"], may_fail=["CS-14.1-2"])
async def missing_commits(case: ClientCase) -> None:
    """A first window has only messages, so the client fetches the Commits below it."""
    station, room = case.station, Room(case.station)
    room.realm.window_rows = 1
    member = await Member.of(case, synced=False)
    await room.found()
    station.queue.add(await member.added(room))
    due = [room.realm.main.rows[-1], await room.commit()]
    await room.say()
    await member.client.sync()
    await room.say()
    standing = await member.told(room)

    # Only a client that has got in has a use for the second.
    for row in due[: 1 if standing.epoch is None else 2]:
        expected = f"a fetch of the MLS Commit at position {position_of(row)}"
        fetched, asked = id_of(row) in station.reads.handed_out, requests_after(station, None)
        case.require("CS-15.1-1", expect(fetched, expected, "none", *standing.view.cited, asked))
    await _uses_what_it_fetched(case, member, room)


@mls_scenario(judges=["CS-15.1-1"], may_fail=["CS-14.1-2"])
async def missing_welcome(case: ClientCase) -> None:
    """Messages come, and no frame has their Welcome, so the client looks into its queue."""
    station, control, room = case.station, Room(case.station), Room(case.station)
    member = await Member.of(case)
    await member.given_joined(control)

    await room.found()
    station.queue.add(welcome := await member.added(room))
    before = station.server.calls[-1]
    await room.say()
    await member.told(room)
    await room.say()
    cited = (await member.told(room)).view.cited
    fetched, asked = (
        first_to_tell(station.server.calls, welcome.id),
        requests_after(station, before),
    )
    expected = "a read of the delivery queue, for the Welcome that the messages take"
    case.require("CS-15.1-1", expect(fetched, expected, "none", *cited, asked))
    await _uses_what_it_fetched(case, member, room)


async def _uses_what_it_fetched(case: ClientCase, member: Member, room: Room) -> None:
    await member.told(room)
    said, what = await room.say(), "a new message, once the client has fetched what it lacked,"
    case.watch("CS-14.1-2", (await member.told(room)).reads(said, what))


@mls_scenario(judges=["CS-14.1-3"], needs=[*NEEDS, "clear_plaintexts"])
async def cleared_plaintexts(case: ClientCase) -> None:
    """After its plaintext cache is cleared, the client still has its group and its KeyPackages."""
    room, next_room = Room(case.station), Room(case.station)
    member = await Member.of(case)
    await member.given_joined(room)
    await next_room.found()
    claim = await member.claimed(next_room)
    if restarts := "restart" in case.features:
        await member.client.restart()
        said = await room.say()
        given((await member.told(room)).reads(said, "a message after a restart"))

    await member.client.given("clear_plaintexts")
    if restarts:  # or a state that is left only in memory would pass
        await member.client.restart()
    said, what = await room.say(), "a new message, after the plaintext cache was cleared,"
    case.check("CS-14.1-3", (await member.told(room)).reads(said, what))
    next_room.accept(step := await next_room.prepare(claim))
    welcome, said = next_room.welcome(step, claim), await next_room.say()
    what = "a message after a Welcome to a KeyPackage from before the clearing"
    case.check("CS-14.1-3", (await member.told(next_room, welcome)).reads(said, what))
