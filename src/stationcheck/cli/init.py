"""stationcheck init"""

import json
import os
import shlex
from importlib.resources import files
from pathlib import Path

import click

from stationcheck.cli import options
from stationcheck.configuration.sources import FILE_NAME
from stationcheck.errors import UsageError, printable

_REFERENCE_URL = "http://127.0.0.1:8448"
_SKELETON = (FILE_NAME, "station_adapter.py")


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), default=".")
@click.option(
    "--url",
    metavar="URL",
    default=_REFERENCE_URL,
    show_default=True,
    callback=options.as_url,
    help="Your server.",
)
def init(*, folder: Path, url: str) -> int:
    """Write stationcheck.toml and a Python adapter to start from. Nothing is overwritten."""
    for name in _SKELETON:
        if os.path.lexists(folder / name):
            raise UsageError(f"{folder / name} exists, so nothing was written.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in _SKELETON:
            text = files("stationcheck.cli").joinpath("skeleton", name).read_text(encoding="utf-8")
            quoted_url = json.dumps(url, ensure_ascii=False)
            with (folder / name).open("x", encoding="utf-8") as file:
                file.write(text.replace(json.dumps(_REFERENCE_URL), quoted_url))
            click.echo(printable(f"Wrote {folder / name}"))
    except OSError as error:
        raise UsageError(f"Cannot write into {folder}: {error.strerror}.") from None
    there = "" if folder == Path() else f"cd {shlex.quote(str(folder))} && "
    click.echo("As it stands, the adapter makes its accounts on the reference Station. Try it:")
    start = "" if url != _REFERENCE_URL else " --start 'stationcheck serve'"
    click.echo(printable(f"  {there}stationcheck doctor{start}"))
    click.echo("Then have its create_device make them on your server.")
    return 0
