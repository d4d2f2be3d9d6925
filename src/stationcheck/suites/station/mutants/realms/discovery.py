"""Faults that `scenarios/realms/discovery.py` must catch."""

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, parse_json
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.buckets import Buckets, Order
from stationcheck.suites.station.reference.realms.discovery import Discovery


@mutant(breaks="CS-4.1-13")
class DiscoveryIsCached(Discovery):
    """Remembers which streams a caller had at its first enumeration."""

    def known(self, account: str, realm_id: str) -> list[View]:
        views = super().known(account, realm_id)
        first = vars(self).setdefault(f"{account} {realm_id}", {view.stream for view in views})
        return [view for view in views if view.stream in first]


@mutant(breaks="CS-4.1-15")
class WindowBeforeFirstCommit(Buckets):
    """Shows its creator a Circle that has no Commit yet, with an empty head."""

    def timelines(self, order: Order, views: list[View], room: int) -> JsonObject:
        parts = super().timelines(order, views, room)
        query = "SELECT stream FROM streams WHERE realm_id = ? AND creator = ? AND head IS NULL"
        empty = {"next_position": 0, "limited": False, "window_limit": 20, "complete": True}
        for (stream,) in self.current.database.execute(query, (order.realm_id, order.account)):
            ref = parse_json(stream.encode())
            parts["streams"].insert(0, empty | {"stream_ref": ref, "head_commit_ref": None})
        return parts
