"""A member who follows ak.self.committed_event.stream.subscribe.v1. Its markers are messages."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Self

from stationcheck.arkret.registry import Op
from stationcheck.engine.tasks.waiting import is_set_within, made_progress, together, waiting_for
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import URL
from stationcheck.suites.station.actors import monitors
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.polling import (
    EMPTY_ROUND_PAUSE_SECONDS,
    GLIMPSE_SECONDS,
    MARKER_WAITS_SECONDS,
    Done,
    Refused,
    ever_more_patience,
    hanging_up,
    refusal_of,
    time_for_long_poll,
)
from stationcheck.suites.station.actors.realms.streams import (
    Message,
    Realm,
    absent_from,
    counted,
    is_not_withheld,
)
from stationcheck.suites.station.model.frames import Frame
from stationcheck.suites.station.model.realms.rows import Row, ascending
from stationcheck.suites.station.model.traffic import Call

_REFUSING_KINDS = ("resync_required", "unauthorized", "quarantined")
_MOST_FRAMES = 5000  # no case makes this many Commits


class CommitFeed:
    def __init__(
        self,
        reader: Device,
        *realms: Realm,
        cursor: str | None = None,
        add_commit: Callable[[], Awaitable[object]] | None = None,
    ) -> None:
        """Markers go to the first Realm, so the reader must be a member there.

        `add_commit` is for a Realm that takes no plain message.
        """
        self.reader, self.realms, self.cursor = reader, realms, cursor
        self._add_commit = add_commit or realms[0].post
        self.selector: dict[str, list[str]] = {"realm_ids": [realm.id for realm in realms]}
        self.frames: list[Frame] = []
        """Without heartbeats."""
        self.rows: list[Row] = []
        """In order of arrival, without replays."""

    def fork(self) -> Self:
        return type(self)(self.reader, *self.realms, cursor=self.cursor)

    async def start(self) -> Self:
        """Reads the first frame with a cursor. A Station may send none until a Commit comes."""
        await self._with_new_commits(lambda: self.until("a first frame", self._has_started))
        return self

    async def try_start(self) -> None:
        """Where none may come: reads until it does, or until the Station ends the round."""
        async with time_for_long_poll():
            await self._with_new_commits(lambda: self.poll(leave=self._has_started))

    def _has_started(self) -> bool:
        return any("cursor" in frame.body for frame in self.frames)

    async def _with_new_commits(self, reading: Callable[[], Awaitable[object]]) -> None:
        """The last Commit is awaited: one that was cut off could take effect at any later time."""
        finished = asyncio.Event()

        async def read() -> None:
            await reading()
            finished.set()

        async def nudge() -> None:
            seconds = MARKER_WAITS_SECONDS[1]
            while not await is_set_within(finished, seconds):
                await self._add_commit()
                seconds *= 2

        await together([read(), nudge()])

    async def is_refused(self) -> Expectation:
        expected = "a refusal (any 4xx, or a terminal frame)"
        try:
            await self.start()
        except Refused as refusal:
            refused = refusal.reply.ok or refusal.reply.is_refusal
            return refusal.reply.expect(refused, expected)
        return self.frames[0].expect(False, expected, "a subscription that was served").at(URL)

    async def pass_marker(self) -> None:
        marker = await self.realms[0].post()
        await self.until("a later message", lambda: not absent_from(self.rows, marker))

    async def try_marker(self) -> None:
        """Where none may come: reads until it does, or until the Station ends an empty round."""
        marker = await self.realms[0].post()
        async with time_for_long_poll():
            while absent_from(self.rows, marker):
                if not await self.poll(leave=lambda: not absent_from(self.rows, marker)):
                    return

    async def brings(self, messages: Sequence[Message]) -> Expectation:
        """They have failed to come once later markers have, three times, with nothing else."""

        def done() -> bool:
            return not absent_from(self.rows, messages)

        try:
            await self._reads_past_markers(done)
        except Refused as refusal:
            return refusal.instead_of("the subscription to be served")
        return self._shows(messages)

    def _shows(self, messages: Sequence[Message]) -> Expectation:
        if not (missing := absent_from(self.rows, messages)):
            return Expectation(True, "", "")
        if not (whole := is_not_withheld(self.rows, missing[0])):
            return whole
        # Each frame has one row, so none has a list that lacks it.
        later = [row.reply.exchange for row in self.rows[-1:]]
        actual = f"later messages, but {counted(missing)}"
        return Expectation(False, "a frame for each message", actual, (*later, missing[0].missed))

    async def catches_up(self) -> None:
        """Reads until all that the model has due has come, or has failed to."""
        wire, reader = self.reader.wire, self.reader.caller
        as_of = wire.now()

        def done() -> bool:
            return not wire.world.debts(reader, self.cursor, as_of)

        while not done() and await self.poll(done, GLIMPSE_SECONDS):
            pass
        if self.realms[0].key in wire.encrypted:  # it takes no marker
            await self.until("all that is due", done)
        elif not done():
            await self._reads_past_markers(done)
        wire.world.settle(reader, self.cursor, as_of)

    async def follow(self) -> None:
        """Until it is cancelled, or refused."""
        patiences = ever_more_patience(MARKER_WAITS_SECONDS[0])
        patience = next(patiences)
        with suppress(Refused):
            while True:
                if not await self.poll(lambda: True, patience):
                    patience = next(patiences)
                    await asyncio.sleep(EMPTY_ROUND_PAUSE_SECONDS)

    async def glimpse(self) -> None:
        """For a reader that is owed nothing: takes what comes at once."""
        with suppress(Refused):
            await self.poll(lambda: True, GLIMPSE_SECONDS)

    async def _reads_past_markers(self, done: Done) -> None:
        waits = list(MARKER_WAITS_SECONDS)
        while waits:
            known = len(self.rows)
            with suppress(TimeoutError):
                async with asyncio.timeout(waits[0]):
                    await self.until("the messages", done)
            await self.pass_marker()
            if done():
                break
            if len(self.rows) <= known + 1:
                waits.pop(0)

    async def poll(self, leave: Done = lambda: False, patience: float | None = None) -> bool:
        """Returns whether it brought a new row."""
        resuming = {"after": self.cursor, "catchup": "true"} if self.cursor else {}
        request, wire = Request(Op.FOLLOW_COMMITS, query=self.selector | resuming), self.reader.wire
        known = len(self.rows)
        async with (
            hanging_up(patience) as has_spoken,
            wire.open(request, self.reader.session) as (call, answer),
        ):
            if not 200 <= answer.head.status < 300:
                has_spoken()
                raise await refusal_of(wire, call, answer)
            # To hang up amid a burst would starve whichever streams the Station sends last.
            caught_up = not resuming
            async for line in answer.lines():
                self._take(call, frame := Frame(request.op, None, line, wire.values))
                caught_up |= frame.kind in ("checkpoint", "catchup_complete")
                if caught_up and leave():
                    break
        return len(self.rows) > known

    async def until(self, what: str, done: Done) -> None:
        with waiting_for(f"{what} on the committed-event subscription"):
            while not done():
                if not await self.poll(leave=done) and not done():
                    await asyncio.sleep(EMPTY_ROUND_PAUSE_SECONDS)

    def _take(self, call: Call, frame: Frame) -> None:
        wire = self.reader.wire
        if not isinstance(frame.kind, str) or len(self.frames) > _MOST_FRAMES:
            fault = frame.response.json_fault or "a line without a kind, or no end of lines"
            raise Inconclusive(f"the committed-event subscription gave {fault}", frame.exchange)
        monitors.watch(wire.recorder, wire.link.registry, frame, by_holder=False)
        wire.take_frame(call, frame)
        if frame.kind in _REFUSING_KINDS:
            raise Refused(frame)
        if frame.kind != "heartbeat":
            self.frames.append(frame)
        if isinstance(cursor := frame.body.get("cursor"), str):
            self.cursor = cursor
        carried = [frame.body.get("payload")] if frame.kind == "committed_event" else []
        for row in wire.ledger.enter(frame, carried):
            earlier = [each for each in self.rows if each.stream == row.stream]
            if all(each.position != row.position for each in earlier):
                wire.recorder.watch("CS-6-1", ascending([*earlier[-1:], row]))
                self.rows.append(row)
                made_progress()
