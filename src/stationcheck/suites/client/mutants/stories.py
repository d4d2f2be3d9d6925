"""Faults that show only when a trouble strikes again, or beside other news."""

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.deliveries.inbox import Inbox
from stationcheck.suites.client.reference.drafts.intents import Intents
from stationcheck.suites.client.reference.realms.buckets import Buckets
from stationcheck.suites.client.reference.stream.subscriber import Subscriber


@mutant(breaks="CS-12.3.1-1", also=["CS-2.2-1"])
class StartsOverOnce(Subscriber):
    """Guards against a loop of baselines with a flag that it never clears."""

    _has_started_over = False

    def discard_cursor(self) -> None:
        if not self._has_started_over:
            self._has_started_over = True
            super().discard_cursor()


@mutant(breaks="CS-3.3-8", also=["AD-5.5-8", "CS-3.3-15", "CS-2.3-2"])
class IntentsByDraftId(Intents):
    """Keys an intent by its draft's id alone, so that two Agents overwrite each other's."""

    def apply(self, key: str, position: int, value: JsonObject | None) -> None:
        super().apply(key.rpartition(",")[2], position, value)


@mutant(breaks="CS-12.3.3-1")
class RecoversOnce(Buckets):
    """Fetches the snapshot anew after its first jump, and after no other."""

    _has_recovered = False

    def recover(self, ref: JsonObject) -> None:
        if not self._has_recovered:
            self._has_recovered = True
            super().recover(ref)


@mutant(breaks="CS-10.1-21")
class EmptyPageHasNoLoss(Inbox):
    """Passes over a page of the list that has no deliveries, though it says `lost`."""

    def receive(self, page: JsonObject) -> None:
        if "has_more" not in page or page["deliveries"]:
            super().receive(page)
