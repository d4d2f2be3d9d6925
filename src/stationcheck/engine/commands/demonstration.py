"""Plays a case on the embedded reference, to show what passes."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from random import Random
from typing import TypeVar

from stationcheck.engine.authoring.scenario import Case
from stationcheck.engine.authoring.suite import Access, Suite, Target
from stationcheck.engine.commands.plan import make_plan
from stationcheck.engine.commands.run import Runner
from stationcheck.engine.commands.schedule import Scheduler
from stationcheck.engine.http.transcript import transcribing
from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.settings import DEFAULT_TIMEOUT, Settings
from stationcheck.engine.tasks.waiting import deadline
from stationcheck.engine.verdicts.endings import Inconclusive, Unjudged
from stationcheck.engine.verdicts.recorder import Ended
from stationcheck.engine.verdicts.records import Evidence, Exchange, Timed, Verdict
from stationcheck.engine.verdicts.witness import Ground, Witness
from stationcheck.jsondata import parse_json

T = TypeVar("T")

_MOST_CASES = 4
_MOST_CHECKS = 3
_MOST_PRECEDING = 3


class Basis(Enum):
    """How the exhibits were found."""

    PRECEDING = auto()
    """The check cites nothing, so they are the last exchanges before it."""
    WATCHED = auto()
    CHECKED = auto()


@dataclass(frozen=True)
class Exhibit:
    expected: str
    evidence: tuple[Evidence, ...]


@dataclass(frozen=True)
class Demonstration:
    """Its credentials are redacted."""

    case: Case
    exhibits: Sequence[Exhibit]
    earlier: Sequence[Evidence] = ()
    """All that went before the first exhibit."""
    basis: Basis = Basis.CHECKED

    @property
    def merit(self) -> tuple[bool, bool, bool]:
        """Whether it is cited, has an exchange, and has that uncut."""
        cited = [e for each in self.exhibits for e in each.evidence if isinstance(e, Exchange)]
        return self.basis is not Basis.PRECEDING, bool(cited), any(map(_is_whole, cited))


@dataclass(frozen=True)
class Demonstrator:
    """Its methods raise Unjudged if the reference does not pass."""

    suite: Suite
    target: Target
    secrets: Secrets

    async def of_exchange(self, case: Case, fits: Callable[[Exchange], bool]) -> Demonstration:
        """Of the case's successful exchanges that fit, the one with the most to show."""
        _, transcript = await self._play(case, None)
        exchanges = (timed.exchange for timed in transcript)
        fitting = [e for e in exchanges if 200 <= e.status < 300 and fits(e) and _is_whole(e)]
        if not fitting:
            raise Inconclusive(f"the case {case.id} made no such request")
        fullest = max(fitting, key=lambda each: len(each.request_body) + len(each.response_body))
        return Demonstration(case, [Exhibit("", (self._scrub(fullest),))])

    async def of_clause(self, clause: str) -> Demonstration:
        """Tries the plainest cases, until one cites a whole exchange."""
        found: list[Demonstration] = []
        failure: Unjudged = Inconclusive(f"no case judges {clause}")
        for case in self._plainest(clause):
            try:
                found.append(self._demonstration(case, *await self._play(case, clause)))
            except Unjudged as ending:
                failure = ending
                continue
            if all(found[-1].merit):
                return found[-1]
        if not found:
            raise failure
        return max(found, key=lambda each: each.merit)

    def _plainest(self, clause: str) -> list[Case]:
        """One of each family, as its other rows and variants cite no more."""
        suite = self.suite
        cases = [c for c in suite.cases_of(clause) if not any(map(self.target.lacks, c.needs))]
        cases.sort(key=lambda case: (case.vector == suite.broad_vector, len(case.needs)))
        firsts: dict[str, Case] = {}
        for case in cases:
            firsts.setdefault(case.family, case)
        return list(firsts.values())[:_MOST_CASES]

    async def _play(self, case: Case, clause: str | None) -> tuple[Witness, list[Timed]]:
        suite = self.suite
        if case.obstacle:
            raise Inconclusive(case.obstacle)
        witness = Witness(
            clause,
            suite.clauses,
            case.clauses,
            case.may_fail,
            void=suite.void_clauses,
            expects=case.expects,
        )
        with transcribing() as transcript, suppress(Ended):
            async with deadline(DEFAULT_TIMEOUT):
                await self.target.play(case, witness, Random(case.id))
        for result in witness.results(None):
            is_due = result.clause == clause and result.verdict is not Verdict.PASS
            if is_due or result.verdict is Verdict.FAIL:
                raise Inconclusive(f"{result.clause} did not pass in {case.id}: {result.reason}")
        timed = (each for each in transcript if isinstance(each, Timed))
        return witness, sorted(timed, key=lambda each: each.started)

    def _demonstration(
        self, case: Case, witness: Witness, transcript: list[Timed]
    ) -> Demonstration:
        checked = [each for each in witness.checked if each.held.evidence]
        # A model cites anew when it has a better ground, so its last is its best.
        cited = checked or witness.watched[-1:]
        grounds = _distinct(cited) or witness.checked[-1:]
        until = grounds[0].at if grounds else float("inf")
        earlier = [timed.exchange for timed in transcript if timed.started <= until]
        exhibits = [Exhibit(each.held.expected, each.held.evidence) for each in grounds]
        if not cited:
            exhibits = [Exhibit("", tuple(earlier[-_MOST_PRECEDING:]))]
        # A frame is cited apart from its stream, so only the request is the same.
        shown = {_request_of(each) for each in exhibits[0].evidence if isinstance(each, Exchange)}
        first = next((n for n, each in enumerate(earlier) if _request_of(each) in shown), None)
        return Demonstration(
            case,
            [
                Exhibit(self.secrets.scrub(each.expected), tuple(map(self._scrub, each.evidence)))
                for each in exhibits
            ],
            [self._scrub(each) for each in earlier[:first]],
            Basis.CHECKED if checked else Basis.WATCHED if cited else Basis.PRECEDING,
        )

    def _scrub(self, evidence: Evidence) -> Evidence:
        """Unlike a report, it leaves the bodies their length."""
        scrubbed, scrub = self.secrets.scrub_evidence(evidence), self.secrets.scrub
        if isinstance(evidence, Exchange) and isinstance(scrubbed, Exchange):
            asked, answered = evidence.request_body, evidence.response_body
            return replace(
                scrubbed,
                request_body=scrub(asked, len(asked)),
                response_body=scrub(answered, len(answered)),
            )
        return scrubbed


def _distinct(grounds: Sequence[Ground]) -> list[Ground]:
    """A loop makes one check many times, and several checks may read one answer."""
    kept: list[Ground] = []
    whole = [each for each in grounds if all(map(_is_whole, each.held.evidence))]
    for ground in whole or grounds:
        new = ground.held
        if all(new.expected != k.held.expected and new.evidence != k.held.evidence for k in kept):
            kept.append(ground)
    return kept[:_MOST_CHECKS]


def _is_whole(evidence: Evidence) -> bool:
    """Of a long answer only the start is kept."""
    body = evidence.response_body.strip() if isinstance(evidence, Exchange) else ""
    try:
        parse_json(body.rpartition("\n")[2].encode() or b"{}")
    except ValueError:
        return False
    return True


def _request_of(exchange: Exchange) -> Exchange:
    return replace(exchange, response_body="")


async def demonstrate(
    suite: Suite, stop: asyncio.Event, work: Callable[[Demonstrator], Awaitable[T]]
) -> T:
    """No setting of the user's applies, so it never reaches a target of theirs."""
    runner, done = Runner(suite, make_plan(suite), Settings(seed=0)), []

    async def drive(scheduler: Scheduler, _: Access | None) -> None:
        done.append(await work(Demonstrator(suite, scheduler.target, runner.secrets)))

    await runner.play(stop, drive)
    if not done:
        raise Inconclusive(str(runner.stopped))
    return done[0]
