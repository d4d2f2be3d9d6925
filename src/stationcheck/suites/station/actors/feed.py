"""A device that follows its account stream, and decides what has or has not come."""

import time
from contextlib import suppress
from typing import Self

from stationcheck.arkret.editions import HANDLE_CURSORS
from stationcheck.arkret.registry import Channel
from stationcheck.engine.tasks.waiting import waiting_for
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import STATUS
from stationcheck.jsondata import elements
from stationcheck.suites.station.actors.feed_reader import FeedReader
from stationcheck.suites.station.actors.markers import waking, write_marker
from stationcheck.suites.station.actors.polling import (
    GAP,
    GLIMPSE_SECONDS,
    MARKER_WAITS_SECONDS,
    Done,
    Refused,
    ever_more_patience,
    time_for_long_poll,
)

_NO_HANDLE = ("cursor_integrity_invalid", "cursor_expired")
_PENDING_SECONDS = 2  # news that is pending comes at once, unless the Station projects it later
# How long a poll may be silent before we wake it: if we expect it to be held, and if we do not.
_HELD_SECONDS, _STUCK_SECONDS = 0.1, 3


class Feed(FeedReader):
    """Nothing here waits out a long poll. It hangs up, writes a marker, and polls again."""

    async def baseline(self, *, exactly: bool = False) -> Self:
        """`exactly` hangs up at the completing frame, so that no later delta fills a hole."""
        while missing := [channel for channel in Channel if channel not in self.completed]:
            with waiting_for(f"the baseline to complete {', '.join(missing)}"):
                await self._poll_for_pending(
                    lambda: exactly and len(self.completed) == len(Channel)
                )
        return self

    async def first_page(self, channel: Channel) -> None:
        """Reads up to the frame with the channel's first rows, and hangs up there."""

        def reached() -> bool:
            return bool(self.of(channel)) or channel in self.completed

        with waiting_for(f"the first page of {channel}"):
            while not reached():
                await self._poll_for_pending(reached)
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

    async def glimpse(self) -> None:
        """For a reader that is owed nothing: takes what comes at once."""
        with suppress(Refused):
            while await self.poll(patience=GLIMPSE_SECONDS) and self.progressed:
                if len(self.completed) == len(Channel):
                    return

    async def wait_for(self, what: str, done: Done) -> None:
        """For what no write of ours is sure to follow. Only the deadline ends this."""
        with waiting_for(what):
            await self._poll_until(done, MARKER_WAITS_SECONDS[0])

    async def hold_open(self, done: Done) -> None:
        """Never hangs up, so that whatever happens meets an open poll."""
        with waiting_for("the end of an open poll"):
            while not done():
                await self.poll()

    async def catches_up(self) -> Self:
        """Reads until all that the model has due has come, or has failed to."""
        wire, reader = self.device.wire, self.device.caller
        as_of = wire.now()
        if self.cursor is None:
            await self.baseline()
        await self.arrives(
            "all that is due", lambda: not wire.world.debts(reader, self.cursor, as_of)
        )
        wire.world.settle(reader, self.cursor, as_of)
        return self

    async def arrives(self, what: str, done: Done, due: str | None = None) -> Expectation:
        """Reads until `done`, or until later markers have come three times with nothing else.

        `due` is as for `expect`. A reader of Realms is taken to wait for a bucket.
        """
        waits = list(MARKER_WAITS_SECONDS)
        with waiting_for(f"{what} or a later marker on the stream"):
            while waits and not done():
                if await self._listen(done, waits[0]):
                    waits.pop(0)
        due = due or ("/realms/-" if (self._chosen or {}).get("realm_ids") else None)
        return self.expect(done(), f"{what} on the stream", "only our later marker writes", due)

    async def arrives_or_admits_gap(self, what: str, done: Done, due: str) -> Expectation:
        """For a cursor from before something that may have been collected."""
        try:
            await self.arrives(what, lambda: self.dropped or done())
        except Refused as refusal:
            # A handle lasts for a week at most, so the collector may have taken it too.
            is_gone = refusal.cause in _NO_HANDLE and self.device.wire.edition in HANDLE_CURSORS
            honest = (refusal.cause in GAP or is_gone) and not self.frames
            expected = "dropped or resync_required, and nothing before it"
            return refusal.expect(honest, expected)
        admitted = self.dropped and not self.frames
        expected = f"{what}, or word of the gap"
        return self.expect(admitted or done(), expected, "deltas without it", due)

    async def drain(self) -> Self:
        """Reads all that is pending. Channels have no common order, so one marker is not enough."""
        quiet = 0
        with waiting_for("a marker write on the stream"):
            while quiet < 2:
                quiet = quiet + 1 if await self._listen(lambda: False, wait=0) else 0
        return self

    async def _listen(self, done: Done, wait: float) -> bool:
        """Polls until `done` or a new marker. Returns whether nothing else came."""
        known, give_up = len(self.items) + self.realms.news, time.monotonic() + wait
        while (left := give_up - time.monotonic()) > 0 and not done():
            await self.poll(patience=left)
        if not done():
            marker = await write_marker(self.device)
            await self._poll_until(
                lambda: done() or bool(self.history(Channel.EVENTS, marker)), _PENDING_SECONDS
            )
        return len(self.items) + self.realms.news == known

    async def _poll_until(self, done: Done, first_patience: float) -> None:
        patiences = ever_more_patience(first_patience)
        patience = next(patiences)
        while not done():
            if not await self._poll_for_pending(patience=patience):
                patience = next(patiences)

    async def _poll_for_pending(
        self, leave: Done = lambda: False, patience: float | None = None
    ) -> bool:
        """A Station may hold a poll whose next news is that a Realm is unavailable, and with it
        all else that is pending. To hang up does not help then, so we try to wake it.
        """
        realm_ids = elements((self._chosen or {}).get("realm_ids"))
        if not realm_ids or self.cursor is None:
            return await self.poll(leave, patience)
        wire, reader = self.device.wire, self.device.caller
        trail = wire.world.trails.at(reader, self.cursor)
        realms = (wire.world.society.realms.get(each) for each in realm_ids)
        is_outside = not all(realm and realm.admits(reader, wire.now()) for realm in realms)
        is_likely_held = is_outside or (trail and trail.met_unavailable)
        async with waking(self.device, _HELD_SECONDS if is_likely_held else _STUCK_SECONDS):
            return await self.poll(leave, patience)


async def subscription_refused(feed: Feed, code: str | None = None, of: str = "") -> Expectation:
    """That it is refused outright, by a 4xx or by a terminal frame before any other.

    `of` names its flaw.
    """
    expected = f"a refusal with {code}" if code else "a refusal (any 4xx, or a terminal frame)"
    expected += of and f" of {of}"
    try:
        await feed.arrives("a frame", lambda: feed.frames > 0)
    except Refused as refusal:
        refused = not feed.frames and (refusal.reply.ok or refusal.reply.is_refusal)
        return refusal.expect(refused and code in (None, refusal.cause), expected)
    return feed.expect(False, expected, "it was served").at(STATUS)
