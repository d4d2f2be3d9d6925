"""The reference service, doing late what the text sets no time for."""

import asyncio

from stationcheck.engine.authoring.faults import variation
from stationcheck.suites.privacy.variations.slow_parts import LAG_SECONDS, LaggingLog, SlowWorker


@variation(touches=["access_is_audited", "no_copies", "quiet_logs"])
class LateBooks(LaggingLog):
    """Audits a request a second after its completion, and its log lags as much."""

    def completed(self, request_id: str, subject_id: str) -> None:
        loop = asyncio.get_running_loop()
        loop.call_later(LAG_SECONDS, super().completed, request_id, subject_id)


@variation(touches=["storage_outage", "outside_index"])
class SlowToRetry(SlowWorker):
    """Retries after three seconds."""
