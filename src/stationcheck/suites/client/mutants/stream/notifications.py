"""Faults that `scenarios/stream/notifications.py` must catch."""

from stationcheck.engine.authoring.faults import mutant
from stationcheck.suites.client.reference.deliveries.inbox import Inbox, Job


@mutant(breaks="CS-3.1.2-2")
class UpdatedNotificationIsNew(Inbox):
    """Tells notifications apart by all that they say."""

    def record(self, key: object, job: Job, content: str = "") -> None:
        super().record(job.body if job.kind == "notification" else key, job, content)
