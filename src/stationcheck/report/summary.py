"""A run's first and last lines: what was judged, and the verdicts by section."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stationcheck.engine.judge import ClauseVerdict, Outcome
from stationcheck.engine.plan import Plan
from stationcheck.engine.records import CaseRecord, Verdict
from stationcheck.engine.run import OnRecord, Run
from stationcheck.engine.settings import Settings
from stationcheck.engine.suite import Suite
from stationcheck.report import files
from stationcheck.report.terminal import STYLES, Piece, Terminal, count

_MOST_NAMED = 5
_ORDER = (
    Verdict.PASS,
    Verdict.FAIL,
    Verdict.ERROR,
    Verdict.WARN,
    Verdict.NOT_APPLICABLE,
    Verdict.UNTESTED,
)


def show_target(terminal: Terminal, doing: str, suite: Suite, settings: Settings) -> None:
    if settings.url:
        started = " that --start starts" if settings.start else ""
        terminal.prose(f"{doing} the {suite.target_noun}{started} at ", (settings.url, "bold"))
    else:
        reference = f"{doing} the embedded reference {suite.target_noun}, not your server."
        terminal.prose((reference, "bold"), " For yours, give --url.")
    for remark in settings.sources:
        terminal.prose(remark)


def show_opening(terminal: Terminal, suite: Suite, plan: Plan, settings: Settings) -> None:
    show_target(terminal, "Judging", suite, settings)
    changed = [*(f"mutant {name}" for name in settings.mutants)]
    changed += [f"variation {settings.variation}"] if settings.variation else []
    terminal.prose(", ".join([count(len(plan.cases), "case"), f"seed {settings.seed}", *changed]))
    if plan.without:
        left_out = count(len(plan.left_out), "case")
        terminal.prose(f"--without {','.join(sorted(plan.without))} leaves out {left_out}.")
    folders = suite.spec.folders
    supplied = [document.name for document in folders.used if not document.bundled]
    unused = [document.name for document in folders.unused]
    for label, names in (("From --spec", supplied), ("Not used from --spec", unused)):
        if names:
            many = len(names) > _MOST_NAMED
            listed = f"{len(names)} files, named in the report" if many else ", ".join(names)
            terminal.prose(f"{label}: {listed}")


@contextmanager
def live_progress(terminal: Terminal, plan: Plan) -> Iterator[OnRecord]:
    troubles: Counter[Verdict] = Counter()
    with terminal.progress(len(plan.cases), "cases") as advance:

        def on_record(record: CaseRecord) -> None:
            if record.verdict not in (Verdict.PASS, Verdict.NOT_APPLICABLE):
                troubles[record.verdict] += 1
            tally = [f"{number} {verdict}" for verdict, number in troubles.items()]
            advance(", ".join(tally) or record.vector)

        yield on_record


def show_summary(terminal: Terminal, run: Run, out: Path) -> None:
    clauses = run.judgement.clauses
    sections: defaultdict[str, list[ClauseVerdict]] = defaultdict(list)
    for judged in clauses:
        sections[judged.clause.heading].append(judged)
    rows = {name: own for name, own in sections.items() if any(c.results for c in own)}
    if idle := [name for name in sections if name not in rows]:
        name = idle[0] if len(idle) == 1 else f"{len(idle)} sections with no case to run"
        rows[name] = [judged for heading in idle for judged in sections[heading]]

    terminal.line()
    width = max(map(len, rows), default=0) + 2
    for name, own in rows.items():
        terminal.line(name.ljust(width), *_tally(own), indent=2)

    outcome = run.judgement.outcome
    terminal.line()
    terminal.prose(
        (outcome.upper(), STYLES[outcome]), f" in {run.seconds:.1f} s: ", *_tally(clauses)
    )
    for remark in _remarks(run):
        terminal.prose(remark)
    terminal.line(f"Report: {out / files.REPORT}")
    if run.server_log is not None:
        terminal.line(f"Server log: {out / files.SERVER_LOG}")


def _remarks(run: Run) -> Iterable[str]:
    clauses = run.judgement.clauses
    untested = [judged for judged in clauses if judged.verdict is Verdict.UNTESTED]
    if run.stopped:
        yield (
            "Interrupted: the report is partial." if run.interrupted else f"Stopped: {run.stopped}"
        )
    else:
        if blocked := sum(judged.unjudged for judged in untested):
            yield f"{count(blocked, 'untested clause')} had a case that could not run to its end."
        with_cases = {clause for case in run.plan.left_out for clause in case.clauses}
        left_out = [j.clause.id for j in untested if not j.results and j.clause.id in with_cases]
        if left_out:
            named = f": {', '.join(left_out)}" if len(left_out) <= _MOST_NAMED else ""
            yield f"--without left out every case of {count(len(left_out), 'clause')}{named}."
        if caseless := len(untested) - blocked - len(left_out):
            hint = "see `stationcheck explain CLAUSE`"
            yield f"{count(caseless, 'untested clause')} had no case to run: {hint}."
    nothing_passed = all(judged.verdict is not Verdict.PASS for judged in clauses)
    if run.judgement.outcome is Outcome.INCOMPLETE and nothing_passed and not run.stopped:
        yield "No clause passed, so the run cannot pass."
    if nothing_passed and run.settings.url and run.plan.cases and not run.interrupted:
        yield "`stationcheck doctor`, with the same settings, checks the set-up step by step."


def _tally(clauses: Iterable[ClauseVerdict]) -> list[Piece]:
    counts = Counter(judged.verdict for judged in clauses)
    pieces: list[Piece] = []
    for verdict in _ORDER:
        if counts[verdict]:
            pieces += [", ", (f"{counts[verdict]} {verdict.replace('_', ' ')}", STYLES[verdict])]
    return pieces[1:]
