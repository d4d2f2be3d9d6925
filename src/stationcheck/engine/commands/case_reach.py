"""Finds the cases that a mutant or a variation could change."""

import asyncio
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from stationcheck.engine.authoring.suite import Access, Suite
from stationcheck.engine.commands.plan import Plan
from stationcheck.engine.commands.run import Runner
from stationcheck.engine.commands.schedule import Scheduler
from stationcheck.engine.hosting.parts import is_reached
from stationcheck.engine.hosting.reach import Reached, read_new
from stationcheck.engine.settings import Settings
from stationcheck.engine.verdicts.records import CaseRecord


@dataclass(frozen=True)
class CaseReach:
    at_start: Reached
    by_case: Mapping[str, Reached]
    """Lacks the cases that did not end well, as they may reach more."""
    case_ids: Sequence[str]

    @classmethod
    async def measure(cls, suite: Suite, plan: Plan, settings: Settings) -> Self:
        """Plays the cases on the reference, one at a time."""
        at_start, by_case = Reached(), dict[str, Reached]()
        with tempfile.NamedTemporaryFile("r", prefix="stationcheck-") as log:

            def keep(record: CaseRecord) -> None:
                reached = read_new(log)
                if record.is_complete or record.is_skipped:
                    by_case[record.id] = reached

            async def drive(scheduler: Scheduler, _: Access | None) -> None:
                at_start.update(read_new(log))
                await scheduler.run_all(plan.cases, 1, keep)

            traced = replace(settings, reach_log=Path(log.name))
            await Runner(suite, plan, traced).play(asyncio.Event(), drive)
        return cls(at_start, by_case, [case.id for case in plan.cases])

    def cases_reaching(self, parts: Sequence[type]) -> set[str]:
        def reaches(reached: Reached | None) -> bool:
            return reached is None or any(is_reached(part, reached) for part in parts)

        if reaches(self.at_start):
            return set(self.case_ids)
        return {case_id for case_id in self.case_ids if reaches(self.by_case.get(case_id))}
