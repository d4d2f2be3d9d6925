"""Reads a server's answer, whole or line by line, within limits that bound our memory."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from typing import Any

import aiohttp

from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.records import Exchange
from stationcheck.jsondata import MAX_DEPTH, is_too_deep, parse_json

# Both count what decompression yields. Many small answers can be in flight, but few large ones.
SMALL_ANSWER_BYTES = 2 * 2**20
LARGE_ANSWER_BYTES = 16 * 2**20

_MOST_VALUES = 100_000  # "{}," takes 3 bytes on the wire and 70 in memory
_LINES_IN_A_TURN = 200
_EVIDENCE_BYTES = 2**15  # more than a report shows, so that redaction sees past the cut


@dataclass(frozen=True)
class Response:
    exchange: Exchange
    json: Any
    """None if the body is not JSON."""
    json_fault: str | None
    maybe_repeated: bool = False
    """An earlier attempt got 503, which does not promise that it had no effect."""


class Oversized(Inconclusive):
    """A body, or one line of a stream, ran past the limit."""


@dataclass
class OpenResponse:
    head: Exchange
    _content: aiohttp.StreamReader
    _most_bytes: int
    maybe_repeated: bool = False
    _whole: Response | None = None
    _start: bytearray = field(default_factory=bytearray)

    @property
    def so_far(self) -> Exchange:
        if self._whole:
            return self._whole.exchange
        return replace(self.head, response_body=excerpt(self._start))

    async def _chunks(self) -> AsyncIterator[bytes]:
        async for chunk in self._content.iter_any():
            self._start += chunk[: _EVIDENCE_BYTES - len(self._start)]
            yield chunk

    async def whole(self) -> Response:
        if self._whole is None:
            content = bytearray()
            async for chunk in self._chunks():
                content += chunk
                self._bound(content, "the answer")
            self._whole = self._parse(content)
        return self._whole

    async def lines(self) -> AsyncIterator[Response]:
        """Each line of NDJSON as a response of its own. aiohttp's own reader caps a line low."""
        line = bytearray()
        async for chunk in self._chunks():
            *ends, rest = chunk.split(b"\n")
            for number, end in enumerate(ends, 1):
                if number % _LINES_IN_A_TURN == 0:
                    await asyncio.sleep(0)
                line += end
                if line and not line.isspace():
                    yield self._parse(line)
                line.clear()
            line += rest
            self._bound(line, "a line of the answer")
            await asyncio.sleep(0)  # a flood must not starve the deadline
        if line and not line.isspace():
            yield self._parse(line)

    def _bound(self, content: bytearray, what: str) -> None:
        if len(content) > self._most_bytes:
            packed = " once decompressed" if self.head.header("Content-Encoding") else ""
            evidence = replace(self.head, response_body=excerpt(content))
            content.clear()  # the traceback would keep it alive
            limit = f"{self._most_bytes >> 20} MiB{packed}"
            raise Oversized(f"{what} to {self.head.request} is over {limit}", evidence)

    def _parse(self, content: bytearray) -> Response:
        return parsed(self.head, content, maybe_repeated=self.maybe_repeated)


def parsed(head: Exchange, content: bytes | bytearray, *, maybe_repeated: bool = False) -> Response:
    """Raises Inconclusive for JSON that is past our limits."""
    exchange = replace(head, response_body=excerpt(content))
    if len(content) > _MOST_VALUES and sum(map(content.count, b",[{")) > _MOST_VALUES:
        excess = f"more than {_MOST_VALUES:,} JSON values"
        raise Inconclusive(f"the answer to {exchange.request} holds {excess}", exchange)
    try:
        return Response(exchange, parse_json(bytes(content)), None, maybe_repeated)
    except ValueError as error:
        if is_too_deep(error):
            excess = f"nested more than {MAX_DEPTH} deep"
            raise Inconclusive(f"the answer to {exchange.request} is {excess}", exchange) from None
        return Response(exchange, None, str(error), maybe_repeated)


def excerpt(content: bytes | bytearray) -> str:
    return content[:_EVIDENCE_BYTES].decode(errors="replace")
