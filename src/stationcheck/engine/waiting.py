"""Deadlines that can say what they were waiting for, and concurrency inside a case."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from stationcheck.engine.endings import Unanswered

T = TypeVar("T")

_awaited: ContextVar[list[str]] = ContextVar("awaited")


@asynccontextmanager
async def deadline(seconds: float) -> AsyncIterator[None]:
    awaited: list[str] = []
    token = _awaited.set(awaited)
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        what = f", waiting for {awaited[0]}" if awaited else ""
        raise Unanswered(f"timed out after {seconds:g} s{what}") from None
    finally:
        _awaited.reset(token)


@contextmanager
def waiting_for(what: str) -> Iterator[None]:
    """Names the wait, should the surrounding deadline cut it short."""
    awaited = _awaited.get([])
    awaited.append(what)
    try:
        yield
    except Exception:
        awaited.remove(what)
        raise
    awaited.remove(what)


async def together(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Runs all at once. The first to raise cancels the others and is raised as itself."""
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
async def meanwhile(work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """Runs `work` beside the block, and cancels it at the block's end if it is still going."""
    task = asyncio.ensure_future(work)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait((task,))
        error = None if task.cancelled() else task.exception()
    if error:
        raise error
