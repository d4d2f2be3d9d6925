"""The compressed formats: how each shows in a run of bytes, and how it is unpacked."""

import bz2
import lzma
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

HEAD_BYTES = 2**11
"""Enough to open any stream. Deflate makes at most 2 MB of it."""

DAMAGE = (zlib.error, lzma.LZMAError, OSError, struct.error)

_OUTPUT_BYTES = 2**18
_LZMA_MEMORY = 2**28
_SHORTEST_TEXT = 15
_RAW, _ZLIB, _GZIP = -15, 15, 31

_ZIP = b"PK\x03\x04"
_ZIP_HEADER = struct.Struct("<6xHH12xIHH")
_ZIP_ENCRYPTED, _ZIP_LZMA_HAS_END = 1, 2
_ZIP_STORED, _ZIP_DEFLATE, _ZIP_BZIP2, _ZIP_LZMA = 0, 8, 12, 14

# All but the last two are long enough not to occur by chance in gigabytes of audio or ciphertext.
_SIGNATURES = {
    "gzip": rb"\x1f\x8b\x08[\x00-\x1f]....[\x00\x02\x04][\x00-\x13\xff]",
    "bzip2": rb"BZh[1-9]1AY&SY",
    "xz": rb"\xfd7zXZ\x00",
    "LZMA": rb"\x5d\x00\x00..\xff{8}\x00",
    "ZIP": rb"PK\x03\x04[\x00-\x3f][\x00-\x14]..[\x00-\x63]\x00",
    # A frame's header in each of its lengths, then a block of at most 128 KiB.
    "Zstandard": rb"\x28\xb5\x2f\xfd(?:[\x00\x04\x20\x24].|[\x60\x64]..|[\x40\x44]...|"
    rb"[\xa0\xa4]....|[\x80\x84].....)..[\x00-\x10]",
    "LZ4": rb"\x04\x22\x4d\x18[\x40-\x7f][\x40\x50\x60\x70]",
    "Snappy": rb"\xff\x06\x00\x00sNaPpY|\x82SNAPPY\x00",
    "7z": rb"7z\xbc\xaf\x27\x1c\x00",
    "RAR": rb"Rar!\x1a\x07[\x00\x01]",
    "rare gzip": rb"\x1f\x8b\x08",
    "zlib": rb"\x78[\x01\x5e\x9c\xda]",
}
_PATTERNS = {name: re.compile(pattern, re.DOTALL) for name, pattern in _SIGNATURES.items()}
SIGNATURE = re.compile(b"|".join(_SIGNATURES.values()), re.DOTALL)

_OPAQUE = ("Zstandard", "LZ4", "Snappy", "7z", "RAR")
_MAGIC = {b"\x28\xb5\x2f\xfd": "Zstandard", b"\x04\x22\x4d\x18": "LZ4", _ZIP: "ZIP"}


class Opaque(Exception):
    """What we cannot unpack could hold anything."""


@dataclass
class Stream:
    name: str
    decompressor: Any
    header_bytes: int = 0

    @property
    def is_certain(self) -> bool:
        """Whether its first bytes are more than chance."""
        return self.name not in ("deflate", "zlib", "rare gzip")

    @property
    def has_ended(self) -> bool:
        return bool(self.decompressor.eof)

    @property
    def unused_bytes(self) -> int:
        return len(self.decompressor.unused_data)

    def unpack(self, piece: bytes) -> Iterator[bytes]:
        piece, self.header_bytes = (
            piece[self.header_bytes :],
            max(self.header_bytes - len(piece), 0),
        )
        if not hasattr(self.decompressor, "needs_input"):
            yield self.decompressor.decompress(piece)
            return
        yield self.decompressor.decompress(piece, _OUTPUT_BYTES)
        while not (self.decompressor.needs_input or self.has_ended):
            yield self.decompressor.decompress(b"", _OUTPUT_BYTES)


def signed_stream(head: bytes) -> Stream | None:
    """The stream whose signature `head` starts with. A ZIP member may need no unpacking."""
    match name := next((n for n, pattern in _PATTERNS.items() if pattern.match(head)), None):
        case "gzip" | "rare gzip":
            return Stream(name, zlib.decompressobj(_GZIP))
        case "zlib":
            return Stream(name, zlib.decompressobj(_ZLIB))
        case "bzip2":
            return Stream(name, bz2.BZ2Decompressor())
        case "xz" | "LZMA":
            return Stream(name, lzma.LZMADecompressor(memlimit=_LZMA_MEMORY))
        case "ZIP":
            with suppress(*DAMAGE):
                return _zip_member(head)
    if name in _OPAQUE:
        raise Opaque(f"is packed as {name}")
    return None


def unsigned_stream(head: bytes) -> Stream | None:
    """Deflate without a signature to look for, which only a trial at a value's start can show."""
    if head[:64].isascii():
        return None
    has_header = head[0] & 0x8F == 0x08 and int.from_bytes(head[:2]) % 31 == 0
    for window in (_ZLIB, _RAW) if has_header else (_RAW,):
        try:
            if len(zlib.decompressobj(window).decompress(head, 2**12)) >= _SHORTEST_TEXT:
                return Stream("deflate", zlib.decompressobj(window))
        except zlib.error:
            continue
    return None


def refuse_unknown_header(head: bytes) -> None:
    """At the start of a file or a value, four bytes are signature enough."""
    if (name := _MAGIC.get(head[:4])) and not _PATTERNS[name].match(head):
        raise Opaque(f"is packed as {name}, and cannot be opened")


def is_archive(head: bytes) -> bool:
    return any(_PATTERNS[name].match(head) for name in ("gzip", "bzip2", "xz", "LZMA", "ZIP"))


def _zip_member(head: bytes) -> Stream | None:
    """By its own header, as the index is at the file's end, and may leave members out."""
    flags, method, size, *lengths = _ZIP_HEADER.unpack_from(head)
    start = _ZIP_HEADER.size + sum(lengths)
    if flags & _ZIP_ENCRYPTED:
        raise Opaque("is a ZIP file with a password")
    if method == _ZIP_STORED:
        return None
    if method == _ZIP_DEFLATE:
        return Stream("ZIP", zlib.decompressobj(_RAW), start)
    if method == _ZIP_BZIP2:
        return Stream("ZIP", bz2.BZ2Decompressor(), start)
    if method == _ZIP_LZMA and len(properties := head[start + 4 : start + 9]) == 5:
        decompressor = lzma.LZMADecompressor(lzma.FORMAT_ALONE, _LZMA_MEMORY)
        length = struct.pack("<q", -1 if flags & _ZIP_LZMA_HAS_END else size)
        decompressor.decompress(properties + length)
        return Stream("ZIP", decompressor, start + 9)
    raise Opaque("is a ZIP file with a method that we cannot unpack")
