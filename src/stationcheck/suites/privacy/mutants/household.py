"""Faults that show only at a second occurrence, or beside another feature."""

import asyncio

from stationcheck.engine.authoring.faults import mutant
from stationcheck.suites.privacy.reference.intake import Claim, Intake
from stationcheck.suites.privacy.reference.messages import Answer, Order, Subject
from stationcheck.suites.privacy.reference.subtasks import Eraser, Job
from stationcheck.suites.privacy.reference.worker import Worker


@mutant(breaks="PR-2-13")
class FailureThawsSubject(Worker):
    """Makes the subject active again when a subtask has failed, so that its family can retry."""

    def put_off(self, job: Job) -> None:
        super().put_off(job)
        self.database.update("subject", job.subject_id, status="active")


@mutant(breaks="PR-2-6")
class RaceLoserIsReplayed(Intake):
    """Takes a violation of the key's unique index for a replay, without comparing the bodies."""

    async def accept(self, claim: Claim, subject: Subject, order: Order) -> Answer:
        await asyncio.sleep(0.005)
        if earlier := self.earlier(claim):
            return Answer(self.views.of(earlier[0]))
        return await super().accept(claim, subject, order)


@mutant(breaks="PR-3.1-11")
class RedactsOnlyAfterCalls(Eraser):
    """Leaves the device bindings of a subject who has never had a call."""

    def postgresql(self, job: Job) -> str:
        query = "SELECT id, body FROM device_binding WHERE subject_id = ?"
        before, status = self.database.rows(query, job.subject_id), super().postgresql(job)
        for name, body in () if self.database.count("conversation", job.subject_id) else before:
            self.database.rows("UPDATE device_binding SET body = ? WHERE id = ?", body, name)
        return status
