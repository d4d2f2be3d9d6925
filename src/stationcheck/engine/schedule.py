"""Runs cases against an open target: one, or a whole plan."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from stationcheck.engine.endings import Blocked, Inconclusive, Unanswered, Unjudged
from stationcheck.engine.recorder import Ended, Recorder
from stationcheck.engine.records import CaseRecord
from stationcheck.engine.redaction import Secrets
from stationcheck.engine.scenario import Case
from stationcheck.engine.suite import Suite, Target
from stationcheck.engine.waiting import deadline, together
from stationcheck.errors import describe_exception

_FEWEST_SILENCES_TO_GIVE_UP = 3
_PROBE_SECONDS = 5


@dataclass(frozen=True)
class Scheduler:
    suite: Suite
    target: Target
    secrets: Secrets
    seed: int
    timeout: float

    async def run_case(self, case: Case) -> CaseRecord:
        recorder = Recorder(self.suite.clauses, case.clauses, case.may_fail)
        started = time.monotonic()
        ending: Unjudged | None = None
        try:
            if case.obstacle:
                raise Blocked(case.obstacle)
            async with deadline(self.timeout):
                await self.target.play(case, recorder, Random(f"{self.seed}/{case.id}"))
        except Ended:
            pass
        except Unjudged as unjudged:
            ending = unjudged
        except Exception as error:
            ending = Inconclusive(f"stationcheck itself failed: {describe_exception(error)}")
        return CaseRecord(
            case.id,
            case.vector,
            tuple(map(self.secrets.scrub_result, recorder.results(ending))),
            seconds=round(time.monotonic() - started, 3),
            unanswered=isinstance(ending, Unanswered),
        )

    async def run_all(
        self, cases: Sequence[Case], jobs: int, on_record: Callable[[CaseRecord], None]
    ) -> None:
        """Raises Unanswered if the target is gone, rather than wait out every case's deadline."""
        silences = 0

        async def work(queue: Iterator[Case]) -> None:
            nonlocal silences
            for case in queue:
                record = await self.run_case(case)
                on_record(record)
                silences = silences + 1 if record.unanswered else 0
                if silences >= max(jobs, _FEWEST_SILENCES_TO_GIVE_UP):
                    in_a_row, silences = silences, 0
                    if await self._is_gone():
                        cause = record.results[0].reason
                        raise Unanswered(f"gave up after {in_a_row} cases got no answer: {cause}")
                await asyncio.sleep(0)  # a case may end without ever yielding to an interrupt

        shared = iter([case for case in cases if not self._is_exclusive(case)])
        await together(work(shared) for _ in range(jobs))
        await work(filter(self._is_exclusive, cases))

    async def _is_gone(self) -> bool:
        """Perhaps only one operation hangs, and the cases that avoid it can still be judged."""
        impatient = replace(self, timeout=min(self.timeout, _PROBE_SECONDS))
        for case in self.suite.cases:
            if case.id == self.suite.smoke_case:
                return (await impatient.run_case(case)).unanswered
        return True

    def _is_exclusive(self, case: Case) -> bool:
        return any(self.suite.features[need].exclusive for need in case.needs)
