"""The way to the client's own Station: signed requests out, validated answers in."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from stationcheck.arkret.other_chapters import Route
from stationcheck.arkret.protocol import managed_devices
from stationcheck.arkret.protocol.canonical import NotCanonical, decode, encode
from stationcheck.arkret.protocol.dpop import NONCE_HEADER, make_proof
from stationcheck.arkret.protocol.encoding import b64u, now_ms, timestamp
from stationcheck.arkret.protocol.events import sign_event
from stationcheck.arkret.protocol.http_signatures import DESTINATION, signed_headers
from stationcheck.arkret.protocol.ids import stream_ref
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.registry import (
    OPERATION_HEADER,
    PATH_PARAMETER,
    PROBLEM_TYPE_PREFIX,
    Op,
    Registry,
)
from stationcheck.jsondata import JsonObject, members
from stationcheck.spec.editions import Edition
from stationcheck.suites.client.reference.failures import (
    Refused,
    Rejected,
    Unreachable,
    demand,
    sendable,
)
from stationcheck.suites.client.reference.identity import Identity

_MOST_BYTES = 16 * 2**20
_SILENCE_SECONDS = 60  # twice a long poll
_NONCE_ERROR = "use_dpop_nonce"
_MOST_CHALLENGES = 2  # the first nonce may run out on its way back


@dataclass
class Wire:
    registry: Registry
    identity: Identity
    _nonce: str | None = field(default=None, init=False)

    @property
    def edition(self) -> Edition:
        return self.registry.edition

    def call(
        self, op: Op, *, key: str = "", body: JsonObject | None = None, **query: str
    ) -> JsonObject:
        with self._open(op, key, body, query) as response:
            return self.validated(op, _parsed(_whole(response)))

    def post_unregistered(self, operation: str, path: str, body: JsonObject) -> JsonObject:
        """For another chapter's operation, whose answer is left to the caller to check."""
        return self.call_route(Route(operation, "POST", path), body=body)

    def call_route(
        self,
        route: Route,
        about: str = "",
        *,
        body: JsonObject | None = None,
        idempotency_key: str = "",
        **query: str,
    ) -> JsonObject:
        """Likewise, with any method."""
        path = route.path.format(quote(about, safe=":"))
        keyed = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        with self._send(route.operation, route.method, path, body, query, keyed) as response:
            return members(_parsed(_whole(response)))

    def frames(self, query: Mapping[str, str]) -> Iterator[JsonObject]:
        """One round of the account stream."""
        with self._open(Op.SUBSCRIBE, "", None, query) as response:
            while line := response.readline(_MOST_BYTES + 1):
                if line.strip():
                    yield self.validated(Op.SUBSCRIBE, _frame(line))

    def validated(self, op: Op, answer: Any) -> JsonObject:
        schema = self.registry.operations[op].response
        if schema and (violation := schema.violation(answer)):
            raise Rejected(f"the answer to {op} is malformed: {violation}")
        return members(answer)

    def event(self, kind: str, realm_id: str, payload: JsonObject) -> JsonObject:
        content = {
            "kind": kind,
            "realm_id": realm_id,
            "scope_ref": stream_ref(realm_id),
            "actor_id": self.identity.actor,
            "created_at": timestamp(now_ms()),
            "payload": payload,
        }
        key = SigningKey(self.identity.signing_key)
        with sendable():
            return sign_event(content, key, self.identity.verification_method)

    def headers(self, op: str, method: str, url: str) -> dict[str, str]:
        content = {} if method == "GET" else {"Content-Type": "application/json"}
        return {OPERATION_HEADER: str(op), **self._credentials(method, url), **content}

    def _credentials(self, method: str, url: str) -> dict[str, str]:
        if self.identity.managed:
            nonce = secrets.token_urlsafe(16)
            named = self.identity.managed | {"device_id": self.identity.device_id, "nonce": nonce}
            return {
                managed_devices.HEADER: b64u(encode(named)),
                DESTINATION: self.identity.account_id["station_id"],
            }
        grant, seed = self.identity.grant, self.identity.proof_key
        if seed is None:  # which only a server in development takes
            return {"Authorization": f"Bearer {grant}"}
        claims = {
            "jti": secrets.token_urlsafe(16),
            "htm": method,
            "htu": url,
            "iat": now_ms() // 1000,
        }
        proof = make_proof(SigningKey(seed), grant, claims, self._nonce)
        return {"Authorization": f"DPoP {grant}", "DPoP": proof}

    def _signed(self, request: managed_devices.DeviceRequest) -> dict[str, str]:
        key = SigningKey(self.identity.signing_key)
        return signed_headers(request, key, managed_devices.key_id(key.public), now_ms())

    def _open(
        self, op: Op, key: str, body: JsonObject | None, query: Mapping[str, str]
    ) -> AbstractContextManager[HTTPResponse]:
        operation = self.registry.operations[op]
        path = PATH_PARAMETER.sub(lambda _: quote(key, safe=":"), operation.path)
        return self._send(op, operation.method, path, body, query, {})

    @contextmanager
    def _send(
        self,
        op: str,
        method: str,
        path: str,
        body: JsonObject | None,
        query: Mapping[str, str],
        more_headers: Mapping[str, str],
    ) -> Iterator[HTTPResponse]:
        url = self.identity.station_url.rstrip("/") + path
        parts, search = urlsplit(url), f"?{urlencode(query, quote_via=quote)}" if query else ""
        connect = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        data = None if body is None else encode(body)
        try:
            for retries_left in range(_MOST_CHALLENGES, -1, -1):
                headers = {**self.headers(op, method, url), **more_headers}
                if self.identity.managed:
                    request = managed_devices.DeviceRequest(
                        url + search, headers, data or b"", method
                    )
                    headers = self._signed(request)
                with closing(connect(parts.netloc, timeout=_SILENCE_SECONDS)) as connection:
                    connection.request(method, parts.path + search, data, headers)
                    with connection.getresponse() as response:
                        self._nonce = response.getheader(NONCE_HEADER, self._nonce)
                        if response.status < 300:
                            yield response
                            return
                        problem = _problem(response)
                        if not (retries_left and _asks_for_nonce(response, problem)):
                            raise _refusal(op, response, problem)
        except (OSError, HTTPException) as error:
            raise Unreachable(f"{op} got no whole answer: {error!r}") from None


def _whole(response: HTTPResponse) -> bytes:
    return response.read(_MOST_BYTES + 1)


def _frame(line: bytes) -> Any:
    try:
        return _parsed(line)
    except Rejected:
        if line.endswith(b"\n") or len(line) > _MOST_BYTES:
            raise
        raise Unreachable("the account stream broke off within a frame") from None


def _parsed(data: bytes) -> Any:
    demand(len(data) <= _MOST_BYTES, f"an answer is over {_MOST_BYTES} bytes")
    try:
        return decode(data)
    except NotCanonical as error:
        raise Rejected(f"an answer is {error}") from None


def _problem(response: HTTPResponse) -> JsonObject:
    try:
        return members(_parsed(_whole(response)))
    except Rejected:  # such as a proxy's page
        return {}


def _asks_for_nonce(response: HTTPResponse, problem: JsonObject) -> bool:
    """In a header (RFC 9449 §9) or in the body (§8). The request has then had no effect."""
    words = (response.getheader("WWW-Authenticate"), problem.get("error"), problem.get("type"))
    asks = response.status in (400, 401) and any(_NONCE_ERROR in str(each) for each in words)
    return asks and NONCE_HEADER in response.headers


def _refusal(op: str, response: HTTPResponse, problem: JsonObject) -> Refused:
    code = str(problem.get("type", f"status {response.status}"))
    return Refused(op, code.removeprefix(PROBLEM_TYPE_PREFIX), problem)
