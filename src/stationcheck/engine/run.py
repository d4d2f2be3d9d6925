"""One run from start to end: open the target, play the plan, judge."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from stationcheck.engine.endings import Unjudged
from stationcheck.engine.interrupts import unless_stopped
from stationcheck.engine.judge import Judgement, Outcome, judge, unrun
from stationcheck.engine.plan import Plan
from stationcheck.engine.processes import reference_server
from stationcheck.engine.python_adapter import load_adapter_class
from stationcheck.engine.records import CaseRecord, Verdict
from stationcheck.engine.redaction import Secrets
from stationcheck.engine.schedule import Scheduler
from stationcheck.engine.settings import Settings
from stationcheck.engine.suite import Address, Suite
from stationcheck.engine.waiting import deadline

_START_SECONDS = 60  # for our own server; --timeout is about the target's answers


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


OnRecord = Callable[[CaseRecord], None]


class Runner:
    def __init__(self, suite: Suite, plan: Plan, settings: Settings) -> None:
        self.suite, self.plan, self.settings = suite, plan, settings
        self._adapter_class = load_adapter_class(settings.adapter)
        self._secrets = Secrets()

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
            stopped = self._secrets.scrub(ending.reason)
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
        )

    async def _play(self, on_record: OnRecord) -> None:
        settings = self.settings
        if settings.control_token:
            self._secrets.add(settings.control_token)
        async with AsyncExitStack() as stack:
            async with deadline(_START_SECONDS):
                url = settings.url or await stack.enter_async_context(
                    reference_server(self._serve_arguments())
                )
            address = Address(
                url, settings.control_url or url, settings.control_token, self._adapter_class
            )
            async with deadline(settings.timeout):
                target = await stack.enter_async_context(
                    self.suite.open_target(address, self._secrets)
                )
            scheduler = Scheduler(
                self.suite, target, self._secrets, settings.seed, settings.timeout
            )
            await scheduler.run_all(self.plan.cases, settings.jobs, on_record)

    def _serve_arguments(self) -> list[str]:
        overlay = [f"--spec={self.suite.spec.overlay}"] if self.suite.spec.overlay else []
        return [f"--suite={self.suite.name}", *overlay, *self.settings.reference_arguments]
