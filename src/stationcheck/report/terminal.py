"""The terminal itself: colour where it is wanted, and foreign text kept as text."""

import os
import sys
import textwrap
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count

from rich.console import Console
from rich.padding import Padding
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    SpinnerColumn,
    TextColumn,
    TimeElapsedColumn,
)
from rich.text import Text

from stationcheck.engine.verdicts.judge import Outcome
from stationcheck.engine.verdicts.records import Verdict
from stationcheck.errors import printable

STYLES: dict[Verdict | Outcome, str] = {
    Verdict.FAIL: "bold red",
    Verdict.ERROR: "bold magenta",
    Verdict.UNTESTED: "yellow",
    Verdict.WARN: "yellow",
    Verdict.PASS: "green",
    Verdict.NOT_APPLICABLE: "dim",
    Outcome.PASSED: "bold green",
    Outcome.FAILED: "bold red",
    Outcome.INCOMPLETE: "bold yellow",
}

STATUS_SECONDS = 30

Piece = str | tuple[str, str]
"""Text, or text with its style."""


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """rich would exit with 1, which means a fault here. A reader may leave; the run goes on."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class Terminal:
    def __init__(self) -> None:
        # rich keeps bold and dim under NO_COLOR, and users of it expect no styling at all.
        plain = bool(os.environ.get("NO_COLOR"))
        self._console = _Console(color_system=None if plain else "auto")

    def line(self, *pieces: Piece, indent: int = 0) -> None:
        """Never wrapped by us, so that commands and ids can be copied."""
        self._print(_text((" " * indent, *pieces)), soft_wrap=True)

    def prose(self, *pieces: Piece, indent: int = 0) -> None:
        """Wrapped between words in a terminal, and one line in a pipe, for grep's sake."""
        if self._console.is_terminal:
            self._print(Padding(_text(pieces), (0, 0, 0, indent), expand=False))
        else:
            self.line(*pieces, indent=indent)

    def _print(self, text: Text | Padding, *, soft_wrap: bool = False) -> None:
        try:
            self._console.print(text, soft_wrap=soft_wrap)
        except OSError:  # a full disk behind stdout must not cost the reports
            self._console.on_broken_pipe()

    def table(
        self,
        rows: Iterable[tuple[str, str]],
        name_width: int,
        indent: int = 0,
        *,
        lead: tuple[str, str] = ("", ""),
        style: str = "cyan",
    ) -> None:
        """Names, each whole and first on its line, with their descriptions beside them."""
        margin = indent + len(lead[0]) + name_width + 2
        room = self._console.width - margin if self._console.is_terminal else sys.maxsize
        for name, description in rows:
            first, *rest = textwrap.wrap(
                printable(description), max(room, 20), break_on_hyphens=False
            ) or [""]
            if self._console.is_terminal and len(name) > name_width:
                first, rest = "", [first, *rest]
            self.line(lead, (name.ljust(name_width), style), f"  {first}".rstrip(), indent=indent)
            for more in rest:
                self.line(more, indent=margin)

    @contextmanager
    def progress(self, total: int, noun: str) -> Iterator[Callable[[str], None]]:
        """Yields a function to call, with a remark, for each unit done."""
        if not self._console.is_interactive:
            done = count(1)
            with self._now_and_then(f"0 of {total} {noun}") as show:
                yield lambda remark: show(f"{next(done)} of {total} {noun}; {remark}")
            return
        columns = (
            BarColumn(bar_width=24),
            MofNCompleteColumn(),
            TextColumn(noun),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
        )
        with Progress(*columns, console=self._console, transient=True) as bar:
            task = bar.add_task("", total=total)
            yield lambda remark: bar.update(task, advance=1, description=printable(remark))

    @contextmanager
    def status(self) -> Iterator[Callable[[str], None]]:
        """For work without a known total. In a pipe it prints a line now and then."""
        if self._console.is_interactive:
            columns = (SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}"))
            with Progress(*columns, console=self._console, transient=True) as bar:
                task = bar.add_task("", total=None)
                yield lambda remark: bar.update(task, description=remark)
            return
        with self._now_and_then("Starting") as show:
            yield show

    @contextmanager
    def _now_and_then(self, first: str) -> Iterator[Callable[[str], None]]:
        """By the clock, so that a pipe hears of a run that is stuck too."""
        latest, over, started = [first], threading.Event(), time.monotonic()

        def report() -> None:
            while not over.wait(STATUS_SECONDS):
                self.line(f"After {time.monotonic() - started:.0f} s: {latest[0]}")

        thread = threading.Thread(target=report, daemon=True)
        thread.start()
        try:
            yield lambda remark: latest.__setitem__(0, remark)
        finally:
            over.set()
            thread.join()


def _text(pieces: tuple[Piece, ...]) -> Text:
    styled = ((piece, "") if isinstance(piece, str) else piece for piece in pieces)
    return Text.assemble(*((printable(text), style) for text, style in styled))
