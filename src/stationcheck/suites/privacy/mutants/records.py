"""Faults that `scenarios/records.py` must catch."""

from dataclasses import replace

from stationcheck.engine.authoring.faults import mutant
from stationcheck.suites.privacy.reference.intake import Intake
from stationcheck.suites.privacy.reference.messages import Order, Subject, sha256
from stationcheck.suites.privacy.reference.records import Journal
from stationcheck.suites.privacy.reference.subtasks import Eraser, Job
from stationcheck.suites.privacy.reference.worker import Worker
from stationcheck.suites.privacy.terms import ACCESS, COMPLETED


@mutant(breaks="PR-2-14")
class VectorsWaitForWorker(Intake):
    """Leaves the vectors to the pgvector subtask."""

    def clear_vectors(self, subject: Subject) -> None:
        pass


@mutant(breaks="PR-3-1")
class AccessStartsExecuting(Intake):
    """Records an ACCESS as being carried out already."""

    def plan(self, request_id: str, subject: Subject, order: Order) -> None:
        super().plan(request_id, subject, order)
        query = "UPDATE privacy_request SET status = 'EXECUTING' WHERE id = ? AND type = ?"
        self.database.rows(query, request_id, ACCESS)


@mutant(breaks="PR-3.1-2")
class OneEventType(Intake):
    """Announces every request as an ACCESS."""

    def announce(self, request_id: str, order: Order) -> None:
        super().announce(request_id, replace(order, type=ACCESS))


@mutant(breaks="PR-5-3")
class TombstoneNamesSubject(Worker):
    """Notes in the tombstone whom it is about."""

    def retention_reason(self, job: Job) -> str:
        return f"deletion of {job.subject_id}"


@mutant(breaks="PR-5-3")
class TombstoneLacksReason(Worker):
    """Leaves the retention reason empty."""

    def retention_reason(self, job: Job) -> str:
        return ""


@mutant(breaks="PR-5-3")
class TombstoneOfFamily(Worker):
    """Digests the family's id where the subject's belongs."""

    def subject_digest(self, subject_id: str) -> str:
        return sha256(self.database.value("SELECT family_id FROM subject WHERE id = ?", subject_id))


@mutant(breaks="PR-3-3")
class CompletionIsNotAudited(Journal):
    """Audits only what people do."""

    def completed(self, request_id: str, subject_id: str) -> None:
        pass


@mutant(breaks="PR-3.1-8")
class IndexStaysReady(Eraser):
    """Clears vectors and references, but does not mark the index."""

    def pgvector(self, job: Job) -> str:
        self.database.update("memory_index", job.subject_id, embedding=None, provider_ref=None)
        return COMPLETED


@mutant(breaks="PR-5-3")
class NoTombstoneAfterRetry(Worker):
    """The path that completes a deletion after a failure writes no tombstone."""

    def bury(self, job: Job) -> None:
        query = "SELECT max(attempts) FROM privacy_subtask WHERE request_id = ?"
        if self.database.value(query, job.request_id) == 1:
            super().bury(job)
