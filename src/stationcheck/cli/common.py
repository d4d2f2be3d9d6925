"""Options that need no table of settings. To load that would slow each start of `validate`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def with_config_flags(*own: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Gives a command these flags, and those that choose the file of settings."""
    where = "Read settings here.  [default: stationcheck.toml]"
    flags = [
        *own,
        click.option("--config", metavar="FILE", help=where),
        click.option("--no-config", is_flag=True, help="Read no settings file."),
    ]

    def decorate(command: Command) -> Command:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return decorate


findings_format = click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "sarif"], case_sensitive=False),
    default="text",
    help="How to print the findings.",
)
