"""Small checks that stand for Coland's typed parsing."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import from_b58, from_timestamp, timestamp
from stationcheck.arkret.protocol.events import identify
from stationcheck.arkret.registry import Op, Registry
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import (
    Refusal,
    require_event_size,
    require_valid,
)

UUID7 = "[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
DEVICE_ID = f"ak:device:{UUID7}"
DIGEST = "sha256:[0-9a-f]{64}"
DID = r"did:[a-z0-9]+:[^\s#]+"
CORE_ID = r"ak:did_core:[a-z0-9]+:\S+"


@contextmanager
def refusing(code: str) -> Iterator[None]:
    """A failed `need`, a missing member or one of the wrong type is refused with this code."""
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        detail = str(error) if isinstance(error, ValueError) else f"malformed input: {error!r}"
        raise Refusal(code, detail) from None


def need(condition: object, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)


def demand(condition: object, code: str, otherwise: str, reason: str | None = None) -> None:
    if not condition:
        raise Refusal(code, otherwise, {"reason_code": reason} if reason else None)


def closed(value: object, required: str, optional: str = "") -> JsonObject:
    """The names are separated by spaces."""
    if not isinstance(value, dict):
        raise ValueError(f"an object with {required} is expected")
    missing = [name for name in required.split() if value.get(name) is None]
    unknown = sorted(value.keys() - {*required.split(), *optional.split()})
    need(not missing, f"missing: {', '.join(missing)}")
    need(not unknown, f"unknown: {', '.join(unknown)}")
    return value


def matching(value: JsonObject, pattern: str, names: str) -> None:
    """Of those that are there."""
    for name in names.split():
        need(value.get(name) is None or re.fullmatch(pattern, value[name]), f"{name} is malformed")


def agreeing(value: JsonObject, **expected: object) -> None:
    for name, due in expected.items():
        need(value.get(name) == due, f"{name} should be {due}")


def instant(text: str) -> int:
    need(timestamp(from_timestamp(text)) == text, f"{text} is no canonical timestamp")
    return from_timestamp(text)


def ed25519_key(multikey: str) -> bytes:
    raw = from_b58(multikey[1:])
    need(multikey[0] == "z" and raw[:2] == b"\xed\x01" and len(raw) == 34, "no Ed25519 multikey")
    return raw[2:]


def submitted_event(registry: Registry, submission: object) -> JsonObject:
    """Its envelope is checked, and neither its id nor its proof."""
    event: JsonObject = closed(submission, "event", "approval_signatures")["event"]
    require_valid(registry.operations[Op.SUBMIT_EVENT].request, submission)
    require_event_size(encode(event))
    agreeing(event, realm_id=event["scope_ref"].get("realm_id"))
    return event


def has_own_id(event: JsonObject) -> bool:
    return identify(event) == (event["event_id"], event["producer_proof"]["event_digest"])
