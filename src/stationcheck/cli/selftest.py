"""stationcheck selftest"""

from functools import partial
from pathlib import Path

import click

from stationcheck.cli import options
from stationcheck.cli.reporting import Flags, ReportingCommand
from stationcheck.configuration.merged import demand_edition_of
from stationcheck.engine.commands.loading import load_suite
from stationcheck.engine.tasks.early_signals import hold_first_signal
from stationcheck.errors import UsageError
from stationcheck.report import files


def _remove_old(flags: Flags) -> None:
    files.remove_ours(Path(flags["out"] or "reports"), [files.SELFTEST])


@click.command(cls=ReportingCommand, remove_old=_remove_old)
@click.argument("names", metavar="[MUTANT|VARIATION]...", nargs=-1)
@options.suite
@options.spec
@options.edition
@click.option(
    "--full",
    is_flag=True,
    help="Run every case that reaches a mutant, and refuse one that fails undeclared clauses.",
)
@click.option("--watch", is_flag=True, help="Prove the verdicts of `watch` too, as --full does.")
@options.out
@options.seed
def selftest(
    *,
    names: tuple[str, ...],
    suite_name: str,
    overlay: Path | None,
    edition: str | None,
    full: bool,
    watch: bool,
    out: Path,
    seed: int,
) -> int:
    """Check our own verdicts: each mutant must be caught, and each variation must pass."""
    hold_first_signal()
    report = out / files.SELFTEST
    files.make_room(out, [report.name])

    import asyncio

    from stationcheck.engine.authoring.faults import Mutant, Variation, look_up
    from stationcheck.engine.commands.selftest import Selftest, can_try
    from stationcheck.engine.tasks.interrupts import run_interruptibly, unless_stopped
    from stationcheck.report.explaining import shortfall
    from stationcheck.report.selftest_json import selftest_report
    from stationcheck.report.selftest_summary import show_selftest
    from stationcheck.report.terminal import Terminal
    from stationcheck.watch.judges import ENDS
    from stationcheck.watch.proving import WatchProver

    demand_edition_of(suite_name, edition)
    suite = load_suite(suite_name, overlay, edition)
    known: dict[str, Mutant | Variation] = {**suite.variations, **suite.mutants}
    usual = [name for name, each in suite.variations.items() if can_try(suite, each)]
    usual += [name for name, each in suite.mutants.items() if suite.can_catch(each)]
    subjects = [look_up("mutant", name, known) for name in dict.fromkeys(names or usual)]
    trial = Selftest(suite, subjects, seed, full=full, review=partial(shortfall, is_whole=full))

    prover = None
    if watch and suite_name.lower() not in ENDS:
        raise UsageError(f"--watch is for the suites {' and '.join(ENDS)}.")
    if watch or (full and not names and suite_name.lower() in ENDS):
        prover = WatchProver(suite, seed)

    terminal = Terminal()
    reference = f"its reference {suite.target_noun}, edition {suite.spec.edition.id}"
    terminal.line(f"Testing stationcheck itself on {reference}, seed {seed}")
    with terminal.progress(len(subjects) + len(prover.clauses if prover else ()), "trials") as step:

        async def play(stop: asyncio.Event) -> None:
            await trial.run(stop, lambda done: step(done.subject.name))
            if prover and trial.finished and not trial.reference_problem:
                trial.under_watch = prover.proof
                trial.finished = await unless_stopped(prover.run(step), stop)

        run_interruptibly(play)
    files.write_reports(out, {report.name: files.json_text(selftest_report(trial))})
    show_selftest(terminal, trial, report)
    return trial.outcome.exit_code
