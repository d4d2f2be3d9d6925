"""stationcheck vectors"""

import os
from pathlib import Path

import click

from stationcheck.cli import options
from stationcheck.report import files
from stationcheck.report.authorship import Kind


@click.group()
def vectors() -> None:
    """Known answers for an SDK's own unit tests."""


@vectors.command()
@click.option(
    "--out", metavar="FILE", callback=options.as_path, help="Where to write.  [default: stdout]"
)
def export(*, out: Path | None) -> int:
    """Write known answers as JSON: key derivations, envelopes, draft keys and Event ids."""
    from stationcheck.suites.client.known_answers import known_answers

    text = files.json_text(known_answers())
    if out is None:
        click.echo(text.encode(), nl=False)
        return 0
    file = Path(os.path.realpath(out)) if os.path.islink(out) else out  # noqa: PTH114
    if os.path.isfile(file) and not file.stat().st_size:  # noqa: PTH113 - as `mktemp` leaves it
        files.write_all(file.parent, {file.name: text})
    else:
        files.write_own(file, text, Kind.KNOWN_ANSWERS)
    return 0
