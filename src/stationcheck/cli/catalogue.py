"""stationcheck list, stationcheck explain"""

import click

from stationcheck.cli import options

_KINDS = ("vectors", "cases", "clauses", "mutants", "variations", "features", "matrix")


@click.command("list")
@click.argument("kind", type=click.Choice(_KINDS, case_sensitive=False), default="vectors")
@options.suite
@options.spec
def list_(*, kind: str, suite_name: str, overlay: str | None) -> int:
    """List what a suite holds: by default, its vectors."""
    from stationcheck.report.catalogue import show_list
    from stationcheck.report.terminal import Terminal

    show_list(Terminal(), options.load_suite(suite_name, overlay), kind)
    return 0


@click.command()
@click.argument("clause")
@options.suite
@options.spec
def explain(*, clause: str, suite_name: str, overlay: str | None) -> int:
    """Say what a clause demands, and which cases judge it."""
    from stationcheck.report.catalogue import show_clause
    from stationcheck.report.terminal import Terminal

    show_clause(Terminal(), options.load_suite(suite_name, overlay), clause)
    return 0
