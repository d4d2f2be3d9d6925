"""Whether a JSON text will fit into memory once it is parsed."""

import re
from pathlib import Path

from stationcheck.errors import FileError
from stationcheck.memory import has_room

SURELY_SMALL = 2**20
"""Bytes of JSON that need no `require_room`."""

_MOST_GROWTH = 48  # of a parsed value over its text
_NAME = re.compile(rb'"[^"]*+"\s*+:')
# The parser holds a name once, if it is short and one of few.
_FEW_NAMES, _SHORT_NAME = 1000, 64


class NoRoom(FileError):
    """Nothing is known to be wrong with the document."""


def require_room(data: bytes, file: Path) -> None:
    """Raises NoRoom."""
    if len(data) <= SURELY_SMALL or has_room(len(data) * _MOST_GROWTH):
        return
    is_narrow = data.isascii() and b"\\u" not in data
    pieces = (data[start : start + 2**20] for start in range(0, len(data), 2**20))
    size = sum(_of_values(piece) + _of_characters(piece, is_narrow) for piece in pieces)
    if not has_room(size):
        cause = f"its values may take {size >> 20:,} MiB of memory, and there is not that much"
        raise NoRoom(file, 1, 1, cause)


def _of_values(piece: bytes) -> int:
    """Rather too much than too little, by the sizes of CPython's objects."""
    count, names = piece.count, _NAME.findall(piece)
    values, empty, strings = count(b",") + 1, count(b"{}"), count(b'"') // 2 - len(names)
    numbers = max(values - empty - strings, 0)
    fractions = min(numbers, count(b".") + count(b"e") + count(b"E"))
    different = set(names)
    are_shared = len(different) <= _FEW_NAMES and all(len(n) <= _SHORT_NAME for n in different)
    return (
        (192 * count(b"{") - 128 * empty + 96 * count(b"["))
        + (24 * values + 64 * strings + 32 * numbers + 80 * fractions)
        + len(names) * (16 if are_shared else 176)
    )


def _of_characters(piece: bytes, is_narrow: bool) -> int:
    """The widest character of a string sets the width of all, and escapes cost a copy."""
    if b'"' not in piece:  # it may lie within a very long string
        return len(piece) * (2 if is_narrow else 6)
    if b"\xf0" in piece or b"\\ud" in piece.lower():
        return len(piece) * 4
    return len(piece) * (1 if piece.isascii() and b"\\u" not in piece else 2)
