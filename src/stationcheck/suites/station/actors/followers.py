"""Readers that keep up while others write, and start over whenever the Station asks them to."""

import asyncio
from contextlib import suppress

from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.mail import acknowledge, list_page
from stationcheck.suites.station.actors.polling import Refused, ever_more_patience

_BUDGET_BYTES = 2**25
_EAGER_SECONDS = 0.05
_IDLE_SECONDS = 0.002


class Subscriber:
    def __init__(self, device: Device, chosen: JsonObject | None = None) -> None:
        self._device, self._chosen = device, chosen
        self.feed = Feed(device, chosen=chosen, budget=_BUDGET_BYTES)

    async def follow(self, *, acknowledging: bool = False) -> None:
        """Until it is cancelled."""
        patiences, spent = ever_more_patience(_EAGER_SECONDS), None
        patience = next(patiences)
        with suppress(Inconclusive):  # if the trouble lasts, `catches_up` meets it again
            while True:
                try:
                    if not await self.feed.poll(patience=patience):
                        patience = next(patiences)
                except Refused:
                    await self._start_over()
                if (
                    acknowledging
                    and isinstance(token := self.feed.ack_token, str)
                    and token != spent
                ):
                    await acknowledge(self._device, spent := token)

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
