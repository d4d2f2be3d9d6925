"""stationcheck run"""

import math
from pathlib import Path

import click

from stationcheck.cli import options
from stationcheck.engine.early_signals import hold_first_signal
from stationcheck.engine.settings import (
    BUILT_IN_ADAPTER,
    DEFAULT_JOBS,
    DEFAULT_TIMEOUT,
    Settings,
    base_url,
)
from stationcheck.errors import UsageError
from stationcheck.report import files


@click.command()
@click.argument("selectors", metavar="[SELECTOR]...", nargs=-1)
@options.suite
@click.option("--url", metavar="URL", help="Your server.  [default: start the reference server]")
@click.option("--control-url", metavar="URL", help="Its control API.  [default: URL]")
@click.option(
    "--adapter",
    metavar="NAME",
    default=BUILT_IN_ADAPTER,
    show_default=True,
    help="module:Class or file.py:Class, in place of the control API.",
)
@click.option(
    "--without",
    metavar="FEATURE,...",
    multiple=True,
    help="Leave out the cases that need these. See `stationcheck list features`.",
)
@options.spec
@options.out
@options.seed
@click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    metavar="N",
    default=DEFAULT_JOBS,
    help=f"Cases to run at once.  [default: {DEFAULT_JOBS}]",
)
@click.option(
    "--timeout",
    type=float,
    metavar="SECONDS",
    default=DEFAULT_TIMEOUT,
    help=f"The deadline of each case.  [default: {DEFAULT_TIMEOUT:g}]",
)
@options.mutants
@options.variation
def run(
    *,
    selectors: tuple[str, ...],
    suite_name: str,
    url: str | None,
    control_url: str | None,
    adapter: str,
    without: tuple[str, ...],
    overlay: str | None,
    out: Path,
    seed: int,
    jobs: int,
    timeout: float,
    mutants: tuple[str, ...],
    variation: str | None,
) -> int:
    """Run cases against a server and give each clause a verdict.

    A SELECTOR is a vector's name or id, a case id or a clause id, and may hold * and ?, as in
    "AD-5.*". Without one, everything runs.
    """
    hold_first_signal()
    report = out / "report.json"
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

    if not 0 < timeout < math.inf:
        raise UsageError("--timeout must be a number of seconds above 0.")
    suite = options.load_suite(suite_name, overlay)
    settings = Settings(
        seed=seed,
        selectors=selectors,
        url=None if url is None else base_url("--url", url),
        control_url=None if control_url is None else base_url("--control-url", control_url),
        control_token=options.control_token(),
        adapter=adapter,
        mutants=tuple(look_up("mutant", name, suite.mutants).name for name in mutants),
        variation=variation and look_up("variation", variation, suite.variations).name,
        jobs=jobs,
        timeout=timeout,
    )
    features = " ".join(without).replace(",", " ").split()
    plan = make_plan(suite, selectors, features)
    runner = Runner(suite, plan, settings)

    terminal = Terminal()

    async def play(stop: asyncio.Event) -> Run:
        show_opening(terminal, suite, plan, settings)
        with live_progress(terminal, plan) as on_record:
            result = await runner.run(stop, on_record)
        # Still under our signal handlers, so that a second Ctrl-C cannot cost the report.
        files.write_json(report, run_report(result))
        return result

    result = run_interruptibly(play)
    show_findings(terminal, result)
    show_summary(terminal, result, report)
    return result.judgement.outcome.exit_code
