"""Reads a request's body and its Idempotency-Key (§1, §2 and §4)."""

from typing import Any, ClassVar

from stationcheck.jsondata import JsonObject
from stationcheck.suites.privacy.reference.messages import Order, Refusal
from stationcheck.suites.privacy.terms import ACCESS, CATEGORIES, DELETE


class Orders:
    key_lengths: ClassVar[range] = range(16, 129)

    def key(self, header: str | None) -> str:
        if header is None or len(header) not in self.key_lengths or not header.isascii():
            raise Refusal(400, "INVALID_IDEMPOTENCY_KEY")
        return header

    def read(self, body: Any) -> Order:
        kind = self.type(body) if isinstance(body, dict) else None
        if kind == ACCESS:
            return Order(ACCESS, self.categories(body.get("categories")))
        if kind == DELETE:
            return Order(DELETE, (), self.reason(body.get("reason")), body.get("confirmation"))
        raise Refusal(400, "UNSUPPORTED_TYPE")

    def type(self, body: JsonObject) -> object:
        return body.get("type")

    def categories(self, named: Any) -> tuple[str, ...]:
        if named in (None, []):
            return CATEGORIES
        if not isinstance(named, list) or any(name not in CATEGORIES for name in named):
            raise Refusal(400, "INVALID_CATEGORIES")
        return tuple(name for name in CATEGORIES if name in named)

    def reason(self, text: Any) -> str:
        if not isinstance(text, str) or not 1 <= self.length(text) <= 500:
            raise Refusal(400, "INVALID_REASON")
        return text

    def length(self, text: str) -> int:
        return len(text)
