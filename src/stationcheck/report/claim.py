"""A conformance claim, as §6 of the specification's conformance chapter asks for one."""

from collections.abc import Iterator

from stationcheck.engine.verdicts.official import JudgedCase, JudgedVector, VectorVerdict
from stationcheck.engine.verdicts.records import Verdict
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.errors import UsageError
from stationcheck.jsondata import JsonObject, present
from stationcheck.report import analysis, official
from stationcheck.report.bodies import evidence_lines
from stationcheck.report.markdown import foreign_text
from stationcheck.report.rerun import rerun_command
from stationcheck.report.stored_vectors import profiles_to_json

FORMAT = 1

_NOT_STATED = "not stated"
_LIMITS = (
    "This is the implementer's own statement of one run. It grants none of the specification's "
    "labels, and covers no operation clause."
)
_TITLES = {
    "passed": "Passed",
    "partial": "Run in part, with no failure",
    "failed": "Failed",
    "not_run": "Not run",
}


def claim_of(run: Run, implementation: str | None, version: str | None) -> JsonObject:
    if not run.judgement.vectors:
        raise UsageError(
            "That report has no official vectors: it is of `watch`, of a suite without any, "
            "or older than them."
        )
    lists: dict[str, list[JsonObject]] = {name: [] for name in _TITLES}
    for judged in run.judgement.vectors:
        name, row = _placed(run, judged)
        lists[name].append(row)
    is_reference = run.target.embedded
    own_name = "stationcheck's reference" if is_reference else run.target_name
    offline = [
        v for v in run.judgement.vectors if any(c.case.offline and c.deciding for c in v.cases)
    ]
    return present(
        format=FORMAT,
        implementation=implementation or own_name or _NOT_STATED,
        version=version or (run.version if is_reference else _NOT_STATED),
        edition=run.edition,
        suite=run.suite,
        target=analysis.target_text(run.target),
        started_at=run.started_at.isoformat(timespec="seconds"),
        runner=f"stationcheck {run.version}",
        specification=run.digest,
        stopped=run.stopped,
        limits=_LIMITS,
        clauses=analysis.tally(run.judgement.clauses),
        profiles=profiles_to_json(run),
        **lists,
        offline=[_offline(run, judged) for judged in offline],
    )


def _placed(run: Run, judged: JudgedVector) -> tuple[str, JsonObject]:
    """By its live cases alone: offline ones say nothing of an implementation."""
    live = [each for each in judged.cases if not each.case.offline]
    row: JsonObject = {"id": judged.vector.id}
    if failed := [each for each in live if each.verdict is Verdict.FAIL]:
        return "failed", row | {"cases": [_failure(run, each) for each in failed]}
    rest = [each for each in judged.cases if each.verdict is not Verdict.PASS]
    if not any(each.verdict is Verdict.PASS for each in live):
        why = next((each.reason for each in live), None) or judged.reason
        return "not_run", row | {"reason": why or "It has only offline cases."}
    unobserved = [f"{each.case.name}, {what}" for each in live for what in each.case.unobserved]
    row |= present(unobserved=unobserved or None)
    if judged.verdict is VectorVerdict.PASS:
        return "passed", row
    cases = [present(name=c.case.name, verdict=c.verdict, reason=c.reason) for c in rest]
    return "partial", row | {"cases": cases}


def _failure(run: Run, judged: JudgedCase) -> JsonObject:
    case_id, result = judged.deciding[0]
    lines = (line for evidence in result.evidence[-2:] for line in evidence_lines(evidence))
    return present(
        name=judged.case.name,
        clause=result.clause if result.clause in run.scope.clauses else None,
        expected=result.expected,
        actual=result.actual,
        evidence=[f"{label or 'body'}: {text}" for label, text in lines],
        reproduction=rerun_command(run, case_id),
    )


def _offline(run: Run, judged: JudgedVector) -> JsonObject:
    own = [each for each in judged.cases if each.case.offline]
    failed = [_failure(run, each) for each in own if each.verdict is Verdict.FAIL]
    return {"id": judged.vector.id, "tally": official.tally_text(own), "cases": failed}


def claim_markdown(run: Run, claim: JsonObject) -> str:
    return "\n\n".join(_blocks(run, claim)) + "\n"


def _blocks(run: Run, claim: JsonObject) -> Iterator[str]:
    yield "# Arkret conformance claim"
    names = ("implementation", "version", "edition", "target", "started_at", "runner")
    yield "\n".join(
        f"- {name.replace('_', ' ').capitalize()}: {foreign_text(claim[name])}"
        for name in (*names, "specification", "stopped")
        if name in claim
    )
    clauses = analysis.tally_text(run.judgement.clauses) or "none judged"
    yield f"{_LIMITS} Clauses of the two chapters: {clauses}."
    yield from (foreign_text(official.profile_text(run, each)) for each in run.scope.profiles)
    for name, title in _TITLES.items():
        yield f"## {title} ({len(claim[name])})"
        yield "\n".join(line for row in claim[name] for line in _lines(row)) or "None."
    if claim["offline"]:
        yield "## Offline cases"
        yield "These judge the specification and stationcheck, and not the implementation."
        yield "\n".join(line for row in claim["offline"] for line in _lines(row))


def _lines(row: JsonObject) -> Iterator[str]:
    why = row.get("reason") or row.get("tally")
    yield f"- {foreign_text(row['id'])}" + (f": {foreign_text(why)}" if why else "")
    for case in row.get("cases", ()):
        if "reproduction" not in case:
            why = f"{case['verdict']}: {case.get('reason')}"
            yield f"  - {foreign_text(case['name'])}: {foreign_text(why)}"
            continue
        yield f"  - {foreign_text(case['name'])}"
        said = [
            f"{name}: {case[name]}" for name in ("clause", "expected", "actual") if name in case
        ]
        yield from (f"    - {foreign_text(text)}" for text in (*said, *case["evidence"]))
        yield f"    - reproduce with {foreign_text(case['reproduction'])}"
    yield from (f"  - not observed: {foreign_text(each)}" for each in row.get("unobserved", ()))
