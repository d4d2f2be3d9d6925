"""Faults that `scenarios/deliveries/acks.py` must catch."""

from contextlib import suppress

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.deliveries.inbox import Inbox
from stationcheck.suites.client.reference.failures import ClientError


@mutant(breaks="CS-10.1-10")
class AcksOnReceipt(Inbox):
    """ACKs first, and runs the handlers afterwards."""

    def work_off(self) -> None:
        self.acknowledge()
        super().work_off()


@mutant(breaks="CS-10.1-5", also=["CS-10.1-10"])
class AcksHighestFinished(Inbox):
    """Runs each job once on its own, and ACKs as far as the last one that succeeded."""

    def work_off(self) -> None:
        succeeded = False
        for number, job in self.pending():
            succeeded = False
            with suppress(ClientError):
                self.handle(number, job)
                succeeded = True
            self.finish(number)
        if succeeded:
            self.acknowledge()


@mutant(breaks="CS-10.1-21")
class LostOnlyWithDeliveries(Inbox):
    """Returns early from a page without deliveries."""

    def receive(self, page: JsonObject) -> None:
        if page.get("deliveries"):
            super().receive(page)


@mutant(breaks="CS-10.1-21")
class LostOnlyInFrames(Inbox):
    """Acts on `lost` in a frame, but not in a page of the list."""

    def receive(self, page: JsonObject) -> None:
        super().receive(page | {"lost": False} if "has_more" in page else page)
