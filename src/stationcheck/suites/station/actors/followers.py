"""Readers that keep up while others write, and start over whenever the Station asks them to."""

import asyncio
import time
from contextlib import suppress

from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.mail import acknowledge, list_page
from stationcheck.suites.station.actors.polling import Refused

_BUDGET_BYTES = 2**25
_EAGER_SECONDS = 0.05
_IDLE_SECONDS = 0.002


class Subscriber:
    def __init__(self, device: Device, chosen: JsonObject | None = None) -> None:
        self._device, self._chosen, self._polled = device, chosen, asyncio.Event()
        self.feed = Feed(device, chosen=chosen, budget=_BUDGET_BYTES)

    async def follow(self, *, acknowledging: bool = False) -> None:
        """Until it is cancelled."""
        patience, spent = _EAGER_SECONDS, None
        with suppress(Inconclusive):  # if the trouble lasts, `catches_up` meets it again
            while True:
                asked = time.monotonic()
                try:
                    is_answered = await self.feed.poll(patience=patience)
                    needed = 2 * (time.monotonic() - asked)
                    patience = max(needed, _EAGER_SECONDS) if is_answered else 2 * patience
                except Refused:
                    await self._start_over()
                if (
                    acknowledging
                    and isinstance(token := self.feed.ack_token, str)
                    and token != spent
                ):
                    await acknowledge(self._device, spent := token)
                self._polled.set()

    async def is_waiting(self) -> None:
        """Returns once its next poll has nothing pending, or after a moment."""
        wire, reader = self._device.wire, self._device.caller
        with suppress(TimeoutError):
            async with asyncio.timeout(_EAGER_SECONDS):
                while wire.world.debts(reader, self.feed.cursor, wire.now()):
                    self._polled.clear()
                    await self._polled.wait()
        await asyncio.sleep(_IDLE_SECONDS)

    async def catches_up(self) -> None:
        try:
            await (await self.feed.baseline()).catches_up()
        except Refused:
            await self._start_over()
            await self.feed.catches_up()

    async def _start_over(self) -> None:
        self.feed = await Feed(self._device, chosen=self._chosen, budget=_BUDGET_BYTES).baseline()


async def keep_listing(device: Device) -> None:
    """Reads on from its cursor, where it has one, and acknowledges each page. Until cancelled."""
    query: dict[str, object] = {}
    while True:
        reply, page = await list_page(device, **query)
        if page.deliveries:
            await acknowledge(device, page.token)
        if page.deliveries or not reply.ok:
            query = {"after": page.next_cursor} if isinstance(page.next_cursor, str) else {}
        else:
            await asyncio.sleep(_IDLE_SECONDS)
