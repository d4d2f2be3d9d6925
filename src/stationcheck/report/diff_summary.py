"""What changed between two runs, for a person."""

from collections.abc import Collection

from stationcheck.engine.verdicts.judge import Outcome
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.report.analysis import tally_text, target_text
from stationcheck.report.diffing import Change, Kind, outcome_of
from stationcheck.report.terminal import STYLES, Terminal
from stationcheck.report.wording import count, some

_HEADINGS = {
    Kind.REGRESSION: ("Regressions", "bold red"),
    Kind.LOST: ("Lost coverage", "bold red"),
    Kind.WARNING: ("New warnings", "yellow"),
    Kind.FIX: ("Fixes", "bold green"),
    Kind.GAINED: ("New coverage", "green"),
}


def show_diff(terminal: Terminal, old: Run, new: Run, changes: Collection[Change]) -> None:
    for label, run in (("Old", old), ("New", new)):
        terminal.prose(f"{label}: {run.judgement.outcome} against {target_text(run.target)}")
        terminal.prose(tally_text(run.judgement.clauses), indent=5)
    if old.edition != new.edition:
        terminal.prose(f"The old run was of the edition {old.edition}, the new of {new.edition}.")
    elif (old.version, old.digest) != (new.version, new.digest):
        terminal.prose("They were judged by different versions, registries, schemas or vectors.")
    for kind, (title, style) in _HEADINGS.items():
        if own := [change for change in changes if change.kind is kind]:
            terminal.line()
            vectors = sum(new.scope.has_vector(change.clause) for change in own)
            numbers = {"clause": len(own) - vectors, "official vector": vectors}
            counted = ", ".join(count(number, noun) for noun, number in numbers.items() if number)
            terminal.line((f"{title}: {counted}", style))
            rows = [(change.clause, _in_words(change)) for change in own]
            terminal.table(rows, max(len(name) for name, _ in rows), indent=2)
    terminal.line()
    outcome = outcome_of(new, changes)
    words = {
        Outcome.FAILED: ("WORSE", " than the old run."),
        Outcome.INCOMPLETE: ("INCOMPLETE", f": the new run stopped early: {new.stopped}"),
        Outcome.PASSED: ("NO WORSE", " than the old run." if changes else ": no change."),
    }[outcome]
    terminal.prose((words[0], STYLES[outcome]), words[1])


def _in_words(change: Change) -> str:
    reason = f": {change.reason}" if change.reason else ""
    return f"{change.before} -> {change.after}, in {some(change.cases, 2)}{reason}"
