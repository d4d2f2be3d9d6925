"""A device that follows its account stream, and decides what has or has not come."""

import asyncio
from contextlib import suppress
from typing import Self

from stationcheck.arkret.registry import Channel, Verb
from stationcheck.engine.tasks.waiting import is_set_within, together, waiting_for
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.suites.station.actors.feed_reader import FeedReader
from stationcheck.suites.station.actors.keys import fresh_key, given_ordinary_row
from stationcheck.suites.station.actors.polling import (
    GAP,
    MARKER_WAITS_SECONDS,
    Done,
    Refused,
    time_for_long_poll,
)
from stationcheck.suites.station.actors.values import State


class Feed(FeedReader):
    """Subscribe is a long poll, so nothing here waits one out: a marker write ends the wait."""

    async def baseline(self, *, exactly: bool = False) -> Self:
        """`exactly` hangs up at the completing frame, so that no later delta fills a hole."""
        while missing := [channel for channel in Channel if channel not in self.completed]:
            with waiting_for(f"the baseline to complete {', '.join(missing)}"):
                await self.poll(leave=lambda: exactly and len(self.completed) == len(Channel))
        return self

    async def first_page(self, channel: Channel) -> None:
        """Reads up to the frame with the channel's first rows, and hangs up there."""

        def reached() -> bool:
            return bool(self.of(channel)) or channel in self.completed

        with waiting_for(f"the first page of {channel}"):
            while not reached():
                await self.poll(leave=reached)
        given(self.expect(bool(self.of(channel)), f"rows of {channel}", "none"))

    async def all_it_gets(self, enough: Done = lambda: False) -> Self:
        """For a reader that a Station may refuse, or serve without completing every channel."""
        with suppress(Refused):
            async with time_for_long_poll():
                await self.poll()
                while len(self.completed) < len(Channel) and not enough():
                    await self.poll()
                    if not self.progressed:
                        break
        return self

    async def wait_for(self, what: str, done: Done) -> None:
        """For what no write of ours is sure to follow. Only the deadline ends this."""
        with waiting_for(what):
            while not done():
                await self.poll()

    async def arrives(self, what: str, done: Done) -> Expectation:
        """Reads until `done`, or until later markers have come three times with nothing else."""
        waits = list(MARKER_WAITS_SECONDS)
        with waiting_for(f"{what} or a later marker on the stream"):
            while waits and not done():
                if await self._listen(done, waits[0]):
                    waits.pop(0)
        return self.expect(done(), f"{what} on the stream", "only our later marker writes")

    async def arrives_or_admits_gap(self, what: str, done: Done) -> Expectation:
        """For a cursor from before something that may have been collected."""
        try:
            await self.arrives(what, lambda: self.dropped or done())
        except Refused as refusal:
            honest = refusal.cause in GAP and not self.frames
            expected = "dropped or resync_required, and nothing before it"
            return refusal.reply.expect(honest, expected, refusal.summary)
        admitted = self.dropped and not self.frames
        return self.expect(admitted or done(), f"{what}, or word of the gap", "deltas without it")

    async def drain(self) -> Self:
        """Reads all that is pending. Channels have no common order, so one marker is not enough."""
        quiet = 0
        with waiting_for("a marker write on the stream"):
            while quiet < 2:
                quiet = quiet + 1 if await self._listen(lambda: False, wait=0) else 0
        return self

    async def _listen(self, done: Done, wait: float) -> bool:
        """Polls until `done` or a new marker. Returns whether nothing else came."""
        row = given_ordinary_row(self.device.wire.link.registry.rows)
        marker = fresh_key(row, self.device.random)
        self._markers.add(marker)
        known, finished = len(self.items) + self.realms.news, asyncio.Event()

        async def nudge() -> None:
            if not await is_set_within(finished, wait):
                await self.device.given_accepted(Verb.PUT, State(marker))

        async def follow() -> None:
            while not done() and not self.history(Channel.EVENTS, marker):
                await self.poll()
            finished.set()

        await together([follow(), nudge()])
        return len(self.items) + self.realms.news == known


async def subscription_refused(feed: Feed, code: str | None = None) -> Expectation:
    """That it is refused outright, by a 4xx or by a terminal frame before any other."""
    expected = f"a refusal with {code}" if code else "a refusal (any 4xx, or a terminal frame)"
    try:
        await feed.arrives("a frame", lambda: feed.frames > 0)
    except Refused as refusal:
        refused = not feed.frames and (refusal.reply.ok or refusal.reply.is_refusal)
        return refusal.reply.expect(
            refused and code in (None, refusal.cause), expected, refusal.summary
        )
    return feed.expect(False, expected, "it was served")
