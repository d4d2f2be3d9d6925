"""Turns of the story that several scenarios share."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from stationcheck.arkret.protocol.encoding import HOUR_MS, from_timestamp
from stationcheck.arkret.registry import KeyRow, Op, Verb
from stationcheck.engine.http.racing import StartingGate
from stationcheck.engine.tasks.waiting import in_turns, seconds_left, together
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import STATUS
from stationcheck.jsondata import members, pointer, same_json, show_json
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device, Write
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.sessions import Credentials
from stationcheck.suites.station.actors.stream_monitors import MAX_ITEMS
from stationcheck.suites.station.model.contrast import first_difference
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.values import State

ELSEWHERE = "ak:did_core:web:elsewhere.example.net"
TWO_PAGES = MAX_ITEMS + 5
ENOUGH_FOR_INSTANCES = 8
"""Copies of a request, sent at once, of which one is likely to reach another instance."""

T = TypeVar("T")

_TELLING = ("type", "title", "detail", "reason_code")

NEVER_COLLECTS = "the Station keeps its tombstones, as it may"


async def many_keys(case: StationCase, device: Device, row: KeyRow, count: int) -> list[State]:
    creations = (device.given_accepted(Verb.PUT, State(case.fresh_key(row))) for _ in range(count))
    return await in_turns(creations, at_once=32)


def past_retention(case: StationCase) -> int:
    """Well past, since the retention is a minimum and a collector may be slower."""
    return 2 * case.connection.limit("tombstone_retention_ms")


def require_all(case: StationCase, clauses: Sequence[str], expectation: Expectation) -> None:
    for clause in clauses:
        case.check(clause, expectation)
    case.require(clauses[0], expectation)


async def intrude(case: StationCase, request: Request, credentials: Credentials) -> Reply:
    return await case.wire.call(Reply, request, credentials, by_holder=False)


async def still_shows(reader: Device, state: State, after: Reply) -> Expectation:
    return (await reader.read(state.key)).shows(state).after(after.exchange)


async def refused_without_effect(
    reply: Reply, reader: Device, state: State, of: str = "", at: str | None = None
) -> Expectation:
    """`of` and `at` are as for `Reply.refused`."""
    if not (refused := reply.refused(of=of, at=at)):
        return refused
    kept = await still_shows(reader, state, reply)
    return replace(kept, expected=f"{kept.expected}, after the refusal of {of}") if of else kept


def one_accepted(replies: Sequence[Reply], expected: str) -> Expectation:
    """Of a race. The last that is cited is a winner too many, or else a loser."""
    *others, last = sorted(replies, key=lambda reply: reply.ok)
    won = sum(reply.ok for reply in replies)
    one = last.expect(won == 1, expected, f"{won} accepted", STATUS)
    return one.after(*(reply.exchange for reply in others))


def answers_again(again: Reply, first: Reply, expected: str) -> Expectation:
    """That a request which is repeated gets the very body that it got before."""
    if again.ok and not same_json(again.body, first.body):
        at = pointer(first_difference(first.body, again.body)[0])
        return again.expect(False, expected, "another answer", at).after(first.exchange)
    return again.expect(again.ok, expected).after(first.exchange)


async def stored_or_refused(
    device: Device, write: Write, reply: Reply, before: State
) -> Expectation:
    """For a write that the Station is free to refuse: all of it takes effect, or nothing."""
    state = write.outcome if reply.ok else before
    return reply.accepted_or_refused() and await still_shows(device, state, reply)


async def collect_tombstone(case: StationCase, device: Device, tombstone: State) -> None:
    """Runs the collector, after which the key must still be at its revision (AD-5.1-5)."""
    collection = await case.collect(device.account, after_ms=past_retention(case))
    if tombstone.key not in collection.keys:
        case.recorder.not_applicable("AD-5.1-5", NEVER_COLLECTS)
    reading = await device.read(tombstone.key)
    case.require("AD-5.1-5", reading.shows(tombstone).after(collection.evidence))


def almost(retention_ms: int) -> int:
    """Real time passes too, so stay clear of the boundary by an hour or by half."""
    return max(retention_ms - HOUR_MS, retention_ms // 2)


async def release(racers: Sequence[tuple[Device, Write | Request]]) -> list[Reply]:
    races = racers[0][0].wire.races
    races.append(gate := StartingGate.after(races, len(racers)))
    return await together(device.send(what, gate) for device, what in racers)


async def short_lived(attempt: Callable[[int], Awaitable[T | None]]) -> T:
    """Tries ever longer lifetimes, until one outlasts the way to the Station."""
    lifetime_ms = 700
    while (made := await attempt(lifetime_ms)) is None:
        if 2 * lifetime_ms > min(seconds_left() * 1000, HOUR_MS):
            raise Blocked(
                "the Station refuses whatever would expire before the deadline. "
                "If it is slow, or demands a longer lifetime, raise --timeout"
            )
        lifetime_ms *= 2
    return made


async def until_past(case: StationCase, moment: str) -> None:
    """A public way to let something expire, where a clock hook would be a private one."""
    await asyncio.sleep((from_timestamp(moment) + 50 - case.wire.link.now_ms()) / 1000)


def answers_alike(hidden: Reply, missing: Reply, what: str, names: Sequence[str]) -> Expectation:
    """That what exists is answered as what does not, but for the `names` that the requests gave."""

    def told(reply: Reply) -> str:
        said: Any = reply.body
        if reply.op is Op.SUBSCRIBE and reply.ok:
            buckets = members(reply.body.get("realms")).values()
            unavailable = filter(None, (members(b).get("unavailable") for b in buckets))
            said = [said.get("kind"), *unavailable]
        elif not reply.ok:  # an extension member may name the request
            said = [said.get(name) for name in _TELLING]
        return _without_ids(f"{reply.status} {show_json(said)}", reply, names)

    ours, theirs = told(hidden), told(missing)
    expected = f"the answer that a missing {what} gets, {theirs}"
    at = None if ours == theirs else _where_unlike(hidden, missing, names)
    return hidden.expect(ours == theirs, expected, ours, at).after(missing.exchange)


def _where_unlike(hidden: Reply, missing: Reply, names: Sequence[str]) -> str:
    if hidden.status != missing.status:
        return STATUS
    if hidden.op is Op.SUBSCRIBE and hidden.ok:
        return "/realms" if hidden.body.get("kind") == missing.body.get("kind") else "/kind"
    compared = hidden.body | missing.body if hidden.ok else _TELLING
    for name in compared:
        ours, theirs = (
            _without_ids(show_json(r.body.get(name)), r, names) for r in (hidden, missing)
        )
        if ours != theirs:
            return pointer((name,))
    return STATUS


def _without_ids(text: str, reply: Reply, names: Sequence[str]) -> str:
    for name in (*names, *re.findall(r"ak:event:[\w-]+", reply.exchange.request_body)):
        text = text.replace(name, "its id")
    return text
