"""Works off the outbox. All its state is in the database, so it resumes after any crash (§3)."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import dataclass, field

from stationcheck.jsondata import show_json
from stationcheck.suites.privacy.reference.database import Database
from stationcheck.suites.privacy.reference.inventory import Inventory
from stationcheck.suites.privacy.reference.messages import sha256
from stationcheck.suites.privacy.reference.records import Journal
from stationcheck.suites.privacy.reference.subtasks import Eraser, Job
from stationcheck.suites.privacy.terms import (
    ACCESS,
    COMPLETED,
    DONE,
    FAILED,
    PARTIAL_FAILED,
    SUBSYSTEMS,
)

_DUE = (
    "SELECT request_id, (SELECT subject_id FROM privacy_request WHERE id = outbox.request_id)"
    " FROM outbox WHERE due_ms <= ?"
)
_POLL_SECONDS = 0.1
_FIRST_RETRY_MS, _RETRY_GROWTH, _LONGEST_RETRY_MS = 50, 1.25, 60_000


@dataclass
class Worker:
    database: Database
    inventory: Inventory
    eraser: Eraser
    journal: Journal
    news: asyncio.Event
    held: set[str] = field(default_factory=set)
    """Subjects whose requests wait."""
    paused: bool = False

    async def run(self) -> None:
        while True:
            self.news.clear()
            try:
                for request_id, subject_id in self.database.rows(_DUE, _now_ms()):
                    if not self.paused and subject_id not in self.held:
                        await self.work(request_id)
            except Exception as error:  # the event stays due
                self.journal.log(f"the worker failed with {type(error).__name__}")
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self.news.wait()

    async def work(self, request_id: str) -> None:
        ((kind, categories, *rest),) = self.database.rows(
            "SELECT type, categories, subject_id, provider_references FROM privacy_request"
            " WHERE id = ?",
            request_id,
        )
        for earlier, later in (("SUBMITTED", "VERIFYING"), ("VERIFYING", "EXECUTING")):
            query = "UPDATE privacy_request SET status = ? WHERE id = ? AND status = ?"
            self.database.rows(query, later, request_id, earlier)
            await self.between_steps()
        if kind == ACCESS:
            self.take_inventory(Job(request_id, *rest), json.loads(categories))
        else:
            await self.erase(Job(request_id, *rest))

    async def between_steps(self) -> None:
        await asyncio.sleep(0)

    def take_inventory(self, job: Job, categories: list[str]) -> None:
        with self.database.transaction():
            counts = show_json(self.inventory.take(job.subject_id, categories))
            query = "UPDATE privacy_request SET counts = ? WHERE id = ?"
            self.database.rows(query, counts, job.request_id)
            self.note_attempt(job, "postgresql", COMPLETED)
            self.complete(job)

    async def erase(self, job: Job) -> None:
        for subsystem in sorted(self.unfinished(job), key=SUBSYSTEMS.index):
            self.attempt(job, subsystem)
            await self.between_steps()
        with self.database.transaction():
            if self.is_reconciled(job):
                self.bury(job)
                self.complete(job)
            else:
                self.put_off(job)

    def unfinished(self, job: Job) -> list[str]:
        query = "SELECT subsystem, status FROM privacy_subtask WHERE request_id = ?"
        return [
            name for name, state in self.database.rows(query, job.request_id) if state not in DONE
        ]

    def attempt(self, job: Job, subsystem: str) -> None:
        try:
            status = getattr(self.eraser, subsystem)(job)
        except Exception as error:  # only its type is kept: a driver's message may quote data
            self.note_attempt(job, subsystem, FAILED, type(error).__name__)
        else:
            self.note_attempt(job, subsystem, status)

    def note_attempt(self, job: Job, subsystem: str, status: str, error: str | None = None) -> None:
        self.database.rows(
            "UPDATE privacy_subtask SET status = ?, attempts = attempts + 1, last_error = ?"
            " WHERE request_id = ? AND subsystem = ?",
            *(status, error, job.request_id, subsystem),
        )

    def is_reconciled(self, job: Job) -> bool:
        return not self.unfinished(job)

    def bury(self, job: Job) -> None:
        digest, reason = self.subject_digest(job.subject_id), self.retention_reason(job)
        self.database.rows(
            "INSERT INTO tombstone VALUES (?, ?) ON CONFLICT DO NOTHING", digest, reason
        )

    def subject_digest(self, subject_id: str) -> str:
        return sha256(subject_id)

    def retention_reason(self, job: Job) -> str:
        return "proof of deletion"

    def complete(self, job: Job) -> None:
        self.conclude(job, COMPLETED, None)
        self.journal.completed(job.request_id, job.subject_id)

    def put_off(self, job: Job) -> None:
        query = "SELECT max(attempts) FROM privacy_subtask WHERE request_id = ?"
        attempts = min(self.database.value(query, job.request_id), 50)
        wait_ms = min(int(_FIRST_RETRY_MS * _RETRY_GROWTH**attempts), _LONGEST_RETRY_MS)
        self.conclude(job, PARTIAL_FAILED, _now_ms() + wait_ms)

    def conclude(self, job: Job, status: str, due_ms: int | None) -> None:
        self.database.rows(
            "UPDATE privacy_request SET status = ? WHERE id = ?", status, job.request_id
        )
        self.database.rows(
            "UPDATE outbox SET due_ms = ? WHERE request_id = ?", due_ms, job.request_id
        )


def _now_ms() -> int:
    return time.time_ns() // 1_000_000
