"""For --last-failed: the cases that kept the last run from passing."""

from dataclasses import dataclass
from pathlib import Path

from stationcheck.errors import UsageError
from stationcheck.report import files
from stationcheck.report.stored import read_run
from stationcheck.report.wording import count


@dataclass(frozen=True)
class LastFailures:
    cases: frozenset[str]
    seed: int
    remark: str


def last_failures(out: Path, suite: str) -> LastFailures:
    """Call it before the old report is removed."""
    if not (file := out / files.REPORT).exists():
        return LastFailures(frozenset(), 0, f"There is no {file}, so --last-failed runs all.")
    run = read_run(file)
    if run.suite != suite or run.has_findings_for_cases:
        raise UsageError(f"--last-failed: {file} is not of a `run` of the {suite} suite.")
    gating = run.judgement.gating
    failing = {result.clause for _, result in gating if result.is_breach}
    named = {case_id for case_id, _ in gating}
    cases = frozenset(
        record.id
        for record in run.judgement.cases
        if record.ran and (record.id in named or failing.intersection(record.failed_in_passing))
    )
    if not cases:
        return LastFailures(cases, 0, f"No case has failed in {file}, so --last-failed runs all.")
    return LastFailures(cases, run.seed, f"--last-failed: {count(len(cases), 'case')} from {file}")
