"""report.json: a run as JSON, and the same run back from it."""

from dataclasses import asdict
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from stationcheck.engine.verdicts.judge import (
    ClauseVerdict,
    Judgement,
    Outcome,
    results_by_clause,
    verdict_of,
)
from stationcheck.engine.verdicts.known_failures import KnownFailures, Listing, Stale
from stationcheck.engine.verdicts.official import judge_vectors
from stationcheck.engine.verdicts.records import (
    CaseRecord,
    Evidence,
    Exchange,
    Observation,
    Result,
    Screenshot,
    Timeline,
    Verdict,
)
from stationcheck.engine.verdicts.run_record import Judged, Run
from stationcheck.engine.verdicts.scope import Scope, SelectedClause
from stationcheck.errors import FileError
from stationcheck.jsondata import JsonObject, members, present
from stationcheck.report.stored_vectors import (
    profile_from_json,
    profiles_to_json,
    vector_from_json,
    vector_to_json,
)
from stationcheck.spec import json_source
from stationcheck.spec.bundle import Spec
from stationcheck.textfile import as_text, read_bytes

if TYPE_CHECKING:
    from cattrs import Converter

T = TypeVar("T")

FORMAT = 1
MOST_MIB = 256

_MINOR_OF_EDITIONS = 3
_UNSAID: JsonObject = {"clause": None, "witnesses": ()}


def run_to_json(run: Run) -> JsonObject:
    judgement, names_edition = run.judgement, run.format_minor >= _MINOR_OF_EDITIONS
    return present(
        format=FORMAT,
        outcome=judgement.outcome,
        format_minor=run.format_minor or None,
        stopped=run.stopped,
        interrupted=run.interrupted,
        side_effects=run.side_effects or None,
        seed=run.seed,
        suite=run.suite,
        edition=run.edition if names_edition else None,
        edition_reason=run.edition_reason if names_edition else None,
        waivers=run.waivers or None,
        version=run.version,
        versions=run.versions,
        digest=run.digest,
        started_at=run.started_at.isoformat(timespec="seconds"),
        seconds=run.seconds,
        target=_target(run.target),
        target_name=run.target_name,
        label=run.label,
        server=run.server,
        describe=run.describe,
        exploration=run.exploration and asdict(run.exploration),
        watching=run.watching and asdict(run.watching),
        shard=run.shard and asdict(run.shard),
        shard_targets=[_target(target) for target in run.shard_targets] or None,
        flags=run.flags,
        strict=run.strict or None,
        selectors=run.selectors,
        without=run.without,
        excluded=run.excluded or None,
        selected_cases=run.selected_cases,
        suite_cases=run.suite_cases,
        suite_clauses=run.suite_clauses,
        has_har=run.has_har or None,
        left_out=run.scope.left_out,
        watched=sorted(run.scope.watched),
        files=[present(**asdict(file)) for file in run.files],
        unused_files=run.unused_files,
        fallbacks=run.fallbacks or None,
        unchecked=run.unchecked or None,
        violations=[asdict(each) for each in run.violations] or None,
        known_failures=run.known and _known(run.known, judgement),
        clauses=[_clause(judged, run.scope) for judged in judgement.clauses],
        for_a_person=[_said(clause) for clause in run.for_a_person] or None,
        profiles=profiles_to_json(run) or None,
        vectors=list(map(vector_to_json, judgement.vectors)) or None,
        cases=[case_to_json(record) for record in judgement.cases],
    )


def _target(target: Judged) -> JsonObject:
    return _said(target) | {"embedded": target.embedded}


def _known(known: KnownFailures, judgement: Judgement) -> JsonObject:
    stale = {each.listing: each.cause for each in judgement.stale}
    listings = [_said(each) | present(stale=stale.get(each)) for each in known.listings]
    return {"file": known.file, "listings": listings}


def _clause(judged: ClauseVerdict, scope: Scope) -> JsonObject:
    selected = _said(scope.clauses[judged.clause.id])
    return {
        "id": judged.clause.id,
        **present(verdict=judged.verdict, reason=judged.reason, known=judged.known or None),
        **selected.pop("clause"),
        **selected,
        "cases": judged.case_ids,
    }


def case_to_json(record: CaseRecord) -> JsonObject:
    return present(
        id=record.id,
        vector=record.vector,
        verdict=record.verdict,
        description=record.description,
        seconds=record.seconds,
        rerun=record.rerun or None,
        failed_in_passing=record.failed_in_passing or None,
        ran=None if record.ran else False,
        results=list(map(_result, record.results)),
    )


def _result(result: Result) -> JsonObject:
    said = _said(result) | present(offending=result.offending)
    for evidence in said.get("evidence", ()):
        if evidence.get("sender") == "":
            del evidence["sender"]
    return said


def _said(record: Any) -> JsonObject:
    """Its fields, less those that are empty."""
    fields = {name: value for name, value in asdict(record).items() if value}
    return {
        n: present(**value) if isinstance(value, dict) else value for n, value in fields.items()
    }


def read_run(file: Path) -> Run:
    text = as_text(read_bytes(file, MOST_MIB), file)
    report = json_source.parse(text, file)
    version = members(report).get("format")
    if isinstance(version, int) and version > FORMAT:
        raise FileError(file, 1, 1, f"format {version} takes a newer stationcheck")
    if violation := Spec().own_schema("report").violation(report):
        line, column = json_source.Positions(text).of(violation.path)
        raise FileError(file, line, column, f"not a report.json of stationcheck's: {violation}")
    run = run_from_json(report)
    vectors = [[each.verdict, *(c.verdict for c in each.cases)] for each in run.judgement.vectors]
    stored = [
        [v["verdict"], *(c["verdict"] for c in v["cases"])] for v in report.get("vectors", ())
    ]
    if vectors != stored or not _is_consistent(run):
        raise FileError(file, 1, 1, "its verdicts do not follow from its cases. Was it edited?")
    return run


def _is_consistent(run: Run) -> bool:
    clauses = run.judgement.clauses
    if run.judgement.outcome is Outcome.PASSED and run.judgement.gating:
        return False
    return all(judged.verdict is verdict_of(judged.results) for judged in clauses) and all(
        result.clause in run.scope.clauses or result.clause not in run.scope.watched
        for record in run.judgement.cases
        for result in record.results
    )


def run_from_json(report: JsonObject) -> Run:
    """The verdicts are the stored ones: nothing is judged again."""
    cases = [from_json(case, CaseRecord) for case in report["cases"]]
    results = results_by_clause(cases)
    rows = {row["id"]: row for row in report["clauses"]}
    selected = {
        name: from_json(row | {"clause": row}, SelectedClause) for name, row in rows.items()
    }
    clauses = [
        ClauseVerdict(
            selected[name].clause, Verdict(row["verdict"]), row.get("reason"), results[name]
        )
        for name, row in rows.items()
    ]
    known, stale = None, []
    if stored := report.get("known_failures"):
        listings = [from_json(_UNSAID | row, Listing) for row in stored["listings"]]
        causes = [row.get("stale") for row in stored["listings"]]
        known = KnownFailures(stored["file"], listings)
        stale = [Stale(each, cause) for each, cause in zip(listings, causes, strict=True) if cause]
    scope = Scope(
        selected,
        frozenset(report["watched"]),
        tuple(report["left_out"]),
        list(map(vector_from_json, report.get("vectors", ()))),
        list(map(profile_from_json, report.get("profiles", ()))),
    )
    vectors = judge_vectors(scope.vectors, cases, scope.left_out)
    rebuilt = {
        "target_name": _target_name(report),
        "scope": scope,
        "known": known,
        "judgement": Judgement(Outcome(report["outcome"]), clauses, cases, stale, vectors),
        "started_at": datetime.fromisoformat(report["started_at"]),
    }
    return from_json({"describe": None, "stopped": None, "format_minor": 0} | report | rebuilt, Run)


def _target_name(report: JsonObject) -> str | None:
    """The first reports of format 1 have it only in `describe`."""
    member = "name" if report["target"].get("is_client") else "service_id"
    name = report.get("target_name", members(report.get("describe")).get(member))
    return name if isinstance(name, str) else None


def from_json(row: JsonObject, kind: type[T]) -> T:
    return _converter().structure(row, kind)


@cache
def _converter() -> "Converter":
    from cattrs import Converter  # only those who read a report pay for it

    def evidence(row: JsonObject, _: object) -> Evidence:
        if "name" not in row:
            return from_json(row, Exchange)
        if "jpeg" in row:
            return from_json(row, Screenshot)
        return from_json(row, Timeline if "spans" in row else Observation)

    converter = Converter(detailed_validation=False)
    converter.register_structure_hook_func(lambda kind: kind == Evidence, evidence)
    for rebuilt in (Scope, KnownFailures, Judgement, datetime):
        converter.register_structure_hook(rebuilt, lambda value, _: value)
    return converter
