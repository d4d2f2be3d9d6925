"""Cuts an account's baseline and deltas into frames (Client Sync §2.3)."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from stationcheck.arkret.protocol.cursor_form import PREFIX
from stationcheck.arkret.registry import Channel
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.deliveries.inbox import Inbox
from stationcheck.suites.station.reference.messages import Device
from stationcheck.suites.station.reference.stream.changes import Change, Changes


@dataclass
class Place:
    """How far a device has read. Its cursor carries this."""

    snapshot: str
    cut: int
    paging: dict[str, list[int]]
    """For each channel still in its baseline: the last position sent, and the items sent."""
    positions: dict[str, int]
    """For each channel: the last change sent as a delta. It starts at the cut."""
    queue: int = 0
    bookmark: str = ""
    """The handle of its positions in Realm streams."""


@dataclass(frozen=True)
class Page:
    channel: Channel
    changes: list[Change]
    offset: int | None = None
    """None for a delta."""
    is_last: bool = False


@dataclass
class Pager:
    changes: Changes
    inbox: Inbox

    page_items: ClassVar[int] = 100
    # Under 8 MiB by enough for the deliveries, the cursor and the punctuation.
    frame_bytes: ClassVar[int] = 7 * 2**20

    def start(self) -> Place:
        cut, label = self.changes.head(), PREFIX + secrets.token_urlsafe(16)
        return Place(label, cut, {c: [0, 0] for c in Channel}, dict.fromkeys(Channel, cut))

    def has_gap(self, account: str, place: Place) -> bool:
        return any(self.changes.floor(account, c) > place.positions[c] for c in Channel)

    def next_frame(self, reader: Device, place: Place) -> JsonObject:
        """The data members of a delta, or none if there is nothing to say. Moves `place` on."""
        pages, room = [], self.frame_bytes
        for channel in self.channels(place):
            take = self.baseline_page if channel in place.paging else self.delta_page
            page = take(reader, channel, place, room)
            room -= sum(change.size for change in page.changes)
            if page.changes or page.offset is not None:
                pages.append(page)
        return self.render(pages, place) | self.deliveries(reader, place)

    def channels(self, place: Place) -> Iterable[Channel]:
        return Channel

    def baseline_page(self, reader: Device, channel: Channel, place: Place, room: int) -> Page:
        after, offset = place.paging.pop(channel)
        rows = self.changes.snapshot(reader.account, channel, place.cut, after)
        taken, more = self.fit(rows, room)
        if more:
            place.paging[channel] = [taken[-1].position if taken else after, offset + len(taken)]
        return Page(channel, taken, offset, is_last=not more)

    def delta_page(self, reader: Device, channel: Channel, place: Place, room: int) -> Page:
        rows = self.changes.since(reader.account, channel, place.positions[channel])
        taken, _ = self.fit(rows, room)
        if taken:
            place.positions[channel] = taken[-1].position
        return Page(channel, taken)

    def fit(self, rows: Iterable[Change], room: int) -> tuple[list[Change], bool]:
        """As many as the limits allow, each whole, and whether any are left."""
        taken: list[Change] = []
        for change in rows:
            room -= change.size
            if len(taken) == self.page_items or room < 0:
                return taken, True
            taken.append(change)
        return taken, False

    def deliveries(self, reader: Device, place: Place) -> JsonObject:
        page = self.inbox.queue.page(reader, place.queue, self.page_items)
        if not page.deliveries:
            return {}
        place.queue = page.position
        limited = {"limited": True} if page.has_more else {}
        return {"to_device": self.inbox.render(reader, page) | limited}

    def render(self, pages: list[Page], place: Place) -> JsonObject:
        frame: JsonObject = {}
        if segment := [page for page in pages if page.offset is not None]:
            frame["baseline"] = {
                "snapshot_cursor": place.snapshot,
                "channels": [page.channel for page in segment],
                "completed_channels": [page.channel for page in segment if page.is_last],
            }
        for page in pages:
            items = [change.item for change in page.changes]
            match page.channel:
                case Channel.EVENTS:
                    frame.setdefault("account_data", {})["events"] = items
                case Channel.STATION_CAS:
                    frame.setdefault("account_data", {"events": []})["station_cas"] = {
                        "upserts": [change.item for change in page.changes if not change.removes],
                        "removals": [change.item for change in page.changes if change.removes],
                    }
                case Channel.DEVICE_LISTS:
                    actors = {change.key: change.item for change in page.changes}
                    frame["device_lists"] = {"changed_ids": list(actors.values()), "left_ids": []}
                case Channel.NOTIFICATIONS:
                    frame["notifications"] = {"items": items}
                case Channel.INTENTS:
                    frame[page.channel] = self.intent_header(page, place) | {"items": items}
        return frame

    def intent_header(self, page: Page, place: Place) -> JsonObject:
        if page.offset is None:
            return {"mode": "delta", "projection_position": place.positions[page.channel]}
        return {
            "mode": "baseline",
            "snapshot_cut_position": place.cut,
            "page_offset": page.offset,
            "next_page_offset": None if page.is_last else page.offset + len(page.changes),
        }
