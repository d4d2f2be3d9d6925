"""A baseline in pages, with deltas between them (Client Sync §2.3)."""

from stationcheck.arkret.registry import Channel
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import (
    RESTART_OR_NOT,
    and_after_marker,
    given_shown,
    new_value,
    restarting,
    station_entry,
)
from stationcheck.suites.client.actors.scripted_station.feed import RESYNC
from stationcheck.suites.client.actors.scripted_station.registers import telling
from stationcheck.suites.client.actors.station_values import INVITES

_ACCOUNT_DATA = (Channel.EVENTS, Channel.STATION_CAS)


@scenario(vector="baselines", judges=restarting("CS-2.3-1"), variants=RESTART_OR_NOT)
async def paged_baseline(case: ClientCase, restart: bool) -> None:
    """No row goes for being on another page, or when another channel completes."""
    client, station = await case.synced(), case.station
    early, late = new_value(case), new_value(case)
    own_early, own_late = station_entry(case, 1), station_entry(case, 1, key=INVITES)
    every = (early, late, own_early, own_late)
    await given_shown(case, client, *every)
    station.feed.invalidate(RESYNC)

    track = station.feed.prepare()
    first = track.page(telling(early, own_early), _ACCOUNT_DATA, completes=[Channel.DEVICE_LISTS])
    case.require("CS-2.3-1", (await client.after(first)).shows(*every))
    if restart:
        await client.restart()
    second = track.page(telling(late), _ACCOUNT_DATA, completes=[Channel.EVENTS])
    await client.sync()
    case.require("CS-2.3-1", (await client.state(first, second)).shows(*every))
    third = track.page(telling(own_late), (), completes=[Channel.STATION_CAS])
    station.finish_baseline(track)
    await client.sync()
    for view in await and_after_marker(case, client, await client.state(first, second, third)):
        case.check("CS-2.3-1", view.shows(*every))


@scenario(vector="baselines", judges=["CS-2.3-2"])
async def delta_amid_baseline(case: ClientCase) -> None:
    """An edit, a deletion and a new key that overtake the baseline all outlast it."""
    station, registers = case.station, case.station.registers
    frozen = [new_value(case), new_value(case), station_entry(case, 1)]
    frozen.append(station_entry(case, 1, key=INVITES))
    untouched = new_value(case)
    for entry in (*frozen, untouched):
        registers.store(entry)
    track = station.feed.prepare()
    first = track.page(telling(untouched), _ACCOUNT_DATA)
    client = await case.start()
    await client.receive(first)

    newer = [
        new_value(case, frozen[0].key),
        registers.by_laptop(frozen[1].key, None),
        new_value(case),
    ]
    newer += [station_entry(case, 2), station_entry(case, 2, live=False, key=INVITES)]
    delta = registers.publish(*newer)
    await client.receive(delta)
    last = track.page(telling(*frozen), (), completes=_ACCOUNT_DATA)
    station.finish_baseline(track)
    view = await client.after(last, delta)
    given(view.shows(untouched))
    case.check("CS-2.3-2", view.shows(*newer))
