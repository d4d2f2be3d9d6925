"""Event ids and producer proofs."""

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import sha256
from stationcheck.arkret.protocol.ids import content_id
from stationcheck.arkret.protocol.signing import ALGORITHM, SigningKey, jws_segment, verifies
from stationcheck.jsondata import JsonObject

ACCOUNT_DATA_SET = "ak.account_data.set"
DRAFT_PROPOSE = "ak.agent.draft.propose"
REALM_CREATE = "ak.realm.create"
MESSAGE_CREATE = "ak.message.create"
MLS_GENESIS = "ak.mls.genesis"
MLS_COMMIT = "ak.mls.commit"

_HEADER = jws_segment({"alg": ALGORITHM})
_BOUND_PROOF_MEMBERS = ("event_digest", "verification_method", "created_at", "domain", "audience")


def content_of(event: JsonObject) -> JsonObject:
    return {name: v for name, v in event.items() if name not in ("event_id", "producer_proof")}


def identify(event: JsonObject) -> tuple[str, str]:
    """The id and the digest that an Event's content gives it, whatever it claims."""
    hashed = sha256(encode(content_of(event)))
    return content_id("event", hashed), f"sha256:{hashed.hex()}"


def binding(actor_id: JsonObject, proof: JsonObject) -> JsonObject:
    """What a producer proof signs."""
    bound = {name: proof[name] for name in _BOUND_PROOF_MEMBERS if name in proof}
    return {"context": "ak.event_proof.v1", "actor_id": actor_id, **bound}


def detached_jws(key: SigningKey, bound: JsonObject) -> str:
    return f"{_HEADER}..{key.sign(_signing_input(bound))}"


def sign_event(
    content: JsonObject, key: SigningKey, verification_method: str, signed_at: str | None = None
) -> JsonObject:
    event_id, event_digest = identify(content)
    proof = {
        "kind": "detached_jws",
        "verification_method": verification_method,
        "event_digest": event_digest,
        "created_at": signed_at or content["created_at"],
    }
    proof["jws"] = detached_jws(key, binding(content["actor_id"], proof))
    return {**content, "event_id": event_id, "producer_proof": proof}


def proof_verifies(event: JsonObject, public_key: bytes) -> bool:
    """Whether the proof is signed by the key. Compare its digest with `identify` first."""
    proof = event["producer_proof"]
    header, _, signature = proof["jws"].partition("..")
    message = _signing_input(binding(event["actor_id"], proof))
    return header == _HEADER and verifies(public_key, message, signature)


def _signing_input(bound: JsonObject) -> bytes:
    return f"{_HEADER}.{jws_segment(bound)}".encode()
