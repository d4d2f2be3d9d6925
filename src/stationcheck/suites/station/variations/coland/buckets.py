"""What Coland puts into a Realm's bucket on the account stream."""

import secrets

from stationcheck.arkret.protocol.cursor_form import PREFIX
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Refusal
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.bookmarks import Bookmark
from stationcheck.suites.station.reference.realms.buckets import Buckets, Order
from stationcheck.suites.station.reference.realms.chains import stream_key
from stationcheck.suites.station.reference.realms.selections import Selections
from stationcheck.suites.station.reference.realms.windows import Window, Windows


def unavailable(code: str) -> JsonObject:
    return {"unavailable": {"error_code": code}}


class _SelectionsAreCheckedLate(Selections):
    """Only the form of a filter is refused. Access is a matter for each bucket."""

    def check(self, account: str, chosen: JsonObject) -> None:
        listed = chosen.get("realm_ids", ())
        if any(ref["realm_id"] not in listed for ref in chosen.get("stream_refs", ())):
            raise Refusal("param_invalid", "stream_refs names a Realm that realm_ids lacks")


class _UnavailableBuckets(Buckets):
    """One selected stream that is hidden, or does not exist, costs the whole bucket."""

    def bucket(self, order: Order, room: int) -> JsonObject:
        refs = order.chosen.get("stream_refs", ())
        named = {stream_key(ref) for ref in refs if ref["realm_id"] == order.realm_id}
        if "stream_refs" in order.chosen and not named:
            return {}
        views = self.selections.access.views(order.account, order.realm_id)
        if not views:
            return unavailable("not_found")
        if named - {view.stream for view in views}:
            return unavailable("temporarily_unavailable")
        return super().bucket(order, room)


class _OneRealmInAFrame(Buckets):
    def news(self, account: str, chosen: JsonObject, bookmark: Bookmark, room: int) -> JsonObject:
        buckets: JsonObject = {}
        for realm_id in self.selections.realms(chosen):
            buckets |= super().news(account, chosen | {"realm_ids": [realm_id]}, bookmark, room)
            if "streams" in buckets.get(realm_id, ()):
                break
        return buckets


class _WholeCurrent(Buckets):
    """Every visible head and result, whatever the selection. No roster and no display state."""

    def state(self, order: Order, views: list[View]) -> JsonObject:
        visible = self.selections.access.views(order.account, order.realm_id)
        anew = Order(order.account, order.realm_id, order.chosen, Bookmark())
        label = PREFIX + secrets.token_urlsafe(16)
        return {"current": super().state(anew, visible)["current"], "window_snapshot_cursor": label}


class _AllWindowsAgain(Buckets):
    """A stream that has not moved repeats its newest rows. The heads become the next basis."""

    def timelines(self, order: Order, views: list[View], room: int) -> JsonObject:
        for view in views:
            if order.bookmark.tail(view) == view.next_position:
                order.bookmark.move(view, view.floor)
        timelines = super().timelines(order, views, room)
        snapshots = self.windows.snapshots
        visible = self.selections.access.views(order.account, order.realm_id)
        snapshots.issue(order.account, snapshots.cut(order.realm_id, visible))
        return timelines


class _LimitedAboveTheFloor(Windows):
    """Even where the cursor has had all that lies below."""

    def cut(self, view: View, tail: int, limit: int, room: int) -> Window:
        window = super().cut(view, tail, limit, room)
        window.header["limited"] = view.next_position - len(window.rows) > view.floor
        return window


class _EmptyWindowAtSnapshot(Windows):
    """A late member who holds a snapshot at the head gets no rows, and that as the basis."""

    def cut(self, view: View, tail: int, limit: int, room: int) -> Window:
        if not (0 < view.floor == tail and self.snapshots.at(view, view.next_position - 1)):
            return super().cut(view, tail, limit, room)
        window = super().cut(view, tail, 0, room)
        window.header["window_limit"] = limit
        return window


BUCKETS = (
    _SelectionsAreCheckedLate,
    _UnavailableBuckets,
    _OneRealmInAFrame,
    _WholeCurrent,
    _AllWindowsAgain,
    _LimitedAboveTheFloor,
    _EmptyWindowAtSnapshot,
)
