"""What went wrong in a run, for a person: failures, warnings and what could not be judged."""

from stationcheck.engine.verdicts.judge import ClauseVerdict, Outcome, case_ids
from stationcheck.engine.verdicts.official import JudgedCase, JudgedVector
from stationcheck.engine.verdicts.records import CaseRecord, Exchange, Result, Verdict
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.report import analysis, official
from stationcheck.report.analysis import Cause
from stationcheck.report.bodies import evidence_lines
from stationcheck.report.groups import Failure, groups_of
from stationcheck.report.marking import spot_lines
from stationcheck.report.rerun import rerun_command
from stationcheck.report.terminal import STYLES, Terminal
from stationcheck.report.wording import count, some

_MOST_EXCHANGES = 3
_MOST_BREACHES = 3
_MOST_STEPS = 5
_MOST_CAUSES = 6
_MOST_OFFICIAL = 6
_MOST_STALE = 10
_MOST_NOTES = 5
_MOST_VIOLATIONS = 10
_MOST_LOG_LINES = 12
_LONGEST_LOG_LINE = 300


def show_findings(terminal: Terminal, run: Run) -> None:
    show_partial_passes(terminal, run)
    _show_known(terminal, run)
    for judged in analysis.by_finding(run, analysis.new_warnings(run)):
        cases = count(len(case_ids(analysis.news_of(judged))), "case")
        _show_breach(terminal, run, judged, f"warns in {cases}")
    groups = groups_of(run)
    for leader, *others in groups:
        _show_breach(terminal, run, leader.judged, leader.figures)
        for other in others:
            _show_follower(terminal, other)
    _show_official(terminal, run)
    _show_violations(terminal, run)
    _show_stale(terminal, run)
    causes = analysis.causes(run)
    _show_unjudged(terminal, run, [cause for cause in causes if not cause.without])
    _show_lacking(terminal, run, [cause for cause in causes if cause.without])
    if failed := analysis.unselected_failures(run):
        terminal.line()
        note = f"These cases also failed clauses that you did not select: {', '.join(failed)}"
        terminal.prose((note, STYLES[Verdict.WARN]))
    if len(groups) > 1 and not run.has_findings_for_cases:
        terminal.line()
        first = groups[0][0]  # it has scrolled out of sight by now
        terminal.prose(("Start with ", "bold"), f"{first.judged.clause.id}, which {first.figures}.")
    if run.stopped and not run.interrupted:
        show_log_tail(terminal, run.server_log)


def show_live_finding(terminal: Terminal, record: CaseRecord) -> None:
    """In short, as the end of the watch shows it in full."""
    (result,) = record.results
    word = "KNOWN" if result.known else result.verdict.upper()
    style = STYLES[Verdict.WARN if result.known else result.verdict]
    terminal.prose(
        (f"{word} {result.clause}", style), f" {record.description} ", f"{result.reason}"
    )
    for exchange in [each for each in result.evidence if isinstance(each, Exchange)][-1:]:
        terminal.line((evidence_lines(exchange)[0][1], "dim"), indent=2)


def show_partial_passes(terminal: Terminal, run: Run) -> None:
    rows = [(each.clause.id, str(each.clause.not_judged)) for each in analysis.partial_passes(run)]
    if len(rows) > _MOST_NOTES:
        terminal.line()
        names = ", ".join(name for name, _ in rows)
        where = "The reports and `stationcheck explain CLAUSE` say what is not judged."
        terminal.prose((analysis.PARTIAL_PASS.upper(), STYLES[Verdict.PASS]), f"  {names}. {where}")
    elif rows:
        terminal.line()
        terminal.line((analysis.PARTIAL_PASS.upper(), STYLES[Verdict.PASS]), "  Not judged:")
        terminal.table(rows, name_width=max(len(name) for name, _ in rows), indent=2)


def show_log_tail(terminal: Terminal, log: str | None) -> None:
    if log and log.strip():
        terminal.line()
        terminal.line("The server's output ends:")
        for line in log.rstrip().rsplit("\n", _MOST_LOG_LINES)[-_MOST_LOG_LINES:]:
            terminal.line((line.rstrip().expandtabs()[:_LONGEST_LOG_LINE], "dim"), indent=2)


def _show_known(terminal: Terminal, run: Run) -> None:
    if known := analysis.known_breaches(run):
        terminal.line()
    for judged in known:
        cases, reason = count(len(case_ids(judged.deciding)), "case"), judged.deciding[0][1].known
        terminal.prose(
            (f"KNOWN {judged.clause.id}", STYLES[Verdict.WARN]), f" in {cases}: {reason}"
        )


def _show_violations(terminal: Terminal, run: Run) -> None:
    if not run.violations:
        return
    terminal.line()
    terminal.line(("SCHEMA VIOLATIONS", STYLES[Verdict.WARN]))
    shown, width = run.violations[:_MOST_VIOLATIONS], len(str(run.violations[0].count))
    for each in shown:
        terminal.line(f"{each.count:>{width}}  {each.schema_path}", indent=2)
        terminal.prose(each.message, indent=width + 4)
    if len(run.violations) > len(shown):
        terminal.line(f"The report has {len(run.violations) - len(shown)} more.")


def _show_stale(terminal: Terminal, run: Run) -> None:
    if stale := analysis.stale_entries(run):
        terminal.line()
    for each in stale[:_MOST_STALE]:
        terminal.line(("STALE", STYLES[Verdict.FAIL]), f" {each}")
    if len(stale) > _MOST_STALE:
        terminal.line(f"The report has {len(stale) - _MOST_STALE} more.")


def _show_title(terminal: Terminal, judged: ClauseVerdict, remark: str = "") -> None:
    clause = judged.clause
    title = (f"{judged.verdict.upper()} {clause.id}", STYLES[judged.verdict])
    terminal.line(
        title, (f"  {clause.source}, {clause.level}, basis: {clause.basis}{remark}", "dim")
    )
    terminal.prose(clause.requirement, indent=2)


def _show_follower(terminal: Terminal, failure: Failure) -> None:
    """One wrong answer can break several clauses. Its exchanges are printed once."""
    case_id, result = failure.first
    _show_title(terminal, failure.judged, "; by the same answer or write")
    _field(terminal, "case", f"{case_id} (it {failure.figures})")
    _field(terminal, "expected", str(result.expected))
    _field(terminal, "actual", str(result.actual))


def _show_breach(terminal: Terminal, run: Run, judged: ClauseVerdict, figures: str) -> None:
    news = analysis.news_of(judged)
    case_id, result = news[0]
    terminal.line()
    _show_title(terminal, judged)
    if run.watching:
        _field(terminal, "at fault", analysis.AT_FAULT[case_id.partition("[")[0]])
    else:
        _field(terminal, "case", case_id + ("" if run.exploration else f" (it {figures})"))
    _field(terminal, "expected", str(result.expected))
    _field(terminal, "actual", str(result.actual))
    more = [each for at, each in news[1:] if at == case_id]
    for each in more[:_MOST_BREACHES]:
        _field(
            terminal, "also", str(each.actual if each.expected == result.expected else each.reason)
        )
    if len(more) > _MOST_BREACHES:
        _field(terminal, "", f"(the report has {len(more) - _MOST_BREACHES} more)")
    if run.known and (near := [e for e in run.known.listings if e.is_about(case_id, result)]):
        _field(terminal, "listed", f"{run.known.file}:{near[0].line} is for {near[0].breach}")
    for number, step in enumerate(result.steps[-_MOST_STEPS:]):
        _field(terminal, "" if number else "steps", step)
    _show_evidence(terminal, result)
    _show_rerun(terminal, run, case_id)


def _show_official(terminal: Terminal, run: Run) -> None:
    """Those that gate in full, and the others by name."""
    failures = official.failures(run)
    gating = [pair for pair in failures if pair[1].deciding[0][1].gates]
    for judged, case in gating[:_MOST_OFFICIAL]:
        _show_official_breach(terminal, run, judged, case)
    if len(gating) > _MOST_OFFICIAL:
        terminal.line()
        terminal.line(
            f"The report has {len(gating) - _MOST_OFFICIAL} more official cases that fail."
        )
    by_vector: dict[str, list[str]] = {}
    for judged, case in (pair for pair in failures if pair[1].deciding[0][1].advisory):
        offline = " (offline)" if case.case.offline else ""
        by_vector.setdefault(judged.vector.id, []).append(case.case.name + offline)
    for name, cases in by_vector.items():
        terminal.line()
        terminal.line(
            (f"VECTOR {name}", STYLES[Verdict.WARN]), ("  fails, and does not gate", "dim")
        )
        _field(terminal, "cases", some(cases, _MOST_NOTES))


def _show_official_breach(
    terminal: Terminal, run: Run, judged: JudgedVector, case: JudgedCase
) -> None:
    case_id, result = case.deciding[0]
    whose = official.OFFLINE if case.case.offline else "beyond any clause"
    terminal.line()
    terminal.line((f"FAIL {judged.vector.id}", STYLES[Verdict.FAIL]), (f"  {whose}", "dim"))
    _field(terminal, "case", case.case.name)
    _field(terminal, "expected", str(result.expected))
    _field(terminal, "actual", str(result.actual))
    _show_evidence(terminal, result)
    _show_rerun(terminal, run, case_id)


def _show_unjudged(terminal: Terminal, run: Run, causes: list[Cause]) -> None:
    room = 1 if run.stopped or run.judgement.outcome is Outcome.FAILED else _MOST_CAUSES
    for cause in causes[:room]:
        case_id, result = cause.results[0]
        terminal.line()
        terminal.prose((cause.verdict.upper(), STYLES[cause.verdict]), f" {cause.reason}")
        _field(terminal, "clauses", some((each.clause for _, each in cause.results), 5))
        _field(terminal, "cases", some(case_ids(cause.results), 2))
        _show_evidence(terminal, result)
        _show_rerun(terminal, run, case_id)
    if len(causes) > room:
        terminal.line()
        terminal.line(f"The report has {count(len(causes) - room, 'more reason')} for no verdict.")


def _show_lacking(terminal: Terminal, run: Run, causes: list[Cause]) -> None:
    """Each missing hook or operation once, however many cases it held back."""
    if not causes:
        return
    terminal.line()
    for cause in causes:
        cases = count(len(case_ids(cause.results)), "case")
        terminal.prose((cause.verdict.upper(), STYLES[cause.verdict]), f" {cases}: {cause.reason}")
    features = {*run.without, *(str(cause.without) for cause in causes)}
    if len(features) > 1:
        terminal.line(f"To leave them all out: --without {','.join(sorted(features))}")


def _show_evidence(terminal: Terminal, result: Result) -> None:
    evidence = result.evidence
    # The last is the one that was judged; those before it led up to it.
    for item in (*evidence[:-1][: _MOST_EXCHANGES - 1], *evidence[-1:]):
        for label, text in evidence_lines(item):
            _field(terminal, label, text)
    if len(evidence) > _MOST_EXCHANGES:
        _field(terminal, "", f"(the report has {len(evidence) - _MOST_EXCHANGES} more)")
    for label, text in spot_lines(result):
        _field(terminal, label, text)


def _field(terminal: Terminal, label: str, text: str) -> None:
    terminal.table([(label, text)], name_width=8, indent=2)


def _show_rerun(terminal: Terminal, run: Run, case_id: str) -> None:
    if command := rerun_command(run, case_id):
        terminal.line(("rerun     ", "cyan"), command, indent=2)
