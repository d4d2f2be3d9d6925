"""Options that several commands share, and the suites that --suite names."""

import os
import secrets
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import click

from stationcheck.engine.settings import CONTROL_TOKEN_VARIABLE, base_url, not_empty
from stationcheck.errors import UsageError

if TYPE_CHECKING:
    from stationcheck.engine.serving import BuildApp
    from stationcheck.engine.suite import Suite
    from stationcheck.spec.bundle import Spec

_PACKAGES = {"station": "stationcheck.arkret"}


def load_spec(overlay: str | None) -> "Spec":
    from stationcheck.spec.bundle import Spec

    return Spec(None if overlay is None else _path("--spec", overlay))


def load_suite(name: str, overlay: str | None) -> "Suite":
    spec = load_spec(overlay)
    loaded: Suite = resolve_name(f"{_PACKAGES[name]}.suite:load_suite")(spec)
    if overlay and all(document.bundled for document in spec.folders.used):
        names = ", ".join(document.name for document in spec.folders.unused[:3])
        raise UsageError(
            f"Nothing in --spec {overlay} would be used. A registry or schema must have the name "
            f"of the bundled file that it replaces, unlike {names}."
        )
    return loaded


def reference_builder(name: str) -> "BuildApp":
    builder: BuildApp = resolve_name(f"{_PACKAGES[name]}.reference:build_app")
    return builder


def control_token() -> str | None:
    token = os.environ.get(CONTROL_TOKEN_VARIABLE, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise UsageError(f"{CONTROL_TOKEN_VARIABLE} must be printable ASCII.")
    return token or None


def _unless_absent(convert: Callable[[str, str], Any]) -> Callable[..., Any]:
    def callback(_: click.Context, option: click.Parameter, text: str | None) -> Any:
        return None if text is None else convert(option.opts[0], text)

    return callback


def _path(option: str, text: str) -> Path:
    return Path(not_empty(option, text))


as_url = _unless_absent(base_url)
as_path = _unless_absent(_path)

suite = click.option(
    "--suite",
    "suite_name",
    type=click.Choice(list(_PACKAGES), case_sensitive=False),
    default="station",
    help="The suite to use.",
)
spec = click.option(
    "--spec",
    "overlay",
    metavar="DIR",
    help="Your own registry/, schemas/ and vectors/, laid over the bundled ones.",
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
    type=click.IntRange(0, 2**53 - 1),
    metavar="N",
    default=lambda: secrets.randbelow(1_000_000),
    help="Repeat the keys and values of an earlier run.  [default: random]",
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
