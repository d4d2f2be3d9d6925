"""Writes whose only purpose is to make an account's stream move."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from stationcheck.arkret.registry import Verb
from stationcheck.engine.tasks.waiting import meanwhile
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.keys import fresh_key, given_ordinary_row
from stationcheck.suites.station.actors.polling import ever_more_patience
from stationcheck.suites.station.model.values import State

_TO_WAKE_SECONDS = 0.4


async def write_marker(device: Device) -> str:
    """Returns its key."""
    row = given_ordinary_row(device.wire.link.registry.rows)
    device.wire.markers.add(marker := fresh_key(row, device.random))
    await device.given_accepted(Verb.PUT, State(marker))
    return marker


@asynccontextmanager
async def waking(device: Device, first_pause: float) -> AsyncIterator[None]:
    """Writes markers for as long as the poll in the block stays open. It proves nothing.

    Some Stations wake a poll only for a write of which another device gets a hint. So if the first
    marker does not end the poll, the account gets a device with room in its queue.
    """
    is_busy = asyncio.Lock()

    async def wake() -> None:
        await asyncio.sleep(first_pause)
        with suppress(Blocked):  # the poll itself will show what is wrong
            for attempt, pause in enumerate(ever_more_patience(_TO_WAKE_SECONDS)):
                async with is_busy:
                    if attempt == 1:
                        await device.wire.add_spare_device(device.account.id)
                    await write_marker(device)
                await asyncio.sleep(pause)

    async with meanwhile(wake()):
        yield
        await is_busy.acquire()  # a write that is cut off could take effect at any later time
