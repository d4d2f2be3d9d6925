"""What every kind of store is read as: places, each with its bytes in chunks."""

import bz2
import gzip
import io
import lzma
import shutil
import zipfile
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any

Contents = Generator[tuple[str, Iterable[bytes]], None, None]
"""A place may come many times. Its chunks are to be read before the next is asked for."""

CHUNK_BYTES = 2**20

_PACKED: dict[bytes, Callable[[Any], io.BufferedIOBase]] = {
    b"\x1f\x8b\x08": lambda file: gzip.GzipFile(fileobj=file),
    **{b"BZh%d1AY&SY" % level: bz2.BZ2File for level in range(1, 10)},
    b"\xfd7zXZ\0": lzma.LZMAFile,
}
_ZIP = b"PK\x03\x04"
_OPAQUE = {b"\x28\xb5\x2f\xfd": "Zstandard", b"\x04\x22\x4d\x18": "LZ4"}


class Unsearchable(Exception):
    """Its message holds no content of the store's."""


def chunks_of(file: io.BufferedReader, name: str) -> Iterator[bytes]:
    """Unpacked, if it is packed. What we cannot unpack could hold anything."""
    start = file.peek(16)
    for magic, packing in _OPAQUE.items():
        if start.startswith(magic):
            raise Unsearchable(f"{name} is packed as {packing}")
    if start.startswith(_ZIP):
        yield from _members(file, name)
        return
    unpack = next((opener for magic, opener in _PACKED.items() if start.startswith(magic)), None)
    source = unpack(file) if unpack else file
    yield from iter(lambda: source.read(CHUNK_BYTES), b"")


def _members(file: io.BufferedReader, name: str) -> Iterator[bytes]:
    with SpooledTemporaryFile(CHUNK_BYTES) as copy:  # its index is at its end
        shutil.copyfileobj(file, copy)
        try:
            with zipfile.ZipFile(copy) as archive:
                for member in archive.infolist():
                    yield member.filename.encode()
                    with archive.open(member) as opened:
                        yield from iter(partial(opened.read, CHUNK_BYTES), b"")
        except (zipfile.BadZipFile, RuntimeError):  # the latter for a password, or a rare method
            raise Unsearchable(f"{name} is a ZIP file that cannot be opened") from None
