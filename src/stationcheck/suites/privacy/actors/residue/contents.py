"""What every kind of store is read as: places, each with its values in chunks."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass

CHUNK_BYTES = 2**20

Value = bytes | Iterable[bytes]
"""A cell, a member or a file: whole, or in chunks."""

Contents = Generator[tuple[str, Iterable[Value]], None, None]
"""A place may come many times. Its values are to be read before the next is asked for."""


@dataclass(frozen=True)
class Reading:
    timeout: float
    """Of each wait for the store."""
    since: float
    """By `time.monotonic`. Nothing that was written before it can hold what we look for."""


class Unsearchable(Exception):
    """Its message holds no content of the store's."""
