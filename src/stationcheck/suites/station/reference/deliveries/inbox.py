"""Reading and acknowledging one's own queue, by list or inside a frame."""

from dataclasses import dataclass
from typing import ClassVar

from stationcheck.arkret.registry import Op, Registry
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.deliveries.queue import Queue, QueuePage
from stationcheck.suites.station.reference.messages import (
    Answer,
    Device,
    Refusal,
    Request,
    require_valid,
)
from stationcheck.suites.station.reference.routing import serves
from stationcheck.suites.station.reference.stream.cursors import Cursors, Scope


@dataclass
class Inbox:
    registry: Registry
    queue: Queue
    cursors: Cursors

    default_limit: ClassVar[int] = 100
    max_limit: ClassVar[int] = 100

    @serves(Op.LIST_DELIVERIES)
    async def list_deliveries(self, request: Request) -> Answer:
        limit = request.query.get("limit", str(self.default_limit))
        if not (limit.isascii() and limit.isdecimal() and len(limit) < 10 and int(limit)):
            raise Refusal("param_invalid", "limit must be a positive integer")
        after = self.position(request.caller, request.query.get("after"))
        page = self.queue.page(request.caller, after, min(int(limit), self.max_limit))
        return Answer(self.render(request.caller, page) | {"has_more": page.has_more})

    @serves(Op.ACK)
    async def acknowledge(self, request: Request) -> Answer:
        require_valid(self.registry.operations[Op.ACK].request, request.body)
        pruned = self.queue.acknowledge(request.caller, request.body[self.token_name])
        return Answer({"pruned_count": pruned})

    @property
    def token_name(self) -> str:
        return self.registry.edition.name("ack_token")

    def position(self, reader: Device, cursor: str | None) -> int:
        return 0 if cursor is None else int(self.cursors.open(cursor, _scope(reader)))

    def render(self, reader: Device, page: QueuePage) -> JsonObject:
        if not page.deliveries:
            return {"deliveries": []}
        return {
            "deliveries": page.deliveries,
            self.token_name: self.queue.token(reader, page.position),
            "next_cursor": self.cursors.issue(_scope(reader), page.position),
        }


def _scope(reader: Device) -> Scope:
    return Scope(reader, Op.LIST_DELIVERIES, {})
