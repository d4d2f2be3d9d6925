"""Reads a file that a user wrote, and finds its lines."""

from bisect import bisect_left
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from stationcheck.errors import FileError, UsageError

_BLOCK = 4096  # characters


def read_bytes(file: Path, limit_mib: int) -> bytes:
    try:
        with file.open("rb") as opened:
            data = read_at_most(opened, limit_mib * 2**20 + 1)
    except OSError as error:
        raise UsageError(f"{file}: cannot be read: {error.strerror}") from None
    if len(data) > limit_mib * 2**20:
        raise FileError(file, 1, 1, f"larger than the limit of {limit_mib} MiB")
    return data


def read_at_most(file: BinaryIO, limit: int) -> bytes:
    """`read(limit)` would set aside that much for every small file."""
    chunks, size = [file.read(2**16)], 2**16
    while len(chunks[-1]) == size and (total := sum(map(len, chunks))) < limit:
        size = min(total, limit - total)
        chunks.append(file.read(size))
    return b"".join(chunks)


def as_text(data: bytes, file: Path) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode()
        line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
        raise FileError(file, line, column, "not UTF-8 text; save the file as UTF-8") from None


class Lines:
    """The lines of a text, in memory that does not grow with their number."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._asked: dict[int, str] = {}

    def place_of(self, offset: int) -> tuple[int, int]:
        """Line and column."""
        block = offset // _BLOCK
        breaks, start = self._advanced(self._blocks[block], block * _BLOCK, offset)
        return breaks + 1, offset - start + 1

    def line(self, number: int) -> str:
        """Without its end. Empty if there is no such line."""
        if number not in self._asked:
            text, block = self._text, bisect_left(self._blocks, (number - 1, -1)) - 1
            breaks, start = self._blocks[max(block, 0)]
            for _ in range(number - 1 - breaks):
                start = text.find("\n", start) + 1
                if not start:
                    return ""
            end = text.find("\n", start)
            self._asked[number] = text[start : end if end >= 0 else None].removesuffix("\r")
        return self._asked[number]

    @cached_property
    def _blocks(self) -> list[tuple[int, int]]:
        """For each block: the line breaks before it, and where its first line starts."""
        blocks = [(0, 0)]
        for offset in range(0, len(self._text), _BLOCK):
            blocks.append(self._advanced(blocks[-1], offset, offset + _BLOCK))
        return blocks

    def _advanced(self, known: tuple[int, int], start: int, end: int) -> tuple[int, int]:
        breaks = self._text.count("\n", start, end)
        return known[0] + breaks, self._text.rfind("\n", start, end) + 1 if breaks else known[1]
