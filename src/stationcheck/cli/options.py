"""Options that several commands share."""

import os
import secrets
from collections.abc import Callable
from typing import Any

import click

from stationcheck.cli.common import Command, with_config_flags
from stationcheck.configuration.table import MAX_SEED, SETTINGS, TABLES, path, token, url
from stationcheck.engine.authoring.installed import SUITES
from stationcheck.engine.settings import CONTROL_TOKEN_VARIABLE, DEFAULT_SUITE, Given


def setting_flags(*names: str) -> Callable[[Command], Command]:
    """Gives a command the flags of these settings, and those that choose the file."""
    return with_config_flags(*filter(None, map(_flag, names)))


def _flag(name: str) -> Callable[[Any], Any] | None:
    if table := TABLES.get(name):
        metavar, words = f"NAME{table.separator}VALUE", f"{table.help} May be repeated."
        return click.option(table.flag, name, metavar=metavar, multiple=True, help=words)
    setting = SETTINGS[name]
    if setting.metavar is None:
        return None
    if not setting.metavar:
        return click.option(setting.flag, name, is_flag=True, default=None, help=setting.help)
    return click.option(
        setting.flag, name, metavar=setting.metavar, multiple=setting.is_list, help=setting.help
    )


def serve_tables(command: Command) -> Command:
    """The settings that the suites' reference servers take."""
    for name, suite in SUITES.working.items():
        for own in suite.serve_tables:
            words = f"For --suite {name}: {own.help}"
            flag = TABLES[own.name].flag
            command = click.option(flag, own.name, metavar="NAME=VALUE", multiple=True, help=words)(
                command
            )
    return command


def control_token() -> str | None:
    return token(Given(os.environ.get(CONTROL_TOKEN_VARIABLE, ""), CONTROL_TOKEN_VARIABLE))


def _unless_absent(read: Callable[[Given], Any]) -> Callable[..., Any]:
    def callback(_: click.Context, option: click.Parameter, text: str | None) -> Any:
        name = option.opts[0]
        return None if text is None else read(Given(text, name if name[0] == "-" else name.upper()))

    return callback


as_url = _unless_absent(url)
as_path = _unless_absent(path)

suite = click.option(
    "--suite",
    "suite_name",
    type=click.Choice(list(SUITES), case_sensitive=False),
    default=DEFAULT_SUITE,
    help="The suite to use.",
)
spec = click.option(
    "--spec",
    "overlay",
    metavar="DIR",
    callback=as_path,
    help=SETTINGS["spec"].help,
)
edition = click.option(
    "--edition",
    metavar="NAME",
    callback=_unless_absent(SETTINGS["edition"].read),
    help="base or 2026-10.  [default: base]",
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
    help="Repeat the keys and values of an earlier run.  [default: random]",
)
mutants = click.option(
    "--mutant",
    "mutants",
    metavar="NAME",
    multiple=True,
    help="Plant a fault in the reference. May be repeated.",
)
variation = click.option(
    "--variation", metavar="NAME", help="Have the reference make other valid choices."
)
