"""The cryptography of an encrypted account-data value (Account Data §3)."""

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


class BadEnvelope(ValueError):
    """An envelope that does not decrypt."""


def derive_key(account_secret: bytes, actor_id: JsonObject, key: str) -> bytes:
    info = encode({"schema": SCHEMA, "actor_id": actor_id, "account_data_key": key})
    return HKDF(SHA256(), length=32, salt=_SALT, info=info).derive(account_secret)


def seal(
    account_secret: bytes, actor_id: JsonObject, key: str, value: Any, nonce: bytes
) -> JsonObject:
    aead_key, aad = derive_key(account_secret, actor_id, key), aad_of(actor_id, key)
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


def decrypt(aead_key: bytes, nonce: bytes, ciphertext: bytes, associated: bytes) -> bytes:
    try:
        return nacl.bindings.crypto_aead_xchacha20poly1305_ietf_decrypt(
            ciphertext, associated, nonce, aead_key
        )
    except (nacl.exceptions.CryptoError, ValueError):  # the latter if it is shorter than a tag
        raise BadEnvelope("the tag does not verify") from None


def unseal(account_secret: bytes, actor_id: JsonObject, key: str, envelope: Any) -> Any:
    """The inverse of `seal`. It makes none of the checks that §3 demands of a consumer."""
    try:
        nonce, ciphertext = from_b64u(envelope["nonce"]), from_b64u(envelope["ciphertext"])
        associated = encode(envelope["aad"])
    except (KeyError, TypeError, ValueError):
        raise BadEnvelope("it has no nonce, ciphertext and aad to decrypt with") from None
    return decode(decrypt(derive_key(account_secret, actor_id, key), nonce, ciphertext, associated))


def aad_of(actor_id: JsonObject, key: str) -> JsonObject:
    return {"actor_id": actor_id, "account_data_key": key, "schema": SCHEMA, "version": VERSION}
