"""stationcheck list"""

from typing import Any

import click

from stationcheck.cli.options import setting_flags
from stationcheck.configuration.merged import Configuration

_KINDS = (
    *("vectors", "cases", "clauses", "official", "mutants", "variations", "features", "rules"),
    "matrix",
)


@click.command("list")
@click.argument("kind", type=click.Choice(_KINDS, case_sensitive=False), default="vectors")
@setting_flags("suite", "spec", "edition")
def list_(*, kind: str, **flags: Any) -> int:
    """List what a suite holds: by default, its vectors."""
    from stationcheck.report.catalogue import show_list
    from stationcheck.report.terminal import Terminal

    if kind == "rules":
        from stationcheck.lint.pages import show_rules

        show_rules(Terminal())
        return 0
    show_list(Terminal(), Configuration(flags).load_suite(), kind)
    return 0
