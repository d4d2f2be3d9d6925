"""Lets a waiting subscription sleep until something happens to its account."""

import asyncio
from contextlib import suppress
from weakref import WeakValueDictionary


class Wakeups:
    def __init__(self) -> None:
        self._events: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        self.closed = False

    def wake(self, account: str) -> None:
        """Safe inside a transaction: sleepers run only after it has ended."""
        if event := self._events.pop(account, None):
            event.set()

    async def wait(self, account: str, seconds: float) -> None:
        event = self._events.setdefault(account, asyncio.Event())
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await event.wait()

    def close(self) -> None:
        self.closed = True
        for account in list(self._events):
            self.wake(account)
