"""How a scenario says what it saw."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NoReturn, Self

from stationcheck.engine.endings import Blocked, Inconclusive, Unjudged
from stationcheck.engine.records import Evidence, Result, Verdict
from stationcheck.spec.clauses import Clause


@dataclass(frozen=True)
class Expectation:
    """One comparison, already made, with the words and the evidence to report it."""

    held: bool
    expected: str
    actual: str
    evidence: tuple[Evidence, ...] = ()
    offending: str | None = None

    def __bool__(self) -> bool:
        return self.held

    def after(self, *earlier: Evidence) -> Self:
        """With the exchanges that led up to it."""
        return replace(self, evidence=(*earlier, *self.evidence))


def first_broken(expectations: Iterable[Expectation]) -> Expectation:
    return next((each for each in expectations if not each), Expectation(True, "", ""))


def given(expectation: Expectation) -> None:
    """Set-up may block a case but never blames: other cases judge what it relies on."""
    if not expectation:
        reason = f"set-up expected {expectation.expected}; got {expectation.actual}"
        raise Blocked(reason, *expectation.evidence)


class Ended(Exception):
    """A required expectation broke, so what would follow means nothing."""


class Recorder:
    def __init__(
        self, clauses: Mapping[str, Clause], declared: Iterable[str], may_fail: Iterable[str] = ()
    ) -> None:
        self._declared = tuple(declared)
        self._tried = {*self._declared, *may_fail}
        self._clauses = clauses
        self._held: set[str] = set()
        self._broken: dict[str, Result] = {}
        self._waived: dict[str, str] = {}
        self._incidental: dict[tuple[str, str], Result] = {}
        self._ended_by: str | None = None
        self._doubt: Inconclusive | None = None

    @staticmethod
    def deaf() -> "Recorder":
        """For requests outside any case, on which the monitors' findings are charged to nothing."""
        return _Deaf({}, ())

    def check(self, clause: str, expectation: Expectation) -> bool:
        """Judges a clause that the scenario declares, and goes on."""
        if clause not in self._tried:
            raise LookupError(f"the scenario judges {clause} without declaring it")
        if expectation:
            self._held.add(clause)
        elif clause not in self._broken:
            self._broken[clause] = self._breach(clause, expectation, binding=False)
        return expectation.held

    def require(self, clause: str, expectation: Expectation) -> None:
        """Like `check`, but a failure ends the case."""
        if not self.check(clause, expectation):
            self.end(clause)

    def end(self, broken_clause: str) -> NoReturn:
        self._ended_by = broken_clause
        raise Ended

    def watch(self, clause: str, expectation: Expectation, *, binding: bool = False) -> None:
        """Notes a breach seen in passing. Never yields a pass. `binding` makes a SHOULD fail."""
        if expectation:
            return
        if clause in self._tried:
            self.check(clause, expectation)
        else:
            breach = replace(self._breach(clause, expectation, binding), incidental=True)
            self._incidental.setdefault((clause, expectation.expected), breach)

    def judge(self, clause: str, expectation: Expectation) -> None:
        """For a clause that the target's lawful choices may or may not lead to."""
        (self.check if clause in self._tried else self.watch)(clause, expectation)

    def doubt(self, why: Inconclusive) -> None:
        """The target's state may not be what the case thinks, so no later breach is evidence."""
        self._doubt = why

    def not_applicable(self, clause: str, reason: str) -> None:
        """The target lawfully lacks what the clause is about. A failure still stands."""
        self._waived[clause] = reason

    def results(self, ending: Unjudged | None) -> list[Result]:
        declared = [self._result(clause, ending) for clause in self._declared]
        others = [result for result in self._broken.values() if result.clause not in self._declared]
        return [*declared, *others, *self._incidental.values()]

    def _result(self, clause: str, ending: Unjudged | None) -> Result:
        broken = self._broken.get(clause)
        if broken and broken.verdict is Verdict.FAIL:
            return broken
        # A case that ends early passes nothing: a later check of the clause may have been due.
        if self._ended_by and self._ended_by != clause:
            reason = f"blocked by the failure of {self._ended_by}"
            return Result(clause, Verdict.UNTESTED, reason, blocked_by=self._ended_by)
        if ending:
            reason, evidence = ending.reason, ending.evidence
            return Result(clause, ending.verdict, reason, evidence=evidence, without=ending.without)
        if broken:
            return broken
        if clause in self._waived:
            return Result(clause, Verdict.NOT_APPLICABLE, self._waived[clause])
        if clause in self._held:
            return Result(clause, Verdict.PASS)
        return self._result(clause, Inconclusive("the scenario returned without judging it"))

    def _breach(self, clause: str, expectation: Expectation, binding: bool) -> Result:
        if self._doubt:
            raise self._doubt
        only_warns = self._clauses[clause].only_warns and not binding
        return Result(
            clause,
            Verdict.WARN if only_warns else Verdict.FAIL,
            f"expected {expectation.expected}; got {expectation.actual}",
            expectation.expected,
            expectation.actual,
            expectation.evidence,
            offending=expectation.offending,
        )


class _Deaf(Recorder):
    def watch(self, clause: str, expectation: Expectation, *, binding: bool = False) -> None:
        pass
