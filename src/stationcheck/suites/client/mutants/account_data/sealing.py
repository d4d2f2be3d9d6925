"""Faults that `scenarios/account_data/sealing.py` must catch."""

import hashlib
import json
import random
from functools import cached_property, partial
from typing import Any

from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_encrypt as encrypt

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import b64u, digest, from_b64u, now_ms
from stationcheck.arkret.protocol.encrypted_value import NONCE_BYTES, derive_key
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.client.reference.account_data.editor import Editor
from stationcheck.suites.client.reference.account_data.revisions import Entry
from stationcheck.suites.client.reference.account_data.vault import Vault


class _Resealing(Vault):
    """Seals with its own key or associated data, and opens its own envelopes too."""

    def aead_key(self, key: str) -> bytes:
        return derive_key(self.keyring.account_secret, self.identity.actor, key)

    def associated(self, aad: JsonObject) -> bytes:
        return encode(aad)

    def rewrite(self, envelope: JsonObject, key: str, value: Any) -> JsonObject:
        nonce, aad = from_b64u(envelope["nonce"]), self.associated(envelope["aad"])
        return envelope | {
            "ciphertext": b64u(encrypt(encode(value), aad, nonce, self.aead_key(key)))
        }

    def seal(self, key: str, value: Any) -> JsonObject:
        envelope = self.rewrite(super().seal(key, value), key, value)
        self._own[envelope["nonce"]] = value
        return envelope

    def open(self, key: str, envelope: Any) -> Any:
        nonce = members(envelope).get("nonce")
        return self._own[nonce] if nonce in self._own else super().open(key, envelope)

    @cached_property
    def _own(self) -> dict[Any, Any]:
        return {}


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
class DigestAsCiphertext(_Resealing):
    """Has a placeholder for its encryption, which gives the value's digest."""

    def rewrite(self, envelope: JsonObject, key: str, value: Any) -> JsonObject:
        return envelope | {"ciphertext": b64u(hashlib.sha256(encode(value)).digest())}


@mutant(breaks="AD-3-4", also=["AD-2-5"])
class OneKeyForAll(_Resealing):
    """Leaves the account-data key out of the derivation."""

    def aead_key(self, key: str) -> bytes:
        return super().aead_key("")


@mutant(breaks="AD-3-5", also=["AD-2-6"])
class AadWithSpaces(_Resealing):
    """Authenticates its header as its JSON library prints it."""

    def associated(self, aad: JsonObject) -> bytes:
        return json.dumps(aad, sort_keys=True).encode()


@mutant(breaks="AD-3-6", also=["AD-2-6"])
class CarriesDigest(_Resealing):
    """Still writes the ciphertext_digest of an earlier edition."""

    def rewrite(self, envelope: JsonObject, key: str, value: Any) -> JsonObject:
        return envelope | {"ciphertext_digest": digest(from_b64u(envelope["ciphertext"]))}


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
class KeyAsKeyRef(_Resealing):
    """Puts the derived key itself where its digest belongs."""

    def rewrite(self, envelope: JsonObject, key: str, value: Any) -> JsonObject:
        return envelope | {"key_ref": f"sha256:{self.aead_key(key).hex()}"}
