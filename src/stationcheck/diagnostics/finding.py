"""One finding at a place in a file."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from stationcheck.errors import FileError
from stationcheck.jsondata import JsonPath


class Severity(StrEnum):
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
    def of_error(cls, rule: str, error: FileError, lines: list[str]) -> Self:
        place = (str(error.file), error.line, error.column, error.path)
        return cls(rule, Severity.ERROR, *place, error.cause, line_at(lines, error.line))


def line_at(lines: list[str], number: int) -> str:
    return lines[number - 1].removesuffix("\r") if 0 < number <= len(lines) else ""
