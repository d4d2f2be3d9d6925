"""Identifiers: typed ids, DIDs and actors."""

import secrets
import uuid

from stationcheck.arkret.protocol.encoding import b58, b64u, from_b58, now_ms
from stationcheck.jsondata import JsonObject

_SHA256_SUITE = b"\x01"
_SHA256_MULTIHASH = b"\x12\x20"
_ED25519_MULTICODEC = b"\xed\x01"
_X25519_MULTICODEC = b"\xec\x01"


def content_id(kind: str, sha256_digest: bytes) -> str:
    """An id bound to content, such as `ak:event:...` or `ak:realm:...`."""
    return f"ak:{kind}:{b64u(_SHA256_SUITE + sha256_digest)}"


def renamed(kind: str, event_id: str) -> str:
    """A Realm, Circle or Sidecar is named after the Event that created it."""
    return f"ak:{kind}:{event_id.rpartition(':')[2]}"


def stream_ref(realm_id: str, container_id: str | None = None) -> JsonObject:
    """Of the Realm itself, or of a Circle or Sidecar in it."""
    if container_id is None:
        return {"kind": "realm", "realm_id": realm_id}
    kind = container_id.split(":")[1]
    return {"kind": kind, "realm_id": realm_id, f"{kind}_id": container_id}


def uuid7_id(kind: str, epoch_ms: int, entropy: bytes) -> str:
    """An allocated id, such as `ak:device:...`. Takes 10 bytes of entropy."""
    raw = bytearray(epoch_ms.to_bytes(6) + entropy)
    raw[6] = 0x70 | raw[6] & 0x0F
    raw[8] = 0x80 | raw[8] & 0x3F
    return f"ak:{kind}:{uuid.UUID(bytes=bytes(raw))}"


def new_id(kind: str) -> str:
    """A random one, by this machine's clock."""
    return uuid7_id(kind, now_ms(), secrets.token_bytes(10))


def multikey(public_key: bytes) -> str:
    """An Ed25519 key as DIDs spell it."""
    return f"z{b58(_ED25519_MULTICODEC + public_key)}"


def key_in(text: str) -> bytes | None:
    """The Ed25519 key of a multikey, or None for a key of another kind."""
    prefixed = from_b58(text.removeprefix("z"))
    return prefixed[2:] if prefixed.startswith(_ED25519_MULTICODEC) else None


def did_key(public_key: bytes) -> str:
    return f"did:key:{multikey(public_key)}"


def multihash(sha256_digest: bytes) -> str:
    return b58(_SHA256_MULTIHASH + sha256_digest)


def hpke_key_text(public_key: bytes) -> str:
    """An X25519 key as a device's `hpke_key` spells it."""
    return f"z{b58(_X25519_MULTICODEC + public_key)}"


def webvh_did(sha256_digest: bytes, host: str) -> str:
    return f"did:webvh:{multihash(sha256_digest)}:{host}"


def core_id(did: str) -> str:
    """The lasting identity behind a DID. A did:webvh keeps it when it moves to another host."""
    _, method, identity = did.split(":", 2)
    if method == "webvh":
        identity = identity.partition(":")[0]
    return f"ak:did_core:{method}:{identity}"


def account_actor(account_id: JsonObject) -> JsonObject:
    return {"kind": "account", "account_id": account_id}
