"""The way to one Station: its URL, its operations and its time."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from stationcheck.arkret.overheard import STREAMS
from stationcheck.arkret.protocol.dpop import normal_url
from stationcheck.arkret.protocol.encoding import from_timestamp, now_ms
from stationcheck.arkret.registry import OPERATION_HEADER, PATH_PARAMETER, Op, Registry
from stationcheck.engine.http.client import HttpClient, Outgoing
from stationcheck.engine.http.racing import StartingGate
from stationcheck.engine.http.responses import (
    LARGE_ANSWER_BYTES,
    SMALL_ANSWER_BYTES,
    OpenResponse,
    Response,
)
from stationcheck.engine.http.retries import open_with_retries, send_with_retries
from stationcheck.suites.station.actors.sessions import Credentials
from stationcheck.suites.station.model.replies import problem_code

OWN_HEADERS = frozenset(
    {OPERATION_HEADER.lower(), "authorization", "dpop", "content-type", "idempotency-key"}
)


@dataclass(frozen=True)
class Request:
    op: Op
    key: str | None = None
    body: bytes = b""
    query: Mapping[str, object] | None = None
    idempotency_key: str | None = None
    expected_refusal: str | None = None
    """A 429 or 503 with this code is the answer that the case is after, and is not waited out."""
    flawless: bool = False
    under_load: bool = False
    """Both are for the model, as in its `Call`."""


@dataclass
class Link:
    http: HttpClient
    url: str
    registry: Registry
    clock_offset_ms: int = 0

    def __post_init__(self) -> None:
        # A Station may rebuild the URL from Host, so that must be spelt as in the proofs.
        self.url = normal_url(self.url).rstrip("/")

    def now_ms(self) -> int:
        """The Station's time, with which everything is signed."""
        return now_ms() + self.clock_offset_ms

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

    def open(
        self, request: Request, credentials: Credentials, gate: StartingGate | None = None
    ) -> AbstractAsyncContextManager[OpenResponse]:
        method = self.registry.operations[request.op].method
        url = self.url_of(request.op, request.key)
        fixed = {OPERATION_HEADER: request.op.value}
        if method != "GET":
            fixed["Content-Type"] = "application/json"
        if request.idempotency_key:
            fixed["Idempotency-Key"] = request.idempotency_key
        query = f"?{urlencode(request.query, doseq=True, quote_via=quote)}" if request.query else ""
        outgoing = Outgoing(
            method,
            url + query,
            lambda: fixed | credentials.headers(method, url, self.now_ms()),
            request.body,
            LARGE_ANSWER_BYTES if request.op.traits.large else SMALL_ANSWER_BYTES,
            meets_challenge=credentials.meets_challenge,
            is_a_poll=request.op in STREAMS,
            sender=credentials.caller.name if credentials.caller else "a doubtful session",
        )

        def is_expected(response: Response) -> bool:
            code = problem_code(response.json)
            return code is not None and code == request.expected_refusal

        return open_with_retries(self.http, outgoing, gate, is_expected)

    async def send_unregistered(
        self, route: str, operation: str, body: bytes, credentials: Credentials
    ) -> Response:
        """`route` reads like "POST /path?query"."""
        method, path = route.split()
        url, fixed = self.url + path, {OPERATION_HEADER: operation}
        if body:
            fixed["Content-Type"] = "application/json"

        def headers() -> dict[str, str]:
            return fixed | credentials.headers(method, url.partition("?")[0], self.now_ms())

        outgoing = Outgoing(method, url, headers, body, meets_challenge=credentials.meets_challenge)
        return await send_with_retries(self.http, outgoing)


def describe_probe(registry: Registry, url: str) -> Outgoing:
    describe = registry.operations[Op.DESCRIBE]
    return Outgoing(describe.method, url + describe.path, lambda: {OPERATION_HEADER: describe.id})
