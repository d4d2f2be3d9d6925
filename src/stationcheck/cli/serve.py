"""stationcheck serve"""

from functools import partial
from pathlib import Path

import click

from stationcheck.cli import options
from stationcheck.configuration.merged import demand_edition_of
from stationcheck.configuration.sources import from_flags
from stationcheck.configuration.table import TABLES
from stationcheck.engine.authoring.installed import SUITES
from stationcheck.errors import UsageError


@click.command()
@options.suite
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=8448,
    help="0 picks a free port.  [default: 8448]",
)
@click.option(
    "--public-url",
    metavar="URL",
    callback=options.as_url,
    help="The URL that clients use, if a proxy changes the path or hides the host.",
)
@click.option(
    "--db",
    metavar="FILE",
    callback=options.as_path,
    help="Its SQLite database.  [default: a temporary one]",
)
@click.option("--no-control-api", is_flag=True, help="Serve the protocol alone.")
@options.serve_tables
@options.spec
@options.edition
@options.mutants
@options.variation
@click.option("--in-turn", is_flag=True, hidden=True)  # for selftest
@click.option("--reach-log", type=Path, hidden=True)  # for selftest --full
def serve(
    *,
    suite_name: str,
    host: str,
    port: int,
    public_url: str | None,
    db: Path | None,
    no_control_api: bool,
    overlay: Path | None,
    edition: str | None,
    mutants: tuple[str, ...],
    variation: str | None,
    in_turn: bool,
    reach_log: Path | None,
    **tables: tuple[str, ...],
) -> int:
    """Run the reference server with its control API. The first line printed is its URL."""
    from stationcheck.engine.hosting import reach, serving
    from stationcheck.engine.tasks.interrupts import run_interruptibly

    suite, given = SUITES[suite_name], from_flags(tables).entries
    if not suite.judges_a_server:
        raise UsageError(f"The {suite_name} suite has no server to run: each case scripts its own.")
    demand_edition_of(suite_name, edition)
    chosen = serving.ServeOptions(
        spec=suite.spec(overlay, edition),
        host=host,
        port=port,
        public_url=public_url,
        database=db,
        mutants=mutants,
        variation=variation,
        control_token=options.control_token(),
        suite_options={
            name: dict(TABLES[name].read(*entry) for entry in given[name]) for name in tables
        },
        control_api=not no_control_api,
    )
    if reach_log:
        reach.trace_into(reach_log)
    run = serving.serve_in_turn if in_turn else serving.serve
    run_interruptibly(partial(run, suite.build_app, chosen, click.echo))
    return 0
