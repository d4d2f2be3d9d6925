"""Faults that `scenarios/stream/notifications.py` must catch."""

from typing import ClassVar

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.stream.fanout import Fanout


@mutant(breaks="CS-3.1-1")
class NotificationShowsRevision(Fanout):
    """Adds the channel's revision to the closed notification delta."""

    def notify(self, account: str, item: JsonObject) -> None:
        super().notify(account, item | {"revision": self.changes.head()})


@mutant(breaks="CS-3.1.1-1")
class OneApprovalPerAccount(Fanout):
    """Reuses an account's approval notification for its next request."""

    ids: ClassVar[dict[str, str]] = {}

    def notify(self, account: str, item: JsonObject) -> None:
        super().notify(account, item | {"id": self.ids.setdefault(account, item["id"])})


@mutant(breaks="CS-3.1.2-1")
class NotificationCitesItself(Fanout):
    """Gives a notification's own token as its source Event."""

    def notify(self, account: str, item: JsonObject) -> None:
        if "source_event_id" in item["data"]:
            item["data"]["source_event_id"] = f"ak:event:{item['id'].rpartition(':')[2]}"
        super().notify(account, item)
