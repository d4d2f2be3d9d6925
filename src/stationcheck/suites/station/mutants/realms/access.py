"""Faults that `scenarios/realms/access.py` must catch."""

from dataclasses import replace

from stationcheck.arkret.editions import OPAQUE_CURSORS
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, parse_json
from stationcheck.suites.station.mutants.realms.common import everything
from stationcheck.suites.station.reference.messages import Refusal
from stationcheck.suites.station.reference.realms.access import Access, View
from stationcheck.suites.station.reference.realms.bookmarks import Bookmark, Bookmarks
from stationcheck.suites.station.reference.realms.buckets import Buckets, Order
from stationcheck.suites.station.reference.realms.discovery import Discovery
from stationcheck.suites.station.reference.realms.snapshots import Snapshots


@mutant(breaks="CS-4.1-2", also=["CS-4-4", "CS-4.1-13"])
class ListsEveryCircle(Discovery):
    """Lets any member of a Realm list all its streams."""

    def known(self, account: str, realm_id: str) -> list[View]:
        super().known(account, realm_id)
        return everything(self.access, account, realm_id)


@mutant(breaks="CS-1-3", also=["CS-4-4"])
class SnapshotHasEveryHead(Snapshots):
    """Filters a snapshot's state by reader, but not its heads."""

    def cut(self, realm_id: str, views: list[View]) -> JsonObject:
        heads = [view.stream_head for view in everything(self.access, views[0].account, realm_id)]
        return super().cut(realm_id, views) | {"visible_stream_heads": heads}


@mutant(breaks="CS-1-3")
class HiddenIsNotMissing(Access):
    """Tells a stream that does not exist from one that the caller may not read."""

    def demand(self, account: str, stream: str) -> View:
        if not self.database.value("SELECT 1 FROM streams WHERE stream = ?", stream):
            raise Refusal("capability_denied", "there is no such stream")
        return super().demand(account, stream)


@mutant(breaks="CS-4-4")
class UnreadCountsHiddenStreams(Buckets):
    """Counts the Commits of all a Realm's streams into its summary."""

    def state(self, order: Order, views: list[View]) -> JsonObject:
        query = "SELECT sum(next_position) FROM streams WHERE realm_id = ?"
        count = self.current.database.value(query, order.realm_id)
        return super().state(order, views) | {"summary": {"event_count": count}}


@mutant(breaks="CS-4-4")
class PositionsInCursor(Bookmarks):
    """Saves itself a table for small Realms, and puts their positions into the cursor."""

    editions = OPAQUE_CURSORS

    def save(self, account: str, bookmark: Bookmark) -> str:
        inline = encode(vars(bookmark)).decode()
        return inline if len(inline) < 600 else super().save(account, bookmark)

    def load(self, account: str, handle: str) -> Bookmark | None:
        if not handle.startswith("{"):
            return super().load(account, handle)
        bookmark = Bookmark(**parse_json(handle.encode()))
        return bookmark if self.holds(account, bookmark) else None


@mutant(breaks="CS-11-1")
class WideWindowSkipsFloor(Buckets):
    """Fills a first window that is wider than the reader's history from below its floor."""

    def timelines(self, order: Order, views: list[View], room: int) -> JsonObject:
        if order.bookmark.tails:
            return super().timelines(order, views, room)
        parts = super().timelines(order, [replace(view, floor=0) for view in views], room)
        for view in views:
            order.bookmark.move(view, view.next_position)
        return parts
