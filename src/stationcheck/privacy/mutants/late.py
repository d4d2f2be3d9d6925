"""Faults that show only after a while, when a runner that merely waits has stopped looking."""

import asyncio
import time
from dataclasses import replace

from stationcheck.engine.faults import mutant, variation
from stationcheck.privacy.service.eraser import Job
from stationcheck.privacy.service.journal import SYSTEM, Journal
from stationcheck.privacy.service.messages import Order
from stationcheck.privacy.service.worker import Worker
from stationcheck.privacy.terms import COMPLETED, FAILED, PARTIAL_FAILED

_RETRY_SECONDS, _LAG_SECONDS = 3, 1


class _SlowToRetry(Worker):
    def put_off(self, job: Job) -> None:
        self.conclude(job, PARTIAL_FAILED, round((time.time() + _RETRY_SECONDS) * 1000))

    def is_retry(self, job: Job, subsystem: str) -> bool:
        query = "SELECT attempts FROM privacy_subtask WHERE request_id = ? AND subsystem = ?"
        return bool(self.database.value(query, job.request_id, subsystem))


@mutant(breaks="PR-3.1-7")
class GivesUpAtSlowRetry(_SlowToRetry):
    """Retries after three seconds, and writes the recordings off if that fails too."""

    def note_attempt(self, job: Job, subsystem: str, status: str, error: str | None = None) -> None:
        gives_up = (subsystem, status) == ("object_storage", FAILED) and self.is_retry(
            job, subsystem
        )
        super().note_attempt(job, subsystem, COMPLETED if gives_up else status, error)


@mutant(breaks="PR-3.1-10")
class ProviderSkippedAtSlowRetry(_SlowToRetry):
    """Retries after three seconds, when the provider references have been cleared, and skips."""

    def attempt(self, job: Job, subsystem: str) -> None:
        if self.is_retry(job, subsystem):
            left = self.database.count("memory_index", job.subject_id, "provider_ref IS NOT NULL")
            job = replace(job, provider_references=left)
        super().attempt(job, subsystem)


class _LaggingLog(Journal):
    def log(self, line: str) -> None:
        if self.log_file.exists():
            asyncio.get_running_loop().call_later(_LAG_SECONDS, super().log, line)
        else:
            super().log(line)


@mutant(breaks="PR-2-10")
class ReasonInLaggingLog(_LaggingLog):
    """Logs the reason, and each line reaches the file a second late."""

    def accepted(self, request_id: str, account_id: str, order: Order) -> None:
        super().accepted(request_id, account_id, order)
        self.log(f"{request_id} reason: {order.reason!a}")


@mutant(breaks="PR-1-4", also=["PR-3-3", "PR-3.1-11"])
class SampleInLateAudit(Journal):
    """Audits a request a second after its completion, with a sample of what it found."""

    def completed(self, request_id: str, subject_id: str) -> None:
        story = self.database.value("SELECT body FROM story WHERE subject_id = ?", subject_id)
        loop = asyncio.get_running_loop()
        loop.call_later(_LAG_SECONDS, self.audit, request_id, SYSTEM, "completed", story)


@variation(touches=["access_is_audited", "no_copies", "quiet_logs"])
class LateBooks(_LaggingLog):
    """Audits a request a second after its completion, and its log lags as much."""

    def completed(self, request_id: str, subject_id: str) -> None:
        loop = asyncio.get_running_loop()
        loop.call_later(_LAG_SECONDS, super().completed, request_id, subject_id)


@variation(touches=["storage_outage", "outside_index"])
class SlowToRetry(_SlowToRetry):
    """Retries after three seconds."""
