"""Deadlines that can say what they were waiting for, and concurrency inside a case."""

import asyncio
import math
from collections.abc import AsyncIterator, Collection, Coroutine, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from stationcheck.engine.verdicts.endings import Unanswered

T = TypeVar("T")

OUTER_BOUND = 30
"""However a target keeps answering, it gets only so many times a deadline's seconds.

Pages of one item are lawful, and one case reads 1,601 items: four minutes at 150 ms each.
"""
TIMED_OUT = "timed out after"


@dataclass
class _Deadline:
    timeout: asyncio.Timeout
    seconds: float
    spare: float
    """What progress can still add."""
    awaited: list[str] = field(default_factory=list)
    remark: str = ""
    _pauses: int = 0
    _left_at_pause: float = 0

    @property
    def seconds_left(self) -> float:
        when = self.timeout.when()
        return self._left_at_pause if when is None else when - asyncio.get_running_loop().time()

    def renew(self) -> None:
        gain = min(self.seconds - self.seconds_left, self.spare)
        # Not for every answer of a quick server, as each renewal leaves a timer behind.
        if self.timeout.expired() or not (gain > self.seconds / 100 or 0 < gain == self.spare):
            return
        self.spare -= gain
        if (when := self.timeout.when()) is None:
            self._left_at_pause += gain
        else:
            self.timeout.reschedule(when + gain)

    @contextmanager
    def paused(self) -> Iterator[None]:
        if self.timeout.expired():  # its cancellation is on the way
            yield
            return
        self._left_at_pause = self.seconds_left
        self._pauses += 1
        self.timeout.reschedule(None)
        try:
            yield
        finally:
            self._pauses -= 1
            if not self._pauses:
                self.timeout.reschedule(asyncio.get_running_loop().time() + self._left_at_pause)


_current: ContextVar[_Deadline | None] = ContextVar("deadline", default=None)


@asynccontextmanager
async def deadline(seconds: float) -> AsyncIterator[None]:
    """Inside another, it stops that one's clock: the time is somebody else's to answer for."""
    outer, own = (
        _current.get(),
        _Deadline(asyncio.timeout(seconds), seconds, (OUTER_BOUND - 1) * seconds),
    )
    token = _current.set(own)
    try:
        with outer.paused() if outer else nullcontext():
            async with own.timeout:
                yield
    except TimeoutError:
        what = f", waiting for {own.awaited[0]}" if own.awaited else ""
        after = f"{seconds:g} s" if own.spare else f"{OUTER_BOUND * seconds:g} s of slow progress"
        raise Unanswered(f"{TIMED_OUT} {after}{what}{own.remark}") from None
    finally:
        own.spare = 0  # a task that has outlived it must not renew it
        _current.reset(token)


def made_progress() -> None:
    """Starts the deadline anew. Call it for what brings the end nearer, and not for a poll."""
    if (current := _current.get()) and current.spare:
        current.renew()


def seconds_left() -> float:
    current = _current.get()
    return current.seconds_left if current else math.inf


def explain_delay(remark: str) -> None:
    """Adds a sentence to the message, should the deadline pass."""
    if current := _current.get():
        current.remark = f". {remark}"


@contextmanager
def waiting_for(what: str) -> Iterator[None]:
    """Names the wait, should the surrounding deadline cut it short."""
    current = _current.get()
    awaited = current.awaited if current else []
    awaited.append(what)
    try:
        yield
    except Exception:
        awaited.remove(what)
        raise
    awaited.remove(what)


async def is_set_within(event: asyncio.Event, seconds: float) -> bool:
    # Not `wait_for`, which on Python 3.11 loses a cancellation that comes as the event is set.
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


async def together(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Runs all at once. The first to raise cancels the others and is raised as itself."""
    # A group whose child fails leaves its own task marked as cancelled. On Python 3.11.2, which
    # Debian 12 has, that task's next timeout then ends it. So the group gets a task to itself.
    group = asyncio.ensure_future(_in_one_group(work))
    try:
        return await group
    finally:
        # Cancelled before it began, it would leave Python to warn of each on the user's terminal.
        for coroutine in work if group.cancelled() and isinstance(work, Collection) else ():
            coroutine.close()


async def _in_one_group(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in work]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


async def in_turns(work: Iterable[Coroutine[Any, Any, T]], at_once: int = 8) -> list[T]:
    """Like `together`, for bulk set-up: a generator is drawn from as places come free."""
    queue, results = enumerate(work), dict[int, T]()

    async def drain() -> None:
        for index, coroutine in queue:
            results[index] = await coroutine

    await together(drain() for _ in range(at_once))
    return [results[index] for index in sorted(results)]


@asynccontextmanager
async def meanwhile(work: Coroutine[Any, Any, None]) -> AsyncIterator[asyncio.Future[None]]:
    """Runs `work` beside the block, and cancels it at the block's end if it is still going."""
    task = asyncio.ensure_future(work)
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.wait((task,))
        error = None if task.cancelled() else task.exception()
    if error:
        raise error
