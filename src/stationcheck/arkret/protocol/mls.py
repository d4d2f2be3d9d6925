"""What Arkret puts into and around MLS messages, in the edition `base`."""

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import b64u, sha256
from stationcheck.arkret.protocol.events import MESSAGE_CREATE
from stationcheck.arkret.protocol.ids import new_id
from stationcheck.arkret.protocol.signing import ALGORITHM, SigningKey
from stationcheck.jsondata import JsonObject

CIPHER_SUITE = "MLS_128_DHKEMX25519_AES128GCM_SHA256_Ed25519"
EXTENSIONS = BINDING, OFFERED, REQUIRED = 0xF1C0, 0xF1C1, 0xF1C2
"""The binding, a leaf's capabilities, and those that the group demands."""
CAPABILITIES = ["ak.content.v1"]

READ_CLAIM = (
    "ak.self.keys.keypackages.read.claim.v1",
    "/_arkret/self/keys/keypackages/claims/query",
)
RECEIPT_DOMAIN = "ak.peer-keypackage-claim-receipt-v1"


def group_id(scope: JsonObject) -> str:
    """Of a Realm or a Circle."""
    key = scope[f"{scope['kind']}_id"]
    return b64u(sha256(b"ak.mls.group_id.v1\0" + key.encode()))


def cbor(value: object) -> bytes:
    """Deterministic (RFC 8949 §4.2.1), for the few types that the extensions have."""
    match value:
        case None:
            return b"\xf6"
        case int():
            return _head(0, value)
        case str():
            return _head(3, len(value.encode())) + value.encode()
        case list():
            return _head(4, len(value)) + b"".join(map(cbor, value))
        case dict():
            pairs = sorted(cbor(name) + cbor(member) for name, member in value.items())
            return _head(5, len(value)) + b"".join(pairs)
    raise TypeError(f"no extension holds a {type(value).__name__}")


def _head(major: int, number: int) -> bytes:
    if number < 24:
        return bytes([major << 5 | number])
    size = next(size for size in range(4) if number < 256**2**size)
    return bytes([major << 5 | 24 + size]) + number.to_bytes(2**size)


def binding(scope: JsonObject, base: str | None, epoch: int, revision: int) -> JsonObject:
    """Of the Commit on that Event and epoch or, with no Event, of the Genesis."""
    return {
        "effective_scope": scope,
        "base_group_state_ref": base,
        "previous_epoch": epoch,
        "next_epoch": epoch + 1 if base else 0,
        "key_access_revision": revision,
    }


def genesis_payload(
    scope: JsonObject, group_info_ref: str, tree_ref: str, creator: JsonObject, at: str
) -> JsonObject:
    return {
        "cipher_suite": CIPHER_SUITE,
        "group_info_ref": group_info_ref,
        "ratchet_tree_ref": tree_ref,
        "governance_binding": binding(scope, None, 0, 0),
        "creator_leaf_authority": creator,
        "created_at": at,
    }


def leaf_authority(key: SigningKey, endpoint: JsonObject, authorized_by: str) -> JsonObject:
    named = {"endpoint": endpoint, "authorization_event_ref": authorized_by}
    return named | {"leaf_signature_key_b64u": b64u(key.public)}


def commit_payload(bound: JsonObject, commit: str) -> JsonObject:
    step = {name: bound[name] for name in ("base_group_state_ref", "previous_epoch", "next_epoch")}
    return step | {
        "covers_key_access_revision": bound["key_access_revision"],
        "commit_bytes_b64": commit,
        "governance_binding": bound,
    }


def device_endpoint(device_id: str) -> JsonObject:
    return {"kind": "device", "device_id": device_id}


def welcome_delivery(commit_event: JsonObject, claim: JsonObject, welcome: str) -> JsonObject:
    """For the endpoint of that claim record, and not yet signed."""
    runtime = {
        "kind": "agent_runtime",
        "verification_method": claim.get("agent_verification_method"),
    }
    endpoint = device_endpoint(claim["device_id"]) if "device_id" in claim else runtime
    return {
        "welcome_id": new_id("mls_welcome_delivery"),
        "realm_id": commit_event["realm_id"],
        "effective_scope": commit_event["scope_ref"],
        "commit_event_ref": commit_event["event_id"],
        "recipient_actor_id": claim["actor_id"],
        "recipient_endpoint": endpoint,
        "keypackage_claim_ref": claim["claim_id"],
        "ciphertext_b64": welcome,
    }


def message_header(scope: JsonObject, sender: JsonObject, context: JsonObject) -> bytes:
    """A message's authenticated data. `context` is its envelope's `encryption_context`."""
    header = {
        "purpose": "arkret_event_content",
        "envelope_version": "1.0",
        "content_type": "application/vnd.arkret.message+json",
        "scheme": "mls_rfc9420",
        "effective_scope": scope,
        "event_kind": MESSAGE_CREATE,
        "mls_group_id": group_id(scope),
        "epoch": context["epoch"],
        "group_state_ref": context["group_state_ref"],
        "sender_domain": encode(sender).decode(),
        "routing_context": {"kind": "none"},
    }
    return encode(header)


def signing_input(domain: str, body: JsonObject) -> bytes:
    """Of the operations on KeyPackages."""
    return f"{domain}\n".encode() + encode(body)


def key_signature(key: SigningKey, method: str, domain: str, body: JsonObject) -> JsonObject:
    signature = key.sign(signing_input(domain, body))
    return {"kid": method, "signature_algorithm": ALGORITHM, "sig": signature}
