"""A Station that says as little at a time as the text allows."""

from collections.abc import AsyncIterator, Iterable, Iterator

from stationcheck.arkret.registry import Channel
from stationcheck.engine.authoring.faults import Variation
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.account_data.records import Register
from stationcheck.suites.station.reference.deliveries.inbox import Inbox
from stationcheck.suites.station.reference.deliveries.queue import QueuePage
from stationcheck.suites.station.reference.messages import Answer, Device, Refusal, Request, line
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.buckets import Buckets, Order
from stationcheck.suites.station.reference.realms.commit_feeds import CommitFeeds
from stationcheck.suites.station.reference.realms.discovery import Discovery
from stationcheck.suites.station.reference.realms.rosters import Rosters
from stationcheck.suites.station.reference.realms.scans import Scans
from stationcheck.suites.station.reference.realms.selections import Selections
from stationcheck.suites.station.reference.realms.snapshots import Snapshots
from stationcheck.suites.station.reference.realms.submissions import Submissions
from stationcheck.suites.station.reference.stream.changes import Change, Changes
from stationcheck.suites.station.reference.stream.cursors import Cursors
from stationcheck.suites.station.reference.stream.fanout import Fanout
from stationcheck.suites.station.reference.stream.paging import Page, Pager, Place
from stationcheck.suites.station.reference.stream.subscriptions import Subscription, Subscriptions


class _OneItemAtATime(Pager):
    page_items = 1

    def channels(self, place: Place) -> Iterable[Channel]:
        """Backwards, and the baseline of only one at a time, amid the others' deltas."""
        backwards = list(reversed(Channel))
        current = next((channel for channel in backwards if channel in place.paging), None)
        return [c for c in backwards if c is current or c not in place.paging]

    def baseline_page(self, reader: Device, channel: Channel, place: Place, room: int) -> Page:
        """An empty page comes before every other."""
        after, offset, *paused = place.paging[channel]
        place.paging[channel] = [after, offset] if paused else [after, offset, 1]
        return (
            super().baseline_page(reader, channel, place, room)
            if paused
            else Page(channel, [], offset)
        )


class _Coalescing(Changes):
    def since(self, account: str, channel: Channel, after: int) -> Iterator[Change]:
        return self.select(account, channel, after, "superseded_at IS NULL")


class _Heartbeats(Subscriptions):
    round_deltas = 7  # with their heartbeats and catchup_complete, sixteen frames

    async def round(self, subscription: Subscription) -> AsyncIterator[bytes]:
        heartbeat = line({"kind": "heartbeat"})
        async for frame in super().round(subscription):
            yield heartbeat + frame


class _NoHintsOrData(Fanout):
    def hint(self, written: Register, sender: Device | None) -> None:
        pass

    def notify(self, account: str, item: JsonObject) -> None:
        is_bare = item["action"] == "remove"  # that of an approval, which needs no reason
        super().notify(account, {"id": item["id"], "action": "remove"} if is_bare else item)


class _ShortLists(Inbox):
    max_limit = 1

    def render(self, reader: Device, page: QueuePage) -> JsonObject:
        return {
            n: v
            for n, v in super().render(reader, page).items()
            if page.has_more or n != "next_cursor"
        }


class _NoRevocation(Cursors):
    features = ()


class _OneWindowAtATime(Buckets):
    """Each frame has one stream's window, and nothing that a bucket may lack."""

    def timelines(self, order: Order, views: list[View], room: int) -> JsonObject:
        behind = order.bookmark.behind(views)
        return super().timelines(order, behind[-1:] or views[:1], room)

    def state(self, order: Order, views: list[View]) -> JsonObject:
        return {"member_roster": self.rosters.roster(order.account, order.realm_id)}


class _NeverABasis(Snapshots):
    def at(self, view: View, position: int) -> JsonObject | None:
        return None


class _ShortScans(Scans):
    """Five rows at most, oldest first either way, and a floor only where the page touches it."""

    def page(self, view: View, ahead: range, limit: int) -> JsonObject:
        page = super().page(view, ahead, min(limit, 5))
        page["committed_events"].sort(key=lambda row: row["commit"]["stream_position"])
        if view.floor not in ahead[: len(page["committed_events"])]:
            del page["readable_floor"]
        return page


class _ShortStreamLists(Discovery):
    def limit(self, request: Request) -> int:
        return min(super().limit(request), 2)


class _OneCommitEachRound(CommitFeeds):
    rows_of_each_stream = 1


class _BareRoster(Rosters):
    page_items = 1

    def entry(self, reader: str, member: str) -> JsonObject:
        entry = super().entry(reader, member)
        return {name: entry[name] for name in ("actor_id", "membership")}


class _PassesOverBadSelections(Selections):
    def check(self, account: str, chosen: JsonObject) -> None:
        pass


class _RejectsWith200(Submissions):
    async def submit(self, request: Request) -> Answer:
        try:
            return await super().submit(request)
        except Refusal as refusal:
            return Answer({"status": "rejected", "reason_code": refusal.code})


SPARSE = Variation(
    "sparse",
    "Pages of one item, empty pages, coalesced deltas, channels backwards, heartbeats, one window "
    "in a frame, no basis, and little that is optional.",
    (
        _OneItemAtATime,
        _Coalescing,
        _Heartbeats,
        _NoHintsOrData,
        _ShortLists,
        _NoRevocation,
        _OneWindowAtATime,
        _NeverABasis,
        _ShortScans,
        _ShortStreamLists,
        _OneCommitEachRound,
        _BareRoster,
        _PassesOverBadSelections,
        _RejectsWith200,
    ),
)
