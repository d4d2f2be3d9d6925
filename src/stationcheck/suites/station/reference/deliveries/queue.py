"""The recipient queues (Client Sync §10): one for each endpoint, emptied only by ACK."""

from dataclasses import dataclass
from typing import ClassVar

import orjson

from stationcheck.arkret.editions import FOREIGN_TOKEN_IS_MISBOUND
from stationcheck.jsondata import JsonObject, json_text
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.messages import Device, Refusal
from stationcheck.suites.station.reference.tokens import Tokens
from stationcheck.suites.station.reference.wakeups import Wakeups

TOKEN_PREFIX = "ack."

_PAGE_BYTES = 512 * 1024


@dataclass(frozen=True)
class QueuePage:
    deliveries: list[JsonObject]
    position: int
    """Of its last delivery."""
    has_more: bool


@dataclass
class Queue:
    database: Database
    tokens: Tokens
    wakeups: Wakeups

    # Small, so that a test can fill it quickly.
    capacity: ClassVar[int] = 50

    def endpoint(self, device: Device) -> str:
        """An Agent gets a new queue with each key authorization."""
        return f"{device.verification_method} {device.authorization_event_id}"

    def enqueue(self, recipient: Device, kind: str, value: JsonObject) -> None:
        """Call it inside a transaction, which a full queue then rolls back whole."""
        self.check_room(recipient)
        self.append(recipient, kind, value)

    def append(self, recipient: Device, kind: str, value: JsonObject) -> None:
        item = json_text({"delivery_kind": kind, kind: value})
        query = "INSERT INTO deliveries VALUES (NULL, ?, ?)"
        self.database.execute(query, (self.endpoint(recipient), item))
        self.wakeups.wake(recipient.account)

    def check_room(self, recipient: Device) -> None:
        query = "SELECT count(*) FROM deliveries WHERE endpoint = ?"
        if self.database.value(query, self.endpoint(recipient)) >= self.capacity:
            raise Refusal("quota_exceeded", "a recipient's queue is full")

    def page(self, reader: Device, after: int, limit: int) -> QueuePage:
        rows = self.database.execute(
            "SELECT position, item FROM deliveries WHERE endpoint = ? AND position > ?"
            " ORDER BY position",
            (self.endpoint(reader), after),
        )
        deliveries: list[JsonObject] = []
        size = 0
        for position, item in rows:
            size += len(item.encode())
            if len(deliveries) == limit or (deliveries and size > _PAGE_BYTES):
                return QueuePage(deliveries, after, has_more=True)
            deliveries.append(orjson.loads(item))
            after = position
        return QueuePage(deliveries, after, has_more=False)

    def token(self, reader: Device, position: int) -> str:
        """It never expires, and has nothing to do with any cursor."""
        return self.tokens.seal(TOKEN_PREFIX, {"for": self.endpoint(reader), "up_to": position})

    def acknowledge(self, reader: Device, token: str) -> int:
        return self.remove(self.endpoint(reader), self.redeem(reader, token))

    def redeem(self, reader: Device, token: str) -> int:
        claims = self.tokens.open(TOKEN_PREFIX, token)
        if claims is None or claims["for"] != self.endpoint(reader):
            reason = {"reason_code": "invalid_ack_token"}
            raise Refusal("param_invalid", "that is no ACK token of this endpoint", reason)
        return int(claims["up_to"])

    def remove(self, endpoint: str, up_to: int) -> int:
        query = "DELETE FROM deliveries WHERE endpoint = ? AND position <= ?"
        return self.database.execute(query, (endpoint, up_to)).rowcount


class BoundTokens(Queue):
    editions = FOREIGN_TOKEN_IS_MISBOUND

    def redeem(self, reader: Device, token: str) -> int:
        claims = self.tokens.open(TOKEN_PREFIX, token)
        if claims and claims["for"] != self.endpoint(reader):
            raise Refusal("cursor_integrity_invalid", "that ACK token is another endpoint's")
        return super().redeem(reader, token)
