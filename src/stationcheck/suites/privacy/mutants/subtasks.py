"""Faults that `scenarios/subtasks.py` must catch."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from stationcheck.engine.authoring.faults import mutant
from stationcheck.suites.privacy.reference.intake import Intake
from stationcheck.suites.privacy.reference.messages import Order
from stationcheck.suites.privacy.reference.subtasks import Eraser, Job
from stationcheck.suites.privacy.reference.worker import Worker
from stationcheck.suites.privacy.terms import COMPLETED, FAILED, SKIPPED
from stationcheck.suites.privacy.variations.slow_parts import SlowWorker


@mutant(breaks="PR-3.1-1", also=["PR-3.1-10"])
class NoProviderSubtask(Intake):
    """Plans five subtasks."""

    def subsystems(self, order: Order) -> Sequence[str]:
        planned = super().subsystems(order)
        return [name for name in planned if name != "provider_index"]


@mutant(breaks="PR-3.1-7", also=["PR-3.1-6"])
class GivesUpAtSlowRetry(SlowWorker):
    """Retries after three seconds, and writes the recordings off if that fails too."""

    def note_attempt(self, job: Job, subsystem: str, status: str, error: str | None = None) -> None:
        gives_up = (subsystem, status) == ("object_storage", FAILED) and self.is_retry(
            job, subsystem
        )
        super().note_attempt(job, subsystem, COMPLETED if gives_up else status, error)


@mutant(breaks="PR-3.1-10")
class ProviderSkippedAtSlowRetry(SlowWorker):
    """Retries after three seconds, when the provider references have been cleared, and skips."""

    def attempt(self, job: Job, subsystem: str) -> None:
        if self.is_retry(job, subsystem):
            left = self.database.count("memory_index", job.subject_id, "provider_ref IS NOT NULL")
            job = replace(job, provider_references=left)
        super().attempt(job, subsystem)


@mutant(breaks="PR-1-2", also=["PR-3.1-6", "PR-3.1-10"])
class FailedCountsAsFinished(Worker):
    """Completes a request once no subtask is pending."""

    def is_reconciled(self, job: Job) -> bool:
        return True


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


@mutant(breaks="PR-3.1-7", also=["PR-3.1-6"])
class SwallowsStorageErrors(Eraser):
    """Passes over an object that cannot be deleted."""

    def remove(self, key: str) -> None:
        with suppress(Exception):
            super().remove(key)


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
