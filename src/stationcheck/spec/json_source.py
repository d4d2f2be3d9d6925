"""Reads a JSON file and finds where its values stand."""

import json
import re
from bisect import bisect_right
from functools import cached_property
from pathlib import Path
from typing import Any

from stationcheck.errors import FileError
from stationcheck.jsondata import MAX_DEPTH, JsonPath, is_too_deep, parse_json

_PARSER_MESSAGE = re.compile(r"(.*) at line (\d+) column (\d+)", re.DOTALL)
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_NOT_A_NUMBER = re.compile(r"[-+]?(NaN|Infinity)")
_read_value = json.JSONDecoder(parse_float=str, parse_int=str).raw_decode


def parse(text: str, file: Path, *, exact: bool = False) -> Any:
    try:
        return parse_json(text.encode(), exact=exact)
    except ValueError as error:
        raise syntax_error(error, text, file) from None


def syntax_error(error: ValueError, text: str, file: Path) -> FileError:
    found = _PARSER_MESSAGE.fullmatch(str(error))
    cause, number, byte = found.groups() if found else (str(error), "1", "1")
    line = text.split("\n", int(number))[int(number) - 1]
    column = len(line.encode()[: max(int(byte) - 1, 0)].decode(errors="ignore")) + 1
    if is_too_deep(error):
        cause = f"nested more than {MAX_DEPTH} levels deep"
    elif "decimal.InvalidOperation" in cause:
        # The parser stands just past the number, which may be on the next line.
        number, column = (number, column) if byte != "0" else (str(int(number) - 1), 1)
        cause = "the exponent of a number is too large"
    elif word := _NOT_A_NUMBER.search(line, max(column - 2, 0), column + 8):
        cause = f"JSON has no {word[1]}"
    return FileError(file, int(number), column, f"not valid JSON: {cause}")


class Positions:
    """Each container is scanned once, however many of its values are asked for."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._children: dict[int, dict[str, int]] = {}

    def of(self, path: JsonPath) -> tuple[int, int]:
        """Line and column of the member or item at `path`, or of its nearest ancestor."""
        place = value = self._next_token(0)
        for part in path:
            if value not in self._children:
                self._children[value] = self._scan(value)
            child = self._children[value].get(str(part))
            if child is None:
                break
            place, value = child, child if self._text[value] == "[" else self._after(child)
        line = bisect_right(self._line_starts, place)
        return line, place - self._line_starts[line - 1] + 1

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self._text))]

    def _scan(self, container: int) -> dict[str, int]:
        text, children = self._text, dict[str, int]()
        offset = self._next_token(container + 1)
        while text[container] in "{[" and text[offset] not in "}]":
            if text[container] == "{":
                children[_read_value(text, offset)[0]] = offset
                offset = self._after(offset)
            else:
                children[str(len(children))] = offset
            offset = self._after(offset)
        return children

    def _after(self, offset: int) -> int:
        return self._next_token(_read_value(self._text, offset)[1])

    def _next_token(self, offset: int) -> int:
        gap = _BETWEEN_VALUES.match(self._text, offset)
        return gap.end() if gap else offset
