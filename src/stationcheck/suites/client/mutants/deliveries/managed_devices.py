"""Faults that `scenarios/deliveries/managed_devices.py` must catch."""

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.deliveries.inbox import Inbox


@mutant(breaks="CS-10-11")
class BotTakesMessages(Inbox):
    """Handles a Bot's deliveries as it does a human's."""

    def check_kind(self, kind: str) -> None:
        pass


@mutant(breaks="CS-10-11")
class BotSkipsMessages(Inbox):
    """Drops a Bot's delivery that is no Welcome, and acknowledges the page all the same."""

    def receive(self, page: JsonObject) -> None:
        if self.wire.identity.managed:
            welcomes = [each for each in page.get("deliveries", ()) if "mls_welcome" in each]
            page = page | {"deliveries": welcomes}
        super().receive(page)
