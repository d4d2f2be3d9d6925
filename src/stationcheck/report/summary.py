"""A run's first and last lines: what was judged, and the verdicts by section."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from stationcheck.engine.authoring.suite import Suite
from stationcheck.engine.commands.exploring import Bounds
from stationcheck.engine.commands.run import Runner
from stationcheck.engine.commands.schedule import OnRecord
from stationcheck.engine.settings import Settings
from stationcheck.engine.verdicts.judge import ClauseVerdict
from stationcheck.engine.verdicts.official import JudgedVector, VectorVerdict
from stationcheck.engine.verdicts.records import CaseRecord, Verdict
from stationcheck.engine.verdicts.run_record import Exploration, Run
from stationcheck.report import analysis, extent, files, official
from stationcheck.report.terminal import STYLES, Piece, Terminal
from stationcheck.report.wording import KNOWN_FAIL, count

_MOST_NAMED = 5
_MOST_SECTIONS = 16


def show_target(terminal: Terminal, doing: str, suite: Suite, settings: Settings) -> None:
    if settings.url:
        started = " that --start starts" if settings.start else ""
        terminal.prose(f"{doing} the {suite.target_noun}{started} at ", (settings.url, "bold"))
    elif settings.client:
        terminal.prose(f"{doing} the {suite.target_noun} that ", ("--client", "bold"), " starts")
    else:
        yours, flag = (
            ("your server", "--url") if suite.judges_a_server else ("your own", "--client")
        )
        reference = f"{doing} the embedded reference {suite.target_noun}, not {yours}."
        terminal.prose((reference, "bold"), f" For yours, give {flag}.")
    for remark in settings.sources:
        terminal.prose(remark)


def show_judged(terminal: Terminal, run: Run) -> None:
    """The opening of a run that is over."""
    facts = analysis.facts(run)
    shards = f", shards: {facts['Shard']}" if "Shard" in facts else ""
    terminal.prose("Judged ", (facts["Target"], "bold"), f", seed {run.seed}{shards}")
    terminal.prose(f"Edition {facts['Edition']}")


def show_plan(terminal: Terminal, runner: Runner) -> None:
    suite, plan, settings = runner.suite, runner.plan, runner.settings
    terminal.prose(f"Edition {runner.edition}")
    terminal.prose(", ".join([count(len(plan.cases), "case"), *_choices(settings)]))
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
def live_progress(terminal: Terminal, runner: Runner, *, opens: bool) -> Iterator[OnRecord]:
    """With `opens`, the plan has not been shown yet."""
    if opens:
        show_plan(terminal, runner)
    troubles: Counter[Verdict] = Counter()
    with terminal.progress(len(runner.plan.cases), "cases") as advance:

        def on_record(record: CaseRecord) -> None:
            if record.verdict not in (Verdict.PASS, Verdict.NOT_APPLICABLE):
                troubles[record.verdict] += 1
            tally = [f"{number} {verdict}" for verdict, number in troubles.items()]
            advance(", ".join(tally) or record.vector)

        yield on_record


@contextmanager
def exploring_progress(
    terminal: Terminal, settings: Settings, bounds: Bounds
) -> Iterator[Callable[[Exploration], None]]:
    limits = [f"{bounds.seconds:g} s"] if bounds.seconds else []
    limits += [count(bounds.rounds, "round")] if bounds.rounds else []
    terminal.prose(", ".join([f"For {' or '.join(limits)}", *_choices(settings)]))
    with terminal.status() as show:
        yield lambda so_far: show(
            f"{analysis.figures(so_far)['Rounds']}; {so_far.requests:,} requests"
        )


def _choices(settings: Settings) -> list[str]:
    chosen = [f"seed {settings.seed}", *([f"shard {settings.shard}"] if settings.shard else [])]
    return chosen + analysis.changes_of(settings.mutants, settings.variation)


def show_summary(terminal: Terminal, run: Run, out: Path | None) -> None:
    rows, clauses = _on_one_screen(analysis.busy_sections(run)), run.judgement.clauses
    if run.stopped and not any(record.ran for record in run.judgement.cases):
        rows = {}  # each would only repeat the cause
    terminal.line()
    width = max(map(len, rows), default=0) + 2
    for name, own in rows.items():
        terminal.line(name.ljust(width), *_tally(own), indent=2)

    if selected := [v for v in official.worth_showing(run) if v.vector.selected]:
        terminal.line()
        _show_vectors(terminal, selected)

    figures = analysis.figures(run.exploration) if run.exploration else {}
    figures |= analysis.traffic(run.watching) if run.watching else {}
    if figures:
        terminal.line()
        rows_of_facts = [("Edition", analysis.facts(run)["Edition"]), *figures.items()]
        terminal.table(rows_of_facts, name_width=8, indent=2)

    outcome = run.judgement.outcome
    terminal.line()
    tally = _tally(clauses) or ["no clause was selected"]
    terminal.prose((outcome.upper(), STYLES[outcome]), f" in {run.seconds:.1f} s: ", *tally)
    for remark in (*extent.sentences(run)[: bool(extent.headline(run))], *analysis.remarks(run)):
        terminal.prose(remark)
    if named := ", ".join(clause.id for clause in run.for_a_person):
        terminal.prose(f"Not judged, and for a person to check in the user interface: {named}.")
    results = (result for record in run.judgement.cases for result in record.results)
    nothing_held = all(result.verdict is not Verdict.PASS for result in results)
    if (
        nothing_held
        and run.judgement.clauses
        and run.target.url
        and run.judgement.cases
        and not (run.interrupted or run.watching)
    ):
        terminal.prose(
            "`stationcheck doctor`, with the same settings, checks the set-up step by step."
        )
    if out:
        terminal.line(f"Report: {out / files.HTML}, beside {files.REPORT} and the other formats")
    if out and run.server_log is not None:
        terminal.line(f"Server log: {out / str(run.target.log)}")


def _show_vectors(terminal: Terminal, vectors: list[JudgedVector]) -> None:
    """Of those about other chapters, only the ones that have a result."""
    shown = [each for each in vectors if not each.vector.outside or official.was_tried(each)]
    width = max((len(official.standing(each)) for each in shown), default=0) + 2
    for each in shown:
        style = STYLES[
            Verdict.WARN if each.verdict is VectorVerdict.PARTIAL else Verdict(each.verdict)
        ]
        figures = (f"  {official.in_figures(each)}", "dim")
        terminal.line(
            (official.standing(each).ljust(width), style), each.vector.id, figures, indent=2
        )


def _on_one_screen(rows: dict[str, list[ClauseVerdict]]) -> dict[str, list[ClauseVerdict]]:
    """If there are too many, those in which every clause passed become one."""
    clean = [n for n, own in rows.items() if all(c.verdict is Verdict.PASS for c in own)]
    if len(rows) <= _MOST_SECTIONS or len(clean) < 2:
        return rows
    folded = {f"{len(clean)} sections with only passes": [c for name in clean for c in rows[name]]}
    return folded | {name: own for name, own in rows.items() if name not in clean}


def _tally(clauses: Sequence[ClauseVerdict]) -> list[Piece]:
    pieces: list[Piece] = []
    for standing, phrase in analysis.tally_phrases(clauses).items():
        verdict = Verdict.WARN if standing == KNOWN_FAIL else standing.replace(" ", "_")
        pieces += [", ", (phrase, STYLES[Verdict(verdict)])]
    return pieces[1:]
