"""One case as a test runner sees it: red, excused or green. JUnit and pytest share this."""

from dataclasses import dataclass

from stationcheck.engine.verdicts.records import CaseRecord, Result, Verdict, prevailing
from stationcheck.engine.verdicts.scope import Scope
from stationcheck.errors import printable
from stationcheck.report.analysis import PARTIAL_PASS
from stationcheck.report.bodies import evidence_lines
from stationcheck.report.marking import spot_lines
from stationcheck.spec.clauses import Clause


@dataclass(frozen=True)
class CaseStatus:
    verdict: Verdict
    """Of the results that gate, if there are any."""
    is_red: bool
    known: str | None
    """Why it is excused, if that is all that keeps it from being red."""
    headline: str
    details: str
    is_skipped: bool
    """It is not red, and has not held either."""


def case_status(record: CaseRecord, scope: Scope, rerun: str) -> CaseStatus:
    asked = [result for result in record.results if scope.asks(result.clause)]
    gating = [result for result in asked if result.gates]
    verdict = prevailing([result.verdict for result in gating or asked] or [Verdict.PASS])
    deciding = [result for result in gating or asked if result.verdict is verdict]
    notable = [result for result in asked if result.verdict is not Verdict.PASS]
    lines = [line for group in _alike(notable) for line in _describe(group, scope)]
    headline = ""
    if verdict is not Verdict.PASS:
        (first, *_) = _alike(deciding)
        headline = f"{verdict} {', '.join(r.clause for r in first)}: {first[0].reason}"
        lines += [f"rerun: {rerun}"] if rerun else []
    if not gating:
        held = (r.clause for r in asked if r.verdict is Verdict.PASS)
        passed = (scope.clauses[name].clause for name in held if name in scope.clauses)
        lines += [partial_pass_line(clause) for clause in passed if clause.not_judged]
    known = None if gating or not deciding else deciding[0].known
    details = "\n".join(map(printable, lines))
    is_skipped = not gating and verdict not in (Verdict.PASS, Verdict.WARN)
    return CaseStatus(
        verdict, bool(gating), known and printable(known), printable(headline), details, is_skipped
    )


def partial_pass_line(clause: Clause) -> str:
    return f"{PARTIAL_PASS.upper()} {clause.id}  Not judged: {clause.not_judged}"


def _alike(results: list[Result]) -> list[list[Result]]:
    """Results that one answer caused, failures first."""
    groups: dict[tuple[object, ...], list[Result]] = {}
    for result in sorted(results, key=lambda result: list(Verdict).index(result.verdict)):
        groups.setdefault((result.verdict, result.reason, result.known), []).append(result)
    return list(groups.values())


def _describe(group: list[Result], scope: Scope) -> list[str]:
    first = group[0]
    if first.expected is None:
        lines = [f"{first.verdict.upper()} {', '.join(result.clause for result in group)}"]
        fields = [("reason", str(first.reason))]
    else:
        lines = [f"{first.verdict.upper()} {r.clause}  {_demand(r, scope)}" for r in group]
        fields = [("expected", first.expected), ("actual", str(first.actual))]
    fields += [("known", first.known)] if first.known else []
    fields += [line for evidence in first.evidence for line in evidence_lines(evidence)]
    fields += spot_lines(first)
    return [*lines, *(f"  {label:<9} {text}" for label, text in fields)]


def _demand(result: Result, scope: Scope) -> str:
    if result.clause in scope.clauses:
        return scope.clauses[result.clause].clause.requirement
    when = " It gates only when the vector is selected." if result.advisory else ""
    return f"The official vector expects this, beyond any clause.{when}"
