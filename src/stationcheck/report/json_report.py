"""report.json and selftest.json."""

from dataclasses import asdict
from typing import Any

from stationcheck import __version__
from stationcheck.engine.faults import Mutant
from stationcheck.engine.judge import ClauseVerdict
from stationcheck.engine.records import CaseRecord
from stationcheck.engine.run import Run
from stationcheck.engine.selftest import Selftest
from stationcheck.jsondata import JsonObject
from stationcheck.report.files import SERVER_LOG
from stationcheck.spec.documents import Document

FORMAT = 1


def run_report(run: Run) -> JsonObject:
    settings, folders = run.settings, run.suite.spec.folders
    return _present(
        format=FORMAT,
        outcome=run.judgement.outcome,
        stopped=run.stopped,
        interrupted=run.interrupted,
        seed=settings.seed,
        suite=run.suite.name,
        version=__version__,
        started_at=run.started_at.isoformat(timespec="seconds"),
        seconds=run.seconds,
        target=_present(
            embedded=settings.url is None,
            url=settings.url,
            log=None if run.server_log is None else SERVER_LOG,
            mutants=list(settings.mutants) or None,
            variation=settings.variation,
        ),
        selectors=list(settings.selectors),
        without=sorted(run.plan.without),
        left_out=[case.id for case in run.plan.left_out],
        files=[_origin(document) for document in folders.used],
        unused_files=[str(document.file) for document in folders.unused],
        clauses=[_clause(judged) for judged in run.judgement.clauses],
        cases=[_case(record) for record in run.judgement.cases],
    )


def selftest_report(selftest: Selftest) -> JsonObject:
    mutants, variations = [], []
    for trial in selftest.trials:
        good, common = not trial.problem, {"name": trial.subject.name, "problem": trial.problem}
        if isinstance(trial.subject, Mutant):
            clause = trial.subject.breaks
            mutants.append(_present(**common, clause=clause, caught=good, case=trial.case))
        else:
            variations.append(_present(**common, passed=good))
    return _present(
        format=FORMAT,
        outcome=selftest.outcome,
        suite=selftest.suite.name,
        seed=selftest.seed,
        full=selftest.full,
        reference_passed=not selftest.reference_problem,
        problem=selftest.reference_problem,
        proven=selftest.proven,
        mutants=mutants,
        variations=variations,
    )


def _origin(document: Document) -> JsonObject:
    return _present(
        name=document.name,
        origin="bundled" if document.bundled else "spec",
        path=None if document.bundled else str(document.file),
        sha256=document.sha256,
    )


def _clause(judged: ClauseVerdict) -> JsonObject:
    return _present(
        id=judged.clause.id,
        verdict=judged.verdict,
        reason=judged.reason,
        level=judged.clause.level,
        basis=judged.clause.basis,
        requirement=judged.clause.requirement,
        cases=judged.case_ids,
    )


def _case(record: CaseRecord) -> JsonObject:
    return {
        "id": record.id,
        "vector": record.vector,
        "verdict": record.verdict,
        "seconds": record.seconds,
        "results": [{n: v for n, v in asdict(result).items() if v} for result in record.results],
    }


def _present(**members: Any) -> JsonObject:
    return {name: value for name, value in members.items() if value is not None}
