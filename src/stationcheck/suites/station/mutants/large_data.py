"""Faults that only large data shows."""

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.deliveries.outbox import Outbox
from stationcheck.suites.station.reference.messages import Device
from stationcheck.suites.station.reference.stream.paging import Pager, Place


@mutant(breaks="CS-2.3-6")
class MailIsNotCounted(Pager):
    """Fills a frame with account data, and then adds a hundred deliveries of any size."""

    def deliveries(self, reader: Device, place: Place) -> JsonObject:
        queue = self.inbox.queue
        first = queue.page(reader, place.queue, self.page_items)
        page = first
        while page.has_more and len(first.deliveries) < self.page_items:
            page = queue.page(reader, page.position, self.page_items - len(first.deliveries))
            first.deliveries.extend(page.deliveries)
        if not first.deliveries:
            return {}
        place.queue = page.position
        shown = self.inbox.render(reader, page) | {"deliveries": first.deliveries}
        return {"to_device": shown | {"limited": page.has_more}}


@mutant(breaks="CS-2.3-6")
class MessagesOfAnySize(Outbox):
    """Takes whatever fits into a request, though a frame has less room left."""

    def check(self, message: JsonObject) -> None:
        super().check(message | {"content": {}})
