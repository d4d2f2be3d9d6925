"""An HTTP client that does exactly what it is told, once.

By default aiohttp resends after a dropped connection, follows redirects, keeps cookies and queues
requests behind a pool limit. Each of those would falsify a verdict.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Self

import aiohttp
from aiohttp.connector import Connection
from yarl import URL

from stationcheck import __version__
from stationcheck.engine.http.pace import Pace
from stationcheck.engine.http.racing import StartingGate
from stationcheck.engine.http.responses import SMALL_ANSWER_BYTES, OpenResponse, excerpt
from stationcheck.engine.http.transcript import transcribe
from stationcheck.engine.http.transport import Origin, Transport, origin_of
from stationcheck.engine.http.transport_failures import (
    MOST_HEADER_BYTES,
    MOST_HEADERS,
    request_failure,
)
from stationcheck.engine.tasks.waiting import waiting_for
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.records import MARK, Exchange, Timed

_IDLE_SECONDS = 1  # below any common server's keep-alive, so that it never closes under us
_HANG_UP_SECONDS = 0.05


@dataclass(frozen=True)
class Outgoing:
    method: str
    url: str
    """It goes out as given, so it must be percent-encoded already."""
    headers: Callable[[], Mapping[str, str]]
    """Called for each attempt, since a proof of possession is good for one."""
    body: bytes = b""
    most_answer_bytes: int = SMALL_ANSWER_BYTES
    confidential: bool = False
    """Its answer may hold keys, so it stays out of every transcript."""
    meets_challenge: Callable[[Exchange], bool] = lambda _: False
    """Sees each answer's head. True if that asks for other headers, which `headers` now gives."""
    sender: str = ""
    is_a_poll: bool = False
    """The server may hold it, so its time says nothing of the server's load."""


class _Response(aiohttp.ClientResponse):
    transport: asyncio.Transport | None = None

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        self.transport = connection.transport
        return await super().start(connection)


class HttpClient:
    def __init__(self, transport: Transport, *, pooling: bool = True) -> None:
        self.transport = transport
        self._pooling = pooling
        self._answered: set[Origin] = set()
        self.on_exchange: Callable[[Timed], None] = lambda _: None
        self.pace = Pace()
        self.server: str | None = None
        """The first Server header of an answer that is no adapter's."""
        self._keeps_alive: dict[Origin, bool] = {}

    async def __aenter__(self) -> Self:
        self._pooled, self._unpooled = self._session(pooled=True), self._session(pooled=False)
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self._pooled.close()
        finally:  # a run may be cancelled at its very end
            await self._unpooled.close()

    async def reconnect(self) -> None:
        """Drops every pooled connection, as is due when the server restarts."""
        stale, self._pooled = self._pooled, self._session(pooled=True)
        await stale.close()

    @asynccontextmanager
    async def open(
        self, outgoing: Outgoing, gate: StartingGate | None = None
    ) -> AsyncIterator[OpenResponse]:
        method, body, url = outgoing.method, outgoing.body, URL(outgoing.url, encoded=True)
        origin, own = origin_of(url), outgoing.headers()
        extra = self.transport.headers_for(origin)
        size = {"Content-Length": str(len(body))} if body else {}
        session = self._pooled if self._keeps_alive.get(origin, self._pooling) else self._unpooled
        sent = (*own.items(), *((name, MARK) for name in extra))
        unanswered = Exchange(method, outgoing.url, sent, excerpt(body), 0, (), "", outgoing.sender)
        started, answer = time.time(), None
        try:
            with waiting_for(f"the answer to {unanswered.request}"):
                async with session.request(
                    method,
                    url,
                    headers={**extra, **own, **size},
                    data=gate.meter(body) if gate else body or None,
                    allow_redirects=False,
                ) as response:
                    self._answered.add(origin)
                    received = tuple(response.headers.items())
                    head = replace(unanswered, status=response.status, response_headers=received)
                    if not outgoing.confidential:
                        self.server = self.server or head.header("Server")
                    if not (outgoing.is_a_poll or outgoing.confidential or gate):
                        self.pace.note(time.time() - started)
                    answer = OpenResponse(head, response.content, outgoing.most_answer_bytes)
                    yield answer
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            raise self._failure(method, url, error) from None
        finally:
            if not outgoing.confidential:
                exchange = answer.so_far if answer else unanswered
                transcribe(timed := Timed(exchange, started, time.time() - started))
                self.on_exchange(timed)
        if self._pooling and origin not in self._keeps_alive and response.ok:
            await self._learn_keep_alive(origin, response)

    async def _learn_keep_alive(self, origin: Origin, first: aiohttp.ClientResponse) -> None:
        """Some servers hang up after each answer without saying so. A request that we sent into
        such a connection would be lost, and we may not send it again.
        """
        assert isinstance(first, _Response)
        await asyncio.sleep(_HANG_UP_SECONDS)
        stayed_open = first.transport is not None and not first.transport.is_closing()
        self._keeps_alive.setdefault(origin, stayed_open)

    def _session(self, *, pooled: bool) -> aiohttp.ClientSession:
        tls = self.transport.tls or True
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=tls, keepalive_timeout=_IDLE_SECONDS)
            if pooled
            else aiohttp.TCPConnector(limit=0, ssl=tls, force_close=True),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),  # none: the case's deadline governs
            headers={"User-Agent": f"stationcheck/{__version__}"},
            middlewares=(self._never_resend,),
            response_class=_Response,
            max_line_size=MOST_HEADER_BYTES,
            max_field_size=MOST_HEADER_BYTES,
            max_headers=MOST_HEADERS,
        )

    async def _never_resend(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """aiohttp resends on its own exception types only, so they must not reach its loop."""
        try:
            return await send(request)
        except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
            raise self._failure(request.method, request.url, error) from None

    def _failure(self, method: str, url: URL, error: Exception) -> Inconclusive:
        answered = origin_of(url) in self._answered
        return request_failure(method, url, error, self.transport, ever_answered=answered)
