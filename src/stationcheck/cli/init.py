"""stationcheck init"""

import json
import os
import shlex
from functools import partial
from importlib.resources import files
from pathlib import Path

import click
from yarl import URL

from stationcheck.cli import options
from stationcheck.coland import environment
from stationcheck.configuration.sources import FILE_NAME
from stationcheck.errors import UsageError, printable

_REFERENCE_URL = "http://127.0.0.1:8448"
_AUTHORITY_PORT = 8449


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
@click.option(
    "--adapter",
    type=click.Choice(["coland"], case_sensitive=False),
    help="Write the settings and the environment for this built-in adapter instead.",
)
def init(*, folder: Path, url: str, adapter: str | None) -> int:
    """Write stationcheck.toml and a Python adapter to start from. Nothing is overwritten."""
    there = "" if folder == Path() else f"cd {shlex.quote(str(folder))} && "
    if adapter:
        if "." not in str(URL(url).host):
            raise UsageError(
                "Coland makes its DID from --url, so the host needs a dot: try 127.0.0.1."
            )
        variables = environment.completed(environment.keystore(), url, _AUTHORITY_PORT).items()
        exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables)
        settings, rest = _skeleton("coland.toml", url), _skeleton(environment.FILE_NAME, url)
        _write(folder, {FILE_NAME: settings, environment.FILE_NAME: rest + exports})
        click.echo(f"{environment.FILE_NAME} holds secrets, so do not commit it.")
        if url.startswith("http:"):
            click.echo(
                "Coland itself starts only with an https URL: see --url. Our stand-in takes this."
            )
        click.echo(f"Complete it, and name Coland's command as start in {FILE_NAME}. Then:")
        click.echo(printable(f"  {there}stationcheck doctor"))
        return 0
    _write(folder, {name: _skeleton(name, url) for name in (FILE_NAME, "station_adapter.py")})
    click.echo("As it stands, the adapter makes its accounts on the reference Station. Try it:")
    start = "" if url != _REFERENCE_URL else " --start 'stationcheck serve'"
    click.echo(printable(f"  {there}stationcheck doctor{start}"))
    click.echo("Then have its create_device make them on your server.")
    return 0


def _skeleton(name: str, url: str) -> str:
    text = files("stationcheck.cli").joinpath("skeleton", name).read_text(encoding="utf-8")
    return text.replace(json.dumps(_REFERENCE_URL), json.dumps(url, ensure_ascii=False))


def _write(folder: Path, texts: dict[str, str]) -> None:
    for name in texts:
        if os.path.lexists(folder / name):
            raise UsageError(f"{folder / name} exists, so nothing was written.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            opener = partial(os.open, mode=0o600 if name == environment.FILE_NAME else 0o666)
            with open(folder / name, "x", encoding="utf-8", opener=opener) as file:
                file.write(text)
            click.echo(printable(f"Wrote {folder / name}"))
    except OSError as error:
        raise UsageError(f"Cannot write into {folder}: {error.strerror}.") from None
