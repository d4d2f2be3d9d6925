"""stationcheck run"""

from typing import Any

import click

from stationcheck.cli import options
from stationcheck.cli.reporting import ReportingCommand
from stationcheck.configuration.merged import Configuration
from stationcheck.configuration.table import RUN_SETTINGS, TABLES
from stationcheck.engine.tasks.early_signals import hold_first_signal
from stationcheck.report import files


@click.command(cls=ReportingCommand)
@click.argument("select", metavar="[SELECTOR]...", nargs=-1)
@options.setting_flags(*RUN_SETTINGS, *TABLES)
@click.option("--last-failed", is_flag=True, help="Run only the cases that failed the last run.")
@click.option("--fail-fast", is_flag=True, help="Stop at the first failure that gates.")
@options.mutants
@options.variation
def run(*, mutants: tuple[str, ...], variation: str | None, last_failed: bool, **flags: Any) -> int:
    """Run cases against a server or a client, and give each clause a verdict.

    A SELECTOR is a vector's name or id, a case id or a clause id, and may hold * and ?, as in
    "AD-5.*". It may also be the id of an official vector, suite, normative clause or profile,
    whose stricter expectations then gate too. Without one, everything runs.

    A flag such as --ca-file can also be given as STATIONCHECK_CA_FILE, or as ca_file in
    stationcheck.toml. Secrets belong there: STATIONCHECK_CONTROL_TOKEN, STATIONCHECK_HEADER_<NAME>,
    STATIONCHECK_ADAPTER_OPTION_<NAME> and STATIONCHECK_CLIENT_KEY_PASSWORD.
    """
    hold_first_signal()
    configuration = Configuration(flags)
    out = configuration.out
    last = None
    try:
        if last_failed:
            from stationcheck.report.last_failures import last_failures

            last = last_failures(out, configuration.suite_name)
    finally:
        files.make_room(out, configuration.files_of_a_run)

    import asyncio

    from stationcheck.configuration.preparing import prepare
    from stationcheck.engine.tasks.interrupts import run_interruptibly
    from stationcheck.report.concluding import conclude
    from stationcheck.report.summary import live_progress, show_plan, show_target
    from stationcheck.report.terminal import Terminal

    runner, terminal = prepare(configuration, mutants, variation, last), Terminal()

    async def play(stop: asyncio.Event) -> int:
        show_target(terminal, "Judging", runner.suite, runner.settings)
        if not (is_open := runner.may_change_edition):
            show_plan(terminal, runner)
        result = await runner.run_showing(
            stop, lambda: live_progress(terminal, runner, opens=is_open)
        )
        return conclude(terminal, result, out, runner.settings.transcripts)

    return run_interruptibly(play)
