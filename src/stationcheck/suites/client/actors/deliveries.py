"""The two kinds of delivery, and the flaws that each can have."""

from collections.abc import Callable
from dataclasses import replace

from stationcheck.arkret.protocol.ids import content_id, stream_ref, uuid7_id
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors import flaws
from stationcheck.suites.client.actors.scripted_station.lies import Lie
from stationcheck.suites.client.actors.scripted_station.queue import Delivery, Queue
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation

MESSAGE, WELCOME = "device_message", "mls_welcome"

_REALM = content_id("realm", bytes(32))


def needs_of(kind: str) -> frozenset[str]:
    return frozenset(["deliveries", "welcomes"] if kind == WELCOME else ["deliveries"])


def fresh(queue: Queue, kind: str) -> Delivery:
    return queue.welcome() if kind == WELCOME else queue.message()


CONFLICTS: dict[str, tuple[str, JsonObject]] = {
    "content": (MESSAGE, {"content": {"ciphertext": "AQID"}}),
    "kind": (MESSAGE, {"kind": "ak.mls.proposal"}),
    "expiry": (MESSAGE, {"expires_at": "2199-01-01T00:00:00.000Z"}),
    "welcome_ciphertext": (WELCOME, {"ciphertext_b64": "AQID"}),
    "welcome_commit": (WELCOME, {"commit_event_ref": content_id("event", bytes(32))}),
}
ALL_CONFLICTS: dict[str, tuple[str, JsonObject]] = CONFLICTS | {
    "welcome_claim": (
        WELCOME,
        {"keypackage_claim_ref": uuid7_id("keypackage_claim", 0, bytes(10))},
    ),
    "welcome_realm": (WELCOME, {"realm_id": _REALM, "effective_scope": stream_ref(_REALM)}),
}


def _mislabelled(delivery: Delivery) -> Delivery:
    return replace(delivery, wire=delivery.wire | {"delivery_kind": MESSAGE})


def _missigned(delivery: Delivery) -> Delivery:
    proof, name = delivery.body["producer_proof"], delivery.edition.name("sig")
    return delivery.changed(producer_proof=proof | {name: proof[name][::-1][:-1] + "A"})


INVALID: dict[str, tuple[str, Callable[[Delivery], Delivery]]] = {
    "no_sender": (MESSAGE, lambda d: d.changed(sender_device_id=None)),
    "two_senders": (
        MESSAGE,
        lambda d: d.changed(sender_id=d.body["recipient_account_id"]["station_id"]),
    ),
    "no_content": (MESSAGE, lambda d: d.changed(content=None)),
    "wrong_branch": (WELCOME, _mislabelled),
    "no_proof": (WELCOME, lambda d: d.changed(producer_proof=None)),
    "bad_signature": (WELCOME, _missigned),
    "altered_welcome": (WELCOME, lambda d: d.changed(ciphertext_b64="AQID")),
}


def invalid(station: ScriptedStation, flaw: str, lie: Lie | None = None) -> Delivery:
    kind, spoil = INVALID[flaw]
    spoilt = spoil(fresh(station.queue, kind))
    lie = lie or Lie("CS-10-3", flaws.DELIVERIES[flaw])
    station.lies.add(spoilt.wire, lie)
    station.plant(lie.flaw, spoilt.wire)
    return spoilt


def conflicting(queue: Queue, known: Delivery, changes: JsonObject) -> Delivery:
    """It is valid, but for an id that other content has had."""
    return queue.welcome(known, **changes) if known.kind == WELCOME else known.changed(**changes)


def conflict_clause(kind: str) -> str:
    return "CS-10-10" if kind == WELCOME else "CS-10-9"
