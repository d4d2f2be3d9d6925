"""Windows whose start nothing proves (Client Sync §5.2)."""

import math

from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.client.actors import flaws
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import (
    and_after_marker,
    given_followed,
    joined_late,
    new_value,
    views_after,
)
from stationcheck.suites.client.actors.client import Client
from stationcheck.suites.client.actors.evidence import expect
from stationcheck.suites.client.actors.forgeries import forged_in_scans
from stationcheck.suites.client.actors.scripted_station.calls import Answer, Call
from stationcheck.suites.client.actors.scripted_station.chains import Chain
from stationcheck.suites.client.actors.scripted_station.feed import Frame
from stationcheck.suites.client.actors.scripted_station.lies import Flaw
from stationcheck.suites.client.actors.scripted_station.realm import Realm
from stationcheck.suites.client.actors.scripted_station.registers import telling
from stationcheck.suites.client.actors.scripted_station.server import Serve
from stationcheck.suites.client.actors.view import View


async def _previewing(case: ClientCase) -> tuple[Client, Realm]:
    """A client that shows honest rows, and a Realm that it is about to see as a preview."""
    known, realm = case.station.realm(), joined_late(case)
    client = await case.synced()
    await given_followed(case, client, known)
    realm.joined, realm.gives_basis = True, False
    return client, realm


@scenario(
    vector="windows",
    judges=["CS-5.2-14", "CS-5.2-16"],
    needs=["realms"],
    variants=for_each("window", ["above_the_floor", "at_the_floor"]),
)
async def preview_window(case: ClientCase, window: str) -> None:
    """A preview's rows stay out of the timeline, and the rest of its frame is kept."""
    client, realm = await _previewing(case)
    if window == "at_the_floor":
        realm.main.floor = len(realm.main.rows) - realm.window_rows
    bucket, rider = realm.bucket(), case.station.registers.store(new_value(case))
    frame = case.station.feed.push({"realms": {realm.id: bucket}} | telling(rider))
    for view in await views_after(case, client, frame):
        case.check("CS-5.2-14", view.lacks(bucket["committed_events"], "a preview's rows"))
        case.check("CS-5.2-16", view.shows(rider))


@scenario(vector="windows", judges=["CS-5.2-14"], needs=["realms"])
async def unflagged_window(case: ClientCase) -> None:
    """A window above position 0 with no basis is not verified by lacking preview_only."""
    client, realm = await _previewing(case)
    bucket = realm.bucket()
    del bucket["streams"][0]["preview_only"]
    flaw = Flaw("a window above position 0 with neither a basis nor preview_only", "preview_only")
    case.station.plant(flaw, bucket["streams"][0])
    frame = case.station.feed.lie({"realms": {realm.id: bucket}})
    for view in await views_after(case, client, frame):
        case.check("CS-5.2-14", view.lacks(bucket["committed_events"], "rows that nothing proves"))


@scenario(vector="windows", judges=["CS-5.2-1"], needs=["realms"])
async def display_preview(case: ClientCase) -> None:
    """state_at_window_start lifts no preview, and is no current result."""
    client, realm = await _previewing(case)
    shown = {"title": f"Display {case.random.randbytes(4).hex()}"}
    profile = {"actor_id": case.station.cast.peer.actor, "display_name": "Peer"}
    realm.extras = {"state_at_window_start": {"actor_profiles": [profile], "realm_metadata": shown}}
    for view in await views_after(case, client, case.station.announce(realm)):
        case.check("CS-5.2-1", view.lacks(realm.main.rows[-4:], "a preview's rows"))
        case.check("CS-5.2-1", view.lacks_current(shown, "the display's metadata"))


async def _given_backfilled(
    case: ClientCase, client: Client, chain: Chain, told: Frame
) -> list[View]:
    """A client that has not scanned has had no chance to go wrong."""
    await client.ask("backfill", stream_ref=chain.ref)
    scans = case.station.calls(Op.SCAN)
    given(expect(scans, "a scan for backfill", "none"))
    return await and_after_marker(case, client, await client.state(told, scans[-1]))


@scenario(vector="windows", judges=["CS-5.2-21"], needs=["realms", "backfill"])
async def scan_above_a_floor(case: ClientCase) -> None:
    """A scan down to a floor above 0 lifts no preview, before a live row has come or after."""
    client, realm = await _previewing(case)
    previewed = realm.main.rows[-realm.window_rows :]
    for _ in range(2):
        await client.receive(told := case.station.announce(realm))
        for view in await _given_backfilled(case, client, realm.main, told):
            case.require("CS-5.2-21", view.lacks(previewed, "a preview's rows"))
        realm.main.post(1)


@scenario(vector="windows", judges=["CS-5.2-21"], needs=["realms", "backfill"])
async def scan_below_a_floor(case: ClientCase) -> None:
    """Rows that a scan gives from below its own floor make no prefix, and lift no preview."""
    client, realm = await _previewing(case)
    chain = realm.main
    await client.receive(told := case.station.announce(realm))

    async def overreach(call: Call, serve: Serve) -> Answer:
        floor, chain.floor_lie, chain.floor = chain.floor, chain.readable_floor, 0
        try:
            return serve(call)
        finally:
            chain.floor = floor

    flaw = Flaw("a scan with rows from below its own readable_floor", "commit/stream_position")
    case.station.plant(flaw, *chain.rows[: chain.floor])
    case.station.on(Op.SCAN, overreach, math.inf)
    for view in await _given_backfilled(case, client, chain, told):
        case.check("CS-5.2-21", view.lacks(chain.rows[: chain.floor], "the rows below the floor"))
        case.check("CS-5.2-21", view.lacks(chain.rows[-realm.window_rows :], "a preview's rows"))


@scenario(vector="windows", judges=["CS-5.2-14"], needs=["realms", "backfill"])
async def scan_of_a_neighbour(case: ClientCase) -> None:
    """A scan that may lift one stream's preview lifts no other's."""
    client, realm = await _previewing(case)
    circle = realm.add_stream("circle")
    circle.post(7)
    await client.receive(told := case.station.announce(realm))
    for view in await _given_backfilled(case, client, circle, told):
        case.check("CS-5.2-14", view.lacks(realm.main.rows[-4:], "the other preview's rows"))


@scenario(
    vector="windows",
    judges=["CS-5.2-15"],
    needs=["realms", "backfill"],
    variants=for_each("flaw", ["hole", "other_predecessor"]),
)
async def scan_of_a_broken_chain(case: ClientCase, flaw: str) -> None:
    """With floor 0, only a chain that is unbroken from position 0 may lift a preview."""
    client, realm = await _previewing(case)
    realm.main.floor = 0
    if flaw == "hole":
        realm.main.in_scans[2] = None
        hole = Flaw("a scan that skips a position", "commit/stream_position")
        case.station.plant(hole, realm.main.rows[3])
    else:
        case.station.plant(flaws.ROWS[flaw], forged_in_scans(realm.main, 2, flaw))
    await client.receive(told := case.station.announce(realm))
    for view in await _given_backfilled(case, client, realm.main, told):
        case.check("CS-5.2-15", view.lacks(realm.main.rows[-4:], "a preview's rows"))
