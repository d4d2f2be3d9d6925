"""Reads rounds of the account stream, and keeps what they bring, as a careful client would."""

import asyncio
from collections.abc import Callable
from typing import Self

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.registry import Channel, Op
from stationcheck.engine.http.responses import OpenResponse, Oversized
from stationcheck.engine.tasks.waiting import made_progress
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Exchange
from stationcheck.jsondata import JsonObject, elements, members
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.mail import Mailbox, mailbox
from stationcheck.suites.station.actors.polling import (
    EMPTY_ROUND_PAUSE_SECONDS,
    Done,
    Refused,
    hanging_up,
    refusal_of,
)
from stationcheck.suites.station.actors.realms.buckets import Buckets
from stationcheck.suites.station.actors.stream_monitors import MIB, StreamMonitor
from stationcheck.suites.station.model.frames import (
    LISTS,
    TERMINAL_KINDS,
    TO_DEVICE,
    Frame,
    Item,
    delivery_id,
    due_in,
    hint_in,
    where_due,
)
from stationcheck.suites.station.model.traffic import Call

_USUAL_BUDGET_BYTES = 4 * MIB
_FRAME_OVERHEAD_BYTES = 1024


class FeedReader:
    def __init__(
        self,
        device: Device,
        cursor: str | None = None,
        *,
        chosen: JsonObject | None = None,
        budget: int = _USUAL_BUDGET_BYTES,
    ) -> None:
        """`chosen` is the filter. `budget` bounds the bytes kept, well above what the case made."""
        self.device = device
        self.cursor = cursor
        self.items: list[Item] = []
        """In order of arrival, without identical replays, and without our markers."""
        self.changes: dict[tuple[str, str, int], Item] = {}
        """By channel, key and order. A value that is written again counts again."""
        self.repeated: list[Item] = []
        """Baseline rows that an earlier page had brought already."""
        self.realms = Buckets(device.wire.ledger)
        self.completed: set[Channel] = set()
        self.frames = 0
        """Those with a cursor, which show that the Station is serving us."""
        self.first_mail: Mailbox | None = None
        """The first frame's deliveries alone, with that frame's token."""
        self.dropped = False
        self.progressed = False
        """Whether the last round brought any item or baseline segment."""
        self.last: tuple[Exchange, ...] = ()
        self._told: list[Frame] = []
        self._chosen, self._budget, self._spent = chosen, budget, 0
        self._by_key: dict[tuple[str, str], list[Item]] = {}
        self.ack_token: object = None
        self._monitor = StreamMonitor(device.wire.recorder, device.wire.link.registry)

    def fork(self, device: Device | None = None) -> Self:
        """A client that resumes from here, and has seen nothing else."""
        return type(self)(
            device or self.device, self.cursor, chosen=self._chosen, budget=self._budget
        )

    def history(self, channel: str, key: str) -> list[Item]:
        return self._by_key.get((channel, key), [])

    def latest(self, channel: str, key: str) -> Item | None:
        return max(reversed(self.history(channel, key)), key=lambda item: item.order, default=None)

    def of(self, channel: str) -> list[Item]:
        return [item for item in self.items if item.channel == channel]

    def has_any(self, channel: str) -> bool:
        return bool(self.of(channel))

    @property
    def mailbox(self) -> Mailbox:
        deliveries = self.of(TO_DEVICE)
        pages = list({id(item.reply): item.reply for item in deliveries}.values())
        pages += [where_due(self._told, due_in(TO_DEVICE))] if self._told else []
        return Mailbox([item.value for item in deliveries], self.ack_token, None, pages)

    def expect(self, held: bool, expected: str, actual: str, due: str | None = None) -> Expectation:
        """About all that has come. `due` is the channel that lacks something, or a pointer."""
        if held or not self._told:
            return Expectation(held, expected, actual, self.last)
        frame, at = self.place_of(due or "")
        return frame.expect(False, expected, actual, at or None)

    def place_of(self, due: str) -> tuple[Frame, str]:
        at = due_in(due) if due in LISTS else due
        return where_due(self._told, at), at

    async def poll(self, leave: Done = lambda: False, patience: float | None = None) -> bool:
        """Reads one round, or its frames until `leave`. False if `patience` ran out before any."""
        query = {"catchup": "true"} | ({"after": self.cursor} if self.cursor else {})
        if self._chosen is not None:
            query["filter"] = encode(self._chosen).decode()
        wire, self.progressed = self.device.wire, False
        request, heard = Request(Op.SUBSCRIBE, query=query), None
        async with (
            hanging_up(patience) as has_spoken,
            wire.open(request, self.device.session) as (call, answer),
        ):
            if not 200 <= answer.head.status < 300:
                has_spoken()
                raise await refusal_of(wire, call, answer)
            heard = await self._read_round(call, answer, leave, has_spoken)
        if heard is None:
            return False
        last, more_mail = heard
        if isinstance(more_mail, str):
            await self._fetch_mail(more_mail)
        if last and last.kind == "dropped":
            self.dropped = True
            pause_ms = last.body.get("reconnect_after_ms")
            await asyncio.sleep(min(pause_ms, 10**9) / 1000 if isinstance(pause_ms, int) else 0)
        elif last and last.kind in TERMINAL_KINDS:
            raise Refused(last)
        elif not self.progressed:
            await asyncio.sleep(EMPTY_ROUND_PAUSE_SECONDS)
        return True

    async def _read_round(
        self, call: Call, answer: OpenResponse, leave: Done, has_spoken: Callable[[], None]
    ) -> tuple[Frame | None, object]:
        wire, frame, more_mail = self.device.wire, None, None
        self._monitor.start_round()
        try:
            async for line in answer.lines():
                frame = Frame(Op.SUBSCRIBE, None, line, wire.values)
                if frame.kind != "heartbeat":
                    has_spoken()
                self._take(call, frame)
                if frame.part(TO_DEVICE, "limited") is True:
                    more_mail = frame.part(TO_DEVICE, "next_cursor")
                if leave():
                    return frame, more_mail
                if frame.kind in ("catchup_complete", *TERMINAL_KINDS):
                    break
        except Oversized as endless:
            self._monitor.oversized(endless.evidence)
            raise
        if frame:
            self._monitor.end_round(frame)
        return frame, more_mail

    def _take(self, call: Call, frame: Frame) -> None:
        self.last = (frame.exchange,)
        if not isinstance(frame.kind, str):
            fault = frame.response.json_fault or "it has no kind"
            raise Inconclusive(f"a line of the account stream is no frame: {fault}", frame.exchange)
        self.device.wire.take_frame(call, frame)
        news = [item for item in frame.items if self._keep(item)]
        self._monitor.watch(frame, news)
        told = self.realms.news
        self.realms.take(frame)
        self.progressed |= bool(news or frame.part("baseline")) or self.realms.news > told
        if news or self.realms.news > told or frame.rows("baseline", "completed_channels"):
            made_progress()
        if isinstance(cursor := frame.body.get("cursor"), str):
            self.cursor, self.frames = cursor, self.frames + (frame.kind != "dropped")
        token = frame.part(TO_DEVICE, self.device.wire.edition.name("ack_token"))
        if self.first_mail is None and (shown := frame.rows(TO_DEVICE, "deliveries")):
            self.first_mail = Mailbox([members(each) for each in shown], token, None, [frame])
        self.ack_token = token or self.ack_token
        completed = frame.rows("baseline", "completed_channels")
        self.completed.update(channel for channel in Channel if channel in completed)
        if frame.kind != "heartbeat":
            self._told.append(frame)
            self._spent += frame.size + _FRAME_OVERHEAD_BYTES
        if self._spent > self._budget:
            reason = "the account stream's baseline or deltas go far beyond what the account holds"
            raise Inconclusive(reason, frame.exchange)

    def _keep(self, item: Item) -> bool:
        """Returns whether the item is news."""
        history = self._by_key.setdefault((item.channel, item.key), [])
        if item.in_baseline and any(earlier.in_baseline for earlier in history):
            self.repeated.append(item)
        # An old value at a newer position is no replay: it would undo what came between.
        newest = self.latest(item.channel, item.key)
        comparable = [newest] if newest and item.order > newest.order else history
        about = item.key if item.channel == Channel.EVENTS else hinted_key(item.value)
        is_marker = about in self.device.wire.markers
        if not is_marker:
            self.changes.setdefault((item.channel, item.key, item.order), item)
        if any((e.value, e.removes) == (item.value, item.removes) for e in comparable):
            return False
        history.append(item)
        if not is_marker:
            self.items.append(item)
        return True

    async def _fetch_mail(self, cursor: str) -> None:
        """A frame that is `limited` leaves the rest of the queue to the list operation."""
        rest = await mailbox(self.device, after=cursor)
        for page in rest.pages:
            for each in map(members, elements(page.body.get("deliveries"))):
                self._keep(Item(TO_DEVICE, delivery_id(each), each, 0, False, False, page, each))
        self.ack_token = rest.ack_token or self.ack_token


def hinted_key(delivery: JsonObject) -> str | None:
    """The key that an ak.account_data.update is about."""
    key = hint_in(delivery).get("account_data_key")
    return key if isinstance(key, str) else None
