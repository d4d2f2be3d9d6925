"""What the two long polls share: how they wait, and how they are refused."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from itertools import count

from stationcheck.engine.http.responses import OpenResponse
from stationcheck.engine.tasks.waiting import deadline, seconds_left
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import STATUS
from stationcheck.suites.station.actors.wire import Wire
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.traffic import Call

Done = Callable[[], bool]

# How long a poll gets to bring news by itself before each marker is written.
MARKER_WAITS_SECONDS = (0.2, 0.5, 1.5)
EMPTY_ROUND_PAUSE_SECONDS = 0.02
GLIMPSE_SECONDS = 0.5
GAP = ("resync_required", "stream_resync_required", "stream_dropped")

_LONG_POLL_SECONDS = 30


def time_for_long_poll() -> AbstractAsyncContextManager[None]:
    """For a reader to whom no marker is sure to come. Only the Station, by ending a round, can
    say that it has nothing for that reader, and it may hold the poll first.
    """
    return deadline(seconds_left() + _LONG_POLL_SECONDS)


class Refused(Blocked):
    """The Station would not serve, or go on serving, a subscription."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply
        self.cause = str(reply.body.get("kind")) if reply.ok else reply.code
        """The error code, or the kind of the terminal frame."""
        self.summary = f"a frame of kind {self.cause}" if reply.ok else reply.summary
        super().__init__(f"the subscription ended in {self.summary}", reply.exchange)

    def instead_of(self, expected: str) -> Expectation:
        """A refusal for the session or for quota blames no clause."""
        self.reply.ensure_served()
        return self.expect(False, expected)

    def expect(self, held: bool, expected: str) -> Expectation:
        return self.reply.expect(held, expected, self.summary, "/kind" if self.reply.ok else STATUS)


async def refusal_of(wire: Wire, call: Call, answer: OpenResponse) -> Refused:
    reply = Reply(call.op, None, await answer.whole(), wire.values)
    await wire.take(call, reply, by_holder=False)
    return Refused(reply)


@asynccontextmanager
async def hanging_up(patience: float | None) -> AsyncIterator[Callable[[], None]]:
    """Leaves a poll that stays silent so long. Call what it yields once the poll has spoken.

    No Station need wake a waiting poll, while each must answer a new one that has news pending.
    """
    try:
        async with asyncio.timeout(patience) as silence:
            yield lambda: None if silence.expired() else silence.reschedule(None)
    except TimeoutError:
        if not silence.expired():
            raise


def ever_more_patience(first: float) -> Iterator[float]:
    """So that even the slowest Station gets the time to answer."""
    return (first * 2 ** min(attempt, 20) for attempt in count())
