"""Proves the verdicts of `watch`, with a suite's own traffic sent through the relay."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime

from stationcheck.engine.authoring.suite import Suite
from stationcheck.engine.commands.loading import load_suite
from stationcheck.engine.commands.plan import Plan, make_plan
from stationcheck.engine.commands.run import Runner
from stationcheck.engine.commands.selftest import GENEROUS_TIMEOUT, Proof, staging
from stationcheck.engine.hosting.serving import listen
from stationcheck.engine.settings import Settings
from stationcheck.engine.tasks.waiting import together
from stationcheck.engine.verdicts.records import Verdict
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.watch.concluding import conclude
from stationcheck.watch.events import Miss, Sink
from stationcheck.watch.judges import STATION
from stationcheck.watch.relay import Relay
from stationcheck.watch.situations import SITUATIONS
from stationcheck.watch.tap import Wants
from stationcheck.watch.watcher import Options, Watcher


@asynccontextmanager
async def relayed(wants: Wants, sink: Sink, url: str) -> AsyncIterator[str]:
    relay = Relay(listen("127.0.0.1", 0), url)
    async with relay.running(wants, sink):
        yield relay.own_url


class WatchProver:
    def __init__(self, suite: Suite, seed: int) -> None:
        self.suite, self.seed, self.proof = suite, seed, Proof()
        spec = suite.spec
        self.clauses = [clause.id for clause in suite.own_clauses if clause.id in SITUATIONS]
        is_own = suite.name == STATION
        self._judging = suite if is_own else load_suite(STATION, spec.overlay, spec.edition.id)

    async def run(self, on_clause: Callable[[str], None]) -> None:
        reference = await self.watched(make_plan(self.suite), Settings(self.seed))
        verdicts = {each.clause.id: each for each in reference.judgement.clauses}
        assert reference.watching
        if Miss.FAULT in reference.watching.missed:
            self.proof.problems["watch"] = " ".join(reference.watching.remarks)
        for clause, judged in verdicts.items():
            if judged.results and judged.verdict is not Verdict.PASS:
                self.proof.problems[clause] = (
                    f"it is {judged.verdict} on the reference: {judged.reason}"
                )
            elif clause in self.clauses and not judged.results:
                self.proof.problems[clause] = "it is not observed on the reference"
        queue = (clause for clause in self.clauses if clause not in self.proof.problems)

        async def work() -> None:
            async with staging(self.suite, self.seed) as stage:
                for clause in queue:
                    mutant = self.suite.mutants[SITUATIONS[clause].mutant]
                    if await self.fails(clause, await stage(mutant)):
                        self.proof.proven.append(clause)
                    else:
                        self.proof.problems[clause] = (
                            f"it does not fail on the mutant {mutant.name}"
                        )
                    on_clause(clause)

        await together(work() for _ in range(min(os.cpu_count() or 1, 4)))
        self.proof.proven.sort(key=self.clauses.index)

    async def fails(self, clause: str, settings: Settings) -> bool:
        run = await self.watched(make_plan(self.suite, [clause]), settings, until=[clause])
        return any(record.fails(clause) for record in run.judgement.cases)

    async def watched(self, plan: Plan, settings: Settings, until: Sequence[str] = ()) -> Run:
        """The adapter's calls go past the relay. The other end is ours, and often lies."""
        watcher, started = Watcher([self._judging], Options([self.suite.name])), datetime.now(UTC)
        enough = asyncio.Event()

        def keep(_: object) -> None:
            if not watcher.broken.isdisjoint(until):
                enough.set()

        watcher.on_finding = keep
        settings = replace(
            settings,
            timeout=GENEROUS_TIMEOUT,
            via=lambda url: relayed(watcher.routes.find, watcher.take, url),
        )
        await Runner(self.suite, plan, settings).run(enough)
        return conclude(watcher, "the reference", started)
