"""stationcheck run"""

from typing import Any

import click

from stationcheck.cli import options
from stationcheck.cli.configuration import ABOUT_THE_TARGET, Configuration, setting_flags
from stationcheck.engine.early_signals import hold_first_signal
from stationcheck.report import files


@click.command()
@click.argument("select", metavar="[SELECTOR]...", nargs=-1)
@setting_flags(
    *ABOUT_THE_TARGET,
    "adapter_timeout",
    "timeout",
    "suite",
    "spec",
    "without",
    "out",
    "seed",
    "jobs",
)
@options.mutants
@options.variation
def run(*, mutants: tuple[str, ...], variation: str | None, **flags: Any) -> int:
    """Run cases against a server and give each clause a verdict.

    A SELECTOR is a vector's name or id, a case id or a clause id, and may hold * and ?, as in
    "AD-5.*". Without one, everything runs.

    A flag such as --ca-file can also be given as STATIONCHECK_CA_FILE, or as ca_file in
    stationcheck.toml. Secrets belong there: STATIONCHECK_CONTROL_TOKEN, STATIONCHECK_HEADER_<NAME>,
    STATIONCHECK_ADAPTER_OPTION_<NAME> and STATIONCHECK_CLIENT_KEY_PASSWORD.
    """
    hold_first_signal()
    configuration = Configuration(flags)
    report, log = configuration.out / files.REPORT, configuration.out / files.SERVER_LOG
    files.clear(report)

    import asyncio

    from stationcheck.engine.faults import look_up
    from stationcheck.engine.interrupts import run_interruptibly
    from stationcheck.engine.plan import make_plan
    from stationcheck.engine.run import Run, Runner
    from stationcheck.report.findings import show_findings
    from stationcheck.report.json_report import run_report
    from stationcheck.report.summary import live_progress, show_opening, show_summary
    from stationcheck.report.terminal import Terminal

    suite = configuration.load_suite()
    settings = configuration.settings(
        [look_up("mutant", name, suite.mutants).name for name in mutants],
        variation and look_up("variation", variation, suite.variations).name,
    )
    plan = make_plan(suite, settings.selectors, configuration.get("without", ()))
    runner = Runner(suite, plan, settings)
    if settings.start:
        files.clear(log)

    terminal = Terminal()

    async def play(stop: asyncio.Event) -> Run:
        show_opening(terminal, suite, plan, settings)
        with live_progress(terminal, plan) as on_record:
            result = await runner.run(stop, on_record)
        # Still under our signal handlers, so that a second Ctrl-C cannot cost the report.
        if result.server_log is not None:
            files.write_text(log, result.server_log)
        files.write_json(report, run_report(result))
        return result

    result = run_interruptibly(play)
    show_findings(terminal, result)
    show_summary(terminal, result, configuration.out)
    return result.judgement.outcome.exit_code
