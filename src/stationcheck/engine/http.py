"""An HTTP client that does exactly what it is told, once.

By default aiohttp resends after a dropped connection, follows redirects, keeps cookies and queues
requests behind a pool limit. Each of those would falsify a verdict.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import aiohttp
from yarl import URL

from stationcheck import __version__
from stationcheck.engine.endings import Inconclusive, Unanswered
from stationcheck.engine.records import Exchange
from stationcheck.engine.waiting import waiting_for
from stationcheck.jsondata import parse_json

MAX_REPLY_BYTES = 16 * 2**20

_EVIDENCE_BYTES = 2**15  # more than a report shows, so that redaction sees past the cut
_IDLE_SECONDS = 1  # below any common server's keep-alive, so that it never closes under us
_SETTLE_SECONDS = 0.005
_STRAGGLER_SECONDS = 2


@dataclass(frozen=True)
class Response:
    exchange: Exchange
    json: Any
    """None if the body is not JSON."""
    json_fault: str | None


class Oversized(Inconclusive):
    """A body, or one line of a stream, ran past the limit."""


@dataclass(frozen=True)
class OpenResponse:
    head: Exchange
    _content: aiohttp.StreamReader

    async def whole(self) -> Response:
        content = bytearray()
        async for chunk in self._content.iter_any():
            content += chunk
            self._bound(content, "the answer")
        return self._parse(content)

    async def lines(self) -> AsyncIterator[Response]:
        """Each line of NDJSON as a response of its own. aiohttp's own reader caps a line low."""
        line = bytearray()
        async for chunk in self._content.iter_any():
            *ends, rest = chunk.split(b"\n")
            for end in ends:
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
        if len(content) > MAX_REPLY_BYTES:
            request = f"{self.head.method} {self.head.url.partition('?')[0]}"
            evidence = replace(self.head, response_body=_excerpt(content))
            raise Oversized(f"{what} to {request} is over {MAX_REPLY_BYTES >> 20} MiB", evidence)

    def _parse(self, content: bytearray) -> Response:
        exchange = replace(self.head, response_body=_excerpt(content))
        try:
            return Response(exchange, parse_json(bytes(content)), None)
        except ValueError as error:
            return Response(exchange, None, str(error))


class StartingGate:
    """Holds back the last byte of several requests, then lets all go at once.

    By then each is connected and the server has read its headers, so neither handshakes nor
    authentication spread the racers out.
    """

    def __init__(self, racers: int) -> None:
        self._missing = racers
        self._open = asyncio.Event()

    async def meter(self, body: bytes) -> AsyncIterator[bytes]:
        yield body[:-1]
        self._missing -= 1
        if not self._missing:
            asyncio.get_running_loop().call_later(_SETTLE_SECONDS, self._open.set)
        # A server that takes one connection at a time never lets the others arrive.
        with suppress(TimeoutError):
            async with asyncio.timeout(_STRAGGLER_SECONDS):
                await self._open.wait()
        self._open.set()
        yield body[-1:]


class HttpClient:
    async def __aenter__(self) -> Self:
        self._session = _new_session()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def reconnect(self) -> None:
        """Drops every pooled connection, as is due after the server has restarted."""
        stale, self._session = self._session, _new_session()
        await stale.close()

    async def send(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes = b"",
        gate: StartingGate | None = None,
    ) -> Response:
        """`url` goes out as given, so it must be percent-encoded already."""
        async with self.open(method, url, headers, body, gate) as answer:
            return await answer.whole()

    @asynccontextmanager
    async def open(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes = b"",
        gate: StartingGate | None = None,
    ) -> AsyncIterator[OpenResponse]:
        """Like `send`, for a body that is read as it comes."""
        sized = {**headers, "Content-Length": str(len(body))} if body else headers
        try:
            with waiting_for(f"the answer to {method} {url.partition('?')[0]}"):
                async with self._session.request(
                    method,
                    URL(url, encoded=True),
                    headers=sized,
                    data=gate.meter(body) if gate else body or None,
                    allow_redirects=False,
                ) as response:
                    sent, received = tuple(headers.items()), tuple(response.headers.items())
                    head = Exchange(
                        method, url, sent, _excerpt(body), response.status, received, ""
                    )
                    yield OpenResponse(head, response.content)
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            raise _transport_failure(method, url, error) from None


def _excerpt(content: bytes | bytearray) -> str:
    return content[:_EVIDENCE_BYTES].decode(errors="replace")


def _new_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),  # none: the case's deadline governs
        headers={"User-Agent": f"stationcheck/{__version__}"},
        middlewares=(_never_resend,),
    )


async def _never_resend(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp resends on its own exception types only, so they must not reach its loop."""
    try:
        return await send(request)
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise _transport_failure(request.method, str(request.url), error) from None


def _transport_failure(method: str, url: str, error: Exception) -> Inconclusive:
    origin, url = URL(url, encoded=True).origin(), url.partition("?")[0]
    if isinstance(error, aiohttp.ClientSSLError):
        return Unanswered(f"no TLS connection to {origin}: {error.__cause__}")
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return Unanswered(f"cannot connect to {origin}: the host name does not resolve")
    if isinstance(error, aiohttp.ClientConnectorError):
        cause = os.strerror(error.errno) if error.errno else str(error.os_error)
        return Unanswered(f"cannot connect to {origin}: {cause.lower()}")
    # The library's own words can quote headers, ours or the server's, cut anywhere.
    if isinstance(error, aiohttp.ClientConnectionError):
        return Inconclusive(f"the connection dropped before the answer to {method} {url}")
    return Inconclusive(f"the answer to {method} {url} is cut short or is not well-formed HTTP")
