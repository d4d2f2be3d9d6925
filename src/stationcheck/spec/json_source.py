"""Reads a JSON file and finds where its values stand."""

import json
import re
from array import array
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from stationcheck.errors import FileError
from stationcheck.jsondata import MAX_DEPTH, JsonPath, is_too_deep, parse_json
from stationcheck.spec.json_memory import require_room
from stationcheck.textfile import Lines

_PARSER_MESSAGE = re.compile(r"(.*) at line (\d+) column (\d+)", re.DOTALL)
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_NOT_A_NUMBER = re.compile(r"[-+]?(NaN|Infinity)")
# It keeps little but strings, since it is for reading names and for passing over values.
_read_value = json.JSONDecoder(parse_float=bool, parse_int=bool, object_pairs_hook=bool).raw_decode


def parse(text: str, file: Path, *, exact: bool = False) -> Any:
    data = text.encode()
    require_room(data, file)
    try:
        return parse_json(data, exact=exact)
    except ValueError as error:
        raise syntax_error(error, text, file) from None


def syntax_error(error: ValueError, text: str, file: Path) -> FileError:
    found = _PARSER_MESSAGE.fullmatch(str(error))
    cause, number, byte = found.groups() if found else (str(error), "1", "1")
    line = Lines(text).line(int(number))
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
    """A container is scanned once, and only as far as the last value that is asked for."""

    def __init__(self, text: str) -> None:
        self._text, self._lines = text, Lines(text)
        self._scans: dict[int, Iterator[int]] = {}
        self._items: dict[int, array[int]] = {}
        self._members: dict[int, dict[str, int]] = {}

    def of(self, path: JsonPath) -> tuple[int, int]:
        """Line and column of the member or item at `path`, or of its nearest ancestor."""
        place = value = self._next_token(0)
        for part in map(str, path):
            if value not in self._scans:
                self._scans[value] = self._scan(value)
            is_object = self._text[value] == "{"
            child = self._member(value, part) if is_object else self._item(value, part)
            if child is None:
                break
            place, value = child, self._after(child) if is_object else child
        return self._lines.place_of(place)

    def _member(self, container: int, name: str) -> int | None:
        found = self._members.setdefault(container, {})
        while name not in found and (offset := next(self._scans[container], None)):
            found[_read_value(self._text, offset)[0]] = offset
        return found.get(name)

    def _item(self, container: int, index: str) -> int | None:
        if not index.isdecimal():
            return None
        found = self._items.setdefault(container, array("q"))
        found.extend(islice(self._scans[container], max(int(index) + 1 - len(found), 0)))
        return found[int(index)] if int(index) < len(found) else None

    def _scan(self, container: int) -> Iterator[int]:
        text, offset = self._text, self._next_token(container + 1)
        while text[container] in "{[" and text[offset] not in "}]":
            yield offset
            offset = self._after(self._after(offset) if text[container] == "{" else offset)

    def _after(self, offset: int) -> int:
        return self._next_token(_read_value(self._text, offset)[1])

    def _next_token(self, offset: int) -> int:
        gap = _BETWEEN_VALUES.match(self._text, offset)
        return gap.end() if gap else offset
