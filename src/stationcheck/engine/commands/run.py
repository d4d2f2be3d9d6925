"""One run from start to end: open the target, play the plan, judge."""

import asyncio
import platform
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version

from stationcheck import __version__
from stationcheck.engine.adapters.calls import Backend
from stationcheck.engine.authoring.scenario import Case
from stationcheck.engine.authoring.suite import Access, Program, Suite, Target
from stationcheck.engine.commands.contact import Contact
from stationcheck.engine.commands.edition_choice import (
    EditionChoice,
    asks_the_target,
    choose_edition,
)
from stationcheck.engine.commands.plan import Plan
from stationcheck.engine.commands.schedule import OnRecord, Scheduler, as_planned
from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.settings import SERVER_LOG, Settings
from stationcheck.engine.tasks.interrupts import unless_stopped
from stationcheck.engine.tasks.waiting import deadline
from stationcheck.engine.verdicts.endings import Unjudged
from stationcheck.engine.verdicts.judge import Judgement, judge
from stationcheck.engine.verdicts.known_failures import KnownFailures
from stationcheck.engine.verdicts.records import CaseRecord, Result, Verdict
from stationcheck.engine.verdicts.run_record import Judged, Run, SpecFile
from stationcheck.engine.verdicts.schema_counts import SchemaCount, summed
from stationcheck.engine.verdicts.scope import Scope
from stationcheck.jsondata import JsonObject, json_size

_LIBRARIES = ("aiohttp", "jsonschema-rs")
_LARGEST_DESCRIBE_BYTES, _LONGEST_SERVER = 2**16, 100
_FAILED_FAST = "--fail-fast ended it at the first failure"

Prepared = tuple[Suite, Plan, KnownFailures | None]

Drive = Callable[[Scheduler, Access | None], Awaitable[None]]
"""Only a server comes with an Access."""


def unrun(case: Case, verdict: Verdict, reason: str) -> CaseRecord:
    results = as_planned(case, (Result(clause, verdict, reason) for clause in case.judged))
    return CaseRecord(case.id, case.vector, tuple(results), case.description, ran=False)


def run_of(
    suite: Suite,
    edition: EditionChoice,
    scope: Scope,
    judgement: Judgement,
    started_at: datetime,
    seconds: float,
) -> Run:
    """With all that follows from the suite. Its target and its settings are yet to be filled in."""
    spec = suite.spec
    return Run(
        suite=suite.name,
        version=__version__,
        versions={"python": platform.python_version(), **{n: version(n) for n in _LIBRARIES}},
        target=Judged(embedded=True),
        describe=None,
        seed=0,
        selectors=(),
        without=(),
        selected_cases=len(judgement.cases),
        flags=(),
        files=[
            SpecFile(d.name, "bundled", d.sha256)
            if d.bundled
            else SpecFile(d.name, "spec", d.sha256, str(d.file))
            for d in spec.folders.used
        ],
        unused_files=[str(document.file) for document in spec.folders.unused],
        digest=spec.folders.digest,
        scope=scope,
        known=None,
        judgement=judgement,
        started_at=started_at,
        seconds=seconds,
        interrupted=False,
        stopped=None,
        edition=edition.edition,
        edition_reason=edition.reason,
        fallbacks=tuple(dict.fromkeys(spec.fallbacks)),
        unchecked=tuple(sorted(spec.unchecked)),
        suite_cases=len(suite.cases),
        suite_clauses=len(suite.own_clauses),
    )


class Runner:
    def __init__(
        self,
        suite: Suite,
        plan: Plan,
        settings: Settings,
        known: KnownFailures | None = None,
        backend: Backend | None = None,
        secrets: Secrets | None = None,
        in_edition: Callable[[str], Prepared] | None = None,
    ) -> None:
        """`backend` and `secrets` stand in for those that follow from the settings.

        With `in_edition` it asks a server which edition that speaks, and changes over to it.
        """
        self.suite, self.plan, self.settings, self.known = suite, plan, settings, known
        self.edition = EditionChoice.before_contact(suite.spec)
        asks = asks_the_target(suite, is_reference=settings.is_embedded or settings.at_reference)
        self._in_edition = in_edition if asks else None
        self.violations: tuple[SchemaCount, ...] = ()
        """Besides those of `records`."""
        self.records: dict[str, CaseRecord] = {}
        self._contact = Contact(suite, settings, backend, secrets)
        self.secrets, self.flags = self._contact.secrets, self._contact.flags
        if settings.out:  # a rerun must spare the report that is being read
            self.flags += ("--out", str(settings.out / "rerun"))
        self.judged = Judged(
            settings.is_embedded,
            settings.url,
            settings.mutants,
            settings.variation,
            is_client=not suite.judges_a_server,
        )
        self._describe: JsonObject | None = None
        self._target: Target | None = None
        self._server: str | None = None
        self._started_at, self._started = datetime.now(UTC), time.monotonic()
        self._interrupted = False
        self.stopped: str | None = None

    @property
    def may_change_edition(self) -> bool:
        """Then the suite and the plan are final only once the target is open."""
        return bool(self._in_edition and not self.suite.spec.edition_given_by)

    async def run(self, stop: asyncio.Event, on_record: OnRecord = lambda _: None) -> Run:
        return await self.run_showing(stop, lambda: nullcontext(on_record))

    async def run_showing(
        self, stop: asyncio.Event, progress: Callable[[], AbstractContextManager[OnRecord]]
    ) -> Run:
        """`progress` is entered once the target is open."""

        async def play_all(scheduler: Scheduler, _: Access | None) -> None:
            with progress() as on_record:

                def keep(record: CaseRecord) -> None:
                    self.records[record.id] = record
                    on_record(record)
                    if self.settings.fail_fast and self._fails(record):
                        self.stopped = _FAILED_FAST
                        stop.set()

                await scheduler.run_all(self.plan.cases, self.settings.jobs, keep)

        await self.play(stop, play_all)
        return self.conclude()

    async def play(self, stop: asyncio.Event, drive: Drive) -> None:
        """Holds the target open while `drive` runs cases on it and puts them into `records`."""
        try:
            async with self.suite.keeping_tools():
                finished = await unless_stopped(self._with_target(drive), stop)
            if not finished and not self.stopped:
                self.note_interruption()
        except Unjudged as ending:
            self.stopped = self.secrets.scrub(ending.reason)

    def note_interruption(self) -> None:
        self._interrupted, self.stopped = True, "interrupted"

    def record_of(self, case: Case) -> CaseRecord:
        if case.id in self.records:
            return self.records[case.id]
        was_meant = self._interrupted or self.stopped == _FAILED_FAST
        verdict = Verdict.UNTESTED if was_meant else Verdict.ERROR
        reason = f"not run: {self.stopped}" if self.stopped else "the case left no record"
        return unrun(case, verdict, reason)

    def conclude(self) -> Run:
        settings, plan, log = self.settings, self.plan, self._contact.server_log
        scope, records = plan.scope(), map(self.record_of, plan.cases)
        name = self._target.name if self._target else None
        counts = (*self.violations, *(c for r in self.records.values() for c in r.violations))
        judgement = judge(scope, records, self.known, stopped=bool(self.stopped))
        seconds = round(time.monotonic() - self._started, 3)
        return replace(
            run_of(self.suite, self.edition, scope, judgement, self._started_at, seconds),
            target=replace(self.judged, log=None if log is None else SERVER_LOG),
            describe=self._describe and self.secrets.scrub_json(self._describe),
            seed=settings.seed,
            selectors=settings.selectors,
            without=tuple(sorted(plan.without)),
            selected_cases=len(plan.cases) + len(plan.elsewhere),
            flags=self.flags,
            known=self.known,
            interrupted=self._interrupted,
            stopped=self.stopped,
            target_name=self.secrets.scrub(name) if name else None,
            label=settings.label,
            server=self.secrets.scrub(self._server, _LONGEST_SERVER) if self._server else None,
            excluded=settings.excluded,
            strict=settings.strict,
            shard=settings.shard,
            side_effects=tuple(self._target.side_effects if self._target else ()),
            server_log=log,
            for_a_person=self.suite.for_a_person,
            waivers=tuple(self._target.waivers if self._target else ()),
            violations=tuple(
                replace(each, message=self.secrets.scrub(each.message)) for each in summed(counts)
            ),
        )

    def _fails(self, record: CaseRecord) -> bool:
        results = (self.known.excuse(record) if self.known else record).results
        return any(r.is_breach and r.gates and self.plan.scope().asks(r.clause) for r in results)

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
                access.http.pace if access else None,
            )
            self._server = None if settings.is_embedded or not access else access.http.server
            await drive(scheduler, access)

        if isinstance(reach, Program):
            async with self._contact.launcher(reach) as launcher:
                await open_and_drive(partial(reach.open_target, launcher, self.plan.without), None)
            return
        async with self._contact.open(self.plan.without) as access:

            async def settle_and_drive() -> None:
                await self._settle_edition(access)
                await open_and_drive(partial(self.suite.server.open_target, access), access)

            work = settle_and_drive()
            await (access.server.watch_over(work) if access.server else work)

    async def _settle_edition(self, access: Access) -> None:
        if self._in_edition:
            self.edition = await choose_edition(self.suite, access, self.settings.timeout)
            if self.edition.edition != self.suite.spec.edition.id:
                self.suite, self.plan, self.known = self._in_edition(self.edition.edition)
