"""ak.self.realm.read.streams.v1: every stream that the caller may know of (Client Sync §4.1)."""

from dataclasses import dataclass
from typing import ClassVar

from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Answer, Refusal, Request
from stationcheck.suites.station.reference.realms.access import Access, View
from stationcheck.suites.station.reference.routing import serves
from stationcheck.suites.station.reference.stream.cursors import Cursors, Scope

_MAX_LIMIT = 500


@dataclass
class Discovery:
    access: Access
    cursors: Cursors

    default_limit: ClassVar[int] = 100

    @serves(Op.LIST_STREAMS)
    async def list_streams(self, request: Request) -> Answer:
        realm_id, limit = request.key, self.limit(request)
        scope = Scope(request.caller, Op.LIST_STREAMS, {"realm_id": realm_id})
        last = (
            self.cursors.open(request.query["cursor"], scope) if "cursor" in request.query else ""
        )
        views = [
            each for each in self.known(request.caller.account, realm_id) if each.stream > last
        ]
        page = {"realm_id": realm_id, "streams": [self.row(view) for view in views[:limit]]}
        if len(views) <= limit:
            return Answer(page | {"has_more": False})
        cursor = self.cursors.issue(scope, views[limit - 1].stream)
        return Answer(page | {"has_more": True, "next_cursor": cursor})

    def limit(self, request: Request) -> int:
        text = request.query.get("limit", str(self.default_limit))
        if text not in map(str, range(1, _MAX_LIMIT + 1)):
            raise Refusal("schema_violation", f"limit is 1 to {_MAX_LIMIT}")
        return int(text)

    def known(self, account: str, realm_id: str) -> list[View]:
        return self.access.demand_realm(account, realm_id, "not_found")

    def row(self, view: View) -> JsonObject:
        return view.anchor | {"readable_floor": self.access.readable_floor(view)}
