"""Where the sources of Coland depart from the specification. Each also works on `coland_like`."""

from stationcheck.arkret.official.ids import ZERO_WINDOW
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.realms.buckets import Buckets, Order
from stationcheck.suites.station.reference.realms.snapshots import Snapshots
from stationcheck.suites.station.reference.stream.paging import Pager
from stationcheck.suites.station.variations.coland.buckets import unavailable


@mutant(breaks=ZERO_WINDOW)
class ColandNoZeroWindow(Buckets):
    """Answers window_limit 0 with a bucket that is temporarily_unavailable."""

    def bucket(self, order: Order, room: int) -> JsonObject:
        views, _ = self.selections.select(order.account, order.realm_id, order.chosen)
        if views and order.chosen.get("window_limit") == 0:
            return unavailable("temporarily_unavailable")
        return super().bucket(order, room)


@mutant(breaks="CS-7-1")
class ColandNoPagingByBytes(Buckets):
    """Answers limit_exceeded, at every cursor, for windows whose rows outgrow a frame."""

    def bucket(self, order: Order, room: int) -> JsonObject:
        views, _ = self.selections.select(order.account, order.realm_id, order.chosen)
        left = Pager.frame_bytes
        for view in order.bookmark.behind(views):
            limit = min(order.chosen.get("window_limit", 20), self.bucket_rows // len(views))
            wanted = self.windows.wanted(view, order.bookmark.tail(view) or view.floor, limit)
            rows, left = self.selections.access.rows(view, wanted, left)
            if len(rows) < len(wanted):
                return unavailable("limit_exceeded")
        return super().bucket(order, room)


@mutant(breaks="CS-5.2-7", also=["CS-5.2-8"])
class ColandWithholdsOldBasis(Snapshots):
    """Withholds a snapshot once any of its results is superseded, though a cursor names it."""

    def may_see(self, account: str, snapshot: JsonObject) -> bool:
        current = self.current.of(self.access.views(account, snapshot["realm_id"]))
        is_current = all(result in current for result in snapshot["current_state_entries"])
        return is_current and super().may_see(account, snapshot)
