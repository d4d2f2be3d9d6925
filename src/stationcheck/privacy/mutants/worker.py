"""Faults in how the worker keeps its books."""

from contextlib import suppress
from dataclasses import replace

from stationcheck.engine.faults import mutant
from stationcheck.privacy.service.eraser import Eraser, Job
from stationcheck.privacy.service.journal import Journal
from stationcheck.privacy.service.messages import sha256
from stationcheck.privacy.service.worker import Worker
from stationcheck.privacy.terms import (
    COMPLETED,
    FAILED,
    SKIPPED,
)


@mutant(breaks="PR-1-2", also=["PR-3.1-6"])
class FailedCountsAsFinished(Worker):
    """Completes a request once no subtask is pending."""

    def is_reconciled(self, job: Job) -> bool:
        return True


@mutant(breaks="PR-3-2")
class AccessSubtaskStaysPending(Worker):
    """Completes an ACCESS, and forgets its subtask."""

    def take_inventory(self, job: Job, categories: list[str]) -> None:
        super().take_inventory(job, categories)
        self.note_attempt(job, "postgresql", "PENDING")


@mutant(breaks="PR-3.1-3")
class NoRecordingsIsFailure(Worker):
    """Takes a deletion that found no recordings for one that has missed them."""

    def is_reconciled(self, job: Job) -> bool:
        is_bare = not self.database.count("recording_segment", job.subject_id)
        return super().is_reconciled(job) and not is_bare


@mutant(breaks="PR-5-2")
class AttemptsAreNotCounted(Worker):
    """Sets the attempts to 1 each time."""

    def note_attempt(self, job: Job, subsystem: str, status: str, error: str | None = None) -> None:
        super().note_attempt(job, subsystem, status, error)
        query = "UPDATE privacy_subtask SET attempts = 1 WHERE request_id = ? AND subsystem = ?"
        self.database.rows(query, job.request_id, subsystem)


@mutant(breaks="PR-5-3")
class TombstoneNamesSubject(Worker):
    """Notes in the tombstone whom it is about."""

    def bury(self, job: Job) -> None:
        reason = f"deletion of {job.subject_id}"
        self.database.insert(
            "tombstone", subject_sha256=sha256(job.subject_id), retention_reason=reason
        )


@mutant(breaks="PR-3-3")
class CompletionIsNotAudited(Journal):
    """Audits only what people do."""

    def completed(self, request_id: str, subject_id: str) -> None:
        pass


@mutant(breaks="PR-3.1-7", also=["PR-3.1-6"])
class SwallowsStorageErrors(Eraser):
    """Passes over an object that cannot be deleted."""

    def remove(self, key: str) -> None:
        with suppress(ConnectionError):
            super().remove(key)


@mutant(breaks="PR-3.1-8")
class IndexStaysReady(Eraser):
    """Clears vectors and references, but does not mark the index."""

    def pgvector(self, job: Job) -> str:
        self.database.update("memory_index", job.subject_id, embedding=None, provider_ref=None)
        return COMPLETED


@mutant(breaks="PR-3.1-9")
class NothingToDoIsCompleted(Eraser):
    """Reports provider_index COMPLETED where there was no reference."""

    def provider_index(self, job: Job) -> str:
        super().provider_index(job)
        return COMPLETED


@mutant(breaks="PR-3.1-10")
class LooksAfterClearing(Eraser):
    """Looks for references once pgvector has cleared them."""

    def provider_index(self, job: Job) -> str:
        left = self.database.count("memory_index", job.subject_id, "provider_ref IS NOT NULL")
        return FAILED if left else SKIPPED


@mutant(breaks="PR-3.1-10")
class ProviderSkippedOnRetry(Worker):
    """A retry counts the provider references anew, finds them cleared, and skips."""

    def attempt(self, job: Job, subsystem: str) -> None:
        query = "SELECT attempts FROM privacy_subtask WHERE request_id = ? AND subsystem = ?"
        if self.database.value(query, job.request_id, subsystem):
            left = self.database.count("memory_index", job.subject_id, "provider_ref IS NOT NULL")
            job = replace(job, provider_references=left)
        super().attempt(job, subsystem)


@mutant(breaks="PR-5-3")
class NoTombstoneAfterRetry(Worker):
    """The path that completes a deletion after a failure writes no tombstone."""

    def bury(self, job: Job) -> None:
        query = "SELECT max(attempts) FROM privacy_subtask WHERE request_id = ?"
        if self.database.value(query, job.request_id) == 1:
            super().bury(job)
