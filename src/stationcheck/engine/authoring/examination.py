"""How the steps of `doctor` say what they found."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from enum import StrEnum

from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.tasks.waiting import deadline
from stationcheck.engine.verdicts.endings import Unjudged
from stationcheck.engine.verdicts.records import Evidence, Verdict

Advice = str | Callable[[Unjudged], str]


class Health(StrEnum):
    OK = "ok"
    NOTE = "note"
    PROBLEM = "problem"


@dataclass(frozen=True)
class Finding:
    step: str
    health: Health
    text: str
    advice: str = ""
    evidence: tuple[Evidence, ...] = ()


class Fault(Unjudged):
    """The target answered, and wrongly."""

    verdict = Verdict.FAIL


class Halted(Exception):
    """A step has shown a problem, and the later ones depend on it."""


@dataclass
class Step:
    name: str
    advice: Advice
    """What to fix, should the step end in a problem."""
    _show: Callable[[Finding], None]

    def found(self, text: str) -> None:
        self._show(Finding(self.name, Health.OK, text))

    def note(self, text: str, advice: str = "") -> None:
        self._show(Finding(self.name, Health.NOTE, text, advice))


@dataclass
class Examination:
    timeout: float
    without: frozenset[str]
    """What the user has left out already."""
    _secrets: Secrets
    _on_finding: Callable[[Finding], None]
    problem: Unjudged | None = None
    lacking: dict[str, str] = field(default_factory=dict)
    """The features that the target or its adapter lacks, each with how that showed."""

    @asynccontextmanager
    async def step(self, name: str, advice: Advice = "") -> AsyncIterator[Step]:
        step = Step(name, advice, self._show)
        try:
            async with deadline(self.timeout):
                yield step
        except Unjudged as problem:
            remedy = step.advice(problem) if callable(step.advice) else step.advice
            self.record_problem(name, problem, remedy)
            raise Halted from None

    def record_problem(self, step: str, problem: Unjudged, advice: str = "") -> None:
        self.problem = self.problem or problem
        self._show(Finding(step, Health.PROBLEM, problem.reason, advice, problem.evidence))

    def _show(self, finding: Finding) -> None:
        text, advice = self._secrets.scrub(finding.text), self._secrets.scrub(finding.advice)
        evidence = tuple(map(self._secrets.scrub_evidence, finding.evidence))
        self._on_finding(Finding(finding.step, finding.health, text, advice, evidence))
