"""Each operation that takes a cursor, with one cursor of its own that is known to work."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Self

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.cursor_form import claims_of
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import Demands, for_each
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.cursors import given_queue_cursor, working_cursor
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.polling import refusal_of
from stationcheck.suites.station.actors.realms.commit_feed import CommitFeed
from stationcheck.suites.station.actors.realms.streams import Realm
from stationcheck.suites.station.model.frames import Frame
from stationcheck.suites.station.model.replies import Reply


@dataclass(frozen=True)
class Resumption:
    """A request with a cursor. News is waiting behind it, so that no answer takes a long poll."""

    device: Device
    request: Request
    cursor: str | None
    parameter: str = "after"

    @property
    def claims(self) -> JsonObject:
        return claims_of(self.cursor or "")

    def by(self, device: Device) -> Self:
        return replace(self, device=device)

    def with_cursor(self, cursor: str | None) -> Self:
        return replace(self, cursor=cursor)

    def with_query(self, **more: str) -> Self:
        query = {**(self.request.query or {}), **more}
        return replace(self, request=replace(self.request, query=query))

    def with_filter(self, chosen: JsonObject) -> Self:
        return self.with_query(filter=encode(chosen).decode())

    def in_realm(self, realm_id: str) -> Self:
        if self.request.key:
            return replace(self, request=replace(self.request, key=realm_id))
        return self.with_query(realm_ids=realm_id)

    async def answer(self) -> Reply:
        """Of a subscription that is served, the first frame."""
        sent = self.with_query(**{self.parameter: self.cursor}) if self.cursor else self
        request, wire = sent.request, self.device.wire
        if request.op not in (Op.SUBSCRIBE, Op.FOLLOW_COMMITS):
            return await self.device.send(request)
        async with wire.open(request, self.device.session) as (call, answer):
            if not 200 <= answer.head.status < 300:
                return (await refusal_of(wire, call, answer)).reply
            async for line in answer.lines():
                frame = Frame(request.op, None, line, wire.values)
                if frame.kind != "heartbeat":
                    wire.take_frame(call, frame)
                    return frame
        raise Inconclusive("a round with news pending ended before any frame")

    async def works(self, what: str = "the valid cursor") -> Expectation:
        reply = await self.answer()
        reply.ensure_served()
        ended = isinstance(reply, Frame) and "cursor" not in reply.body
        actual = f"a frame of kind {reply.body.get('kind')}" if ended else None
        return reply.expect(
            reply.ok and not ended, f"{what} to be served", actual, "/kind" if ended else None
        )

    async def gets(self, code: str, what: str) -> Expectation:
        return is_refused_with(await self.answer(), code, what)


def is_refused_with(reply: Reply, code: str, what: str) -> Expectation:
    """`invalid_cursor` is a reason, under the code param_invalid."""
    reply.ensure_served()
    if code != "invalid_cursor":
        return reply.expect(reply.is_refusal and reply.code == code, f"{code} for {what}")
    expected = f"param_invalid with the reason invalid_cursor for {what}"
    return reply.expect(reply.is_refusal and reply.code == "param_invalid", expected) and (
        reply.expect(
            reply.body.get("reason_code") == code,
            expected,
            "another reason_code, or none",
            (reply.body, ("reason_code",)),
        )
    )


async def of_stream(
    case: StationCase, device: Device, chosen: JsonObject | None = None
) -> Resumption:
    cursor, _ = await working_cursor(case, device, chosen)
    resumption = subscription(device, cursor)
    return resumption if chosen is None else resumption.with_filter(chosen)


def subscription(device: Device, cursor: str | None) -> Resumption:
    return Resumption(device, Request(Op.SUBSCRIBE, query={"catchup": "true"}), cursor)


async def of_queue(case: StationCase, device: Device) -> Resumption:
    cursor, _ = await given_queue_cursor(device, await case.device("a sender"))
    return Resumption(device, Request(Op.LIST_DELIVERIES), cursor)


async def of_commits(case: StationCase, device: Device, realm: Realm | None = None) -> Resumption:
    realm = realm or await case.realm(device)
    feed = CommitFeed(device, realm)
    await feed.start()
    await realm.post()
    query = {"realm_ids": [realm.id], "catchup": "true"}
    resumption = Resumption(device, Request(Op.FOLLOW_COMMITS, query=query), feed.cursor)
    given(await resumption.works())
    return resumption


async def of_streams(case: StationCase, device: Device, realm: Realm | None = None) -> Resumption:
    """Without a cursor, if the Station gives all streams on one page."""
    realm = realm or await case.realm(device)
    await realm.circle("a Circle", realm.host, *([] if device is realm.host else [device]))
    first = Resumption(
        device, Request(Op.LIST_STREAMS, realm.id, query={"limit": 1}), None, "cursor"
    )
    given((page := await first.answer()).accepted())
    cursor = page.body.get("next_cursor")
    resumption = first.with_cursor(cursor if isinstance(cursor, str) else None)
    given(await resumption.works())
    return resumption


@dataclass(frozen=True)
class Surface:
    open: Callable[..., Awaitable[Resumption]]
    needs: tuple[str, ...]
    is_bound_to_version_1: bool = False
    """Any other may have continuations of its own kind, to which §12.2 does not apply."""

    async def given(
        self, case: StationCase, device: Device, clause: str, *realm: Realm
    ) -> Resumption | None:
        resumption = await self.open(case, device, *realm)
        if not self.is_bound_to_version_1 and "h" not in resumption.claims:
            case.recorder.not_applicable(clause, "this operation does not use version 1 cursors")
            return None
        return resumption


SURFACES = {
    "stream": Surface(of_stream, ("stream",), is_bound_to_version_1=True),
    "queue": Surface(of_queue, ("queue",)),
    "commits": Surface(of_commits, ("realms",)),
    "streams": Surface(of_streams, ("realms", "circles")),
}
EACH_SURFACE = for_each("surface", SURFACES)


def on_surface(clause: str, *needs: str) -> Callable[..., Demands]:
    return lambda surface: Demands((clause,), frozenset((*surface.needs, *needs)))
