"""The way to one Station: its URL, its operations and its time."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import quote, urlencode

from stationcheck.arkret.actors.sessions import Credentials
from stationcheck.arkret.registry import OPERATION_HEADER, PATH_PARAMETER, Op, Registry
from stationcheck.engine.endings import Inconclusive
from stationcheck.engine.http import HttpClient, Response, StartingGate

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


@dataclass
class Link:
    http: HttpClient
    url: str
    registry: Registry
    clock_offset_ms: int = 0

    def now_ms(self) -> int:
        """The Station's time, with which everything is signed."""
        return time.time_ns() // 1_000_000 + self.clock_offset_ms

    def url_of(self, op: Op, key: str | None = None) -> str:
        path = self.registry.operations[op].path
        return self.url + PATH_PARAMETER.sub(lambda _: quote(key or "", safe=":"), path)

    async def send(
        self, request: Request, credentials: Credentials, gate: StartingGate | None = None
    ) -> Response:
        method = self.registry.operations[request.op].method
        url = self.url_of(request.op, request.key)
        headers = {OPERATION_HEADER: request.op.value}
        headers |= credentials.headers(method, url, self.now_ms())
        if method != "GET":
            headers["Content-Type"] = "application/json"
        if request.query:
            url += f"?{urlencode(request.query)}"
        response = await self.http.send(method, url, headers, request.body, gate)
        status = response.exchange.status
        if status in _UNAVAILABLE:
            reason = f"{method} {url} answered {status} {HTTPStatus(status).phrase}"
            raise Inconclusive(reason, response.exchange)
        if 300 <= status < 400:
            reason = f"{method} {url} answered {status}, and redirects are not followed"
            raise Inconclusive(reason, response.exchange)
        return response
