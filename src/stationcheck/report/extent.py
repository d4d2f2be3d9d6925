"""What a run covers, so that no part of one looks like the whole."""

from stationcheck.engine.verdicts.records import Verdict
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.report import analysis
from stationcheck.report.wording import KNOWN_FAIL, count, some
from stationcheck.spec.clauses import WIRE_SUBJECT

_MOST_NAMED = 5


def headline(run: Run) -> str:
    """For a heading or a tab, after the outcome. Empty for a whole and plain run."""
    ran, known = _cases_run(run), len(analysis.having(run, KNOWN_FAIL))
    parts = []
    if run.watching:
        parts.append(f"{count(run.watching.judged, 'exchange')} watched")
    elif run.exploration:
        parts.append("exploring")
    elif run.suite_cases is None:  # an older report
        parts += ["selected cases"] * bool(run.selectors or run.without)
    elif ran < run.suite_cases:
        parts.append(f"{ran} of {run.suite_cases} cases played")
    parts += [f"shard {run.shard}"] * bool(run.shard)
    parts += [count(known, "known failure")] * bool(known)
    parts += ["own vectors"] * bool(_own_files(run, "vectors/"))
    return ", ".join(parts)


def outcome_of(run: Run) -> str:
    return ", ".join(filter(None, (run.judgement.outcome.upper(), headline(run))))


def server_of(run: Run) -> str:
    """Which server and version, as far as anything says."""
    return ", ".join(filter(None, (run.label, run.server)))


def sentences(run: Run) -> list[str]:
    said = []
    if run.suite_cases is not None and not run.has_findings_for_cases:
        judged = sum(
            each.verdict not in (Verdict.UNTESTED, Verdict.ERROR)
            and each.clause.subject != WIRE_SUBJECT
            for each in run.judgement.clauses
        )
        choices = [f"selected: {some(run.selectors, _MOST_NAMED)}"] * bool(run.selectors)
        choices += [f"excluded: {some(run.excluded, _MOST_NAMED)}"] * bool(run.excluded)
        choices += [f"without {', '.join(run.without)}"] * bool(run.without)
        said.append(
            f"This run played {_cases_run(run)} of the suite's {run.suite_cases} cases, and judged "
            f"{judged} of its {run.suite_clauses} clauses"
            + (f" ({'; '.join(choices)})." if choices else ".")
        )
    for folder in ("vectors/", "registry/", "schemas/"):
        if names := _own_files(run, folder):
            said.append(f"From --spec, and not ours: {some(names, _MOST_NAMED)}.")
    return said


def _cases_run(run: Run) -> int:
    return sum(record.ran for record in run.judgement.cases)


def _own_files(run: Run, folder: str) -> list[str]:
    return [
        each.name for each in run.files if each.origin == "spec" and each.name.startswith(folder)
    ]
