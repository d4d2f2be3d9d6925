"""Errors in words that a user can act on."""

import difflib
import importlib
import traceback
import unicodedata
from collections.abc import Iterable
from pathlib import Path


class UsageError(Exception):
    """Bad arguments or configuration. It ends the command with exit code 2."""


class FileError(UsageError):
    """A fault at a place in one of the user's files."""

    def __init__(
        self, file: object, line: int, column: int, cause: str, path: tuple[str | int, ...] = ()
    ) -> None:
        super().__init__(f"{file}:{line}:{column}: {cause}")
        self.file, self.line, self.column, self.cause, self.path = file, line, column, cause, path


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no known name is close."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""


def describe_exception(error: BaseException) -> str:
    """One line in place of a traceback."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


def describe_foreign_exception(error: BaseException) -> str:
    """For the user's code that we called: the place is the last one in the file that we entered."""
    files = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
    ours = (str(Path(__file__).parent), str(Path(importlib.__file__).parent), "<")
    theirs = [(file, line) for file, line in files if not file.startswith(ours)]
    places = [f" ({Path(file).name}:{line})" for file, line in theirs if file == theirs[0][0]]
    return f"{type(error).__name__}: {error}{places[-1] if places else ''}"


def printable(text: str) -> str:
    """Spells out escapes and other controls, so that no server can drive the terminal."""
    return "".join(
        c if c.isprintable() or unicodedata.category(c) == "Zs" else ascii(c)[1:-1] for c in text
    )
