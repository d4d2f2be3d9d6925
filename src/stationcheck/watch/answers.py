"""Puts an answer's pieces together: into one body, or into the lines of a stream."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from stationcheck.arkret.overheard import STREAMS, Overheard
from stationcheck.watch.events import MOST_BODY_BYTES, Miss

_ANY_ZLIB_HEADER = zlib.MAX_WBITS | 32
_STEP_BYTES = 2**18


@dataclass
class Answer:
    request: Overheard
    pending: bytearray = field(default_factory=bytearray)
    """The body so far, or of a stream the last line."""
    miss: Miss | None = None

    def __post_init__(self) -> None:
        head = self.request.head
        coding = (head.header("Content-Encoding") or "identity").lower()
        is_packed = coding in ("gzip", "x-gzip", "deflate")
        self._unpacker = zlib.decompressobj(_ANY_ZLIB_HEADER) if is_packed else None
        self.miss = None if is_packed or coding == "identity" else Miss.ENCODED
        if head.header("Age") is not None:  # RFC 9111 §5.1: the Station did not make it now
            self.miss = Miss.CACHED
        self.is_stream = self.request.op in STREAMS and 200 <= head.status < 300

    def add(self, data: bytes) -> Iterator[bytes]:
        """Gives the lines that it completes."""
        for part in self._unpacked(data):
            *ends, rest = part.split(b"\n") if self.is_stream else [part]
            for end in ends:
                line, self.pending = self.pending + end, bytearray()
                if line.strip():
                    yield bytes(line)
            self.pending += rest
            if len(self.pending) > MOST_BODY_BYTES:
                self.miss = Miss.LARGE

    def _unpacked(self, data: bytes) -> Iterator[bytes]:
        """In steps, as a few bytes may unpack to gigabytes."""
        if not self._unpacker:
            yield from () if self.miss else (data,)
            return
        try:
            while not self.miss and (part := self._unpacker.decompress(data, _STEP_BYTES)):
                yield part
                data = self._unpacker.unconsumed_tail
        except zlib.error:
            self.miss = Miss.ENCODED
