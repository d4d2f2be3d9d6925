"""Devices that read and write a few keys as fast as they can, and the history that this leaves."""

import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from stationcheck.arkret.registry import Verb
from stationcheck.engine.tasks.waiting import deadline, seconds_left
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.recorder import first_broken, given
from stationcheck.engine.verdicts.records import Exchange
from stationcheck.jsondata import members, show_json
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.convergence import shows_only, shows_state
from stationcheck.suites.station.actors.devices import Device, Write
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.polling import Refused
from stationcheck.suites.station.actors.replies import Reading, Reply, SessionRefused, is_revision
from stationcheck.suites.station.actors.values import State
from stationcheck.suites.station.explore.linearizability import Operation, Outcome

R = TypeVar("R", bound=Reply)

FEED_BUDGET_BYTES = 2**25


async def unless_lost(request: Awaitable[R]) -> R | None:
    """None if it is not known whether the Station acted on it."""
    try:
        async with deadline(seconds_left() / 3):
            reply = await request
    except SessionRefused:
        raise
    except Inconclusive:
        return None
    if not reply.ok and (reply.response.maybe_repeated or not reply.is_refusal):
        return None
    return reply


def _token(content: Any) -> str | None:
    return None if content is None else show_json(content)


@dataclass
class Load:
    case: StationCase
    keys: Sequence[str]
    history: list[Operation] = field(default_factory=list)
    sources: dict[Operation, tuple[Device, Exchange | None]] = field(default_factory=dict)
    possible: list[Write] = field(default_factory=list)
    """The writes that were accepted, or may have been."""

    async def work(self, device: Device, goes_on: Callable[[bool], bool]) -> None:
        """`goes_on` is told whether the last request was answered."""
        random, known, answered = device.random, dict.fromkeys(self.keys, 0), True
        while goes_on(answered):
            key = random.choice(self.keys)
            verb = random.choices((None, Verb.PUT, Verb.DELETE), weights=(4, 5, 1))[0]
            revision = await (
                self.write(device, verb, key, known[key]) if verb else self.read(device, key)
            )
            answered, known[key] = revision is not None, revision or known[key]

    async def read(self, device: Device, key: str) -> int | None:
        start = time.monotonic()
        reading = await unless_lost(device.read(key))
        return None if reading is None else self._note_reading(device, reading, start).revision

    async def write(self, device: Device, verb: Verb, key: str, expecting: int) -> int | None:
        """Returns the revision that the device now knows of, or None if no answer came."""
        write = device.prepare(verb, key, expecting)
        start = time.monotonic()
        reply = await unless_lost(device.send(write.request))
        outcome, revision, seen = Outcome.UNKNOWN, None, None
        if reply and reply.ok:
            outcome = Outcome.ACCEPTED
            self.case.require("AD-5.1-3", reply.has_revision(expecting + 1))
        elif reply and reply.code == "cas_conflict":
            outcome, revision = Outcome.CONFLICT, reply.details.get("current_revision")
            seen = _token(members(reply.details.get("current_entry")).get("content"))
            given(reply.has_closed_details())
        elif reply:
            reply.ensure_served()
            given(reply.expect(verb is Verb.DELETE, "success or cas_conflict"))
            return expecting  # a Station may refuse to delete a key that holds no value
        if outcome is not Outcome.CONFLICT:
            self.possible.append(write)
        end, written = time.monotonic(), _token(write.content)
        self._note(
            Operation(key, outcome, start, end, expecting, written, revision, seen), device, reply
        )
        return expecting + 1 if outcome is Outcome.ACCEPTED else revision

    async def final_states(self, device: Device) -> list[State]:
        """These reads must be answered, and belong to the history too."""
        states = []
        for key in self.keys:
            start = time.monotonic()
            states.append(self._note_reading(device, await device.read(key), start))
        return states

    def _note_reading(self, device: Device, reading: Reading, start: float) -> State:
        given(
            reading.expect(is_revision(reading.revision), "a value or not_found, with a revision")
        )
        key, content = str(reading.key), reading.body.get("content") if reading.ok else None
        looked = Operation(
            key,
            Outcome.READ,
            start,
            time.monotonic(),
            revision=reading.revision,
            seen=_token(content),
        )
        self._note(looked, device, reading)
        return State(key, reading.revision or 0, content)

    def _note(self, operation: Operation, device: Device, reply: Reply | None) -> None:
        self.history.append(operation)
        self.sources[operation] = (device, reply.exchange if reply else None)


class Subscriber:
    """Follows the stream through a load, and starts over whenever the Station asks it to."""

    def __init__(self, device: Device) -> None:
        self.feed = Feed(device, budget=FEED_BUDGET_BYTES)

    async def follow(self) -> None:
        with suppress(Inconclusive):  # if the trouble lasts, `converges` meets it again
            while True:
                try:
                    await self.feed.poll()
                except Refused:
                    await self._start_over()

    async def converges(self, load: Load, states: Sequence[State]) -> None:
        def views() -> list[Any]:
            return [shows_state(self.feed, state) for state in states]

        try:
            await self.feed.arrives("each key's last state", lambda: all(views()))
        except Refused:
            await self._start_over()
            await self.feed.arrives("each key's last state", lambda: all(views()))
        load.case.check("CS-7-1", first_broken(views()))
        load.case.check("AD-5.1-17", shows_only(self.feed, load.keys, load.possible))

    async def _start_over(self) -> None:
        self.feed = await Feed(self.feed.device, budget=FEED_BUDGET_BYTES).baseline()
