"""ak.self.committed_event.read.scan.v1: one stream, by position, in either direction."""

from dataclasses import dataclass
from typing import ClassVar

from stationcheck.arkret.registry import Op, Registry
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Answer, Refusal, Request, require_valid
from stationcheck.suites.station.reference.realms.access import Access, View
from stationcheck.suites.station.reference.realms.chains import stream_key
from stationcheck.suites.station.reference.routing import serves


@dataclass
class Scans:
    registry: Registry
    access: Access

    page_bytes: ClassVar[int] = 4 * 2**20

    @serves(Op.SCAN)
    async def scan(self, request: Request) -> Answer:
        body = request.body
        require_valid(self.registry.operations[Op.SCAN].request, body)
        if body["realm_id"] != body["stream_ref"]["realm_id"]:
            raise Refusal("schema_violation", "the stream is in another Realm than realm_id")
        view = self.access.demand(request.caller.account, stream_key(body["stream_ref"]))
        if "after_position" in body:
            ahead = self.after(view, body["after_position"])
        else:
            ahead = self.before(view, body["before_position"])
        return Answer(self.page(view, ahead, body["limit"]))

    def after(self, view: View, bound: int | None) -> range:
        return range(max(view.floor, 0 if bound is None else bound + 1), view.next_position)

    def before(self, view: View, bound: int | None) -> range:
        top = view.next_position if bound is None else min(bound, view.next_position)
        return range(top - 1, view.floor - 1, -1)

    def page(self, view: View, ahead: range, limit: int) -> JsonObject:
        rows, _ = self.access.rows(view, ahead[:limit], self.page_bytes)
        return {
            "committed_events": rows,
            "truncated": len(rows) < len(ahead),
            "readable_floor": self.access.readable_floor(view),
        }
