"""Reads a JSON file and finds where its values stand."""

import json
import re
from pathlib import Path
from typing import Any

from stationcheck.errors import FileError
from stationcheck.jsondata import JsonPath, parse_json

_PARSER_MESSAGE = re.compile(r"(.*) at line (\d+) column (\d+)", re.DOTALL)
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_read_value = json.JSONDecoder().raw_decode


def parse(text: str, file: Path) -> Any:
    try:
        return parse_json(text.encode())
    except ValueError as error:
        found = _PARSER_MESSAGE.fullmatch(str(error))
        cause, line, column = found.groups() if found else (str(error), "1", "1")
        raise FileError(file, int(line), max(int(column), 1), f"not valid JSON: {cause}") from None


def locate(text: str, path: JsonPath) -> tuple[int, int]:
    """Line and column of the value at `path`, or of its nearest ancestor that exists."""
    offset = _descend(text, path)
    return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)


def lines_of_items(text: str, path: JsonPath) -> list[int]:
    container = _descend(text, path)
    lines, line, counted, offset = [], 1, 0, _next_token(text, container + 1)
    while text[container] == "[" and text[offset] != "]":
        line, counted = line + text.count("\n", counted, offset), offset
        lines.append(line)
        offset = _next_token(text, _read_value(text, offset)[1])
    return lines


def _descend(text: str, path: JsonPath) -> int:
    offset = _next_token(text, 0)
    for part in path:
        child = _child_offset(text, offset, part)
        if child is None:
            break
        offset = child
    return offset


def _child_offset(text: str, container: int, wanted: str | int) -> int | None:
    if text[container] not in "{[":
        return None
    offset, index = _next_token(text, container + 1), 0
    while text[offset] not in "}]":
        name = index
        if text[container] == "{":
            name, end = _read_value(text, offset)
            offset = _next_token(text, end)
        if str(name) == str(wanted):
            return offset
        offset, index = _next_token(text, _read_value(text, offset)[1]), index + 1
    return None


def _next_token(text: str, offset: int) -> int:
    gap = _BETWEEN_VALUES.match(text, offset)
    return gap.end() if gap else offset
