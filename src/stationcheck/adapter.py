"""The public API for Python adapters. They may import only this and `stationcheck.provisioning`.

An adapter is a class with the methods of `Capabilities` and `Devices`, and of any of the other
Protocols here. It need not inherit from them, and each method may be plain or async.
"""

import asyncio
import secrets
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from stationcheck.arkret.protocol import canonical, dpop, events, ids
from stationcheck.arkret.protocol.encoding import b64u, from_b64u, now_ms, timestamp
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.engine.http.client import HttpClient, Outgoing
from stationcheck.engine.http.responses import Response
from stationcheck.engine.http.retries import send_with_retries
from stationcheck.engine.http.transport import Transport
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.adapter import (
    Agents,
    Approvals,
    Capabilities,
    Circles,
    Clock,
    Devices,
    Federation,
    Gc,
    Kill,
    Lag,
    Mentions,
    Mls,
    Peers,
    Realms,
    RemoteMembers,
    Restart,
    Revocation,
    SecondStation,
    Sidecars,
    StationWrite,
    Welcomes,
)

__all__ = [
    "Agents",
    "Approvals",
    "Capabilities",
    "Circles",
    "Clock",
    "Devices",
    "Federation",
    "Gc",
    "Key",
    "Kill",
    "Lag",
    "Lifecycle",
    "Mentions",
    "Mls",
    "Peers",
    "Realms",
    "Refused",
    "RemoteMembers",
    "Restart",
    "Revocation",
    "SecondStation",
    "Sidecars",
    "StationWrite",
    "Welcomes",
    "canonical_json",
    "new_device_id",
    "now",
    "post_json",
]


class Lifecycle(Protocol):
    """Both steps are optional."""

    async def start(self) -> Mapping[str, str] | None:
        """Runs once, before --start starts the Station. May return variables for that command."""

    async def stop(self) -> None:
        """Runs once at the end, also after a failure or Ctrl-C."""


@dataclass(frozen=True)
class Key:
    """An Ed25519 key. `Key()` makes a new one."""

    seed: str = field(default_factory=lambda: b64u(secrets.token_bytes(32)), repr=False)
    """The private key as the runner takes it, for `signing_key` or `proof_key`."""

    @property
    def public(self) -> str:
        """In unpadded base64url, as the `x` of a JWK."""
        return b64u(self._key.public)

    @property
    def did_key(self) -> str:
        return ids.did_key(self._key.public)

    @property
    def thumbprint(self) -> str:
        """RFC 7638: what a grant's `cnf.jkt` must be."""
        return dpop.thumbprint(self._key.public)

    def sign(self, message: bytes) -> str:
        """The signature, in unpadded base64url."""
        return self._key.sign(message)

    def sign_event(self, event: JsonObject, verification_method: str) -> JsonObject:
        """Adds `event_id` and `producer_proof` to an Event that has all its other members."""
        return events.sign_event(event, self._key, verification_method)

    @property
    def _key(self) -> SigningKey:
        return SigningKey(from_b64u(self.seed))


def now() -> str:
    """This machine's time, in the one form of timestamp that Arkret allows."""
    return timestamp(now_ms())


def new_device_id() -> str:
    return ids.new_id("device")


def canonical_json(value: object) -> bytes:
    return canonical.encode(value)


class Refused(Exception):
    """An answer to `post_json` that is no 2xx with JSON. Its text leaves out the body."""

    def __init__(self, url: str, status: int, body: str) -> None:
        fault = ", but not with JSON" if status < 300 else ""
        super().__init__(f"POST {url} answered {status}{fault}")
        self.status, self.body = status, body


def post_json(
    url: str,
    body: object,
    *,
    headers: Mapping[str, str] | None = None,
    ssl_context: ssl.SSLContext | None = None,
) -> Any:
    """Sends canonical JSON and returns the answer's, or None. For plain methods: it blocks.

    Like the runner it waits out Retry-After, and follows no redirect.
    """
    sent = {"Content-Type": "application/json", **(headers or {})}

    async def post() -> Response:
        async with HttpClient(Transport(ssl_context), pooling=False) as http:
            return await send_with_retries(
                http, Outgoing("POST", url, lambda: sent, canonical_json(body), confidential=True)
            )

    response = asyncio.run(post())
    status, text = response.exchange.status, response.exchange.response_body
    if not 200 <= status < 300 or (response.json_fault and text):
        raise Refused(url, status, text)
    return response.json
