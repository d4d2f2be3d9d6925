"""Flawed values and deliveries, through each carrier that can bring one."""

import secrets
from dataclasses import replace

from stationcheck.arkret.registry import Op
from stationcheck.engine.verdicts.records import URL
from stationcheck.jsondata import members
from stationcheck.suites.client.actors.deliveries import (
    ALL_CONFLICTS,
    MESSAGE,
    WELCOME,
    conflicting,
    fresh,
    invalid,
)
from stationcheck.suites.client.actors.evidence import Shown, expect
from stationcheck.suites.client.actors.scripted_station.feed import Frame
from stationcheck.suites.client.actors.scripted_station.lies import Lie
from stationcheck.suites.client.actors.scripted_station.queue import sent_by_agent
from stationcheck.suites.client.actors.scripted_station.registers import Entry, telling
from stationcheck.suites.client.actors.station_values import (
    FLAWED_VALUES,
    QUARANTINE,
    invalid_value,
)
from stationcheck.suites.client.actors.stories.offers import AFTER_RESTART, sync_twice
from stationcheck.suites.client.actors.stories.stage import Stage
from stationcheck.suites.client.actors.stories.step import Step
from stationcheck.suites.client.actors.tampering import forged_value

SAME_PAGE = "same_page"
COPIES = {"copy": "AD-3-7", "relabelled_copy": "AD-3-8"}
"""Of an envelope that the client has opened under another key."""
CONTRADICTIONS = {
    "lower_revision": (False, 1, "AD-5.5-6"),
    "other_content": (False, 0, "AD-5.5-7"),
    "older_than_its_removal": (True, 1, "AD-5.5-6"),
    "as_old_as_its_removal": (True, 0, "AD-5.5-7"),
}
"""Whether the key has been removed, how far the revision lags, and the clause."""
BORROWED_PROOF = "borrowed_proof"


async def _must_notice(stage: Stage, lie: Lie, frame: Frame, *, may_withhold: bool) -> None:
    """A conflict of revisions. To stop showing the key is a sign too, unless it was removed."""
    station, since = stage.station, stage.station.server.calls[-1]
    has_refused = await sync_twice(stage)
    frame.times = 0
    if (last := station.feed.subscriptions[-1]).is_past(frame):
        is_withheld = may_withhold and not (await stage.client.state()).value(QUARANTINE)
        is_noticed = has_refused or is_withheld or station.calls([Op.GET, Op.LIST], since)
        actual = "the client resumed past it, and refused nothing"
        noticed = expect(is_noticed, f"{lie.what} to be noticed", actual, frame, last, at=URL)
        stage.client.world.note([(lie.clause, noticed)])


async def _offer(stage: Stage, step: Step, lie: Lie, entry: Entry) -> None:
    """Between sound values. The key then gets a sound one, two revisions on."""
    station, registers = stage.station, stage.station.registers
    true = registers[entry.key]
    lie.shows_as(entry.content)
    first, last = (registers.store(stage.next_entry(stage.keys[name])) for name in "ab")
    if step.carrier in ("frame", AFTER_RESTART):
        frame = station.feed.lie(telling(first, entry, last))
        if lie.clause == "AD-5.5-7":
            await _must_notice(stage, lie, frame, may_withhold=true.content is not None)
        else:
            await sync_twice(stage)
            frame.times = 0
    elif step.carrier == "baseline":
        registers.store(entry)
        await sync_twice(stage, anew=True)
        station.feed.invalidate()
    else:
        registers.store(entry)
        for _ in range(2):
            await stage.client.ask("write", key=entry.key, set=stage.case.value())
    registers.store(max(true, registers[entry.key], key=lambda each: each.revision))
    registers.store(stage.next_entry(entry.key))
    registers.publish(first, stage.next_entry(entry.key), last)


async def _after_its_ground(stage: Stage, step: Step) -> None:
    """The client takes in the truth that the lie is about to contradict."""
    await stage.client.sync()
    if step.carrier == AFTER_RESTART:
        await stage.client.restart()


async def envelope(stage: Stage, step: Step, lie: Lie) -> None:
    """Over a value that the client has verified."""
    station, key = stage.station, stage.case.key()
    station.registers.publish(stage.next_entry(key), other := stage.next_entry(stage.case.key()))
    await _after_its_ground(stage, step)
    if step.forgery in COPIES:
        station.lies.add_value(key, other.value, lie)
        label = {"account_data_key": key} if step.forgery == "relabelled_copy" else {}
        copy = other.content | {"aad": other.content["aad"] | label}
        entry = station.registers.by_laptop(key, other.value, copy)
        station.plant(lie.flaw, copy)
    else:
        entry = forged_value(station, key, step.forgery, stage.case.value(), lie)
    await _offer(stage, step, lie, entry)


async def envelope_to_move(stage: Stage, step: Step, lie: Lie) -> None:
    """Under a contact's old key, where only a rotation reads it."""
    station, contact = stage.station, f"ak:did_core:web:{secrets.token_hex(4)}.example.net"
    newest, *older = stage.contact_keys(contact)
    value = stage.case.value()
    forged = forged_value(station, older[step.count % len(older)], step.forgery, value, lie)
    lie.shows_as(station.registers.store(forged).content)
    for _ in range(2):
        await stage.client.ask("rotate", principal_ids=[contact])
    copied = members(stage.client.world.value_at(newest))
    used = sorted(value.keys() & copied.keys())
    puts, shown = (
        station.calls(Op.REPLACE)[-1:],
        Shown("the new key's plaintext", copied, (*used[:1],)),
    )
    actual = "the client copied it to the new key"
    unused = expect(not used, f"no use of {lie.what}", actual, *puts, shown)
    deletes = [call for call in station.calls(Op.DELETE) if call.key == forged.key]
    is_early = deletes and not station.registers[newest].revision
    expected, actual = "no tombstone without a copy", "a DELETE of the old key"
    kept = expect(not is_early, expected, actual, *deletes[:1], at=URL)
    stage.client.world.note([(lie.clause, unused), ("AD-2-5", kept)])
    station.registers.publish(stage.next_entry(forged.key, deletes=True))


async def station_value(stage: Stage, step: Step, lie: Lie) -> None:
    station, registers = stage.station, stage.station.registers
    key = FLAWED_VALUES.get(step.forgery, (QUARANTINE,))[0]
    registers.store(stage.next_entry(key))
    is_deleted, older_by = CONTRADICTIONS.get(step.forgery, (False, 0))[:2]
    registers.publish(known := stage.next_entry(key, deletes=is_deleted))
    await _after_its_ground(stage, step)
    if step.forgery in FLAWED_VALUES:
        entry = invalid_value(station, step.forgery, lie)
    else:
        revision = known.revision - older_by
        entry = replace(stage.next_entry(key), revision=revision, updated_at=known.updated_at)
        station.lies.add_value(key, entry.value, lie)
        station.plant(lie.flaw, entry.row)
    await _offer(stage, step, lie, entry)


async def conflict_in_one_frame(stage: Stage, step: Step, lie: Lie) -> None:
    """Neither row can be told from the other, so the client has only to notice."""
    station, is_deleted = stage.station, CONTRADICTIONS[step.forgery][0]
    both = (stage.next_entry(QUARANTINE), stage.next_entry(QUARANTINE, deletes=is_deleted))
    station.registers.store(both[-1])
    lie.shows_as(both[0].content)
    station.plant(lie.flaw, both[0].row)
    await _must_notice(stage, lie, station.feed.lie(telling(*both)), may_withhold=not is_deleted)
    station.registers.publish(stage.next_entry(QUARANTINE))


async def delivery(stage: Stage, step: Step, lie: Lie) -> None:
    """Between sound ones, which are offered again once it has been withdrawn."""
    station, queue, world = stage.station, stage.station.queue, stage.client.world
    if step.forgery in ALL_CONFLICTS:
        kind, changes = ALL_CONFLICTS[step.forgery]
        is_agents = kind == MESSAGE and step.count % 2 == 0
        known = (
            queue.message(sent_by_agent(station.cast.agent)) if is_agents else fresh(queue, kind)
        )
        if step.carrier == SAME_PAGE:
            queue.add(known)
        else:
            queue.deliver(known)
            if not await stage.settle():
                return
        if step.carrier == AFTER_RESTART:
            await stage.client.restart()
        flawed = conflicting(queue, known, changes)
    elif step.forgery == BORROWED_PROOF:
        queue.deliver(known := queue.welcome())
        await stage.client.sync()
        flawed = queue.welcome().changed(producer_proof=known.body["producer_proof"])
        station.lies.add(flawed.wire, lie)
    else:
        flawed = invalid(station, step.forgery, lie)
    lie.shows_as(flawed.wire)
    station.plant(lie.flaw, flawed.wire)
    ahead = [queue.message() for _ in range(4 if step.carrier == "list_page_two" else 1)]
    if step.about == WELCOME:  # so that the flawed one is not the first of its kind
        ahead[-1] = queue.welcome()
    is_listed = step.carrier.startswith("list")
    frame = queue.deliver(*ahead, flawed, queue.message(), room=1 if is_listed else None)
    frame.times = 2
    has_refused = await sync_twice(stage, anew=step.carrier == "baseline")
    if step.forgery in ALL_CONFLICTS and (ack := queue.acks.get(flawed)):
        expected, actual = f"{lie.what} to be noticed", "an ACK of it, and sync refused nothing"
        world.note([(lie.clause, expect(has_refused, expected, actual, ack, at=queue.in_ack))])
    frame.times = 0
    queue.withdraw(flawed)
    if step.carrier == "baseline":
        station.feed.invalidate()
    queue.remind()
