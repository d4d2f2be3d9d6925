"""stationcheck vectors"""

from pathlib import Path

import click

from stationcheck.cli import options
from stationcheck.report import files


@click.group()
def vectors() -> None:
    """Known answers for an SDK's own unit tests."""


@vectors.command()
@click.option(
    "--out", metavar="FILE", callback=options.as_path, help="Where to write.  [default: stdout]"
)
def export(*, out: Path | None) -> int:
    """Write known answers as JSON: key derivations, envelopes, draft keys and Event ids."""
    from stationcheck.arkret.clientsuite.known_answers import known_answers

    text = files.json_text(known_answers())
    if out:
        files.write_all(out.parent, {out.name: text})
    else:
        click.echo(text.encode(), nl=False)
    return 0
