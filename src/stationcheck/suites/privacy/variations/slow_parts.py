"""Parts that are valid and slow. Mutants that hide behind slowness build on them too."""

import asyncio
import time

from stationcheck.suites.privacy.reference.records import Journal
from stationcheck.suites.privacy.reference.subtasks import Job
from stationcheck.suites.privacy.reference.worker import Worker
from stationcheck.suites.privacy.terms import PARTIAL_FAILED

RETRY_SECONDS, LAG_SECONDS = 3, 1


class SlowWorker(Worker):
    def put_off(self, job: Job) -> None:
        self.conclude(job, PARTIAL_FAILED, round((time.time() + RETRY_SECONDS) * 1000))

    def is_retry(self, job: Job, subsystem: str) -> bool:
        query = "SELECT attempts FROM privacy_subtask WHERE request_id = ? AND subsystem = ?"
        return bool(self.database.value(query, job.request_id, subsystem))


class LaggingLog(Journal):
    def log(self, line: str) -> None:
        if self.log_file.exists():
            asyncio.get_running_loop().call_later(LAG_SECONDS, super().log, line)
        else:
            super().log(line)
