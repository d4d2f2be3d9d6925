"""The HPKE handoff (RFC 9180, base mode) by which an Agent passes a draft to a device."""

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from pyhpke import AEADId, CipherSuite, KDFId, KEMId, KEMKeyPair, PyHPKEError

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import b64u, digest
from stationcheck.arkret.protocol.ids import hpke_key_text
from stationcheck.jsondata import JsonObject

SCHEME = "ak.hpke_x25519_aead_chacha20poly1305.v1"

_SUITE = CipherSuite.new(
    KEMId.DHKEM_X25519_HKDF_SHA256, KDFId.HKDF_SHA256, AEADId.CHACHA20_POLY1305
)
_BOUND_OF_PROPOSAL = (
    "controller_account_id",
    "agent_id",
    "draft_id",
    "proposed_action",
    "target",
    "content_digest",
    "created_at",
    "expires_at",
)
_SEALED_OF_PROPOSAL = ("draft_id", "agent_id", "content_digest", "created_at", "expires_at")
_BOUND_OF_RECIPIENT = ("recipient_device_id", "recipient_hpke_key_digest")


def public_key(private_key: bytes) -> bytes:
    return X25519PrivateKey.from_private_bytes(private_key).public_key().public_bytes_raw()


def key_digest(public: bytes) -> str:
    return digest(hpke_key_text(public).encode())


def context(proposal: JsonObject, recipient: JsonObject) -> bytes:
    """Both `info` and `aad`. An intent has the same members as its proposal's payload."""
    bound = {name: proposal[name] for name in _BOUND_OF_PROPOSAL}
    bound |= {name: recipient[name] for name in _BOUND_OF_RECIPIENT}
    return encode(bound | {"schema": "ak.agent_draft_content_handoff.v1"})


def plaintext_of(proposal: JsonObject, content: JsonObject) -> bytes:
    inner = {name: proposal[name] for name in _SEALED_OF_PROPOSAL}
    schema = "ak.schema.agent_draft_content_handoff_plaintext.v1"
    return encode(inner | {"schema": schema, "content": content})


def sealed_for(
    recipient: JsonObject, public: bytes, proposal: JsonObject, plaintext: bytes, ephemeral: bytes
) -> JsonObject:
    """`recipient` names the device and its key. The result is its entry in a handoff."""
    bound = context(proposal, recipient)
    enc, ciphertext = seal(public, ephemeral, bound, bound, plaintext)
    sealed = {"enc": b64u(enc), "ciphertext": b64u(ciphertext)}
    return recipient | sealed | {"ciphertext_digest": digest(ciphertext)}


def seal(
    recipient: bytes, ephemeral_private_key: bytes, info: bytes, aad: bytes, plaintext: bytes
) -> tuple[bytes, bytes]:
    """Returns `enc` and the ciphertext."""
    kem = _SUITE.kem
    private = kem.deserialize_private_key(ephemeral_private_key)
    public = kem.deserialize_public_key(private.raw.public_key().public_bytes_raw())
    ephemeral = KEMKeyPair(private, public)
    enc, sender = _SUITE.create_sender_context(
        kem.deserialize_public_key(recipient), info, eks=ephemeral
    )
    return enc, sender.seal(plaintext, aad)


def unseal(private_key: bytes, enc: bytes, info: bytes, aad: bytes, ciphertext: bytes) -> bytes:
    """Raises ValueError if it does not open."""
    try:
        key = _SUITE.kem.deserialize_private_key(private_key)
        return _SUITE.create_recipient_context(enc, key, info).open(ciphertext, aad)
    except PyHPKEError:
        raise ValueError("the handoff does not open") from None
