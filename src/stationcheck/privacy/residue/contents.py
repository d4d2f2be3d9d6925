"""What every kind of store is read as: places, each with its bytes in chunks."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any

Contents = Generator[tuple[str, Iterable[bytes]], None, None]
"""A place may come many times. Its chunks are to be read before the next is asked for."""

CHUNK_BYTES = 2**20

_PACKED: dict[bytes, Callable[[Any], io.BufferedIOBase]] = {
    b"\x1f\x8b\x08": lambda file: gzip.GzipFile(fileobj=file),
    b"BZh91AY&SY": bz2.BZ2File,
    b"\xfd7zXZ\0": lzma.LZMAFile,
}
_OPAQUE = {b"PK\x03\x04": "ZIP", b"\x28\xb5\x2f\xfd": "Zstandard", b"\x04\x22\x4d\x18": "LZ4"}


class Unsearchable(Exception):
    """Its message holds no content of the store's."""


def chunks_of(file: io.BufferedReader, name: str, *, strict: bool = False) -> Iterator[bytes]:
    """Unpacked, if it is packed. `strict` refuses what we cannot unpack."""
    start = file.peek(16)
    for magic, packing in _OPAQUE.items():
        if strict and start.startswith(magic):
            raise Unsearchable(f"{name} is packed as {packing}")
    unpack = next((opener for magic, opener in _PACKED.items() if start.startswith(magic)), None)
    source = unpack(file) if unpack else file
    return iter(lambda: source.read(CHUNK_BYTES), b"")
