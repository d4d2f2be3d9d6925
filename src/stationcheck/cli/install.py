"""stationcheck install"""

import click


@click.group()
def install() -> None:
    """Add an optional extra that pip cannot install."""


@install.command()
def mls() -> int:
    """Install ts-mls with npm, for the cases that take real MLS groups."""
    from stationcheck.arkret.mls import extra

    extra.install()
    click.echo(f"MLS is installed in {extra.folder()}.")
    return 0
