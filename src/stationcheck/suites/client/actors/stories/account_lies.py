"""Flawed values and deliveries, through each carrier that can bring one."""

from dataclasses import replace

from stationcheck.suites.client.actors import station_values
from stationcheck.suites.client.actors.deliveries import (
    CONFLICTS,
    WELCOME,
    conflicting,
    fresh,
    invalid,
)
from stationcheck.suites.client.actors.scripted_station.lies import Lie
from stationcheck.suites.client.actors.scripted_station.registers import Entry, telling
from stationcheck.suites.client.actors.station_values import QUARANTINE, VALUES, invalid_value
from stationcheck.suites.client.actors.stories.stage import Stage
from stationcheck.suites.client.actors.stories.step import Step
from stationcheck.suites.client.actors.tampering import FORGED, MALFORMED, forged_value
from stationcheck.suites.client.actors.view import expect

OTHER_CONTENT, LOWER_REVISION = "other_content", "lower_revision"


async def _sync_twice(stage: Stage, *, anew: bool) -> bool:
    """Whether the client refused anything."""
    refusals = []
    for _ in range(2):
        if anew:
            stage.station.feed.invalidate()
        refusals.append((await stage.client.sync()).refused)
    return any(each is not None for each in refusals)


def _sound(stage: Stage, key: str) -> Entry:
    registers = stage.station.registers
    if key in VALUES:
        return registers.by_station(key, VALUES[key](stage.station.cast))
    return registers.by_laptop(key, stage.case.value())


async def _offer(stage: Stage, step: Step, lie: Lie, entry: Entry) -> None:
    """Between sound values. The key then gets a sound one, two revisions on."""
    station, registers, true = (
        stage.station,
        stage.station.registers,
        stage.station.registers[entry.key],
    )
    lie.shows_as(entry.content)
    first, last = (registers.store(_sound(stage, stage.keys[name])) for name in "ab")
    if step.carrier == "frame":
        frame = station.feed.lie(telling(first, entry, last))
        await _sync_twice(stage, anew=False)
        frame.times = 0
    elif step.carrier == "baseline":
        registers.store(entry)
        await _sync_twice(stage, anew=True)
        station.feed.invalidate()
    else:
        registers.store(entry)
        for _ in range(2):
            await stage.client.ask("write", key=entry.key, set=stage.case.value())
    registers.store(max(true, registers[entry.key], key=lambda each: each.revision))
    registers.store(_sound(stage, entry.key))
    registers.publish(first, _sound(stage, entry.key), last)


async def envelope(stage: Stage, step: Step, lie: Lie) -> None:
    """Over a value that the client has verified."""
    station, key = stage.station, stage.case.key()
    station.registers.publish(_sound(stage, key))
    await stage.client.sync()
    tamper = (MALFORMED | FORGED)[step.forgery]
    await _offer(stage, step, lie, forged_value(station, key, tamper, stage.case.value(), lie))


async def station_value(stage: Stage, step: Step, lie: Lie) -> None:
    station, registers = stage.station, stage.station.registers
    key = station_values.INVALID.get(step.forgery, (QUARANTINE,))[0]
    registers.store(_sound(stage, key))
    registers.publish(known := _sound(stage, key))
    await stage.client.sync()
    if step.forgery in station_values.INVALID:
        entry = invalid_value(station, step.forgery, lie)
    else:
        revision = known.revision - (step.forgery == LOWER_REVISION)
        entry = replace(_sound(stage, key), revision=revision, updated_at=known.updated_at)
        station.lies.add_value(key, entry.value, lie)
    await _offer(stage, step, lie, entry)


async def delivery(stage: Stage, step: Step, lie: Lie) -> None:
    """Between sound ones, which are offered again once it has been withdrawn."""
    station, queue, world = stage.station, stage.station.queue, stage.client.world
    if step.forgery in CONFLICTS:
        kind, changes = CONFLICTS[step.forgery]
        queue.deliver(known := fresh(queue, kind))
        if not await stage.settle():
            return
        flawed = conflicting(queue, known, changes)
    else:
        flawed = invalid(station, step.forgery, lie)
    lie.shows_as(flawed.wire)
    ahead = [queue.message() for _ in range(4 if step.carrier == "list_page_two" else 1)]
    if step.about == WELCOME:  # so that the flawed one is not the first of its kind
        ahead[-1] = queue.welcome()
    is_listed = step.carrier.startswith("list")
    frame = queue.deliver(*ahead, flawed, queue.message(), room=1 if is_listed else None)
    frame.times = 2
    has_refused = await _sync_twice(stage, anew=step.carrier == "baseline")
    if step.forgery in CONFLICTS and (ack := queue.acks.get(flawed)):
        actual = "an ACK, and sync refused nothing"
        world.note([(lie.clause, expect(has_refused, f"{lie.what} to be noticed", actual, ack))])
    frame.times = 0
    queue.withdraw(flawed)
    if step.carrier == "baseline":
        station.feed.invalidate()
    queue.remind()
