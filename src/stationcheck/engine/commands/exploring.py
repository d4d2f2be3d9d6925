"""Plays generated cases, strategy by strategy in turns, until a bound."""

import asyncio
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from stationcheck.engine.authoring.scenario import Case, generated_case, scenario
from stationcheck.engine.authoring.suite import Access, Strategy, StrategyContext, Suite
from stationcheck.engine.commands.latencies import Latencies
from stationcheck.engine.commands.plan import make_plan
from stationcheck.engine.commands.run import Prepared, Runner
from stationcheck.engine.commands.schedule import Scheduler
from stationcheck.engine.commands.shrinking import SaveVector, Shrinker
from stationcheck.engine.settings import Settings, Transcripts
from stationcheck.engine.verdicts.findings import Finding, Findings, remainder
from stationcheck.engine.verdicts.known_failures import KnownFailures
from stationcheck.engine.verdicts.records import CaseRecord, Result, Verdict
from stationcheck.engine.verdicts.run_record import Exploration, Run
from stationcheck.engine.verdicts.schema_counts import SchemaCount, summed
from stationcheck.errors import UsageError, did_you_mean

_FEWEST_ROUNDS_OF_A_RERUN = 10


@dataclass(frozen=True)
class Bounds:
    seconds: float | None
    rounds: int | None
    """Of each strategy."""
    fail_fast: bool = False
    """The first finding that gates ends it."""


@dataclass
class Effort:
    """All that one strategy has done, less its findings, as a single case."""

    strategy: Strategy
    rounds: int = 0
    seconds: float = 0
    record: CaseRecord | None = None
    is_stuck: bool = False
    """More rounds would only repeat what kept the last from a verdict."""

    def add_round(self, records: Sequence[CaseRecord]) -> None:
        """A fault may spoil the set-up of a few cases, while the others still find things."""
        gating = [[result for result in record.results if result.gates] for record in records]
        is_hopeless = (r.verdict is Verdict.ERROR or r.without for each in gating for r in each)
        self.is_stuck = any(is_hopeless) or (bool(gating) and all(gating))
        self.rounds += 1
        for record in records:
            if record.results:
                self._add(record)

    def _add(self, record: CaseRecord) -> None:
        """The record that went worst lends its transcript."""
        results = {each.clause: each for each in self.record.results} if self.record else {}
        for result in record.results:
            results[result.clause] = min(results.get(result.clause, result), result, key=_rank)
        worst = min(self.record or record, record, key=lambda each: min(map(_rank, each.results)))
        self.record = replace(worst, results=tuple(results.values()))

    @property
    def clauses(self) -> set[str]:
        return {result.clause for result in self.record.results} if self.record else set()

    @property
    def rerun(self) -> tuple[str, ...]:
        """For a finding of the present round. Timing is not repeatable, so it gets more."""
        rounds = max(2 * (self.rounds + 1), _FEWEST_ROUNDS_OF_A_RERUN)
        return ("explore", self.strategy.name, "--rounds", str(rounds))

    def as_one_case(self) -> CaseRecord | None:
        name, seconds = self.strategy.name, round(self.seconds, 3)
        return self.record and replace(
            self.record, id=name, rerun=("explore", name), seconds=seconds
        )


def _rank(result: Result) -> tuple[bool, int]:
    """The worst first. A listed cause of `untested` yields to what any other case showed."""
    return bool(result.known), list(Verdict).index(result.verdict)


class Explorer:
    def __init__(
        self,
        suite: Suite,
        settings: Settings,
        bounds: Bounds,
        save_vector: SaveVector,
        without: Collection[str] = (),
        known: KnownFailures | None = None,
        load_suite: Callable[[str], Suite] | None = None,
    ) -> None:
        """The settings' selectors name strategies. Without any, all play that the target allows.

        `load_suite` takes an edition. With it, a server is asked which it speaks.
        """
        self.bounds, self._save = bounds, save_vector

        def prepared(suite: Suite) -> Prepared:
            self.suite, self._plan = suite, make_plan(suite, without=without)
            self._efforts = [Effort(each) for each in _chosen(suite, settings, self._plan.without)]
            return suite, self._plan, known

        # Every exchange of a long run would fill the memory.
        kept = Transcripts.NONE if settings.transcripts is Transcripts.NONE else Transcripts.FAILED
        self.settings = replace(settings, killable=True, transcripts=kept)
        known = known and replace(known, exploring=True)
        prepared(suite)
        in_edition = (lambda edition: prepared(load_suite(edition))) if load_suite else None
        self._runner = Runner(suite, self._plan, self.settings, known, in_edition=in_edition)
        self._findings = Findings(known, only_one=bounds.fail_fast)
        self._skipped: dict[str, str] = {}
        self._latencies = Latencies()
        self._violations: tuple[SchemaCount, ...] = ()

    async def run(
        self, stop: asyncio.Event, on_round: Callable[[Exploration], None] = lambda _: None
    ) -> Run:
        seed, jobs = self.settings.seed, self.settings.jobs

        async def drive(scheduler: Scheduler, access: Access | None) -> None:
            if access:
                access.http.on_exchange = self._latencies.add
            features, shrinker = self._features(scheduler), Shrinker(scheduler, jobs, self._save)
            while effort := self._next():
                shrink = partial(shrinker.shrink, partial(self._note, effort))
                context = StrategyContext(seed, jobs, features, scheduler.run_case, shrink)
                await self._play_round(effort, context)
                on_round(self._figures())
                await asyncio.sleep(0)  # a round may end without ever yielding to an interrupt

        await self._runner.play(stop, drive)
        return self._conclude()

    async def _play_round(self, effort: Effort, context: StrategyContext) -> None:
        started, known = time.monotonic(), self._runner.known
        records = await effort.strategy.play_round(context, effort.rounds)
        for record in records:
            self._note(effort, record)
            self._violations = summed((*self._violations, *record.violations))
        # Once findings are no longer taken, a round's passes would tell half the truth.
        rest = [] if self._findings.are_enough else map(remainder, records)
        effort.add_round([known.excuse(each) if known else each for each in rest])
        effort.seconds += time.monotonic() - started

    def _note(self, effort: Effort, record: CaseRecord) -> list[Finding]:
        return self._findings.add(record, effort.strategy.name, effort.rerun)

    def _features(self, scheduler: Scheduler) -> frozenset[str]:
        """Those that cases may need. A strategy that needs another is skipped."""
        lacking = {name: scheduler.target.lacks(name) for name in self.suite.features}
        features = {name for name, why in lacking.items() if not why} - self._plan.without
        # One that was asked for by name is tried, and so leaves the run incomplete.
        if not self.settings.selectors:
            for effort in self._efforts:
                for need in effort.strategy.needs - features:
                    self._skipped[effort.strategy.name] = str(lacking[need])
        self._efforts = [each for each in self._efforts if each.strategy.name not in self._skipped]
        return frozenset(features)

    def _next(self) -> Effort | None:
        """Whichever has had the least time."""
        seconds, rounds = self.bounds.seconds, self.bounds.rounds
        if self._findings.are_enough:
            return None
        is_late = seconds is not None and self._seconds >= seconds
        due = (
            each
            for each in self._efforts
            if not each.rounds or not (is_late or each.is_stuck or each.rounds == rounds)
        )
        return min(due, key=lambda each: each.seconds, default=None)

    @property
    def _seconds(self) -> float:
        return sum(each.seconds for each in self._efforts)

    def _figures(self) -> Exploration:
        requests = self._latencies.requests
        return Exploration(
            {each.strategy.name: each.rounds for each in self._efforts},
            self._skipped,
            requests,
            round(requests / self._seconds, 1) if self._seconds else 0,
            self._latencies.percentiles(),
            tuple(sorted(self._findings.crowded)),
        )

    def _conclude(self) -> Run:
        runner, efforts = self._runner, self._efforts
        findings = self._findings.as_cases({each.strategy.name: each.clauses for each in efforts})
        records = (*findings, *filter(None, (each.as_one_case() for each in efforts)))
        runner.records = {record.id: replace(record, violations=()) for record in records}
        runner.violations = self._violations
        cases = [_stand_in(each.id, [r.clause for r in each.results]) for each in records]
        if runner.stopped:
            idle = (each.strategy for each in efforts if not each.rounds)
            cases += [_stand_in(each.name, [each.clause], each.summary) for each in idle]
        judged = {clause for case in cases for clause in case.clauses}
        clauses = [clause for clause in self.suite.clauses.values() if clause.id in judged]
        runner.plan = replace(self._plan, cases=cases, left_out=(), clauses=clauses, watched={})
        return replace(runner.conclude(), exploration=self._figures(), for_a_person=())


@scenario(judges=())
async def _generated(_: object) -> None:
    """Stands in the plan for cases that were made up on the way. It is never played."""


def _stand_in(case_id: str, clauses: Sequence[str], description: str = "") -> Case:
    case = generated_case(case_id, _generated)
    return replace(case, description=description, clauses=tuple(clauses))


def _chosen(suite: Suite, settings: Settings, without: frozenset[str]) -> list[Strategy]:
    known = suite.strategies
    if not known:
        raise UsageError(f"explore has no strategy for the {suite.name} suite.")
    for name in settings.selectors:
        if name.lower() not in known:
            hint = did_you_mean(name, known) or f" Choose from {', '.join(known)}."
            raise UsageError(f'There is no strategy "{name}".{hint}')
        if barred := known[name.lower()].needs & without:
            raise UsageError(f"{name} needs {', '.join(barred)}, which --without leaves out.")
    names = dict.fromkeys(map(str.lower, settings.selectors or known))
    return [known[name] for name in names if not known[name].needs & without]
