"""From what the cases recorded to a verdict per clause. Pure: no clock, no I/O."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from stationcheck.engine.verdicts.breaches import breach_of
from stationcheck.engine.verdicts.known_failures import KnownFailures, Stale
from stationcheck.engine.verdicts.official import JudgedVector, VectorVerdict, judge_vectors
from stationcheck.engine.verdicts.records import CaseRecord, Result, Verdict, prevailing
from stationcheck.engine.verdicts.scope import Scope, SelectedClause
from stationcheck.spec.clauses import Clause


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    INCOMPLETE = "incomplete"

    @property
    def exit_code(self) -> int:
        return {Outcome.PASSED: 0, Outcome.FAILED: 1, Outcome.INCOMPLETE: 3}[self]


Results = Sequence[tuple[str, Result]]
"""Each with the id of its case."""


@dataclass(frozen=True)
class ClauseVerdict:
    clause: Clause
    verdict: Verdict
    reason: str | None
    results: Results
    """Empty if no case of the clause was selected to run."""

    @property
    def case_ids(self) -> list[str]:
        return case_ids(self.results)

    @property
    def deciding(self) -> Results:
        """The results behind the verdict: news first, and of that what was provoked on purpose."""
        same = [pair for pair in counting(self.results) if pair[1].verdict is self.verdict]
        return sorted(same, key=lambda pair: (bool(pair[1].known), pair[1].incidental))

    @property
    def gating(self) -> Results:
        return [pair for pair in self.results if pair[1].gates]

    @property
    def known(self) -> bool:
        """All that is behind the verdict is in the known-failures file."""
        return bool(self.results) and bool(self.deciding[0][1].known)

    @property
    def unjudged(self) -> bool:
        """Something was selected to judge it, and could not."""
        return bool(self.results) and self.verdict in (Verdict.ERROR, Verdict.UNTESTED)


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    clauses: Sequence[ClauseVerdict]
    cases: Sequence[CaseRecord]
    stale: Sequence[Stale] = ()
    vectors: Sequence[JudgedVector] = ()

    @property
    def gating(self) -> Results:
        own = (pair for judged in self.vectors for pair in judged.own if pair[1].gates)
        return [*(pair for judged in self.clauses for pair in judged.gating), *own]

    @property
    def unplayed(self) -> list[JudgedVector]:
        """The vectors that were asked for in vain."""
        demanded = (each for each in self.vectors if each.vector.demanded)
        return [each for each in demanded if each.verdict is not VectorVerdict.NOT_APPLICABLE]

    @property
    def anything_passed(self) -> bool:
        """A known failure does not take away what the clause's other cases have shown."""
        counted = (each for each in self.clauses if each.verdict is Verdict.PASS or each.known)
        results = [result for judged in counted for _, result in judged.results]
        results += [r for judged in self.vectors for _, r in judged.own if not r.advisory]
        return any(result.verdict is Verdict.PASS for result in results)


def judge(
    scope: Scope,
    records: Iterable[CaseRecord],
    known: KnownFailures | None = None,
    *,
    stopped: bool = False,
) -> Judgement:
    """`records` has one for each planned case, in the plan's order."""
    excused = [known.excuse(record) if known else record for record in records]
    cases = list(map(OnceEach().trim, excused))
    results = results_by_clause(cases)
    clauses = [
        _verdict(selected, results[clause_id])
        for clause_id, selected in scope.clauses.items()
        if results[clause_id] or clause_id not in scope.watched
    ]
    stale = known.stale(scope, excused) if known else []
    vectors = judge_vectors(scope.vectors, cases, scope.left_out)
    found = Judgement(Outcome.PASSED, clauses, cases, stale, vectors)
    gating = {result.verdict for _, result in found.gating}
    if gating & {Verdict.FAIL, Verdict.WARN} or stale:
        return replace(found, outcome=Outcome.FAILED)
    if gating or stopped or found.unplayed or not found.anything_passed:
        return replace(found, outcome=Outcome.INCOMPLETE)
    return found


def counting(results: Results) -> Results:
    """A skipped case decides only a clause that no other case judges."""
    return [pair for pair in results if not pair[1].optional] or results


def verdict_of(results: Results) -> Verdict:
    return prevailing([result.verdict for _, result in counting(results)] or [Verdict.UNTESTED])


def results_by_clause(cases: Iterable[CaseRecord]) -> defaultdict[str, list[tuple[str, Result]]]:
    results = defaultdict[str, list[tuple[str, Result]]](list)
    for record in cases:
        for result in record.results:
            results[result.clause].append((record.id, result))
    return results


@dataclass
class OnceEach:
    """A habit that the monitors see in every case stays in the first case only."""

    _seen: set[tuple[object, ...]] = field(default_factory=set)

    def trim(self, record: CaseRecord) -> CaseRecord:
        kept = []
        for result in record.results:
            if result.incidental:
                finding = (result.clause, result.verdict, breach_of(result), result.known)
                if finding in self._seen:
                    continue
                self._seen.add(finding)
            kept.append(result)
        return replace(record, results=tuple(kept))


def _verdict(selected: SelectedClause, results: Results) -> ClauseVerdict:
    clause, omitted = selected.clause, []
    if selected.left_out:
        number = f"{selected.left_out} " if results or selected.elsewhere else ""
        omitted.append(f"{number}left out by --without {','.join(selected.without)}")
    if selected.elsewhere:
        omitted.append(f"{selected.elsewhere} of its cases are not in this part of the run")
    if selected.excluded:
        omitted.append(f"{selected.excluded} of its cases are excluded")
    if not results:
        reason = "; ".join(omitted) or clause.no_case or "No case judges it."
        return ClauseVerdict(clause, Verdict.UNTESTED, reason, ())
    if skipped := [str(result.without) for _, result in results if result.optional]:
        omitted.append(f"{len(skipped)} not tried for want of {', '.join(sorted({*skipped}))}")
    judged = ClauseVerdict(clause, verdict_of(results), None, results)
    if judged.verdict is Verdict.PASS:
        counts = [str(result.reason) for _, result in results if result.observed]
        return replace(judged, reason="; ".join([*counts, *omitted]) or None)
    return replace(judged, reason=judged.deciding[0][1].reason)


def case_ids(results: Results) -> list[str]:
    return list(dict.fromkeys(case_id for case_id, _ in results))
