"""The command line: it parses arguments and calls the library.

Commands import what they need when they run, so that none pays for another's dependencies.
"""

import os
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

import click

from stationcheck import __version__
from stationcheck.engine.posix import demand_posix
from stationcheck.engine.standard_streams import blocking_input, reopen_outputs
from stationcheck.errors import UsageError, describe_exception, printable

EXIT_USAGE = 2
EXIT_INCOMPLETE = 3

_NEED_POSIX = ("run", "explore", "watch", "doctor", "serve", "selftest")
_ANYWHERE = ("report", "init", "install", "lint", "validate", "list", "explain", "vectors")
_COMMANDS = (*_NEED_POSIX, *_ANYWHERE)


class _OnDemand(Mapping[str, click.Command]):
    """Each command is the function of its name, in the module of its name."""

    def __getitem__(self, name: str) -> click.Command:
        if name not in _COMMANDS:
            raise KeyError(name)
        module, function = ("catalogue", "list_") if name == "list" else (name, name)
        command: click.Command = getattr(import_module(f"{__name__}.{module}"), function)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(_COMMANDS)

    def __len__(self) -> int:
        return len(_COMMANDS)


@click.group(
    commands=_OnDemand(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="stationcheck")
@click.pass_context
def stationcheck(context: click.Context) -> None:
    """Judge an Arkret Station or client against the specification, clause by clause.

    Exit codes: 0 passed, 1 a fault was found, 2 bad usage or configuration, 3 incomplete.
    """
    if context.invoked_subcommand in _NEED_POSIX:
        demand_posix(f"`stationcheck {context.invoked_subcommand}`")
    if context.invoked_subcommand == "validate":
        context.with_resource(blocking_input())


def main() -> NoReturn:
    reopen_outputs()
    try:
        _exit(stationcheck(prog_name="stationcheck", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(EXIT_USAGE)
    except UsageError as error:
        _leave(EXIT_USAGE, f"Error: {error}", *getattr(error, "__notes__", ()))
    except (click.Abort, KeyboardInterrupt):
        _leave(EXIT_INCOMPLETE, "Interrupted.")
    except Exception as error:
        _leave(EXIT_INCOMPLETE, f"stationcheck itself failed: {describe_exception(error)}")


def _leave(code: int, *lines: str) -> NoReturn:
    click.echo("\n".join(map(printable, lines)), err=True)
    _exit(code)


def _exit(code: int) -> NoReturn:
    """Python would wait for ever for a thread that an adapter has left behind."""
    with suppress(KeyboardInterrupt):
        for _ in range(20):
            if threading.active_count() == 1:
                sys.exit(code)
            time.sleep(0.01)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    os._exit(code)
