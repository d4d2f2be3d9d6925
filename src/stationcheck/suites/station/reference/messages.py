"""What passes between the HTTP layer and the parts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.jsondata import JsonObject
from stationcheck.spec.schemas import Schema

MAX_EVENT_BYTES = 2**20


class Refusal(Exception):
    """Ends a request with a Problem. Inside a transaction, it rolls everything back."""

    def __init__(self, code: str, detail: str, details: JsonObject | None = None) -> None:
        super().__init__(detail)
        self.code = code
        self.details = details or {}


def require_valid(schema: Schema | None, value: object) -> None:
    if schema and (violation := schema.violation(value)):
        raise Refusal("schema_violation", str(violation))


def require_event_size(encoded: bytes) -> None:
    if len(encoded) > MAX_EVENT_BYTES:
        raise Refusal("payload_too_large", f"an Event is at most {MAX_EVENT_BYTES} bytes")


class Kind(StrEnum):
    HUMAN = "human"
    AGENT = "agent"
    PEER = "peer"


@dataclass(frozen=True)
class Device:
    """A human's device, an Agent's runtime or a peer Station: whatever holds a key."""

    account: str
    """The principal id. All our accounts share one Station id."""
    account_id: JsonObject
    kind: Kind
    controller: str | None
    control_realm_id: str
    verification_method: str
    authorization_event_id: str
    public_key: bytes
    hpke_key_digest: str | None
    active: bool
    session: str = field(default="", compare=False)
    """That in which it calls, if it does."""

    @property
    def id(self) -> str:
        return self.verification_method.partition("#")[2]

    @property
    def did(self) -> str:
        return self.verification_method.partition("#")[0]

    @property
    def endpoint(self) -> JsonObject:
        """As a Welcome names it."""
        if self.kind is Kind.AGENT:
            return {"kind": "agent_runtime", "verification_method": self.verification_method}
        return {"kind": "device", "device_id": self.id}


@dataclass(frozen=True)
class Request:
    """Authenticated, and parsed as canonical JSON."""

    caller: Device
    key: str
    query: Mapping[str, str]
    body: Any
    idempotency_key: str | None
    realm_ids: Sequence[str] = ()
    """The one query parameter that may repeat."""


@dataclass(frozen=True)
class Answer:
    body: JsonObject
    status: int = 200


def line(frame: JsonObject) -> bytes:
    return encode(frame) + b"\n"
