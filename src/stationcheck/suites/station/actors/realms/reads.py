"""A member's reads of a Realm: scans, the stream list, snapshots and the authority bundle."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.registry import Op
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.recorder import given
from stationcheck.jsondata import JsonObject, elements, members
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.realms.streams import Realm, Stream
from stationcheck.suites.station.actors.sessions import FixedHeaders
from stationcheck.suites.station.model.realms.rows import Row, key_of, rows_in
from stationcheck.suites.station.model.replies import Reply

Direction = Literal["after_position", "before_position"]
FORWARD: Direction = "after_position"
BACKWARD: Direction = "before_position"
MOST_ROWS = 1000

_MOST_PAGES = 2000  # no case makes this many rows or streams


class Page(Reply):
    """The answer to a scan."""

    @cached_property
    def rows(self) -> list[Row]:
        return rows_in(self, elements(self.body.get("committed_events")) if self.ok else ())

    @property
    def truncated(self) -> bool:
        return self.body.get("truncated") is True

    @property
    def floor(self) -> JsonObject:
        return members(self.body.get("readable_floor"))


class Snapshot(Reply):
    @property
    def results(self) -> list[Any]:
        return elements(self.body.get("current_state_entries"))

    def head_of(self, stream: Stream) -> JsonObject:
        return _row_about(stream, self.body.get("visible_stream_heads"))

    def floor_of(self, stream: Stream) -> JsonObject:
        floors = members(self.body.get("retention_and_history_floor")).get("stream_floors")
        return _row_about(stream, floors)


def _row_about(stream: Stream, rows: Any) -> JsonObject:
    return next((members(row) for row in elements(rows) if key_of(row) == stream.key), {})


def scan_request(
    stream: Stream, direction: Direction = FORWARD, bound: int | None = None, limit: int = MOST_ROWS
) -> Request:
    body = {"realm_id": stream.realm_id, "stream_ref": stream.ref, "limit": limit, direction: bound}
    return Request(Op.SCAN, body=encode(body), flawless=bound is None)


async def scan(
    reader: Device,
    stream: Stream,
    direction: Direction = FORWARD,
    bound: int | None = None,
    limit: int = MOST_ROWS,
) -> Page:
    request = scan_request(stream, direction, bound, limit)
    page = await reader.wire.call(Page, request, reader.session, by_holder=False)
    if page.ok:
        values = elements(page.body.get("committed_events"))
        reader.wire.ledger.enter(page, values, either_way=direction == BACKWARD)
    return page


async def walk(
    reader: Device,
    stream: Stream,
    direction: Direction = FORWARD,
    limit: int = MOST_ROWS,
    *,
    trusting: bool = False,
) -> list[Page]:
    """Until a page brings nothing further or, if `trusting`, is not `truncated`."""
    pages: list[Page] = []
    bound, furthest = None, max if direction == FORWARD else min
    while len(pages) < _MOST_PAGES:
        pages.append(page := await scan(reader, stream, direction, bound, limit))
        positions = [row.position for row in page.rows] + ([] if bound is None else [bound])
        if furthest(positions, default=None) == bound or (trusting and not page.truncated):
            return pages
        bound = furthest(positions)
    raise Inconclusive(f"the scan of {stream.name} never ends", pages[-1].exchange)


def rows_of(pages: list[Page]) -> list[Row]:
    return [row for page in pages for row in page.rows]


async def history(reader: Device, stream: Stream) -> list[Row]:
    """Set-up: all that the reader may read of the stream, oldest first."""
    pages = await walk(reader, stream, trusting=True)
    given(pages[-1].accepted())
    rows = sorted(rows_of(pages), key=lambda row: row.position)
    given(pages[-1].expect(bool(rows), f"the Commits of {stream.name}", "none"))
    return rows


@dataclass(frozen=True)
class Discovered:
    pages: list[Reply]

    @property
    def rows(self) -> list[tuple[Reply, JsonObject]]:
        served = (page for page in self.pages if page.ok)
        return [(p, members(row)) for p in served for row in elements(p.body.get("streams"))]

    def row_of(self, stream: Stream) -> tuple[Reply, JsonObject] | None:
        return next((pair for pair in self.rows if key_of(pair[1]) == stream.key), None)


async def discover(reader: Device, realm: Realm, **query: object) -> Discovered:
    pages: list[Reply] = []
    while len(pages) < _MOST_PAGES:
        pages.append(
            page := await reader.send(
                Request(Op.LIST_STREAMS, realm.id, query=query, flawless=True)
            )
        )
        if not page.ok or page.body.get("has_more") is not True or "next_cursor" not in page.body:
            return Discovered(pages)
        query["cursor"] = str(page.body["next_cursor"])
    raise Inconclusive("the list of streams never ends", pages[-1].exchange)


async def snapshot(reader: Device, realm: Realm, snapshot_id: str | None = None) -> Snapshot:
    """By reference, or else the one at the heads."""
    request = Request(
        Op.SNAPSHOT_BY_REF if snapshot_id else Op.SNAPSHOT_HEAD,
        snapshot_id,
        query={"realm_id": realm.id},
        expected_refusal="realm_state_snapshot_unavailable" if snapshot_id else None,
        flawless=True,
    )
    reply = await reader.wire.call(Snapshot, request, reader.session, by_holder=False)
    reader.wire.ledger.results(reply, reply.results if reply.ok else [])
    return reply


async def given_snapshot(reader: Device, realm: Realm) -> Snapshot:
    reply = await snapshot(reader, realm)
    given(reply.accepted())
    return reply


async def authority_bundle(realm: Realm, nonce: str) -> Reply:
    request = Request(Op.AUTHORITY_BUNDLE, body=encode({"realm_id": realm.id, "nonce": nonce}))
    return await realm.host.wire.call(Reply, request, FixedHeaders(), by_holder=False)
