"""What passes between the HTTP layer and the parts."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from stationcheck.jsondata import JsonObject


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class Refusal(Exception):
    """Ends a request with a Problem. Inside a transaction, it rolls everything back."""

    def __init__(self, code: str, detail: str, details: JsonObject | None = None) -> None:
        super().__init__(detail)
        self.code = code
        self.details = details or {}


@dataclass(frozen=True)
class Device:
    account: str
    """The principal id. All our accounts share one Station id."""
    account_id: JsonObject
    control_realm_id: str
    verification_method: str
    public_key: bytes


@dataclass(frozen=True)
class Request:
    """Authenticated, and parsed as canonical JSON."""

    caller: Device
    key: str
    query: Mapping[str, str]
    body: Any


@dataclass(frozen=True)
class Answer:
    body: JsonObject
    status: int = 200
