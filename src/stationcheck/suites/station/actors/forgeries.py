"""Ways in which a request body can fall short of one signed ak.account_data.set Event."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from stationcheck.arkret.protocol.events import identify
from stationcheck.arkret.protocol.ids import content_id, uuid7_id
from stationcheck.arkret.protocol.signing import SigningKey, jws_segment
from stationcheck.engine.verdicts.records import IN_REQUEST, URL
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.devices import REVISION, Device, Write, carrying


@dataclass(frozen=True)
class Material:
    """What a forger has to work with."""

    device: Device
    stranger: Device
    write: Write
    """Flawless, and due to be accepted."""
    earlier: JsonObject
    """An Event that the Station has accepted."""

    @property
    def event(self) -> JsonObject:
        return self.write.event

    @property
    def payload(self) -> JsonObject:
        return dict(self.event["payload"])

    def with_proof(self, **members: str) -> JsonObject:
        return carrying(self.event | {"producer_proof": self.event["producer_proof"] | members})

    def signed_with(self, key: SigningKey, verification_method: str) -> JsonObject:
        signer = replace(self.device, signing_key=key, verification_method=verification_method)
        return carrying(signer.sign(self.payload))


Forgery = Callable[[Material], JsonObject | None]


def no_body(_: Material) -> None:
    return None


def bare_payload(m: Material) -> JsonObject:
    return m.payload


def plain_content(m: Material) -> JsonObject:
    return {REVISION: m.write.expecting} | ({"content": m.write.content} if m.write.content else {})


def two_events(m: Material) -> JsonObject:
    return {"set_event": [{"event": m.event}, {"event": m.device.sign(m.payload)}]}


def revision_beside_event(m: Material) -> JsonObject:
    return carrying(m.event) | {REVISION: m.write.expecting}


def other_kind(m: Material) -> JsonObject:
    return carrying(m.device.sign(m.payload, kind="ak.message.create"))


def unsigned(m: Material) -> JsonObject:
    return carrying({name: value for name, value in m.event.items() if name != "producer_proof"})


def algorithm_none(m: Material) -> JsonObject:
    return m.with_proof(jws=f"{jws_segment({'alg': 'none'})}..{'A' * 86}")


def borrowed_signature(m: Material) -> JsonObject:
    return m.with_proof(jws=m.earlier["producer_proof"]["jws"])


def altered_payload(m: Material) -> JsonObject:
    return carrying(m.earlier | {"payload": m.payload})


def altered_payload_with_new_id(m: Material) -> JsonObject:
    altered = m.earlier | {"payload": m.payload}
    return carrying(altered | {"event_id": identify(altered)[0]})


def altered_revision(m: Material) -> JsonObject:
    signed = m.device.sign(m.payload | {REVISION: m.write.expecting + 1})
    return carrying(signed | {"payload": m.payload})


def wrong_id(m: Material) -> JsonObject:
    return carrying(m.event | {"event_id": content_id("event", m.device.random.randbytes(32))})


def wrong_key(m: Material) -> JsonObject:
    return m.signed_with(SigningKey.generate(), m.device.verification_method)


def unknown_device(m: Material) -> JsonObject:
    did = m.device.verification_method.partition("#")[0]
    device_id = uuid7_id("device", m.device.account.last_signed_ms, m.device.random.randbytes(10))
    return m.signed_with(SigningKey.generate(), f"{did}#{device_id}")


def strangers_key(m: Material) -> JsonObject:
    return m.signed_with(m.stranger.signing_key, m.stranger.verification_method)


_WRAPPER = f"{IN_REQUEST}/set_event"
EVENT = f"{_WRAPPER}/event"
_PROOF = f"{EVENT}/producer_proof"
_SIGNATURE, _SIGNER = f"{_PROOF}/jws", f"{_PROOF}/verification_method"

FORGERIES: dict[Forgery, tuple[str, str]] = {
    no_body: ("a write with no body", URL),
    bare_payload: ("a payload with no Event around it", _WRAPPER),
    plain_content: ("a revision and a value with no Event", _WRAPPER),
    two_events: ("a list of two Events", _WRAPPER),
    revision_beside_event: ("a revision beside the Event", f"{IN_REQUEST}/{REVISION}"),
    other_kind: ("an Event of another kind", f"{EVENT}/kind"),
    unsigned: ("an Event with no proof", _PROOF),
    algorithm_none: ("a proof whose algorithm is none", _SIGNATURE),
    borrowed_signature: ("an Event with an earlier Event's signature", _SIGNATURE),
    altered_payload: ("an earlier Event with a new payload", f"{EVENT}/payload"),
    altered_payload_with_new_id: ("an earlier Event's proof on a new payload and id", _PROOF),
    altered_revision: (
        "an Event whose revision changed after signing",
        f"{EVENT}/payload/{REVISION}",
    ),
    wrong_id: ("an Event whose id is not its digest", f"{EVENT}/event_id"),
    wrong_key: ("an Event signed with another key than its device's", _SIGNATURE),
    unknown_device: ("an Event signed by a device that does not exist", _SIGNER),
    strangers_key: ("an Event signed by another account's device", _SIGNER),
}
"""With words for each, and the place of its flaw."""
