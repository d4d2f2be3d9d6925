"""Devices that read and write a few keys as fast as they can."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from stationcheck.arkret.registry import Verb
from stationcheck.engine.tasks.waiting import deadline, seconds_left
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.model.replies import Reply, SessionRefused

R = TypeVar("R", bound=Reply)

STREAM_CLAUSES = ("CS-7-1", "AD-5.1-17")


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


@dataclass
class Load:
    case: StationCase
    keys: Sequence[str]
    accepted: int = 0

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
        reading = await unless_lost(device.read(key))
        if reading:
            given(
                reading.expect(
                    reading.revision is not None, "a value or not_found, with a revision"
                )
            )
        return reading.revision if reading else None

    async def write(self, device: Device, verb: Verb, key: str, expecting: int) -> int | None:
        """Returns the revision that the device now knows of, or None if no answer came."""
        request = replace(
            device.prepare(verb, key, expecting).request, flawless=True, under_load=True
        )
        reply = await unless_lost(device.send(request))
        if reply is None:
            return None
        if reply.ok:
            self.accepted += 1
            return expecting + 1
        if reply.code == "cas_conflict":
            given(reply.has_closed_details())
            return int(reply.details["current_revision"])
        reply.ensure_served()
        given(reply.expect(verb is Verb.DELETE, "success or cas_conflict"))
        return expecting  # a Station may refuse to delete a key that holds no value

    async def finish(self, device: Device) -> None:
        """These reads must be answered, and belong to the history too."""
        for key in self.keys:
            reading = await device.read(key)
            given(
                reading.expect(
                    reading.revision is not None, "a value or not_found, with a revision"
                )
            )
        self.case.stop_at_breach()
        if not self.accepted:
            raise Inconclusive("no write of the load was accepted, so its history shows nothing")
