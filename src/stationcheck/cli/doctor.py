"""stationcheck doctor"""

from functools import partial
from typing import Any

import click

from stationcheck.cli.options import setting_flags
from stationcheck.configuration.merged import ABOUT_THE_TARGET, Configuration
from stationcheck.errors import UsageError


@click.command()
@setting_flags(
    *ABOUT_THE_TARGET, "adapter_timeout", "timeout", "suite", "spec", "edition", "without"
)
def doctor(**flags: Any) -> int:
    """Check the way to your server step by step, and say what to fix.

    It shares its settings with `run`, makes a few throw-away accounts, and writes no report.
    """
    from stationcheck.engine.commands.doctor import Doctor
    from stationcheck.engine.commands.plan import make_plan
    from stationcheck.engine.tasks.interrupts import run_interruptibly
    from stationcheck.report.diagnosis import show_diagnosis, show_finding
    from stationcheck.report.summary import show_target
    from stationcheck.report.terminal import Terminal

    configuration = Configuration(flags)
    suite = configuration.load_suite()
    if not suite.judges_a_server:
        first = f"stationcheck run --suite {suite.name} {suite.smoke_case} --client COMMAND"
        raise UsageError(f"doctor checks servers. To check a driver, try `{first}`.")
    settings = configuration.settings()
    if settings.url is None:
        raise UsageError("doctor checks your own server: give --url or --start.")
    without = make_plan(suite, without=configuration.get("without", ())).without
    examiner, terminal = Doctor(suite, settings, without, configuration.load_suite), Terminal()
    show_target(terminal, "Checking", suite, settings)
    terminal.line()
    on_finding = partial(show_finding, terminal)
    diagnosis = run_interruptibly(lambda stop: examiner.examine(stop, on_finding))
    show_diagnosis(terminal, diagnosis)
    return diagnosis.outcome.exit_code
