"""The `realms` member of the account stream's frames (Client Sync §4)."""

from dataclasses import dataclass
from typing import ClassVar

from stationcheck.arkret.protocol.ids import stream_ref
from stationcheck.jsondata import JsonObject, json_size
from stationcheck.spec.editions import Edition
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.bookmarks import Bookmark
from stationcheck.suites.station.reference.realms.chains import stream_key
from stationcheck.suites.station.reference.realms.current import Current
from stationcheck.suites.station.reference.realms.notary import GENERATION
from stationcheck.suites.station.reference.realms.rosters import Rosters
from stationcheck.suites.station.reference.realms.selections import Selections
from stationcheck.suites.station.reference.realms.windows import Windows

_DEFAULT_WINDOW_LIMIT = 20


@dataclass(frozen=True)
class Order:
    """What a subscription asks of one Realm."""

    account: str
    realm_id: str
    chosen: JsonObject
    bookmark: Bookmark


@dataclass
class Buckets:
    edition: Edition
    selections: Selections
    windows: Windows
    current: Current
    rosters: Rosters

    bucket_rows: ClassVar[int] = 100

    def news(self, account: str, chosen: JsonObject, bookmark: Bookmark, room: int) -> JsonObject:
        """A bucket for each Realm with anything to say. Moves `bookmark` on."""
        buckets = {}
        for realm_id in self.selections.realms(chosen):
            if room > 0 and (
                bucket := self.bucket(Order(account, realm_id, chosen, bookmark), room)
            ):
                buckets[realm_id] = bucket
                room -= json_size(bucket)
        return buckets

    def bucket(self, order: Order, room: int) -> JsonObject:
        bookmark = order.bookmark
        views, limited = self.selections.select(order.account, order.realm_id, order.chosen)
        if bookmark.limited.get(order.realm_id) == limited and not bookmark.behind(views):
            return {}
        bookmark.limited[order.realm_id] = limited
        if not views:
            return self.nothing_to_show(order)
        state = self.state(order, views)
        flag = {"streams_limited": True} if limited else {}
        return state | self.timelines(order, views, room - json_size(state)) | flag

    def nothing_to_show(self, order: Order) -> JsonObject:
        if self.selections.access.views(order.account, order.realm_id):
            return {}  # the selection names no stream of this Realm
        return {"unavailable": {"error_code": "not_found"}}

    def timelines(self, order: Order, views: list[View], room: int) -> JsonObject:
        """Each stream gets the same share of the rows, so that a busy one starves no other."""
        asked = order.chosen.get("window_limit", _DEFAULT_WINDOW_LIMIT)
        limit, headers, rows = min(asked, max(self.bucket_rows // len(views), 1)), [], []
        for view in views:
            tail = order.bookmark.tail(view)
            window = self.windows.cut(view, view.floor if tail is None else tail, limit, room)
            order.bookmark.move(view, window.tail)
            headers.append(window.header)
            rows += window.rows
            room = window.room
        return {"streams": headers, "committed_events": rows}

    def state(self, order: Order, views: list[View]) -> JsonObject:
        entries = [
            result
            for view in order.bookmark.behind(views)
            for result in self.current.changed_since(view, order.bookmark.tail(view) or 0)
        ]
        replica = self.selections.access.replica(order.realm_id)
        current = {
            "realm_id": order.realm_id,
            "governance_generation": replica.generation if replica else GENERATION,
            "stream_heads": [view.stream_head for view in views],
            "entries": entries,
        }
        realm = stream_key(stream_ref(order.realm_id))
        profile = self.current.value(realm, {"kind": "realm_profile"})
        metadata = {"title": profile["title"]} if profile else {}
        return {
            "current": self.edition.spell(current),
            "state_at_window_start": {"actor_profiles": [], "realm_metadata": metadata},
            "member_roster": self.rosters.roster(order.account, order.realm_id),
        }
