"""The way to one Station: its URL, its operations and its time."""

import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import quote, urlencode

from stationcheck.arkret.actors.sessions import Credentials
from stationcheck.arkret.protocol.encoding import from_timestamp
from stationcheck.arkret.registry import OPERATION_HEADER, PATH_PARAMETER, Op, Registry
from stationcheck.engine.endings import Inconclusive
from stationcheck.engine.http import HttpClient, OpenResponse, Response, StartingGate

# These come from load or from a proxy, and say nothing of how the Station treats the request.
_UNAVAILABLE = (
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
)


@dataclass(frozen=True)
class Request:
    op: Op
    key: str | None = None
    body: bytes = b""
    query: Mapping[str, object] | None = None
    idempotency_key: str | None = None


@dataclass
class Link:
    http: HttpClient
    url: str
    registry: Registry
    clock_offset_ms: int = 0

    def now_ms(self) -> int:
        """The Station's time, with which everything is signed."""
        return time.time_ns() // 1_000_000 + self.clock_offset_ms

    def set_time(self, station_time: str) -> None:
        """The answer took time to come, so ours may lag the Station's but never leads it."""
        self.clock_offset_ms += from_timestamp(station_time) - self.now_ms()

    def url_of(self, op: Op, key: str | None = None) -> str:
        path = self.registry.operations[op].path
        return self.url + PATH_PARAMETER.sub(lambda _: quote(key or "", safe=":"), path)

    async def send(
        self, request: Request, credentials: Credentials, gate: StartingGate | None = None
    ) -> Response:
        async with self.open(request, credentials, gate) as answer:
            return await answer.whole()

    @asynccontextmanager
    async def open(
        self, request: Request, credentials: Credentials, gate: StartingGate | None = None
    ) -> AsyncIterator[OpenResponse]:
        method = self.registry.operations[request.op].method
        url = self.url_of(request.op, request.key)
        headers = {OPERATION_HEADER: request.op.value}
        headers |= credentials.headers(method, url, self.now_ms())
        if method != "GET":
            headers["Content-Type"] = "application/json"
        if request.idempotency_key:
            headers["Idempotency-Key"] = request.idempotency_key
        query = f"?{urlencode(request.query, quote_via=quote)}" if request.query else ""
        async with self.http.open(method, url + query, headers, request.body, gate) as answer:
            status = answer.head.status
            if status in _UNAVAILABLE:
                reason = f"{method} {url} answered {status} {HTTPStatus(status).phrase}"
            elif 300 <= status < 400:
                reason = f"{method} {url} answered {status}, and redirects are not followed"
            else:
                yield answer
                return
            raise Inconclusive(reason, (await answer.whole()).exchange)
