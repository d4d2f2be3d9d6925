"""report.json: a run as JSON, and the same run back from it."""

from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from stationcheck.engine.settings import Shard
from stationcheck.engine.verdicts.judge import ClauseVerdict, Judgement, Outcome, results_by_clause
from stationcheck.engine.verdicts.known_failures import KnownFailures, Listing, Stale
from stationcheck.engine.verdicts.records import (
    CaseRecord,
    Evidence,
    Exchange,
    Observation,
    Result,
    Span,
    Timeline,
    Verdict,
    prevailing,
)
from stationcheck.engine.verdicts.run_record import Exploration, Judged, Run, SpecFile
from stationcheck.engine.verdicts.scope import Scope, SelectedClause
from stationcheck.errors import FileError
from stationcheck.jsondata import JsonObject, members, present
from stationcheck.report.rerun import storable_flags
from stationcheck.spec import json_source
from stationcheck.spec.bundle import Spec
from stationcheck.spec.clauses import Clause
from stationcheck.textfile import as_text, read_bytes

FORMAT = 1
MOST_MIB = 256


def run_to_json(run: Run) -> JsonObject:
    judgement = run.judgement
    return present(
        format=FORMAT,
        outcome=judgement.outcome,
        format_minor=run.format_minor or None,
        stopped=run.stopped,
        interrupted=run.interrupted,
        side_effects=run.side_effects or None,
        seed=run.seed,
        suite=run.suite,
        version=run.version,
        versions=run.versions,
        digest=run.digest,
        started_at=run.started_at.isoformat(timespec="seconds"),
        seconds=run.seconds,
        target=_target(run.target),
        target_name=run.target_name,
        describe=run.describe,
        exploration=run.exploration and asdict(run.exploration),
        shard=run.shard and asdict(run.shard),
        shard_targets=[_target(target) for target in run.shard_targets] or None,
        flags=storable_flags(run.flags),
        strict=run.strict or None,
        selectors=run.selectors,
        without=run.without,
        selected_cases=run.selected_cases,
        left_out=run.scope.left_out,
        watched=sorted(run.scope.watched),
        files=[present(**asdict(file)) for file in run.files],
        unused_files=run.unused_files,
        known_failures=run.known and _known(run.known, judgement),
        clauses=[_clause(judged, run.scope) for judged in judgement.clauses],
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
        ran=None if record.ran else False,
        results=[_said(result) | present(offending=result.offending) for result in record.results],
    )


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
    if not _is_consistent(run):
        raise FileError(file, 1, 1, "its verdicts do not follow from its cases. Was it edited?")
    return run


def _is_consistent(run: Run) -> bool:
    clauses = run.judgement.clauses
    if run.judgement.outcome is Outcome.PASSED and any(judged.gating for judged in clauses):
        return False
    return all(
        judged.verdict is prevailing([r.verdict for _, r in judged.results] or [Verdict.UNTESTED])
        for judged in clauses
    ) and all(
        result.clause in run.scope.clauses or result.clause not in run.scope.watched
        for record in run.judgement.cases
        for result in record.results
    )


def run_from_json(report: JsonObject) -> Run:
    """The verdicts are the stored ones: nothing is judged again."""
    cases = [case_from_json(case) for case in report["cases"]]
    results = results_by_clause(cases)
    selected = {row["id"]: _selected(row) for row in report["clauses"]}
    clauses = [
        ClauseVerdict(
            selected[row["id"]].clause,
            Verdict(row["verdict"]),
            row.get("reason"),
            results[row["id"]],
        )
        for row in report["clauses"]
    ]
    stored = report.get("known_failures")
    listings = [(_listing(row), row.get("stale")) for row in stored["listings"]] if stored else []
    stale = [Stale(listing, cause) for listing, cause in listings if cause]
    return Run(
        suite=report["suite"],
        version=report["version"],
        versions=report["versions"],
        target=_judged(report["target"]),
        target_name=_target_name(report),
        describe=report.get("describe"),
        seed=report["seed"],
        selectors=tuple(report["selectors"]),
        without=tuple(report["without"]),
        selected_cases=report["selected_cases"],
        flags=tuple(report["flags"]),
        files=[SpecFile(**file) for file in report["files"]],
        unused_files=report["unused_files"],
        digest=report["digest"],
        scope=Scope(selected, frozenset(report["watched"]), tuple(report["left_out"])),
        known=stored and KnownFailures(stored["file"], [listing for listing, _ in listings]),
        judgement=Judgement(Outcome(report["outcome"]), clauses, cases, stale),
        started_at=datetime.fromisoformat(report["started_at"]),
        seconds=report["seconds"],
        interrupted=report["interrupted"],
        stopped=report.get("stopped"),
        strict=report.get("strict", False),
        shard=Shard(**report["shard"]) if "shard" in report else None,
        exploration=Exploration(**report["exploration"]) if "exploration" in report else None,
        side_effects=tuple(report.get("side_effects", ())),
        format_minor=report.get("format_minor", 0),
        shard_targets=[_judged(target) for target in report.get("shard_targets", ())],
    )


def _target_name(report: JsonObject) -> str | None:
    """The first reports of format 1 have it only in `describe`."""
    member = "name" if report["target"].get("is_client") else "service_id"
    name = report.get("target_name", members(report.get("describe")).get(member))
    return name if isinstance(name, str) else None


def _judged(row: JsonObject) -> Judged:
    return replace(Judged(**row), mutants=tuple(row.get("mutants", ())))


def _selected(row: JsonObject) -> SelectedClause:
    facts = ("id", "requirement", "level", "basis", "subject", "source", "heading")
    clause = Clause(**{name: row[name] for name in facts}, no_case=row.get("no_case"))
    without = tuple(row.get("without", ()))
    return SelectedClause(clause, row.get("left_out", 0), without, row.get("elsewhere", 0))


def _listing(row: JsonObject) -> Listing:
    fields: JsonObject = {"clause": None, **row, "verdict": Verdict(row["verdict"])}
    fields.pop("stale", None)
    fields["witnesses"] = tuple(row.get("witnesses", ()))
    return Listing(**fields)


def case_from_json(row: JsonObject) -> CaseRecord:
    results = tuple(map(_result, row["results"]))
    description, seconds, ran = row["description"], row["seconds"], row.get("ran", True)
    rerun = tuple(row.get("rerun", ()))
    return CaseRecord(row["id"], row["vector"], results, description, seconds, ran, rerun=rerun)


def _result(row: JsonObject) -> Result:
    evidence = tuple(map(evidence_from_json, row.get("evidence", ())))
    return replace(Result(**row), verdict=Verdict(row["verdict"]), evidence=evidence)


def evidence_from_json(row: JsonObject) -> Evidence:
    if "spans" in row:
        return Timeline(row["name"], row["value"], tuple(Span(**span) for span in row["spans"]))
    if "name" in row:
        return Observation(**row)
    headers: JsonObject = {
        name: tuple(map(tuple, row[name])) for name in row if name.endswith("_headers")
    }
    return replace(Exchange(**row), **headers)
