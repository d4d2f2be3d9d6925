"""What went wrong in a run, for a person: failures, warnings and what could not be judged."""

from collections import defaultdict

from stationcheck.engine.judge import ClauseVerdict, Outcome
from stationcheck.engine.records import Evidence, Observation, Result, Verdict
from stationcheck.engine.run import Run
from stationcheck.report.bodies import path_outline, request_outline, response_outline
from stationcheck.report.rerun import rerun_command
from stationcheck.report.terminal import STYLES, Terminal, count

_MOST_EXCHANGES = 3
_MOST_CAUSES = 6
_MOST_LOG_LINES = 12
_LONGEST_LOG_LINE = 300


def show_findings(terminal: Terminal, run: Run) -> None:
    shown: dict[tuple[str, str | None], str] = {}
    for verdict in (Verdict.WARN, Verdict.FAIL):
        for judged in run.judgement.clauses:
            if judged.verdict is verdict:
                _show_breach(terminal, run, judged, shown)
    _show_unjudged(terminal, run)
    _show_lacking(terminal, run)
    _show_unselected(terminal, run)
    if run.stopped and not run.interrupted:
        show_log_tail(terminal, run.server_log)


def show_log_tail(terminal: Terminal, log: str | None) -> None:
    if log and log.strip():
        terminal.line()
        terminal.line("The server's output ends:")
        for line in log.rstrip().rsplit("\n", _MOST_LOG_LINES)[-_MOST_LOG_LINES:]:
            terminal.line((line.rstrip().expandtabs()[:_LONGEST_LOG_LINE], "dim"), indent=2)


def _show_breach(
    terminal: Terminal, run: Run, judged: ClauseVerdict, shown: dict[tuple[str, str | None], str]
) -> None:
    clause, (case_id, result) = judged.clause, judged.deciding[0]
    title = (f"{judged.verdict.upper()} {clause.id}", STYLES[judged.verdict])
    terminal.line()
    terminal.line(title, (f"  {clause.source}, {clause.level}, basis: {clause.basis}", "dim"))
    terminal.prose(clause.requirement, indent=2)
    others = len({other for other, _ in judged.deciding}) - 1
    _field(terminal, "case", case_id + (f" (and {count(others, 'other')})" if others else ""))
    _field(terminal, "expected", str(result.expected))
    _field(terminal, "actual", str(result.actual))
    # One wrong answer can break several clauses. Its exchange is printed once.
    first = shown.setdefault((case_id, result.reason), clause.id)
    if first == clause.id:
        _show_evidence(terminal, result)
    else:
        _field(terminal, "exchange", f"as under {first}")
    _show_rerun(terminal, run, case_id)


def _show_unjudged(terminal: Terminal, run: Run) -> None:
    """By cause, since one missing hook or dead port stands in the way of many clauses."""
    causes: defaultdict[tuple[Verdict, str], list[tuple[str, Result]]] = defaultdict(list)
    for judged in run.judgement.clauses:
        for case_id, result in judged.deciding if judged.unjudged else ():
            # Blocked results follow from the failures above, and unrun ones from the stop below.
            shown_elsewhere = result.blocked_by or result.without
            if not shown_elsewhere and result.reason != f"not run: {run.stopped}":
                causes[result.verdict, str(result.reason)].append((case_id, result))
    ranked = sorted(causes.items(), key=lambda cause: (cause[0][0], -len(cause[1])))
    room = 1 if run.stopped or run.judgement.outcome is Outcome.FAILED else _MOST_CAUSES
    for (verdict, reason), results in ranked[:room]:
        case_ids = list(dict.fromkeys(case_id for case_id, _ in results))
        clauses = list(dict.fromkeys(result.clause for _, result in results))
        terminal.line()
        terminal.prose((verdict.upper(), STYLES[verdict]), f" {reason}")
        _field(terminal, "clauses", _some(clauses, 5))
        _field(terminal, "cases", _some(case_ids, 2))
        _show_evidence(terminal, results[0][1])
        _show_rerun(terminal, run, case_ids[0])
    if len(ranked) > room:
        terminal.line()
        terminal.line(f"The report has {count(len(ranked) - room, 'more reason')} for no verdict.")


def _show_lacking(terminal: Terminal, run: Run) -> None:
    """Each missing hook or operation once, however many cases it held back."""
    held_back: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for judged in run.judgement.clauses:
        for case_id, result in judged.results:
            if result.without:
                held_back[result.without, str(result.reason)].add(case_id)
    if not held_back:
        return
    terminal.line()
    for (_, reason), case_ids in sorted(held_back.items()):
        untested = (Verdict.UNTESTED.upper(), STYLES[Verdict.UNTESTED])
        terminal.prose(untested, f" {count(len(case_ids), 'case')}: {reason}")
    features = run.plan.without | {feature for feature, _ in held_back}
    if len(features) > 1:
        terminal.line(f"To leave them all out: --without {','.join(sorted(features))}")


def _show_unselected(terminal: Terminal, run: Run) -> None:
    selected = {judged.clause.id for judged in run.judgement.clauses}
    results = (result for record in run.judgement.cases for result in record.results)
    failed = {result.clause for result in results if result.verdict is Verdict.FAIL} - selected
    if failed:
        terminal.line()
        note = (
            f"These cases also failed clauses that you did not select: {', '.join(sorted(failed))}"
        )
        terminal.prose((note, STYLES[Verdict.WARN]))


def _show_evidence(terminal: Terminal, result: Result) -> None:
    evidence = result.evidence
    # The last is the one that was judged; those before it led up to it.
    for item in (*evidence[:-1][: _MOST_EXCHANGES - 1], *evidence[-1:]):
        for label, text in evidence_lines(item):
            _field(terminal, label, text)
    if len(evidence) > _MOST_EXCHANGES:
        _field(terminal, "", f"(the report has {len(evidence) - _MOST_EXCHANGES} more)")


def evidence_lines(evidence: Evidence) -> list[tuple[str, str]]:
    if isinstance(evidence, Observation):
        return [("observed", f"{evidence.name}: {response_outline(evidence.value)}")]
    lines = [
        ("request", f"{evidence.method} {path_outline(evidence.url)}"),
        ("", request_outline(evidence.request_body)),
        ("response", f"{evidence.status} {response_outline(evidence.response_body)}".strip()),
    ]
    return [(label, text) for label, text in lines if text]


def _field(terminal: Terminal, label: str, text: str) -> None:
    terminal.table([(label, text)], name_width=8, indent=2)


def _show_rerun(terminal: Terminal, run: Run, case_id: str) -> None:
    terminal.line(("rerun     ", "cyan"), rerun_command(run, case_id), indent=2)


def _some(names: list[str], most: int) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
