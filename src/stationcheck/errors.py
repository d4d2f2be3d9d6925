"""Mistakes that the user can mend. Each ends the command with exit code 2."""

import difflib
from collections.abc import Iterable


class UsageError(Exception):
    """Bad arguments or configuration."""


class FileError(UsageError):
    """A fault at a place in one of the user's files."""

    def __init__(self, file: object, line: int, column: int, cause: str) -> None:
        super().__init__(f"{file}:{line}:{column}: {cause}")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no known name is close."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""
