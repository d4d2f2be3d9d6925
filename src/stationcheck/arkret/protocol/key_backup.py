"""A key backup that is sealed to the recovery key (Key Management §7.2 and §7.5.2)."""

import secrets

from stationcheck.arkret.protocol import handoff
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import b64u, digest, from_b64u
from stationcheck.jsondata import JsonObject

KIND = "secret_storage"
METHOD = "recovery_public_key"
SUITE = handoff.SCHEME

_IN_BOTH = ("actor_id", "backup_kind", "backup_version", "created_at")
_IN_INFO = ("backup_id", "series_id", "series_sequence", *_IN_BOTH)
_RECIPIENT = ("recipient_method", "recipient_key_ref")


def seal(header: JsonObject, public_key: bytes, plaintext: bytes) -> JsonObject:
    """The envelope, but for its signature."""
    enc, sealed = handoff.seal(public_key, secrets.token_bytes(32), *_context(header), plaintext)
    aead = {"aead": {"name": "chacha20_poly1305", "enc": b64u(enc)}}
    content = {"ciphertext": b64u(sealed), "ciphertext_digest": digest(sealed)}
    return header | content | {"encryption": header["encryption"] | aead}


def unseal(envelope: JsonObject, private_key: bytes) -> bytes:
    """Raises ValueError if it does not open."""
    try:
        enc, context = from_b64u(envelope["encryption"]["aead"]["enc"]), _context(envelope)
        return handoff.unseal(private_key, enc, *context, from_b64u(envelope["ciphertext"]))
    except (AttributeError, LookupError, TypeError):
        raise ValueError("it is no envelope for a recovery key") from None


def _context(header: JsonObject) -> tuple[bytes, bytes]:
    """HPKE's `info` and `aad`."""
    aad = {name: header[name] for name in _IN_BOTH} | {
        "schema": "ak.schema.key_backup.v1",
        "device_id": header.get("device_id"),
        "item_kinds": sorted({item["item_kind"] for item in header["contents"]}),
    }
    aad |= {name: header["encryption"][name] for name in _RECIPIENT}
    aad |= header["domain_separation"].get("aead_aad_extensions", {})
    return encode({name: header[name] for name in _IN_INFO}), encode(aad)
