"""The command's standard streams, which lose nothing on a non-blocking pipe.

Python's own drop what a full pipe refuses, and take an empty one for the end of the input.
"""

import io
import os
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from stationcheck.engine.posix import IS_POSIX

moved: set[int] = set()
"""The standard descriptors that we no longer use ourselves, and so may point elsewhere."""


class _WaitingFile(io.FileIO):
    """The pipe stays as it is: others share it, and any of them could change it back."""

    def write(self, data: Any) -> int:
        while (count := super().write(data)) is None:
            select.select([], [self], [])
        return count


def reopen_outputs() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if not IS_POSIX:
        return
    for name in ("stdout", "stderr"):
        old = getattr(sys, name)
        if old is not None and old is getattr(sys, f"__{name}__"):
            file = io.BufferedWriter(_WaitingFile(os.dup(old.fileno()), "w", closefd=False))
            by_line = old.line_buffering or old.write_through
            new = io.TextIOWrapper(file, old.encoding, old.errors, line_buffering=by_line)
            setattr(sys, name, new)
            moved.add(old.fileno())


@contextmanager
def blocking_input() -> Iterator[None]:
    if not IS_POSIX or sys.__stdin__ is None or os.get_blocking(0):
        yield
        return
    os.set_blocking(0, True)
    try:
        yield
    finally:
        os.set_blocking(0, False)
