"""Makes requests reach a server at the same moment."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress

_SETTLE_SECONDS = 0.005
_STRAGGLER_SECONDS = 2
_LONGEST_HOLD_SECONDS = 3


class StartingGate:
    """Holds back the last byte of several requests, then lets all go at once.

    By then each is connected and the server has read its headers, so neither handshakes nor
    authentication spread the racers out.
    """

    def __init__(self, racers: int, hold: float = _SETTLE_SECONDS) -> None:
        self._hold, self._began, self._seconds = hold, time.monotonic(), 0.0
        self._racers = self._missing = racers
        self._open, self._all_answered = asyncio.Event(), asyncio.Event()
        self._arrived = asyncio.Event()
        self._served = 0
        self._pauses: list[float] = []
        self._next: StartingGate | None = None

    @classmethod
    def after(cls, earlier: Sequence["StartingGate"], racers: int) -> "StartingGate":
        """A proxy that paces requests takes their headers one by one, and then waits for the body.
        So every fourth round is held for longer than the whole last one took.
        """
        if len(earlier) % 4 != 1:
            return cls(racers)
        return cls(racers, min(1.25 * earlier[-1]._seconds, _LONGEST_HOLD_SECONDS))

    @property
    def raced(self) -> bool:
        """Whether the first racer to be served had company. A rate limit can prevent that."""
        return self._next.raced if self._next and not self._served else self._served > 1

    async def meter(self, body: bytes) -> AsyncIterator[bytes]:
        yield body[:-1]
        self._arrived.set()
        self._missing -= 1
        if not self._missing:
            asyncio.get_running_loop().call_later(self._hold, self._open.set)
        # A server that takes one connection at a time never lets the others arrive.
        with suppress(TimeoutError):
            async with asyncio.timeout(_STRAGGLER_SECONDS + self._hold):
                await self._open.wait()
        self._open.set()
        yield body[-1:]

    async def arrival(self) -> None:
        """Waits until a racer has sent all but its last byte."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_STRAGGLER_SECONDS):
                await self._arrived.wait()

    def open(self) -> None:
        """For a racer that waits on something other than a request."""
        self._open.set()

    def served(self) -> None:
        self._served += 1
        self._count_answers()

    async def turned_away(self, pause: float) -> "StartingGate":
        """Waits with the others who were told to, and gives the gate of their next attempt."""
        self._pauses.append(pause)
        self._count_answers()
        await self._all_answered.wait()
        self._next = self._next or StartingGate(len(self._pauses), self._hold)
        await asyncio.sleep(max(self._pauses))
        return self._next

    def _count_answers(self) -> None:
        if self._served + len(self._pauses) == self._racers:
            self._seconds = time.monotonic() - self._began
            self._all_answered.set()
