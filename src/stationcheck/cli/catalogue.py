"""stationcheck list, stationcheck explain"""

from typing import Any

import click

from stationcheck.cli.options import setting_flags
from stationcheck.configuration.merged import Configuration

_KINDS = ("vectors", "cases", "clauses", "mutants", "variations", "features", "matrix")


@click.command("list")
@click.argument("kind", type=click.Choice(_KINDS, case_sensitive=False), default="vectors")
@setting_flags("suite", "spec")
def list_(*, kind: str, **flags: Any) -> int:
    """List what a suite holds: by default, its vectors."""
    from stationcheck.report.catalogue import show_list
    from stationcheck.report.terminal import Terminal

    show_list(Terminal(), Configuration(flags).load_suite(), kind)
    return 0


@click.command()
@click.argument("clause")
@setting_flags("suite", "spec")
def explain(*, clause: str, **flags: Any) -> int:
    """Say what a clause demands, and which cases judge it."""
    from stationcheck.report.catalogue import show_clause
    from stationcheck.report.terminal import Terminal

    show_clause(Terminal(), Configuration(flags).load_suite(), clause)
    return 0
