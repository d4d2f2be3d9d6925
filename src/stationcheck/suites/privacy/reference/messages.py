"""What passes between the HTTP layer and the parts."""

import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from stationcheck.jsondata import JsonObject


class Refusal(Exception):
    def __init__(self, status: int, code: str) -> None:
        super().__init__(code)
        self.status, self.code = status, code


@dataclass(frozen=True)
class Request:
    account_id: str
    """The token's verified subject."""
    target: str
    """The id in the path."""
    headers: Mapping[str, str]
    body: Any


@dataclass(frozen=True)
class Answer:
    body: JsonObject
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Subject:
    id: str
    tenant_id: str
    family_id: str
    display_name: str
    status: str


@dataclass(frozen=True)
class Order:
    """A request's body, once it is understood."""

    type: str
    categories: tuple[str, ...] = ()
    reason: str = ""
    confirmation: Any = None


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(10)}"


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
