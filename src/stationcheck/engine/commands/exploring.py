"""Plays generated cases, strategy by strategy in turns, until a bound or the first finding."""

import asyncio
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stationcheck.engine.authoring.scenario import Case, generated_case, scenario
from stationcheck.engine.authoring.suite import Access, Strategy, StrategyContext, Suite
from stationcheck.engine.commands.latencies import Latencies
from stationcheck.engine.commands.plan import make_plan
from stationcheck.engine.commands.run import Runner
from stationcheck.engine.commands.schedule import Scheduler
from stationcheck.engine.settings import Settings, Transcripts
from stationcheck.engine.verdicts.records import CaseRecord, Result, prevailing
from stationcheck.engine.verdicts.run_record import Exploration, Run
from stationcheck.errors import UsageError, did_you_mean


def found_name(seed: int) -> str:
    """Of the vector in which a finding is saved."""
    return f"found_{seed}"


@dataclass(frozen=True)
class Bounds:
    seconds: float | None
    rounds: int | None
    """Of each strategy."""


@dataclass
class Effort:
    """All that one strategy has done, as a single case."""

    strategy: Strategy
    rounds: int = 0
    seconds: float = 0
    record: CaseRecord | None = None

    def add(self, record: CaseRecord) -> None:
        """The record that went worst lends its id, its transcript and its way to be rerun."""
        results: dict[str, Result] = {}
        for result in (*(self.record.results if self.record else ()), *record.results):
            kept = results.setdefault(result.clause, result)
            if prevailing((kept.verdict, result.verdict)) is not kept.verdict:
                results[result.clause] = result
        worst = self.record or record
        if prevailing((worst.verdict, record.verdict)) is not worst.verdict:
            worst = record
        self.record = replace(worst, results=tuple(results.values()))

    @property
    def is_stuck(self) -> bool:
        """More rounds would only repeat what kept the last from a verdict."""
        return bool(self.record and not self.record.is_complete)

    def as_one_case(self) -> CaseRecord | None:
        name, record = self.strategy.name, self.record
        if record is None or record.rerun:
            return record
        return replace(record, id=name, rerun=("explore", name), seconds=round(self.seconds, 3))


class Explorer:
    def __init__(
        self,
        suite: Suite,
        settings: Settings,
        bounds: Bounds,
        save_vector: Callable[[str, str], Path],
        without: Collection[str] = (),
    ) -> None:
        """The settings' selectors name strategies. Without any, all play that the target allows."""
        self.suite, self.bounds, self._save = suite, bounds, save_vector
        self._plan = make_plan(suite, without=without)
        self._efforts = [Effort(each) for each in _chosen(suite, settings, self._plan.without)]
        # Every exchange of a long run would fill the memory.
        kept = Transcripts.NONE if settings.transcripts is Transcripts.NONE else Transcripts.FAILED
        self.settings = replace(settings, killable=True, transcripts=kept)
        self._runner = Runner(suite, self._plan, self.settings)
        self._skipped: dict[str, str] = {}
        self._latencies = Latencies()

    async def run(
        self, stop: asyncio.Event, on_round: Callable[[Exploration], None] = lambda _: None
    ) -> Run:
        async def drive(scheduler: Scheduler, access: Access | None) -> None:
            assert access
            access.http.on_exchange = self._latencies.add
            context = self._context(scheduler)
            while effort := self._next():
                started = time.monotonic()
                records = await effort.strategy.play_round(context, effort.rounds)
                effort.rounds += 1
                effort.seconds += time.monotonic() - started
                for record in records:
                    effort.add(record)
                on_round(self._figures())

        await self._runner.play(stop, drive)
        return self._conclude()

    def _context(self, scheduler: Scheduler) -> StrategyContext:
        lacking = {name: scheduler.target.lacks(name) for name in self.suite.features}
        features = {name for name, why in lacking.items() if not why} - self._plan.without
        # One that was asked for by name is tried, and so leaves the run incomplete.
        if not self.settings.selectors:
            for effort in self._efforts:
                for need in effort.strategy.needs - features:
                    self._skipped[effort.strategy.name] = str(lacking[need])
        self._efforts = [each for each in self._efforts if each.strategy.name not in self._skipped]
        settings = self.settings
        return StrategyContext(
            settings.seed, settings.jobs, frozenset(features), scheduler.run_case, self._save
        )

    def _next(self) -> Effort | None:
        """Whichever has had the least time."""
        seconds, rounds = self.bounds.seconds, self.bounds.rounds
        results = (r for each in self._efforts if each.record for r in each.record.results)
        if any(result.is_breach and result.gates for result in results):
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
        )

    def _conclude(self) -> Run:
        runner, cases = self._runner, list[Case]()
        for effort in self._efforts:
            if record := effort.as_one_case():
                runner.records[record.id] = record
                cases.append(_stand_in(record.id, effort, [r.clause for r in record.results]))
            elif runner.stopped:
                cases.append(_stand_in(effort.strategy.name, effort, [effort.strategy.clause]))
        judged = {clause for case in cases for clause in case.clauses}
        clauses = [clause for clause in self.suite.clauses.values() if clause.id in judged]
        runner.plan = replace(self._plan, cases=cases, left_out=(), clauses=clauses, watched={})
        return replace(runner.conclude(), exploration=self._figures())


@scenario(judges=())
async def _generated(_: object) -> None:
    """Stands in the plan for cases that were made up on the way. It is never played."""


def _stand_in(case_id: str, effort: Effort, clauses: Sequence[str]) -> Case:
    case = generated_case(case_id, _generated)
    return replace(case, description=effort.strategy.summary, clauses=tuple(clauses))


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
