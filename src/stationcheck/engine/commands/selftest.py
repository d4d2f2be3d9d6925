"""Proves the verdicts both ways: mutants must be caught, and variations must pass."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from stationcheck.engine.authoring.faults import Mutant, Variation
from stationcheck.engine.authoring.scenario import Case
from stationcheck.engine.authoring.suite import Suite
from stationcheck.engine.commands.case_reach import CaseReach
from stationcheck.engine.commands.embedded_server import reference_process
from stationcheck.engine.commands.exploring import Bounds, Explorer
from stationcheck.engine.commands.plan import Plan, make_plan
from stationcheck.engine.commands.run import Runner
from stationcheck.engine.settings import Settings
from stationcheck.engine.tasks.interrupts import unless_stopped
from stationcheck.engine.tasks.waiting import together
from stationcheck.engine.verdicts.endings import Unjudged
from stationcheck.engine.verdicts.judge import Outcome
from stationcheck.engine.verdicts.official import judge_case
from stationcheck.engine.verdicts.records import CaseRecord, Verdict
from stationcheck.engine.verdicts.run_record import Run

# Several servers share the machine here, and a valid one must not fail for being slow.
GENEROUS_TIMEOUT = 180
_EXPLORE_SECONDS = 120
_JOBS_FOR_A_MUTANT = 3

Stage = Callable[[Mutant | Variation], Awaitable[Settings]]
"""Gets the reference ready with that change, and gives the way to it."""

Review = Callable[[Run, str], str | None]
"""Given the run that caught a mutant, and its clause: what its report fails to show."""


@dataclass(frozen=True)
class Trial:
    subject: Mutant | Variation
    problem: str | None
    """None if the mutant was caught, or the variation passed."""
    case: str | None = None
    """The case that caught the mutant."""


@dataclass
class Proof:
    """Of the verdicts that another command gives."""

    proven: list[str] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    """By clause."""


@asynccontextmanager
async def staging(suite: Suite, seed: int) -> AsyncIterator[Stage]:
    async def embedded(subject: Mutant | Variation) -> Settings:
        if isinstance(subject, Mutant):
            return Settings(seed, mutants=(subject.name,))
        return Settings(seed, variation=subject.name)

    async def hosted(subject: Mutant | Variation) -> Settings:
        chosen = await embedded(subject)
        url = await host.next_turn(chosen.mutants, chosen.variation)
        return Settings(seed, url=url, at_reference=True)

    if not suite.judges_a_server:
        yield embedded
        return
    # Starting Python takes longer than catching most mutants, so one process serves many.
    async with reference_process(suite, "--in-turn") as host:
        yield hosted


def can_try(suite: Suite, variation: Variation) -> bool:
    """Not if every case that it touches needs an extra which is not installed."""
    absent = {name for name, feature in suite.features.items() if feature.missing_extra()}
    return not absent or bool(make_plan(suite, variation.touches, absent).cases)


class Selftest:
    def __init__(
        self,
        suite: Suite,
        subjects: Sequence[Mutant | Variation],
        seed: int,
        *,
        full: bool,
        review: Review = lambda *_: None,
    ) -> None:
        self._review = review
        self.suite, self.subjects, self.seed, self.full = suite, subjects, seed, full
        self.reference: Run | None = None
        self.under_watch: Proof | None = None
        self.finished = False
        self._trials: dict[str, Trial] = {}
        self._everything = make_plan(suite)
        self._reach: CaseReach | None = None

    @property
    def trials(self) -> list[Trial]:
        return [self._trials[s.name] for s in self.subjects if s.name in self._trials]

    @property
    def reference_problem(self) -> str | None:
        if self.reference is None:
            return "interrupted"
        if shortfall := _shortfall(self.reference):
            return shortfall
        for judged in self.reference.judgement.vectors:
            for case_id, result in judged.own:
                if result.verdict in (Verdict.FAIL, Verdict.ERROR):
                    return f"{result.clause} is {result.verdict} in {case_id}: {result.reason}"
        waived = _with_verdict(self.reference, Verdict.NOT_APPLICABLE)
        return f"{waived[0]} does not apply to it, and so cannot be proven" if waived else None

    @property
    def proven(self) -> list[str]:
        """Clauses that pass on the reference and that a mutant makes fail."""
        caught = {
            trial.subject.breaks
            for trial in self.trials
            if isinstance(trial.subject, Mutant) and not (trial.problem or trial.subject.found_by)
        }
        passing = _with_verdict(self.reference, Verdict.PASS) if self.reference else []
        return [clause for clause in passing if clause in caught]

    @property
    def proven_officially(self) -> tuple[int, int]:
        """Of the official cases that the reference passes live: how many are proven, and all."""
        vectors = self.reference.judgement.vectors if self.reference else ()
        passed = [c.case for v in vectors for c in v.having(Verdict.PASS) if not c.case.offline]
        caught = {trial.subject.name for trial in self.trials if not trial.problem}
        return sum(case.mutant in caught for case in passed), len(passed)

    @property
    def outcome(self) -> Outcome:
        if any(trial.problem for trial in self.trials):
            return Outcome.FAILED
        if self.under_watch and self.under_watch.problems:
            return Outcome.FAILED
        if self.reference and self.reference.judgement.outcome is Outcome.FAILED:
            return Outcome.FAILED
        return (
            Outcome.PASSED if self.finished and not self.reference_problem else Outcome.INCOMPLETE
        )

    async def run(self, stop: asyncio.Event, on_trial: Callable[[Trial], None]) -> None:
        async with self.suite.keeping_tools():
            self.finished = await unless_stopped(self._try_all(on_trial), stop)

    async def _try_all(self, on_trial: Callable[[Trial], None]) -> None:
        self.reference = await self._run(self._everything, Settings(self.seed))
        if self.reference_problem:
            return
        if self.full:
            settings = Settings(self.seed, timeout=GENEROUS_TIMEOUT)
            self._reach = await CaseReach.measure(self.suite, self._everything, settings)
        queue = iter(self.subjects)

        async def work() -> None:
            async with staging(self.suite, self.seed) as stage:
                for subject in queue:
                    self._trials[subject.name] = trial = await self._try(subject, stage)
                    on_trial(trial)

        await together(work() for _ in range(min(os.cpu_count() or 1, 4) + 1))

    async def _try(self, subject: Mutant | Variation, stage: Stage) -> Trial:
        try:
            if isinstance(subject, Mutant) and subject.found_by:
                return await self._try_elusive(subject, subject.found_by, stage)
            if isinstance(subject, Mutant):
                return await self._try_mutant(subject, await stage(subject))
            return await self._try_variation(subject, await stage(subject))
        except Unjudged as trouble:
            return Trial(subject, trouble.reason)

    async def _try_variation(self, variation: Variation, settings: Settings) -> Trial:
        if self._reach and not self._reach.cases_reaching(variation.parts):
            return Trial(variation, "no case reaches what it overrides")
        plan = self._full_plan(variation) or self._plan(variation.touches)
        return Trial(variation, _shortfall(await self._run(plan, settings)))

    async def _try_mutant(self, mutant: Mutant, settings: Settings) -> Trial:
        smoke, records = self.suite.smoke_case, dict[str, CaseRecord]()
        decided, official = asyncio.Event(), self.suite.official.proven_by(mutant.name)

        def unproven() -> list[str]:
            verdicts = (judge_case(case, records) for case in official)
            return [each.case.name for each in verdicts if each.verdict is not Verdict.FAIL]

        def keep(record: CaseRecord) -> None:
            records[record.id] = record
            caught = any(kept.fails(mutant.breaks) for kept in records.values())
            if caught and smoke in records and not self.full and not unproven():
                decided.set()

        if not self.full:  # whatever runs beside the catching case is wasted
            settings = replace(settings, jobs=_JOBS_FOR_A_MUTANT)
        for plan in [whole] if (whole := self._full_plan(mutant)) else self._plans_for(mutant):
            run = await Runner(self.suite, plan, settings).run(decided, keep)
            if decided.is_set() or run.stopped:
                break

        catcher = next((r.id for r in records.values() if r.fails(mutant.breaks)), None)
        undeclared = set(_with_verdict(run, Verdict.FAIL)) - {mutant.breaks, *mutant.also}
        if smoke not in records or records[smoke].verdict is not Verdict.PASS:
            return Trial(mutant, run.stopped or f"it is too broken to pass {smoke}")
        if catcher is None:
            return Trial(mutant, f"no case failed {mutant.breaks}")
        if missed := unproven():
            return Trial(mutant, f"it does not fail the official {', '.join(missed)}", catcher)
        if self.full and undeclared:
            return Trial(mutant, f"it also fails {', '.join(sorted(undeclared))}", catcher)
        return Trial(mutant, self._review(run, mutant.breaks), catcher)

    async def _try_elusive(self, mutant: Mutant, strategy: str, stage: Stage) -> Trial:
        plan = self._full_plan(mutant)
        if plan and (named := _shortfall(await self._run(plan, await stage(mutant)))):
            return Trial(mutant, f"it does not pass the named vectors: {named}")
        settings = Settings(self.seed, (strategy,), mutants=(mutant.name,))
        bounds = Bounds(_EXPLORE_SECONDS, None, fail_fast=True)
        explorer = Explorer(self.suite, settings, bounds, save_vector=lambda *_: Path())
        run = await explorer.run(asyncio.Event())
        # It stops at its first finding, which may be any of those that the fault causes.
        failed, declared = set(_with_verdict(run, Verdict.FAIL)), {mutant.breaks, *mutant.also}
        if failed.isdisjoint(declared):
            return Trial(
                mutant, _shortfall(run) or f"explore found nothing in {_EXPLORE_SECONDS} s"
            )
        if self.full and (undeclared := failed - declared):
            return Trial(mutant, f"it also fails {', '.join(sorted(undeclared))}", strategy)
        return Trial(mutant, None, strategy)

    def _plan(self, selectors: Sequence[str]) -> Plan:
        """The reference may lack a new feature, as any target may."""
        return make_plan(self.suite, selectors, insist=False)

    def _full_plan(self, subject: Mutant | Variation) -> Plan | None:
        """Under --full: every case that it could change."""
        if self._reach is None:
            return None
        chosen = {self.suite.smoke_case, *self._reach.cases_reaching(subject.parts)}
        if isinstance(subject, Mutant):
            chosen.update(case.id for case in self.suite.cases_of(subject.breaks))
            chosen.update(self._official_cases(subject))
        return self._plan(sorted(chosen))

    def _official_cases(self, mutant: Mutant) -> list[str]:
        proven = self.suite.official.proven_by(mutant.name)
        return [case_id for case in proven for case_id in case.judged_by]

    def _plans_for(self, mutant: Mutant) -> Iterator[Plan]:
        """The official cases that it proves, those about its clause, and those that fail any."""
        if official := self._official_cases(mutant):
            yield self._plan([self.suite.smoke_case, *official])
        if mutant.breaks not in self.suite.clauses:
            if not official:  # a row of the mapping names only one mutant
                yield self._plan([self.suite.smoke_case, mutant.breaks])
            return
        plan = make_plan(self.suite, [self.suite.smoke_case, mutant.breaks])
        topic = mutant.part.__module__.partition(".mutants.")[2]
        cases = self._likeliest_first(plan, topic)
        broad = [c for c in cases if c.vector == self.suite.broad_vector]  # they take longest
        yield replace(plan, cases=[case for case in cases if case not in broad])
        if broad:
            yield replace(plan, cases=broad)
        if self.suite.broad_vector:
            plan = make_plan(self.suite, [self.suite.broad_vector])
            yield replace(plan, cases=self._likeliest_first(plan, topic))

    def _likeliest_first(self, plan: Plan, topic: str) -> list[Case]:
        """A mutant stands in the file that is named after the scenarios which catch it."""
        firsts = {case.family: case.id for case in reversed(plan.cases)}

        def unlikelihood(case: Case) -> tuple[bool, ...]:
            is_namesake = case.scenario.play.__module__.endswith(f".scenarios.{topic}")
            return case.id != self.suite.smoke_case, not is_namesake, case.id != firsts[case.family]

        return sorted(plan.cases, key=unlikelihood)

    async def _run(self, plan: Plan, settings: Settings) -> Run:
        generous = replace(settings, timeout=GENEROUS_TIMEOUT)
        return await Runner(self.suite, plan, generous).run(asyncio.Event())


def _with_verdict(run: Run, verdict: Verdict) -> list[str]:
    return [judged.clause.id for judged in run.judgement.clauses if judged.verdict is verdict]


def _shortfall(run: Run) -> str | None:
    """What keeps a run of a valid target from being clean. A warning does too."""
    for judged in run.judgement.clauses:
        if judged.gating or judged.verdict is Verdict.WARN:
            case_id, _ = judged.deciding[0]
            return f"{judged.clause.id} is {judged.verdict} in {case_id}: {judged.reason}"
    return None if run.judgement.outcome is Outcome.PASSED else run.stopped or "nothing passed"
