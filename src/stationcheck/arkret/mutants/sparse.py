"""A Station that says as little at a time as it lawfully can."""

from collections.abc import AsyncIterator, Iterable, Iterator

from stationcheck.arkret.registry import Channel
from stationcheck.arkret.station.changes import Change, Changes
from stationcheck.arkret.station.cursors import Cursors
from stationcheck.arkret.station.fanout import Fanout
from stationcheck.arkret.station.inbox import Inbox
from stationcheck.arkret.station.messages import Device
from stationcheck.arkret.station.pager import Page, Pager, Place
from stationcheck.arkret.station.queue import QueuePage
from stationcheck.arkret.station.records import Register
from stationcheck.arkret.station.subscriptions import Subscription, Subscriptions, line
from stationcheck.engine.faults import Variation
from stationcheck.jsondata import JsonObject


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
        super().notify(account, {"id": item["id"], "action": item["action"]})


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


SPARSE = Variation(
    "sparse",
    "Pages of one item, empty pages, coalesced deltas, channels backwards, heartbeats, and nothing "
    "that is optional.",
    (_OneItemAtATime, _Coalescing, _Heartbeats, _NoHintsOrData, _ShortLists, _NoRevocation),
)
