"""Makes requests reach a server at the same moment."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

_SETTLE_SECONDS = 0.005
_STRAGGLER_SECONDS = 2


class StartingGate:
    """Holds back the last byte of several requests, then lets all go at once.

    By then each is connected and the server has read its headers, so neither handshakes nor
    authentication spread the racers out.
    """

    def __init__(self, racers: int) -> None:
        self._racers = self._missing = racers
        self._open, self._all_answered = asyncio.Event(), asyncio.Event()
        self._served = 0
        self._pauses: list[float] = []
        self._next: StartingGate | None = None

    @property
    def raced(self) -> bool:
        """Whether the first racer to be served had company. A rate limit can prevent that."""
        return self._next.raced if self._next and not self._served else self._served > 1

    async def meter(self, body: bytes) -> AsyncIterator[bytes]:
        yield body[:-1]
        self._missing -= 1
        if not self._missing:
            asyncio.get_running_loop().call_later(_SETTLE_SECONDS, self._open.set)
        # A server that takes one connection at a time never lets the others arrive.
        with suppress(TimeoutError):
            async with asyncio.timeout(_STRAGGLER_SECONDS):
                await self._open.wait()
        self._open.set()
        yield body[-1:]

    def served(self) -> None:
        self._served += 1
        self._count_answers()

    async def turned_away(self, pause: float) -> "StartingGate":
        """Waits with the others who were told to, and gives the gate of their next attempt."""
        self._pauses.append(pause)
        self._count_answers()
        await self._all_answered.wait()
        self._next = self._next or StartingGate(len(self._pauses))
        await asyncio.sleep(max(self._pauses))
        return self._next

    def _count_answers(self) -> None:
        if self._served + len(self._pauses) == self._racers:
            self._all_answered.set()
