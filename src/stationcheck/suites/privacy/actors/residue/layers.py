"""Shows a place's bytes as they are, and under every layer of packing, base64 and hex."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from stationcheck.suites.privacy.actors.residue.canaries import OVERLAP
from stationcheck.suites.privacy.actors.residue.contents import Unsearchable, Value
from stationcheck.suites.privacy.actors.residue.encoded_runs import BASE64, HEX, Runs
from stationcheck.suites.privacy.actors.residue.packings import (
    DAMAGE,
    HEAD_BYTES,
    SIGNATURE,
    Opaque,
    Stream,
    is_archive,
    refuse_unknown_header,
    signed_stream,
    unsigned_stream,
)

_WINDOW_BYTES = 2**17
_MOST_PACKINGS, _MOST_ENCODINGS = 8, 3
# One layer of deflate stays below 1,032 to 1.
_MOST_GROWTH, _SPARE_BYTES = 2000, 2**26

Look = Callable[[bytes], None]


class Unpacker:
    """For one store, whose places share the spare bytes: many small bombs cost what one does."""

    def __init__(self) -> None:
        self._allowed = _SPARE_BYTES

    def show(self, place: str, values: Iterable[Value], look: Look) -> None:
        """The pieces of one layer overlap, so that no word is cut."""
        self._allowed = min(self._allowed, _SPARE_BYTES)
        layer = _Layer(_Setting(look, self._spend))
        try:
            for value in values:
                layer.begin(is_whole=True)
                for chunk in [value] if isinstance(value, bytes) else value:
                    self._allowed += _MOST_GROWTH * len(chunk)
                    layer.feed(chunk)
            layer.close()
        except Opaque as opaque:
            raise Unsearchable(f"{place} {opaque}") from None

    def _spend(self, size: int) -> None:
        self._allowed -= size
        if self._allowed < 0:
            raise Opaque(f"unpacks to more than {_MOST_GROWTH:,} times its size")


@dataclass(frozen=True)
class _Setting:
    look: Look
    spend: Callable[[int], None]
    packings: int = 0
    encodings: int = 0
    """Since the last packing."""


class _Layer:
    """A row of values. What is packed or encoded in them goes on to layers of its own."""

    def __init__(self, setting: _Setting) -> None:
        self._setting = setting
        self._data = bytearray()
        self._shown = self._at = 0
        self._starts = deque[tuple[int, bool]]()
        self._in_archive = False
        """The present value is surely packed, so damage to it is no chance likeness."""
        self._stream: Stream | None = None
        self._retry_at = 0
        """Where the search for signatures goes on, should the stream turn out to be none."""
        self._ended_at, self._is_new_output = -1, True
        self._unpacked: _Layer | None = None
        self._runs = [Runs(BASE64), Runs(HEX)] if setting.encodings < _MOST_ENCODINGS else []
        self._decoded: dict[tuple[Runs, int], _Layer] = {}

    def begin(self, *, is_whole: bool) -> None:
        """`is_whole` says that a value really starts here, and that we get all of it."""
        self._data.append(0)
        self._starts.append((len(self._data), is_whole))

    def feed(self, chunk: bytes) -> None:
        for at in range(0, len(chunk), _WINDOW_BYTES):
            self._data += chunk[at : at + _WINDOW_BYTES]
            if len(self._data) >= _WINDOW_BYTES:
                self._work(is_last=False)

    def close(self) -> None:
        self._work(is_last=True)
        for inner in (self._unpacked, *self._decoded.values()):
            if inner:
                inner.close()

    def _work(self, *, is_last: bool) -> None:
        data = bytes(self._data)
        self._setting.look(data[max(self._shown - OVERLAP, 0) :])
        self._decode(data[self._shown :], is_last)
        done = len(data) if is_last else len(data) - HEAD_BYTES
        self._unpack(data, done, is_last)
        del self._data[:done]
        self._shown, self._at = HEAD_BYTES, self._at - done
        self._retry_at = max(self._retry_at - done, 0)
        self._ended_at -= done
        self._starts = deque((start - done, is_whole) for start, is_whole in self._starts)

    def _decode(self, text: bytes, is_last: bool) -> None:
        for runs in self._runs:
            for offset, decoded, starts in runs.decode(text, is_last=is_last):
                if (runs, offset) not in self._decoded:
                    deeper = replace(self._setting, encodings=self._setting.encodings + 1)
                    self._decoded[runs, offset] = _Layer(deeper)
                inner = self._decoded[runs, offset]
                inner._starts += ((len(inner._data) + start, False) for start in starts)
                inner.feed(decoded)

    def _unpack(self, data: bytes, limit: int, is_last: bool) -> None:
        """Up to `limit`, past which there may be too little to know a stream by."""
        while self._at < limit:
            end = min(self._starts[0][0] - 1, len(data)) if self._starts else len(data)
            if self._stream:
                self._follow(self._stream, data[self._at : min(self._at + HEAD_BYTES, end)])
                if self._stream and self._at == end and (is_last or end < len(data)):
                    self._give_up(self._stream)
            elif self._at >= end:
                self._enter_value(data)
            elif (found := SIGNATURE.search(data, self._at, end)) and found.start() < limit:
                self._at, self._retry_at = found.start(), found.start() + 1
                self._open(signed_stream(data[self._at : self._at + HEAD_BYTES]))
            else:
                self._at = min(end, limit)

    def _enter_value(self, data: bytes) -> None:
        self._at, is_whole = self._starts.popleft()
        end = self._starts[0][0] - 1 if self._starts else len(data)
        head = data[self._at : min(self._at + HEAD_BYTES, end)]
        if is_whole:
            refuse_unknown_header(head)
        is_signed = SIGNATURE.match(head)
        self._in_archive = bool(is_whole and is_signed and is_archive(head))
        if not is_signed and (stream := unsigned_stream(head)):
            self._retry_at = self._at
            self._open(stream)

    def _open(self, stream: Stream | None) -> None:
        self._stream = stream
        # A stream right behind another is its next member, and goes on with the same value.
        self._is_new_output = self._is_new_output or self._at != self._ended_at
        if not stream:
            self._at = self._retry_at

    def _follow(self, stream: Stream, piece: bytes) -> None:
        self._setting.spend(len(piece))
        try:
            for output in filter(None, stream.unpack(piece)):
                self._pass_on(output, is_whole=stream.is_certain and self._in_archive)
        except DAMAGE:
            self._give_up(stream)
            return
        self._at += len(piece)
        if stream.has_ended and stream.name == "deflate":  # no checksum says that it was one
            self._give_up(stream)
        elif stream.has_ended:
            self._stream, self._at = None, self._at - stream.unused_bytes
            self._ended_at = self._at

    def _pass_on(self, output: bytes, *, is_whole: bool) -> None:
        setting = self._setting
        setting.spend(len(output))
        if setting.packings == _MOST_PACKINGS:
            raise Opaque(f"is packed more than {_MOST_PACKINGS} layers deep")
        if not self._unpacked:
            self._unpacked = _Layer(replace(setting, packings=setting.packings + 1, encodings=0))
        if self._is_new_output:
            self._unpacked.begin(is_whole=is_whole)
        self._is_new_output = False
        self._unpacked.feed(output)

    def _give_up(self, stream: Stream) -> None:
        """What it gave so far has been passed on, and its bytes are searched for others."""
        if stream.is_certain and self._in_archive:
            raise Opaque(f"is packed as {stream.name}, and is damaged or cut short")
        self._stream, self._at = None, self._retry_at
