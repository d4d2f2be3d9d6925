"""Faults that `scenarios/stream/paging.py` must catch."""

from dataclasses import replace
from itertools import islice

from stationcheck.arkret.registry import Channel
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.drafts.intents import Intents
from stationcheck.suites.station.reference.drafts.proposals import Proposals
from stationcheck.suites.station.reference.messages import Device, Request
from stationcheck.suites.station.reference.stream.paging import Page, Pager, Place
from stationcheck.suites.station.reference.stream.subscriptions import Subscription, Subscriptions


@mutant(breaks="CS-3.3-4")
class IntentOffsetsOverLiveRows(Pager):
    """Applies page_offset to the intents as they are now, not as they were at the cut."""

    def baseline_page(self, reader: Device, channel: Channel, place: Place, room: int) -> Page:
        if channel is not Channel.INTENTS:
            return super().baseline_page(reader, channel, place, room)
        _, offset = place.paging.pop(channel)
        rows = self.changes.snapshot(reader.account, channel, self.changes.head(), 0)
        taken, more = self.fit(islice(rows, offset, None), room)
        if more:
            place.paging[channel] = [0, offset + len(taken)]
        return Page(channel, taken, offset, is_last=not more)


@mutant(breaks="CS-3.3-5")
class LastPageHasNextOffset(Pager):
    """Computes next_page_offset on the last of several pages too."""

    def intent_header(self, page: Page, place: Place) -> JsonObject:
        return super().intent_header(replace(page, is_last=False) if page.offset else page, place)


@mutant(breaks="CS-2.3-3")
class QueueAsSixthChannel(Pager):
    """Counts the delivery queue among the baseline's channels."""

    def render(self, pages: list[Page], place: Place) -> JsonObject:
        frame = super().render(pages, place)
        if "baseline" in frame and not place.paging:
            frame["baseline"]["channels"].append("to_device")
            frame["baseline"]["completed_channels"].append("to_device")
        return frame


@mutant(breaks="CS-2.3-4")
class SnapshotFollowsWrites(Subscriptions):
    """Takes a new snapshot label whenever a baseline is resumed after a write."""

    def open(self, request: Request) -> Subscription:
        subscription = super().open(request)
        place = subscription.place
        if any(self.pager.changes.since(request.caller.account, Channel.EVENTS, place.cut)):
            place.snapshot = self.pager.start().snapshot
        return subscription


@mutant(breaks="CS-2.3-5")
class FullPageCompletesEvents(Pager):
    """Lists account_data_events as complete on each of its pages."""

    def render(self, pages: list[Page], place: Place) -> JsonObject:
        hasty = [replace(p, is_last=True) if p.channel is Channel.EVENTS else p for p in pages]
        return super().render(hasty, place)


@mutant(breaks="CS-2.3-6")
class FrameBudgetIgnoresEncoding(Pager):
    """Budgets a frame by the ciphertext's decoded size, a quarter less than it takes."""

    frame_bytes = 8 * 2**20 * 4 // 3


@mutant(breaks="CS-2.3-7")
class RoundForgetsItsLastFrame(Subscriptions):
    """Sends sixteen deltas in a round, and then catchup_complete."""

    round_deltas = 16


@mutant(breaks="CS-2.3-7")
class RoundCheckedAfterSending(Subscriptions):
    """Ends a round only once it is over 16 MiB."""

    round_bytes = 16 * 2**20


@mutant(breaks="CS-2.3-8")
class IntentDeltaUnpaged(Pager):
    """Pages the baseline of intents by count, but their deltas by size alone."""

    def delta_page(self, reader: Device, channel: Channel, place: Place, room: int) -> Page:
        changes = super().delta_page(reader, channel, place, room).changes
        if channel is Channel.INTENTS and len(changes) == self.page_items:
            changes += super().delta_page(reader, channel, place, room).changes
        return Page(channel, changes)


@mutant(breaks="CS-2.3-9")
class ProposalOfAnySize(Proposals):
    """Relies on the limit of a request body, which is far above that of an item."""

    def check_size(self, encoded: bytes) -> None:
        pass


@mutant(breaks="CS-2.3-10")
class HandoffCutToFit(Intents):
    """Shortens a long ciphertext so that more items fit into a frame."""

    def add(self, value: JsonObject, handoff: JsonObject) -> None:
        cut = [each | {"ciphertext": each["ciphertext"][: 2**18]} for each in handoff["recipients"]]
        super().add(value, handoff | {"recipients": cut})


@mutant(breaks="CS-7-1")
class FullDeltaJumpsToHead(Pager):
    """Gives a truncated delta of Events the cursor of the newest change."""

    def delta_page(self, reader: Device, channel: Channel, place: Place, room: int) -> Page:
        page = super().delta_page(reader, channel, place, room)
        if channel is Channel.EVENTS and len(page.changes) == self.page_items:
            place.positions[channel] = self.changes.head()
        return page
