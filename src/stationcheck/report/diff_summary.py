"""What changed between two runs, for a person."""

from collections.abc import Collection

from stationcheck.engine.run_record import Run
from stationcheck.report.analysis import count, some, target_text
from stationcheck.report.diffing import Change, Kind, gates
from stationcheck.report.terminal import Terminal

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
    if (old.version, old.digest) != (new.version, new.digest):
        terminal.prose("They were judged by different versions, registries, schemas or vectors.")
    for kind, (title, style) in _HEADINGS.items():
        if own := [change for change in changes if change.kind is kind]:
            terminal.line()
            terminal.line((f"{title}: {count(len(own), 'clause')}", style))
            rows = [(change.clause, _in_words(change)) for change in own]
            terminal.table(rows, max(len(name) for name, _ in rows), indent=2)
    terminal.line()
    if gates(changes):
        terminal.line(("WORSE", "bold red"), " than the old run.")
    else:
        terminal.line(
            ("NO WORSE", "bold green"), " than the old run." if changes else ": no change."
        )


def _in_words(change: Change) -> str:
    moved = (
        f"still {change.after}"
        if change.before == change.after
        else f"{change.before} -> {change.after}"
    )
    reason = f": {change.reason}" if change.reason else ""
    return f"{moved}, in {some(change.cases, 2)}{reason}"
