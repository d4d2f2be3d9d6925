"""One run from start to end: open the target, play the plan, judge."""

import asyncio
import platform
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version

from stationcheck import __version__
from stationcheck.engine.adapters.calls import Backend
from stationcheck.engine.authoring.scenario import Case
from stationcheck.engine.authoring.suite import Access, Program, Suite, Target
from stationcheck.engine.commands.contact import Contact
from stationcheck.engine.commands.plan import Plan
from stationcheck.engine.commands.schedule import OnRecord, Scheduler
from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.settings import SERVER_LOG, Settings
from stationcheck.engine.tasks.interrupts import unless_stopped
from stationcheck.engine.tasks.waiting import deadline
from stationcheck.engine.verdicts.endings import Unjudged
from stationcheck.engine.verdicts.judge import judge
from stationcheck.engine.verdicts.known_failures import KnownFailures
from stationcheck.engine.verdicts.records import CaseRecord, Result, Verdict
from stationcheck.engine.verdicts.run_record import Judged, Run, SpecFile
from stationcheck.jsondata import JsonObject, json_size

_LIBRARIES = ("aiohttp", "jsonschema-rs")
_LARGEST_DESCRIBE_BYTES = 2**16

Drive = Callable[[Scheduler, Access | None], Awaitable[None]]
"""Only a server comes with an Access."""


def unrun(case: Case, verdict: Verdict, reason: str) -> CaseRecord:
    results = tuple(Result(clause, verdict, reason) for clause in case.clauses)
    return CaseRecord(case.id, case.vector, results, case.description, ran=False)


class Runner:
    def __init__(
        self,
        suite: Suite,
        plan: Plan,
        settings: Settings,
        known: KnownFailures | None = None,
        backend: Backend | None = None,
        secrets: Secrets | None = None,
    ) -> None:
        """`backend` and `secrets` stand in for those that follow from the settings."""
        self.suite, self.plan, self.settings, self.known = suite, plan, settings, known
        self.records: dict[str, CaseRecord] = {}
        self._contact = Contact(suite, settings, backend, secrets)
        self.secrets, self.flags = self._contact.secrets, self._contact.flags
        self.judged = Judged(
            settings.is_embedded,
            settings.url,
            settings.mutants,
            settings.variation,
            is_client=not suite.judges_a_server,
        )
        self._describe: JsonObject | None = None
        self._target: Target | None = None
        self._started_at, self._started = datetime.now(UTC), time.monotonic()
        self._interrupted = False
        self.stopped: str | None = None

    async def run(self, stop: asyncio.Event, on_record: OnRecord = lambda _: None) -> Run:
        def keep(record: CaseRecord) -> None:
            self.records[record.id] = record
            on_record(record)

        def play_all(scheduler: Scheduler, _: Access | None) -> Awaitable[None]:
            return scheduler.run_all(self.plan.cases, self.settings.jobs, keep)

        await self.play(stop, play_all)
        return self.conclude()

    async def play(self, stop: asyncio.Event, drive: Drive) -> None:
        """Holds the target open while `drive` runs cases on it and puts them into `records`."""
        try:
            if not await unless_stopped(self._with_target(drive), stop):
                self.note_interruption()
        except Unjudged as ending:
            self.stopped = self.secrets.scrub(ending.reason)

    def note_interruption(self) -> None:
        self._interrupted, self.stopped = True, "interrupted"

    def record_of(self, case: Case) -> CaseRecord:
        if case.id in self.records:
            return self.records[case.id]
        verdict = Verdict.UNTESTED if self._interrupted else Verdict.ERROR
        reason = f"not run: {self.stopped}" if self.stopped else "the case left no record"
        return unrun(case, verdict, reason)

    def conclude(self) -> Run:
        settings, plan, log = self.settings, self.plan, self._contact.server_log
        scope, records = plan.scope(), map(self.record_of, plan.cases)
        name = self._target.name if self._target else None
        return Run(
            suite=self.suite.name,
            version=__version__,
            versions={"python": platform.python_version(), **{n: version(n) for n in _LIBRARIES}},
            target=replace(self.judged, log=None if log is None else SERVER_LOG),
            describe=self._describe and self.secrets.scrub_json(self._describe),
            seed=settings.seed,
            selectors=settings.selectors,
            without=tuple(sorted(plan.without)),
            selected_cases=len(plan.cases) + len(plan.elsewhere),
            flags=self.flags,
            files=[
                SpecFile(d.name, "bundled", d.sha256)
                if d.bundled
                else SpecFile(d.name, "spec", d.sha256, str(d.file))
                for d in self.suite.spec.folders.used
            ],
            unused_files=[str(document.file) for document in self.suite.spec.folders.unused],
            digest=self.suite.spec.folders.digest,
            scope=scope,
            known=self.known,
            judgement=judge(scope, records, self.known, stopped=bool(self.stopped)),
            started_at=self._started_at,
            seconds=round(time.monotonic() - self._started, 3),
            interrupted=self._interrupted,
            stopped=self.stopped,
            target_name=self.secrets.scrub(name) if name else None,
            strict=settings.strict,
            shard=settings.shard,
            side_effects=tuple(self._target.side_effects if self._target else ()),
            server_log=log,
        )

    async def _with_target(self, drive: Drive) -> None:
        settings, reach = self.settings, self.suite.reach

        async def open_and_drive(
            opening: Callable[[], Awaitable[Target]], access: Access | None
        ) -> None:
            async with deadline(settings.timeout):
                self._target = target = await opening()
            if json_size(target.description) <= _LARGEST_DESCRIBE_BYTES:
                self._describe = target.description
            scheduler = Scheduler(
                self.suite,
                target,
                self.secrets,
                settings.seed,
                settings.timeout,
                settings.transcripts,
                settings.strict,
            )
            await drive(scheduler, access)

        if isinstance(reach, Program):
            async with self._contact.launcher(reach) as launcher:
                await open_and_drive(partial(reach.open_target, launcher, self.plan.without), None)
            return
        async with self._contact.open(self.plan.without) as access:
            work = open_and_drive(partial(reach.open_target, access), access)
            await (access.server.watch_over(work) if access.server else work)
