"""The record by which one Station hands a Realm's governance to another, and its change Event."""

from collections.abc import Iterable
from dataclasses import dataclass

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import digest, sha256
from stationcheck.arkret.protocol.ids import content_id
from stationcheck.arkret.protocol.signed_objects import Form
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.jsondata import JsonObject
from stationcheck.spec.editions import Edition

STATION_CHANGE = "ak.realm.governance_station.change"

_STREAM_ORDER = ("realm", "realm_control", "circle", "sidecar")


@dataclass(frozen=True)
class Side(Form):
    """One of a handoff's two signatures. Neither covers the other, so both have one digest."""

    def sign(
        self, edition: Edition, body: JsonObject, key: SigningKey, method: str, created_at: str
    ) -> JsonObject:
        """The other side's signature, if the body has it, is kept."""
        return body | super().sign(edition, _unsigned(body), key, method, created_at)

    def fault(self, edition: Edition, value: JsonObject, public_key: bytes) -> str | None:
        own = {self.signature_member: value.get(self.signature_member)}
        return super().fault(edition, _unsigned(value) | own, public_key)


RELEASE = Side(
    "ak.realm_authority_handoff_old_signature.v1", signature_member="old_authority_signature"
)
ACCEPTANCE = Side(
    "ak.realm_authority_handoff_new_acceptance_signature.v1",
    signature_member="new_authority_acceptance_signature",
)


def change_payload(
    edition: Edition, generation: int, head_commit_id: str, new_station_id: str
) -> JsonObject:
    """Of the controller's Event, which expects that generation and that head of the Realm."""
    [spelt] = edition.spell({"governance_generation": generation}).values()
    return {
        "expected_governance_generation": spelt,
        "expected_realm_stream_commit_id": head_commit_id,
        "new_governance_station_id": new_station_id,
    }


def in_order(heads: Iterable[JsonObject]) -> list[JsonObject]:
    """As `final_stream_heads` lists them: the Realm's own stream, its Circles, its Sidecars."""

    def place(head: JsonObject) -> tuple[int, str]:
        ref = head["stream_ref"]
        return _STREAM_ORDER.index(ref["kind"]), ref.get(f"{ref['kind']}_id", "")

    return sorted(heads, key=place)


def heads_digest(heads: Iterable[JsonObject]) -> str:
    return digest(encode(in_order(heads)))


def draft(
    edition: Edition,
    change_commit: JsonObject,
    snapshot: JsonObject,
    from_service_id: str,
    to_service_id: str,
) -> JsonObject:
    """A handoff before RELEASE and ACCEPTANCE sign it. The snapshot holds every final head."""
    generation = edition.get(change_commit, "governance_generation")
    body = {
        "realm_id": change_commit["realm_id"],
        "from_generation": generation,
        "to_generation": generation + 1,
        "from_service_id": from_service_id,
        "to_service_id": to_service_id,
        "final_stream_heads_digest": heads_digest(snapshot["visible_stream_heads"]),
        "snapshot_ref": snapshot["snapshot_id"],
        "change_event_ref": change_commit["event_ref"],
        "change_commit_id": change_commit["commit_id"],
    }
    return named(edition.spell(body))


def named(handoff: JsonObject) -> JsonObject:
    """Without signatures, and with the digest of its content for an id.

    The specification's own example has another id, so a verifier must not recompute one.
    """
    body = {name: value for name, value in _unsigned(handoff).items() if name != "handoff_id"}
    return {"handoff_id": content_id("realm_authority_handoff", sha256(encode(body)))} | body


def _unsigned(handoff: JsonObject) -> JsonObject:
    signatures = (RELEASE.signature_member, ACCEPTANCE.signature_member)
    return {name: value for name, value in handoff.items() if name not in signatures}
