"""Options that several commands share, and the suites that --suite names."""

import os
import secrets
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import click

from stationcheck.cli.setting_table import MAX_SEED, SETTINGS, SUITES, Given, path, token, url
from stationcheck.engine.settings import CONTROL_TOKEN_VARIABLE
from stationcheck.errors import UsageError

if TYPE_CHECKING:
    from stationcheck.engine.serving import BuildApp
    from stationcheck.engine.suite import Suite


def load_suite(name: str, overlay: Path | None) -> "Suite":
    from stationcheck.spec.bundle import Spec

    spec = Spec(overlay)
    loaded: Suite = resolve_name(f"{SUITES[name]}.suite:load_suite")(spec)
    if overlay and all(document.bundled for document in spec.folders.used):
        names = ", ".join(document.name for document in spec.folders.unused[:3])
        raise UsageError(
            f"Nothing in --spec {overlay} would be used. A registry or schema must have the name "
            f"of the bundled file that it replaces, unlike {names}."
        )
    return loaded


def reference_builder(name: str) -> "BuildApp":
    builder: BuildApp = resolve_name(f"{SUITES[name]}.reference:build_app")
    return builder


def control_token() -> str | None:
    return token(Given(os.environ.get(CONTROL_TOKEN_VARIABLE, ""), CONTROL_TOKEN_VARIABLE))


def _unless_absent(read: Callable[[Given], Any]) -> Callable[..., Any]:
    def callback(_: click.Context, option: click.Parameter, text: str | None) -> Any:
        return None if text is None else read(Given(text, option.opts[0]))

    return callback


as_url = _unless_absent(url)
as_path = _unless_absent(path)

suite = click.option(
    "--suite",
    "suite_name",
    type=click.Choice(list(SUITES), case_sensitive=False),
    default="station",
    help="The suite to use.",
)
spec = click.option(
    "--spec",
    "overlay",
    metavar="DIR",
    callback=as_path,
    help=SETTINGS["spec"].help,
)
out = click.option(
    "--out",
    metavar="DIR",
    default="reports",
    show_default=True,
    callback=as_path,
    help="Where to write the report.",
)
seed = click.option(
    "--seed",
    type=click.IntRange(0, MAX_SEED),
    metavar="N",
    default=lambda: secrets.randbelow(1_000_000),
    help=SETTINGS["seed"].help,
)
mutants = click.option(
    "--mutant",
    "mutants",
    metavar="NAME",
    multiple=True,
    help="Plant a fault in the reference server. May be repeated.",
)
variation = click.option(
    "--variation", metavar="NAME", help="Have the reference server make other lawful choices."
)
