"""From what the cases recorded to a verdict per clause. Pure: no clock, no I/O."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from stationcheck.engine.plan import Plan
from stationcheck.engine.records import CaseRecord, Result, Verdict, prevailing
from stationcheck.engine.scenario import Case
from stationcheck.spec.clauses import Clause


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    INCOMPLETE = "incomplete"

    @property
    def exit_code(self) -> int:
        return {Outcome.PASSED: 0, Outcome.FAILED: 1, Outcome.INCOMPLETE: 3}[self]


@dataclass(frozen=True)
class ClauseVerdict:
    clause: Clause
    verdict: Verdict
    reason: str | None
    results: Sequence[tuple[str, Result]]
    """By case id. Empty if no case of the clause was selected to run."""

    @property
    def case_ids(self) -> list[str]:
        return list(dict.fromkeys(case_id for case_id, _ in self.results))

    @property
    def deciding(self) -> list[tuple[str, Result]]:
        """The results behind the verdict, those provoked on purpose first."""
        same = [pair for pair in self.results if pair[1].verdict is self.verdict]
        return sorted(same, key=lambda pair: pair[1].incidental)

    @property
    def unjudged(self) -> bool:
        """Something was selected to judge it, and could not."""
        return bool(self.results) and self.verdict in (Verdict.ERROR, Verdict.UNTESTED)


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    clauses: Sequence[ClauseVerdict]
    cases: Sequence[CaseRecord]


def judge(plan: Plan, records: Iterable[CaseRecord]) -> Judgement:
    by_id = {record.id: record for record in records}
    cases = _once_each(
        by_id.get(case.id) or unrun(case, Verdict.ERROR, "the case left no record")
        for case in plan.cases
    )
    results: defaultdict[str, list[tuple[str, Result]]] = defaultdict(list)
    for record in cases:
        for result in record.results:
            results[result.clause].append((record.id, result))

    clauses = [_verdict(plan, clause, results[clause.id]) for clause in plan.clauses]
    for clause in plan.watched.values():
        if results[clause.id]:
            clauses.append(_verdict(plan, clause, results[clause.id]))

    verdicts = {clause.verdict for clause in clauses}
    if Verdict.FAIL in verdicts:
        outcome = Outcome.FAILED
    elif Verdict.PASS not in verdicts or any(clause.unjudged for clause in clauses):
        outcome = Outcome.INCOMPLETE
    else:
        outcome = Outcome.PASSED
    return Judgement(outcome, clauses, cases)


def unrun(case: Case, verdict: Verdict, reason: str) -> CaseRecord:
    results = tuple(Result(clause, verdict, reason) for clause in case.clauses)
    return CaseRecord(case.id, case.vector, results)


def _once_each(records: Iterable[CaseRecord]) -> list[CaseRecord]:
    """A habit that the monitors see in every case stays in the first case only."""
    seen = set()
    trimmed = []
    for record in records:
        kept = []
        for result in record.results:
            finding = (result.clause, result.verdict, result.expected)
            if not (result.incidental and finding in seen):
                kept.append(result)
            if result.incidental:
                seen.add(finding)
        trimmed.append(replace(record, results=tuple(kept)))
    return trimmed


def _verdict(plan: Plan, clause: Clause, results: list[tuple[str, Result]]) -> ClauseVerdict:
    left_out = [case for case in plan.left_out if clause.id in case.clauses]
    features = ",".join(sorted({need for case in left_out for need in case.needs & plan.without}))
    if not results:
        reason = f"left out by --without {features}" if left_out else clause.no_case
        return ClauseVerdict(clause, Verdict.UNTESTED, reason or "No case judges it.", ())
    judged = ClauseVerdict(clause, prevailing(r.verdict for _, r in results), None, results)
    if judged.verdict is Verdict.PASS and left_out:
        return replace(judged, reason=f"{len(left_out)} left out by --without {features}")
    return replace(judged, reason=judged.deciding[0][1].reason)
