"""Ctrl-C and its kin, as an orderly end rather than an exception from anywhere."""

import asyncio
import gc
from collections.abc import Awaitable, Callable
from typing import TypeVar

from stationcheck.engine.tasks import early_signals

T = TypeVar("T")

_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def run_interruptibly(main: Callable[[asyncio.Event], Awaitable[T]]) -> T:
    """Runs `main` with an event that is set when the process is asked to stop."""

    async def listen() -> T:
        stop = asyncio.Event()
        for number in early_signals.stop_signals():
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        if early_signals.held:
            stop.set()
        return await main(stop)

    # What has been loaded stays, so the collector need not walk it again and again.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        return asyncio.run(listen())
    finally:
        gc.freeze()  # or Python would spend half a second on its garbage as it exits


async def unless_stopped(work: Awaitable[None], stop: asyncio.Event) -> bool:
    """Whether the work finished. If not, it has been cancelled and has cleaned up."""
    task, stopping = asyncio.ensure_future(work), asyncio.ensure_future(stop.wait())
    try:
        await asyncio.wait((task, stopping), return_when=asyncio.FIRST_COMPLETED)
    finally:
        stopping.cancel()
        task.cancel()
        await asyncio.wait((task,))
    if task.cancelled():
        return False
    task.result()
    return True
