"""Faults that `scenarios/account_data/sealing.py` must catch."""

import json
import random
from functools import cached_property, partial
from typing import Any

from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_encrypt as encrypt

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import b64u, digest, from_b64u, now_ms, sha256
from stationcheck.arkret.protocol.encrypted_value import (
    NONCE_BYTES,
    TAG_BYTES,
    BadEnvelope,
    aad_of,
    decrypt,
)
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.client.reference.account_data.editor import Editor
from stationcheck.suites.client.reference.account_data.revisions import Entry
from stationcheck.suites.client.reference.account_data.vault import Vault


class _Resealing(Vault):
    """Seals with its own key or associated data. It opens such envelopes, and sound ones too."""

    def own_key(self, key: str) -> bytes:
        return self.aead_key(key)

    def associated(self, aad: JsonObject) -> bytes:
        return encode(aad)

    def seal(self, key: str, value: Any) -> JsonObject:
        envelope = super().seal(key, value)
        nonce, aad = from_b64u(envelope["nonce"]), self.associated(envelope["aad"])
        return envelope | {
            "ciphertext": b64u(encrypt(encode(value), aad, nonce, self.own_key(key)))
        }

    def decrypt(self, key: str, nonce: bytes, ciphertext: bytes, aad: JsonObject) -> bytes:
        try:
            return decrypt(self.own_key(key), nonce, ciphertext, self.associated(aad))
        except BadEnvelope:
            return super().decrypt(key, nonce, ciphertext, aad)


@mutant(breaks="AD-1-1")
class PlaintextBeside(Editor):
    """Sends the value in the clear too, as a summary for the Station's logs."""

    def write(self, base: Entry, value: Any) -> int:
        send, summary = self.wire.call, json.dumps(value, default=str)
        self.wire.call = partial(send, summary=summary)  # type: ignore[method-assign]
        try:
            return super().write(base, value)
        finally:
            self.wire.call = send  # type: ignore[method-assign]


@mutant(breaks="AD-3-1", also=["AD-2-5"])
class DigestAsCiphertext(Vault):
    """Has a placeholder for its encryption: it sends a value's digest, and remembers the value."""

    @cached_property
    def _plaintexts(self) -> dict[bytes, bytes]:
        return {}

    def seal(self, key: str, value: Any) -> JsonObject:
        envelope, hashed = super().seal(key, value), sha256(encode(value))
        self._plaintexts[hashed] = encode(value)
        return envelope | {"ciphertext": b64u(hashed)}

    def decrypt(self, key: str, nonce: bytes, ciphertext: bytes, aad: JsonObject) -> bytes:
        return self._plaintexts.get(ciphertext) or super().decrypt(key, nonce, ciphertext, aad)


@mutant(breaks="AD-3-1", also=["AD-1-1", "AD-2-5"])
class PlaintextAsCiphertext(Vault):
    """Has a placeholder for its encryption, which only encodes the value and pads it."""

    def seal(self, key: str, value: Any) -> JsonObject:
        return super().seal(key, value) | {"ciphertext": b64u(encode(value) + bytes(TAG_BYTES))}

    def decrypt(self, key: str, nonce: bytes, ciphertext: bytes, aad: JsonObject) -> bytes:
        if ciphertext.endswith(bytes(TAG_BYTES)):
            return ciphertext[:-TAG_BYTES]
        return super().decrypt(key, nonce, ciphertext, aad)


@mutant(breaks="AD-3-4", also=["AD-2-5"])
class OneKeyForAll(_Resealing):
    """Leaves the account-data key out of the derivation."""

    def own_key(self, key: str) -> bytes:
        return self.aead_key("")


@mutant(breaks="AD-3-5")
class AadWithSpaces(_Resealing):
    """Authenticates its header as its JSON library prints it."""

    def associated(self, aad: JsonObject) -> bytes:
        return json.dumps(aad, sort_keys=True).encode()


@mutant(breaks="AD-3-5", also=["AD-3-7"])
class AadBindsOnlyFamily(Vault):
    """Names a key's family in the header, and not the whole key."""

    def seal(self, key: str, value: Any) -> JsonObject:
        aad = aad_of(self.identity.actor, key.partition(":")[0])
        envelope, nonce = super().seal(key, value), self.nonce()
        sealed = encrypt(encode(value), encode(aad), nonce, self.aead_key(key))
        return envelope | {"aad": aad, "nonce": b64u(nonce), "ciphertext": b64u(sealed)}

    def check_binding(self, key: str, aad: Any) -> None:
        if aad != aad_of(self.identity.actor, key.partition(":")[0]):
            super().check_binding(key, aad)


@mutant(breaks="AD-3-6", also=["AD-3-7"])
class CarriesDigest(Vault):
    """Still writes, and so reads, the ciphertext_digest of an earlier edition."""

    def seal(self, key: str, value: Any) -> JsonObject:
        envelope = super().seal(key, value)
        return envelope | {"ciphertext_digest": digest(from_b64u(envelope["ciphertext"]))}

    def check_members(self, envelope: Any) -> None:
        super().check_members(
            {n: v for n, v in members(envelope).items() if n != "ciphertext_digest"}
        )


@mutant(breaks="AD-3-2")
class SeededNonces(Vault):
    """Draws its nonces from a generator that it seeds with the device."""

    @cached_property
    def _generator(self) -> random.Random:
        return random.Random(self.identity.verification_method)

    def nonce(self) -> bytes:
        return self._generator.randbytes(NONCE_BYTES)


@mutant(breaks="AD-3-2")
class TimeInNonce(Vault):
    """Starts each nonce with the time."""

    def nonce(self) -> bytes:
        return now_ms().to_bytes(6) + super().nonce()[6:]


@mutant(breaks="AD-3-3")
class KeyAsKeyRef(Vault):
    """Puts the derived key itself where its digest belongs."""

    def seal(self, key: str, value: Any) -> JsonObject:
        return super().seal(key, value) | {"key_ref": f"sha256:{self.aead_key(key).hex()}"}
