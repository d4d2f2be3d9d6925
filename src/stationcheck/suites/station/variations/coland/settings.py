"""The environment variables, as Coland's `config.rs` reads them."""

import os
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from stationcheck.errors import UsageError
from stationcheck.suites.station.reference.deliveries.queue import Queue

_INTROSPECTION_PATH = "/_coauth/internal/session-grants/introspect"
_QUEUE_CAPACITY = 10_000
_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Settings:
    authority_url: str | None
    secret: str | None = field(repr=False)
    """None unless the Authority's URL and trust domain are set too."""
    registration_bearer: str | None = field(repr=False)
    introspection_url: str | None
    trust_domain: str | None
    queue_capacity: int | None


def read_settings() -> Settings:
    authority, introspection = (
        _url("ACCOUNT_AUTHORITY_URL"),
        _get("SESSION_GRANT_INTROSPECTION_URL"),
    )
    if _get("ACCOUNT_AUTHORITY_PUBLIC_KEY_MULTIBASE") and not authority:
        raise UsageError(
            "COLAND_ACCOUNT_AUTHORITY_PUBLIC_KEY_MULTIBASE needs COLAND_ACCOUNT_AUTHORITY_URL."
        )
    linked = _trust_domain("ACCOUNT_AUTHORITY_TRUST_DOMAIN") and authority
    secret = _get("INTERNAL_AUTHORITY_SHARED_SECRET") if linked else None
    if authority and secret and introspection:
        _url("SESSION_GRANT_INTROSPECTION_URL")
        if (
            origin(introspection) != origin(authority)
            or urlsplit(introspection).path != _INTROSPECTION_PATH
        ):
            raise UsageError(
                f"COLAND_SESSION_GRANT_INTROSPECTION_URL must be {_INTROSPECTION_PATH} "
                "on the origin of COLAND_ACCOUNT_AUTHORITY_URL."
            )
    given = _get("TO_DEVICE_QUEUE_CAPACITY") or ""
    capacity = int(given) if given.isdecimal() else 0
    return Settings(
        authority,
        secret,
        _get("EMBEDDED_WEBVH_REGISTRATION_BEARER"),
        introspection,
        _trust_domain("TRUST_DOMAIN"),
        capacity or (_QUEUE_CAPACITY if authority else None),
    )


def origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.lower().removesuffix(f':{_PORTS[parts.scheme]}')}"


class ConfiguredQueue(Queue):
    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        type(self).capacity = (
            read_settings().queue_capacity or self.capacity
        )  # each Station has its own class


def _get(name: str) -> str | None:
    return os.environ.get(f"COLAND_{name}", "").strip() or None


def _url(name: str) -> str | None:
    value = _get(name)
    if value and not re.fullmatch(
        r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?(/[^?#\s]*)?", value
    ):
        raise UsageError(f"COLAND_{name} must be an http(s) URL with no user, query or fragment.")
    return value


def _trust_domain(name: str) -> str | None:
    value = _get(name)
    if value and not re.fullmatch(r"ak:trust_domain:\S+", value):
        raise UsageError(f"COLAND_{name} must read like ak:trust_domain:example.org.")
    return value
