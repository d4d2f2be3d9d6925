"""Later work of the service's, which shows that what has not happened yet is not just slow."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from stationcheck.engine.tasks.waiting import deadline, meanwhile, seconds_left
from stationcheck.engine.verdicts.endings import Lacking
from stationcheck.suites.privacy.actors.case import PrivacyCase
from stationcheck.suites.privacy.actors.checks import deleted
from stationcheck.suites.privacy.actors.facts import Facts
from stationcheck.suites.privacy.actors.orders import Subject, order
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.terms import ACCESS, DELETE

_RETRIES = 3
_QUICK_RETRIES_SECONDS = 2
_FIRST_PAUSE_SECONDS = 0.1
_SHORTEST_TELLING_ID = 8  # a shorter one may stand in a log by chance


async def later_work(case: PrivacyCase, *kinds: str, outage: bool = False) -> set[str]:
    """The ids of new requests that the worker has completed. They take none of the case's time."""
    async with deadline(seconds_left()):
        owner, subject = await case.alone(recordings=1)
        owner = replace(owner, name="an unrelated family's owner")
        done = [await deleted(case, owner, order(kind, subject), outage=outage) for kind in kinds]
    return {reply.id for reply in done}


async def audited(case: PrivacyCase, subject: Subject, done: Reply) -> Facts:
    """The text has an ACCESS audited after COMPLETED, so its record may be on the way."""
    give_up_at, pause = time.monotonic() + seconds_left() / 6, _FIRST_PAUSE_SECONDS
    while True:
        await later_work(case, ACCESS)
        facts = await case.inspect(subject, done.id, done)
        left = give_up_at - time.monotonic()
        if left <= 0 or any(record["by_system"] for record in facts["audit"]):
            return facts
        await asyncio.sleep(min(pause, left))
        pause *= 4


async def books_closed(case: PrivacyCase, subject: Subject, access: Reply) -> None:
    """Returns when the worker is done with what follows that ACCESS's COMPLETED."""
    if "inspect" in case.hooks:
        await audited(case, subject, access)
    else:
        await later_work(case, ACCESS)


async def logs_caught_up(case: PrivacyCase) -> None:
    """Returns when the logs show later work: by its id, or by growing if they hold no ids.

    Growth may come of earlier lines that lag, so it counts only once ids have had time to show.
    """
    size, _ = await case.read_logs(())
    give_up_at, pause = time.monotonic() + seconds_left() * 2 / 3, _FIRST_PAUSE_SECONDS
    ids_due_at, markers = time.monotonic() + seconds_left() / 6, set[str]()
    while True:
        markers |= await later_work(case, ACCESS, DELETE)
        ids = markers | case.api.completed_accesses
        now, logged = await case.read_logs([i for i in ids if len(i) >= _SHORTEST_TELLING_ID])
        has_only_grown = not logged and now != size and time.monotonic() > ids_due_at
        if logged & markers or has_only_grown:
            return
        if (left := give_up_at - time.monotonic()) <= 0:
            raise Lacking(
                "the logs show no sign of later requests, so earlier lines may be still to come. "
                "A search takes a log that gets a line for each request, without a buffer",
                "logs",
            )
        await asyncio.sleep(min(pause, left))
        pause *= 2


async def through_retries(
    case: PrivacyCase,
    judge: Callable[[], Awaitable[None]],
    attempts: Callable[[], Awaitable[int]] | None = None,
) -> None:
    """Calls `judge` after a retry of a request that has failed, and after more if time allows."""
    started, longest_wait = time.monotonic(), seconds_left() / 4
    first = await attempts() if attempts else 0
    for retry in range(1, _RETRIES + 1):
        # An attempt may be counted as it begins, so only the next shows that it has ended.
        await _retry(case, attempts, enough=first + retry + 1)
        await judge()
        if time.monotonic() - started > longest_wait:
            break
    # No pass rests on this wait. It shows a quick worker that gives up only after many retries.
    await asyncio.sleep(started + _QUICK_RETRIES_SECONDS - time.monotonic())
    await judge()


async def _retry(
    case: PrivacyCase, attempts: Callable[[], Awaitable[int]] | None, enough: int
) -> None:
    """A later deletion that failed has been retried, or there have been enough attempts.

    Neither will do alone: a worker may keep later requests waiting, or miscount its attempts.
    """
    has_ended = asyncio.Event()

    async def overtake() -> None:
        try:
            await later_work(case, DELETE, outage="outage" in case.hooks)
        finally:
            has_ended.set()

    if not attempts:
        await overtake()
        return
    pause = _FIRST_PAUSE_SECONDS
    async with meanwhile(overtake()):
        while not has_ended.is_set() and await attempts() < enough:
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, 1)
