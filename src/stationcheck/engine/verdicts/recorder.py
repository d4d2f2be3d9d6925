"""How a scenario says what it saw."""

import inspect
import math
import time
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from traceback import walk_stack
from typing import Any, NoReturn, Self

from stationcheck.engine.verdicts.abridging import MOST_CHARACTERS, around
from stationcheck.engine.verdicts.breaches import Breach, breach_of
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive, Unjudged
from stationcheck.engine.verdicts.records import IN_REQUEST, Evidence, Exchange, Result, Verdict
from stationcheck.engine.verdicts.schema_counts import SchemaCount, count_of, summed
from stationcheck.jsondata import parse_json
from stationcheck.spec.clauses import Clause
from stationcheck.spec.violations import Violation

_MOST_BREACHES = 100
"""Of one clause in one case. A server can word its faults in endless ways."""


@dataclass(frozen=True)
class Expectation:
    """One comparison, already made, with the words and the evidence to report it."""

    held: bool
    expected: str
    actual: str
    evidence: tuple[Evidence, ...] = ()
    offending: str | None = None
    parts: tuple[str, ...] = ()
    """If `actual` sums up several faults, each of them. They are recorded in its place."""
    whole: Any = field(default=None, repr=False, compare=False)
    """The JSON that `offending` points into, where the evidence may have only its start."""

    def __bool__(self) -> bool:
        return self.held

    def after(self, *earlier: Evidence) -> Self:
        """With the exchanges that led up to it."""
        return replace(self, evidence=(*earlier, *self.evidence))

    def at(self, offending: str) -> Self:
        return replace(self, offending=offending)

    @property
    def focused(self) -> tuple[Evidence, ...]:
        """The evidence, with a long last body cut around the offending value."""
        if not self.evidence or self.offending is None:
            return self.evidence
        *earlier, last = self.evidence
        place = self.offending.removeprefix(IN_REQUEST)
        member = "response_body" if place == self.offending else "request_body"
        member = member if isinstance(last, Exchange) else "value"
        text = getattr(last, member)
        if len(text) <= MOST_CHARACTERS or place[:1] not in ("", "/"):
            return self.evidence
        try:
            is_at_hand = self.whole is not None and member != "request_body"
            value = self.whole if is_at_hand else parse_json(text.encode())
        except ValueError:
            return self.evidence
        changes: dict[str, Any] = {member: around(value, place)}
        return (*earlier, replace(last, **changes))


def first_broken(expectations: Iterable[Expectation]) -> Expectation:
    """Or else the last, whose evidence `explain` can show."""
    last = Expectation(True, "", "")
    for last in expectations:
        if not last:
            break
    return last


def given(expectation: Expectation) -> None:
    """Set-up may block a case but never blames: other cases judge what it relies on."""
    if not expectation:
        reason = f"set-up expected {expectation.expected}; got {expectation.actual}"
        raise Blocked(reason, *expectation.evidence)


class Ended(Exception):
    """A required expectation broke, so what would follow means nothing."""


@dataclass(frozen=True)
class _Noted:
    result: Result
    at: float
    blamed: tuple[Evidence, ...]
    """The evidence as it was cited, if a check of the scenario's own has failed on it."""


class Recorder:
    def __init__(
        self,
        clauses: Mapping[str, Clause],
        declared: Iterable[str],
        may_fail: Iterable[str] = (),
        *,
        void: Container[str] = (),
        expects: str | None = None,
    ) -> None:
        """`void` clauses are those of other editions, which nothing can break."""
        self._void = void
        self.violations: tuple[SchemaCount, ...] = ()
        self.situations = Counter[str]()
        self._vector = expects
        self._declared = (*declared, *filter(None, [expects]))
        self._tried = {*self._declared, *may_fail}
        self._clauses = clauses
        self._held: set[str] = set()
        self._broken: dict[str, dict[Breach, _Noted]] = {}
        self._checks = defaultdict[str, dict[object, int]](dict)
        self._waived: dict[str, str] = {}
        self._ended_by: str | None = None
        self._doubt: Inconclusive | None = None

    @staticmethod
    def deaf() -> "Recorder":
        """For requests outside any case, on which the monitors' findings are charged to nothing."""
        return _Deaf({}, ())

    def check(self, clause: str, expectation: Expectation) -> bool:
        """Judges a clause that the scenario declares, and goes on."""
        if clause in self._void:
            return True
        if clause not in self._tried:
            raise LookupError(f"the scenario judges {clause} without declaring it")
        check = self._number_of_check(clause)
        if expectation:
            self._held.add(clause)
        else:
            self._note(clause, expectation, check=check)
        return expectation.held

    def require(self, clause: str, expectation: Expectation) -> None:
        """Like `check`, but a failure ends the case."""
        if not self.check(clause, expectation):
            self.end(clause)

    def expect(self, expectation: Expectation) -> bool:
        """Judges what the case's official vector demands, and no clause does."""
        return self.check(str(self._vector), expectation)

    def expect_nothing(self, reason: str) -> None:
        """As `not_applicable`, for the case's official vector."""
        self.not_applicable(str(self._vector), reason)

    def end(self, broken_clause: str) -> NoReturn:
        self._ended_by = broken_clause
        raise Ended

    def watch(self, clause: str, expectation: Expectation, *, binding: bool = False) -> None:
        """Notes a breach seen in passing. Never yields a pass. `binding` makes a SHOULD fail."""
        if not expectation:
            self._note(clause, expectation, binding=binding and clause not in self._tried)

    def saw(self, clause: str, times: int = 1) -> None:
        """Counts a situation in which a breach of the clause would have shown. For `watch`."""
        self.situations[clause] += times

    def count(self, schema: str, violations: Iterable[Violation]) -> None:
        """For the report's table. It blames nothing."""
        if counts := [count_of(violation, schema) for violation in violations]:
            self.violations = summed((*self.violations, *counts))

    def judge(self, clause: str, expectation: Expectation) -> None:
        """For a clause that the target's valid choices may or may not lead to."""
        (self.check if clause in self._tried else self.watch)(clause, expectation)

    def infer(self, clause: str, broken: Expectation) -> None:
        """Notes a breach that a model has found, at no one place of the scenario."""
        self._note(clause, broken, despite_doubt=True)

    def infer_unless_failed(self, breaches: Iterable[tuple[str, Expectation]]) -> None:
        """A scenario that has blamed the target itself knows the clause better."""
        if not self.has_failed():
            for clause, broken in breaches:
                self.infer(clause, broken)

    def infer_held(self, clauses: Iterable[str]) -> None:
        """A model has tried these. That passes those which are declared, and not broken."""
        self._held.update(clauses)

    def has_blamed(self, other: Expectation) -> bool:
        """Whether a check has failed on the exchange that this ends with."""
        exchanges = [each for each in other.evidence if isinstance(each, Exchange)]
        blamed = (each for noted in self._noted(self._broken) for each in noted.blamed)
        return bool(exchanges) and any(each is exchanges[-1] for each in blamed)

    def found_at(self, result: Result) -> float:
        noted = self._broken.get(result.clause, {}).get(breach_of(result))
        return noted.at if noted else math.inf

    def has_failed(self, clause: str | None = None, *, but_for: Container[str] = ()) -> bool:
        """Without a clause, any."""
        names = (name for name in self._broken if clause in (None, name) and name not in but_for)
        return any(noted.result.verdict is Verdict.FAIL for noted in self._noted(names))

    def doubt(self, why: Inconclusive) -> None:
        """The target's state may not be what the case thinks, so no later breach is evidence."""
        self._doubt = why

    def not_applicable(self, clause: str, reason: str) -> None:
        """The target lacks what the clause is about, as it may. A failure still stands."""
        self._waived[clause] = reason

    def results(self, ending: Unjudged | None) -> list[Result]:
        results = [result for clause in self._declared for result in self._results(clause, ending)]
        # Were the failures listed as known, nothing would show that the rest was not played.
        if ending and all(result.verdict is Verdict.FAIL for result in results):
            results += [_cut_short(clause, ending) for clause in self._declared]
        others = (clause for clause in self._broken if clause not in self._declared)
        return [*results, *(noted.result for noted in self._noted(others))]

    def take_breaches(self) -> list[Result]:
        """For traffic that has no end: what has been noted since the last call."""
        results = [noted.result for noted in self._noted(self._broken)]
        self._broken.clear()
        return results

    def _noted(self, clauses: Iterable[str]) -> Iterator[_Noted]:
        return (noted for clause in clauses for noted in self._broken.get(clause, {}).values())

    def _results(self, clause: str, ending: Unjudged | None) -> list[Result]:
        broken = [noted.result for noted in self._noted([clause])]
        if broken and broken[0].verdict is Verdict.FAIL:
            return broken
        # A case that ends early passes nothing: a later check of the clause may have been due.
        if self._ended_by and self._ended_by != clause:
            reason = f"blocked by the failure of {self._ended_by}"
            return [Result(clause, Verdict.UNTESTED, reason, blocked_by=self._ended_by)]
        if ending:
            return [_cut_short(clause, ending)]
        if broken:
            return broken
        if clause in self._waived:
            return [Result(clause, Verdict.NOT_APPLICABLE, self._waived[clause])]
        if clause in self._held:
            return [Result(clause, Verdict.PASS)]
        return [_cut_short(clause, Inconclusive("the scenario returned without judging it"))]

    def _number_of_check(self, clause: str) -> int:
        """Two steps may fail in the same words. A loop, however long, is one check."""
        stack = walk_stack(inspect.currentframe())
        place = tuple((frame.f_code.co_filename, line) for frame, line in stack)
        return self._checks[clause].setdefault(place, len(self._checks[clause]) + 1)

    def _note(
        self,
        clause: str,
        broken: Expectation,
        *,
        check: int | None = None,
        binding: bool = False,
        despite_doubt: bool = False,
    ) -> None:
        if clause in self._void:
            return
        if self._doubt and not despite_doubt:
            raise self._doubt
        only_warns = clause != self._vector and self._clauses[clause].only_warns and not binding
        found = self._broken.setdefault(clause, {})
        for actual in broken.parts or (broken.actual,):
            result = Result(
                clause,
                Verdict.WARN if only_warns else Verdict.FAIL,
                f"expected {broken.expected}; got {actual}",
                broken.expected,
                actual,
                broken.evidence,
                incidental=clause not in self._tried,
                offending=broken.offending,
                check=check,
            )
            if len(found) < _MOST_BREACHES and (breach := breach_of(result)) not in found:
                blamed = broken.evidence if check and not only_warns else ()
                focused = replace(result, evidence=broken.focused)
                found[breach] = _Noted(focused, time.time(), blamed)


def _cut_short(clause: str, ending: Unjudged) -> Result:
    reason, evidence = ending.reason, ending.evidence
    return Result(clause, ending.verdict, reason, evidence=evidence, without=ending.without)


class _Deaf(Recorder):
    def watch(self, clause: str, expectation: Expectation, *, binding: bool = False) -> None:
        pass
