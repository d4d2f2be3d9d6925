"""Reads a copy of one connection's bytes as HTTP/1, and has no way to change them."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus

from httptools import HttpParserUpgrade, HttpRequestParser, HttpResponseParser

from stationcheck.engine.verdicts.records import Exchange, Headers
from stationcheck.watch.events import MOST_BODY_BYTES, Closed, Miss, Missed, Opened, Piece, Sink

Wants = Callable[[str, str], object]
"""Given a method and a URL. No byte of any other exchange is kept."""

_MOST_HEAD_BYTES = 2**20
_MOST_PIPELINED = 1000
_FRAMING = ("content-length", "transfer-encoding")


class _NoBody(Exception):
    """The parser cannot be told that an answer is to HEAD."""


@dataclass
class _Request:
    method: str
    url: str
    headers: Headers
    started: float
    is_wanted: bool
    data: bytearray | None = field(default_factory=bytearray)
    is_whole: bool = False


class _Heads:
    """The callbacks that both parsers share."""

    def __init__(self) -> None:
        self.at, self.head_bytes = 0.0, 0
        self.on_message_begin()

    def on_message_begin(self) -> None:
        self.began, self.in_head = self.at, True
        self.fields: list[tuple[bytes, bytes]] = []

    def on_header(self, name: bytes, value: bytes) -> None:
        if self.in_head:  # and not a trailer
            self.fields.append((name, value))

    def arriving(self, data: bytes, at: float) -> None:
        self.at, self.head_bytes = at, self.head_bytes + len(data) if self.in_head else 0
        if self.head_bytes > _MOST_HEAD_BYTES:
            raise ValueError("a head with no end")

    def end_head(self) -> Headers:
        self.in_head, self.head_bytes = False, 0
        return tuple((n.decode("latin-1"), v.decode("latin-1").strip()) for n, v in self.fields)


class _Requests(_Heads):
    def __init__(self, scheme: str, wants: Wants) -> None:
        super().__init__()
        self._scheme, self._wants = scheme, wants
        self._parser = HttpRequestParser(self)
        self.waiting = deque[_Request]()

    def feed(self, data: bytes, at: float) -> None:
        self.arriving(data, at)
        try:
            self._parser.feed_data(data)
        except HttpParserUpgrade as offer:
            # A server may decline, but the parser has stopped. So it reads the head again, without.
            lines = [b"%s: %s" % pair for pair in self.fields if pair[0].lower() != b"upgrade"]
            start = b"%s %s HTTP/1.1" % (self._parser.get_method(), self._target)
            self.waiting.pop()
            self._parser = HttpRequestParser(self)
            self.at = self.began
            self._parser.feed_data(b"\r\n".join([start, *lines, b"", data[offer.args[0] :]]))

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._target = b""

    def on_url(self, part: bytes) -> None:
        self._target += part

    def on_headers_complete(self) -> None:
        headers, method = self.end_head(), self._parser.get_method().decode()
        url = self._target.decode(errors="replace")
        if url.startswith("/"):
            host = next((value for name, value in headers if name.lower() == "host"), "")
            url = f"{self._scheme}://{host}{url}"
        self._current = _Request(method, url, headers, self.began, bool(self._wants(method, url)))
        self.waiting.append(self._current)
        if len(self.waiting) > _MOST_PIPELINED:
            raise ValueError("requests with no answers")

    def on_body(self, part: bytes) -> None:
        request = self._current
        if request.data is None or len(request.data) + len(part) > MOST_BODY_BYTES:
            request.data = None
        elif request.is_wanted:
            request.data += part

    def on_message_complete(self) -> None:
        self._current.is_whole = True


class _Answers(_Heads):
    def __init__(self, waiting: deque[_Request], numbers: Iterator[int], sink: Sink) -> None:
        super().__init__()
        self._waiting, self._numbers, self._sink = waiting, numbers, sink
        self._parser = HttpResponseParser(self)
        self._number: int | None = None
        self._ends_with_connection = False

    def feed(self, data: bytes, at: float) -> None:
        self.arriving(data, at)
        try:
            self._parser.feed_data(data)
        except Exception as error:
            # What came with it would be the answer to a later request, and is lost.
            if not isinstance(error.__context__, _NoBody) or self._waiting:
                raise
            self._parser = HttpResponseParser(self)

    def on_headers_complete(self) -> None:
        headers, status = self.end_head(), self._parser.get_status_code()
        if status < HTTPStatus.OK:
            return
        request = self._waiting.popleft()
        self._ends_with_connection = all(name.lower() not in _FRAMING for name, _ in headers)
        self._open(request, status, headers)
        if request.method == "HEAD":
            self._close(None)
            raise _NoBody

    def on_body(self, part: bytes) -> None:
        if self._number is not None:
            self._sink(Piece(self._number, part, self.at))

    def on_message_complete(self) -> None:
        self._close(None)

    def end(self, at: float, *, by_the_server: bool) -> None:
        self.at = at
        self._close(None if by_the_server and self._ends_with_connection else Miss.CUT)
        while self._waiting:
            self._open(self._waiting.popleft(), 0, ())
            self._close(Miss.CUT)

    def _open(self, request: _Request, status: int, headers: Headers) -> None:
        if not request.is_wanted:
            self._sink(Missed(Miss.FOREIGN))
            return
        self._number = next(self._numbers)
        head = Exchange(request.method, request.url, request.headers, "", status, headers, "")
        data = bytes(request.data) if request.is_whole and request.data is not None else None
        self._sink(Opened(self._number, head, data, request.started))

    def _close(self, miss: Miss | None) -> None:
        number, self._number = self._number, None
        if number is not None:
            self._sink(Closed(number, self.at, miss))


class Tap:
    """None of its methods raises. What it cannot read, it counts and gives up."""

    def __init__(self, scheme: str, wants: Wants, numbers: Iterator[int], sink: Sink) -> None:
        self._requests, self._sink = _Requests(scheme, wants), sink
        self._answers = _Answers(self._requests.waiting, numbers, sink)
        self._has_ended = False

    def asked(self, data: bytes, at: float) -> None:
        self._feed(self._requests, data, at)

    def answered(self, data: bytes, at: float) -> None:
        self._feed(self._answers, data, at)

    def end(self, at: float, *, by_the_server: bool = False) -> None:
        if not self._has_ended:
            self._has_ended = True
            with suppress(Exception):
                self._answers.end(at, by_the_server=by_the_server)

    def _feed(self, reader: _Requests | _Answers, data: bytes, at: float) -> None:
        try:
            if not self._has_ended:
                reader.feed(data, at)
        except Exception:
            self._requests.waiting.clear()
            self.end(at)
            with suppress(Exception):
                self._sink(Missed(Miss.UNREADABLE))
