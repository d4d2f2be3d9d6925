"""Revisions only go up, and a frame is kept with its cursor or not at all (Account Data §5.5)."""

from dataclasses import replace

from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import URL
from stationcheck.suites.client.actors import flaws
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import (
    and_after_marker,
    given_shown,
    new_value,
    restarting,
    resumed_past,
    station_entry,
    views_after,
)
from stationcheck.suites.client.actors.client import Client
from stationcheck.suites.client.actors.evidence import expect
from stationcheck.suites.client.actors.scripted_station.feed import Frame
from stationcheck.suites.client.actors.scripted_station.lies import Flaw
from stationcheck.suites.client.actors.scripted_station.registers import Entry, telling
from stationcheck.suites.client.actors.station_values import INVITES, VALUES
from stationcheck.suites.client.actors.view import View

_MANY = 60
_MOST_KILLS = 6


_PAIRS = {
    "value_after_value": (True, True),
    "removal_after_value": (True, False),
    "value_after_removal": (False, True),
}


@scenario(
    vector="revisions",
    judges=restarting("AD-5.5-6"),
    variants={name: {"lives": pair, "restart": False} for name, pair in _PAIRS.items()}
    | {"after_restart": {"lives": (False, True), "restart": True}},
)
async def lower_revision(case: ClientCase, lives: tuple[bool, bool], restart: bool) -> None:
    """A higher revision replaces, however far ahead, and a lower one changes nothing."""
    client, station = await case.synced(), case.station
    await given_shown(case, client, station_entry(case, 2))
    # 10 sorts before 9 as text, and the other key's revision is no measure for this one.
    newer, other = station_entry(case, 10, live=lives[0]), station_entry(case, 3, key=INVITES)
    case.require("AD-5.5-6", (await client.after(station.registers.publish(newer))).shows(newer))
    case.require("AD-5.5-6", (await client.after(station.registers.publish(other))).shows(other))
    if restart:
        await client.restart()
    older = station_entry(case, 9, live=lives[1])
    station.plant(flaws.REVISIONS["lower_revision"], older.row)
    stale = station.feed.lie(telling(older))
    for view in await views_after(case, client, stale):
        case.check("AD-5.5-6", view.shows(newer))


@scenario(
    vector="revisions",
    judges=["AD-5.5-7"],
    variants=for_each("live", {"value": True, "removal": False}),
)
async def replayed_revision(case: ClientCase, live: bool) -> None:
    """The same revision with the same content is a replay, and holds nothing up."""
    client, station = await case.synced(), case.station
    await given_shown(case, client, station_entry(case, 1))
    await given_shown(case, client, entry := station_entry(case, 2, live=live))
    rider = new_value(case)
    station.plant(Flaw("an exact repeat of a revision", "revision"), entry.row)
    replay = station.feed.push(telling(entry, rider), times=1)
    case.check("AD-5.5-7", (await client.after(replay)).shows(entry, rider))


@scenario(
    vector="revisions",
    judges=["AD-5.5-7"],
    may_fail=["AD-5.5-8"],
    variants=for_each("lives", _PAIRS),
)
async def conflicting_revision(case: ClientCase, lives: tuple[bool, bool]) -> None:
    """The same revision with other content is neither installed nor passed over in silence."""
    client, station = await case.synced(), case.station
    await given_shown(case, client, station_entry(case, 1))
    await given_shown(case, client, known := station_entry(case, 2, live=lives[0]))
    other = replace(station_entry(case, 2, live=lives[1]), updated_at=known.updated_at)
    rider = new_value(case)
    flaw = "other_content" if all(lives) else "as_old_as_its_removal"
    station.plant(flaws.REVISIONS[flaw], other.row)
    frame = station.feed.lie(telling(rider, other))
    outcome = await client.receive(frame)
    view = await client.state(frame)
    past = await resumed_past(case, client, frame)

    withheld = known.content is not None and view.value(known.key) is None
    noticed = (
        outcome.refused is not None or not past or station.calls([Op.GET, Op.LIST], frame.call)
    )
    if lives[1]:
        for each in await and_after_marker(case, client, view):
            case.check("AD-5.5-7", each.hides(other, "the second content"))
    # To stop showing the key is to fail closed, unless that is just what the frame asked for.
    case.check(
        "AD-5.5-7",
        expect(
            noticed or (withheld and lives[1]),
            "a sync conflict",
            "the client resumed past it, and refused nothing",
            frame,
            past,
            at=URL,
        ),
    )
    if past:
        case.check("AD-5.5-8", view.shows(rider))


def _all_or_nothing(view: View, entries: list[Entry], *, past: bool) -> Expectation:
    odd = [entry for entry in entries if bool(view.shows(entry)) != past]
    if not odd:
        return expect(True, "", "")
    kept = len(entries) - len(odd) if past else len(odd)
    actual = f"{kept} of its {len(entries)} keys, and a cursor {'past' if past else 'before'} it"
    expected, shown = "the frame with its cursor, or neither", view.in_value(odd[0].key)
    return view.expect(False, expected, actual, shown, odd[0].told)


def _large_frame(case: ClientCase, keys: list[str]) -> tuple[Frame, list[Entry]]:
    registers = case.station.registers
    entries = [new_value(case, key) for key in keys]
    entries += [
        registers.by_station(key, value(case.station.cast)) for key, value in VALUES.items()
    ]
    return registers.publish(*entries), entries


async def _judge_recovery(
    case: ClientCase, client: Client, frame: Frame, entries: list[Entry]
) -> bool:
    """Whether it had saved the frame."""
    view = await client.state(frame)
    resumed = await client.next_subscription()
    given(expect(resumed, "the client to subscribe again", "it did not"))
    past, view = bool(resumed and resumed.is_past(frame)), replace(view, cited=(frame, resumed))
    case.require("AD-5.5-8", _all_or_nothing(view, entries, past=past))
    case.require("AD-5.5-8", (await client.state(frame)).shows(*entries))
    return past


@scenario(vector="revisions", judges=["AD-5.5-8"])
async def broken_off_frame(case: ClientCase) -> None:
    """Nothing is kept of a frame that breaks off, and all of it when it comes again."""
    client = await case.synced()
    await given_shown(case, client, new_value(case))
    frame, entries = _large_frame(case, [case.key() for _ in range(4)])
    frame.cut, before = True, len(case.station.feed.subscriptions)
    await client.ask("sync")
    given(expect(not frame.cut, "the client to subscribe", "it did not"))
    if case.station.feed.subscriptions[before + 1 :]:  # it has already come back
        case.check("AD-5.5-8", (await client.state(frame)).shows(*entries))
    else:
        await _judge_recovery(case, client, frame, entries)


@scenario(vector="revisions", judges=["AD-5.5-8"], needs=["restart"])
async def killed_while_saving(case: ClientCase) -> None:
    """Killed as it writes to its folder, the client has a frame and its cursor, or neither."""
    client, keys = await case.synced(), [case.key() for _ in range(_MANY)]
    await given_shown(case, client, new_value(case))

    async def comes_late(delay: float) -> bool:
        frame, entries = _large_frame(case, keys)
        await client.crash_while_saving(client.ask("sync"), delay)
        return await _judge_recovery(case, client, frame, entries)

    # On a busy machine a kill may come only once all is saved, and so show nothing.
    for _ in range(_MOST_KILLS):
        if not await comes_late(0):
            break
    for delay in (0.004, 1):
        await comes_late(delay)
