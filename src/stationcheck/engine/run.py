"""One run from start to end: open the target, play the plan, judge."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from stationcheck.engine.contact import Contact
from stationcheck.engine.endings import Unjudged
from stationcheck.engine.interrupts import unless_stopped
from stationcheck.engine.judge import Judgement, Outcome, judge, unrun
from stationcheck.engine.plan import Plan
from stationcheck.engine.records import CaseRecord, Verdict
from stationcheck.engine.schedule import Scheduler
from stationcheck.engine.settings import Settings
from stationcheck.engine.suite import Access, Suite
from stationcheck.engine.waiting import deadline


@dataclass(frozen=True)
class Run:
    """The one record from which every report is written."""

    suite: Suite
    settings: Settings
    plan: Plan
    judgement: Judgement
    started_at: datetime
    seconds: float
    interrupted: bool
    stopped: str | None
    """Why it ended before its last case."""
    server_log: str | None
    """What the server printed, if --start started it."""


OnRecord = Callable[[CaseRecord], None]


class Runner:
    def __init__(self, suite: Suite, plan: Plan, settings: Settings) -> None:
        self.suite, self.plan, self.settings = suite, plan, settings
        self._contact = Contact(suite, settings)

    async def run(self, stop: asyncio.Event, on_record: OnRecord = lambda _: None) -> Run:
        finished: dict[str, CaseRecord] = {}

        def keep(record: CaseRecord) -> None:
            finished[record.id] = record
            on_record(record)

        started_at, started = datetime.now(UTC), time.monotonic()
        interrupted, stopped = False, None
        try:
            if not await unless_stopped(self._play(keep), stop):
                interrupted, stopped = True, "interrupted"
        except Unjudged as ending:
            stopped = self._contact.secrets.scrub(ending.reason)
        verdict = Verdict.UNTESTED if interrupted else Verdict.ERROR
        records = [
            finished.get(case.id) or unrun(case, verdict, f"not run: {stopped}")
            for case in self.plan.cases
        ]
        judgement = judge(self.plan, records)
        if stopped and judgement.outcome is Outcome.PASSED:
            judgement = replace(judgement, outcome=Outcome.INCOMPLETE)
        seconds = round(time.monotonic() - started, 3)
        return Run(
            self.suite,
            self.settings,
            self.plan,
            judgement,
            started_at,
            seconds,
            interrupted,
            stopped,
            self._contact.server_log,
        )

    async def _play(self, on_record: OnRecord) -> None:
        settings = self.settings

        async def play_all(access: Access) -> None:
            async with deadline(settings.timeout):
                target = await self.suite.open_target(access)
            scheduler = Scheduler(
                self.suite, target, access.secrets, settings.seed, settings.timeout
            )
            await scheduler.run_all(self.plan.cases, settings.jobs, on_record)

        async with self._contact.open() as access:
            work = play_all(access)
            await (access.server.watch_over(work) if access.server else work)
