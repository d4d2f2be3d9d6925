"""One finding at a place in a file."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from stationcheck.errors import FileError
from stationcheck.jsondata import JsonPath
from stationcheck.textfile import Lines

_LONGEST_MESSAGE = 1000


class Severity(StrEnum):
    """The gravest first."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    file: str
    line: int
    column: int
    path: JsonPath
    message: str
    source: str = ""
    """The whole line."""

    @classmethod
    def of_error(cls, rule: str, error: FileError, lines: Lines) -> Self:
        place = (str(error.file), error.line, error.column, error.path)
        return cls(rule, Severity.ERROR, *place, error.cause, lines.line(error.line))

    @property
    def short_message(self) -> str:
        if len(self.message) > _LONGEST_MESSAGE:
            return f"{self.message[:_LONGEST_MESSAGE]}..."
        return self.message


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def tally(counts: Counter[Severity]) -> str:
    parts = (counted(counts[severity], severity) for severity in Severity if counts[severity])
    return ", ".join(parts) or "no findings"
