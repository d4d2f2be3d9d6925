"""The envelope of an encrypted account-data value (Account Data §3)."""

from typing import Any

import nacl.bindings
import nacl.exceptions
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from stationcheck.arkret.protocol.canonical import decode, encode
from stationcheck.arkret.protocol.encoding import b64u, digest, from_b64u
from stationcheck.jsondata import JsonObject

SCHEMA = "ak.schema.account_data_encrypted_value.v1"
VERSION = "1.0"
AEAD_PROFILE = "ak.aead.xchacha20_poly1305.v1"
NONCE_BYTES = 24
TAG_BYTES = 16

_SALT = b"arkret-account-data-value-hkdf-v1"
_MEMBERS = {"schema", "version", "aead_profile", "key_ref", "nonce", "ciphertext", "aad"}


class BadEnvelope(ValueError):
    """An envelope that is malformed, bound to something else, or fails its tag."""


def derive_key(account_secret: bytes, actor_id: JsonObject, key: str) -> bytes:
    info = encode({"schema": SCHEMA, "actor_id": actor_id, "account_data_key": key})
    return HKDF(SHA256(), length=32, salt=_SALT, info=info).derive(account_secret)


def seal(
    account_secret: bytes, actor_id: JsonObject, key: str, value: Any, nonce: bytes
) -> JsonObject:
    aead_key, aad = derive_key(account_secret, actor_id, key), _aad(actor_id, key)
    ciphertext = nacl.bindings.crypto_aead_xchacha20poly1305_ietf_encrypt(
        encode(value), encode(aad), nonce, aead_key
    )
    return {
        "schema": SCHEMA,
        "version": VERSION,
        "aead_profile": AEAD_PROFILE,
        "key_ref": digest(aead_key),
        "nonce": b64u(nonce),
        "ciphertext": b64u(ciphertext),
        "aad": aad,
    }


def inspect(envelope: Any, actor_id: JsonObject, key: str) -> tuple[bytes, bytes]:
    """Checks all that can be checked without the secret. Returns nonce and ciphertext."""
    if not isinstance(envelope, dict) or envelope.keys() != _MEMBERS:
        raise BadEnvelope(f"an envelope has exactly the members {', '.join(sorted(_MEMBERS))}")
    declared = (envelope["schema"], envelope["version"], envelope["aead_profile"])
    if declared != (SCHEMA, VERSION, AEAD_PROFILE):
        raise BadEnvelope("unknown schema, version or AEAD profile")
    if envelope["aad"] != _aad(actor_id, key):
        raise BadEnvelope("aad does not bind exactly this actor, key, schema and version")
    try:
        nonce, ciphertext = from_b64u(envelope["nonce"]), from_b64u(envelope["ciphertext"])
    except (TypeError, ValueError):
        raise BadEnvelope("nonce or ciphertext is not canonical base64url") from None
    if len(nonce) != NONCE_BYTES or len(ciphertext) < TAG_BYTES:
        raise BadEnvelope("nonce or ciphertext has the wrong length")
    return nonce, ciphertext


def unseal(account_secret: bytes, actor_id: JsonObject, key: str, envelope: Any) -> Any:
    nonce, ciphertext = inspect(envelope, actor_id, key)
    try:
        plaintext = nacl.bindings.crypto_aead_xchacha20poly1305_ietf_decrypt(
            ciphertext, encode(envelope["aad"]), nonce, derive_key(account_secret, actor_id, key)
        )
    except nacl.exceptions.CryptoError:
        raise BadEnvelope("the tag does not verify") from None
    return decode(plaintext)


def _aad(actor_id: JsonObject, key: str) -> JsonObject:
    return {"actor_id": actor_id, "account_data_key": key, "schema": SCHEMA, "version": VERSION}
