"""stationcheck explore"""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from stationcheck.cli import options
from stationcheck.cli.reporting import ReportingCommand
from stationcheck.configuration.merged import Configuration
from stationcheck.configuration.table import RUN_SETTINGS, TABLES
from stationcheck.engine.settings import found_name
from stationcheck.engine.tasks.early_signals import hold_first_signal
from stationcheck.errors import UsageError
from stationcheck.report import files
from stationcheck.report.authorship import Kind

_DEFAULT_SECONDS = 60
_SETTINGS = [name for name in RUN_SETTINGS if name not in ("select", "exclude", "shard")]


@click.command(cls=ReportingCommand)
@click.argument("strategies", metavar="[STRATEGY]...", nargs=-1)
@click.option(
    "--duration",
    type=click.FloatRange(0, 10**7, min_open=True),
    metavar="SECONDS",
    help=f"Start no round after this long.  [default: {_DEFAULT_SECONDS}, without --rounds]",
)
@click.option(
    "--rounds", type=click.IntRange(1), metavar="N", help="Play so many rounds of each strategy."
)
@click.option("--fail-fast", is_flag=True, help="Stop at the first finding that gates.")
@options.setting_flags(*_SETTINGS, *TABLES)
@options.mutants
@options.variation
def explore(
    *,
    strategies: tuple[str, ...],
    duration: float | None,
    rounds: int | None,
    fail_fast: bool,
    mutants: tuple[str, ...],
    variation: str | None,
    **flags: Any,
) -> int:
    """Look for faults that no named vector foresees, and report each once.

    It plays generated sequences of steps, races on a few keys and, with --start or a kill hook,
    crashes under load. To a client it tells stories with lies and kills. Settings are those of
    `run`.
    """
    hold_first_signal()
    configuration = Configuration(flags)
    out = configuration.out
    files.make_room(out, configuration.files_of_a_run)
    if duration is not None and math.isnan(duration):
        raise UsageError("--duration must be a number of seconds.")

    import asyncio

    from stationcheck.configuration.preparing import known_failures, suite_and_settings
    from stationcheck.engine.commands.exploring import Bounds, Explorer
    from stationcheck.engine.tasks.interrupts import run_interruptibly
    from stationcheck.report.concluding import conclude
    from stationcheck.report.summary import exploring_progress, show_target
    from stationcheck.report.terminal import Terminal

    suite, settings = suite_and_settings(configuration, mutants, variation)
    settings = replace(settings, selectors=strategies, shard=None)
    bounds = Bounds(duration or (None if rounds else _DEFAULT_SECONDS), rounds, fail_fast)
    _demand_free_names(out, settings.seed)
    save, known = partial(_save_found, out), known_failures(configuration, suite)
    without = configuration.get("without", ())
    explorer = Explorer(suite, settings, bounds, save, without, known, configuration.load_suite)
    terminal = Terminal()

    async def play(stop: asyncio.Event) -> int:
        show_target(terminal, "Exploring", suite, settings)
        with exploring_progress(terminal, settings, bounds) as on_round:
            result = await explorer.run(stop, on_round)
        return conclude(terminal, result, out, explorer.settings.transcripts)

    return run_interruptibly(play)


def _found_file(out: Path, name: str) -> Path:
    return out / "found" / "vectors" / f"{name}.yaml"


def _demand_free_names(out: Path, seed: int) -> None:
    """However many findings there will be."""
    first = _found_file(out, found_name(seed, 1))
    others = first.parent.glob(f"{first.stem}_*{first.suffix}")
    numbered = (file for file in others if file.stem.removeprefix(f"{first.stem}_").isdecimal())
    files.demand_free(dict.fromkeys([first, *sorted(numbered)], Kind.FOUND_VECTOR))


def _save_found(out: Path, name: str, text: str) -> Path:
    file = _found_file(out, name)
    files.make_room(file.parent, ())
    files.write_own(file, text, Kind.FOUND_VECTOR)
    return file.parents[1]
