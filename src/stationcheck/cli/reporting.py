"""The commands that write reports."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from stationcheck.configuration.merged import Configuration
from stationcheck.errors import UsageError
from stationcheck.report import files

Flags = dict[str, Any]


def _remove_old_run(flags: Flags) -> None:
    files.remove_ours(Configuration(flags).out, files.OF_A_RUN)


class ReportingCommand(click.Command):
    """A mistyped flag, too, must not leave an old report for CI to publish."""

    def __init__(
        self, *args: Any, remove_old: Callable[[Flags], None] = _remove_old_run, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self._remove_old = remove_old

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except click.UsageError:
            lenient = click.Context(self, resilient_parsing=True, ignore_unknown_options=True)
            super().parse_args(lenient, args)
            with suppress(UsageError):
                self._remove_old(lenient.params)
            raise
