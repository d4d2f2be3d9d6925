"""Faults in sealing and opening values."""

import base64
import hashlib
import json
import random
from functools import cached_property, partial
from typing import Any

import nacl.bindings

from stationcheck.arkret.client.editor import Editor
from stationcheck.arkret.client.failures import Unreadable
from stationcheck.arkret.client.registers import Entry, Registers
from stationcheck.arkret.client.vault import Vault
from stationcheck.arkret.protocol.canonical import decode, encode
from stationcheck.arkret.protocol.encoding import b64u, digest, from_b64u, now_ms
from stationcheck.arkret.protocol.encrypted_value import NONCE_BYTES, TAG_BYTES, derive_key
from stationcheck.arkret.registry import KeyRow
from stationcheck.engine.faults import mutant
from stationcheck.jsondata import JsonObject, members

_encrypt = nacl.bindings.crypto_aead_xchacha20poly1305_ietf_encrypt


class _Resealing(Vault):
    """Seals with its own key or associated data, and opens its own envelopes too."""

    def aead_key(self, key: str) -> bytes:
        return derive_key(self.keyring.account_secret, self.identity.actor, key)

    def associated(self, aad: JsonObject) -> bytes:
        return encode(aad)

    def rewrite(self, envelope: JsonObject, key: str, value: Any) -> JsonObject:
        nonce, aad = from_b64u(envelope["nonce"]), self.associated(envelope["aad"])
        return envelope | {
            "ciphertext": b64u(_encrypt(encode(value), aad, nonce, self.aead_key(key)))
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


@mutant(breaks="AD-3-5")
class AadWithSpaces(_Resealing):
    """Authenticates its header as its JSON library prints it."""

    def associated(self, aad: JsonObject) -> bytes:
        return json.dumps(aad, sort_keys=True).encode()


@mutant(breaks="AD-3-6")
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


class _Lenient(Vault):
    """Mends an envelope before it opens it."""

    def mend(self, envelope: JsonObject) -> JsonObject:
        return envelope

    def open(self, key: str, envelope: Any) -> Any:
        return super().open(key, self.mend(envelope) if "aad" in envelope else envelope)


@mutant(breaks="AD-3-7")
class OpenSchema(_Lenient):
    """Ignores members that it does not know."""

    def mend(self, envelope: JsonObject) -> JsonObject:
        return {name: value for name, value in envelope.items() if not name.endswith("_digest")}


@mutant(breaks="AD-3-7")
class ForgivingBase64(_Lenient):
    """Takes whatever its library decodes."""

    def mend(self, envelope: JsonObject) -> JsonObject:
        return envelope | {
            "ciphertext": b64u(base64.urlsafe_b64decode(envelope["ciphertext"] + "=="))
        }


@mutant(breaks="AD-3-7")
class TrustsTheHeader(Vault):
    """Derives the key from what the envelope says that it is bound to."""

    def open(self, key: str, envelope: Any) -> Any:
        return super().open(members(envelope.get("aad")).get("account_data_key", key), envelope)


@mutant(breaks="AD-3-8", also=["AD-3-7", "AD-2-7"])
class IgnoresTag(Vault):
    """Decrypts with the bare stream cipher when the tag does not verify."""

    def open(self, key: str, envelope: Any) -> Any:
        try:
            return super().open(key, envelope)
        except Unreadable as error:
            if "tag" not in str(error):
                raise
            aead_key = derive_key(self.keyring.account_secret, self.identity.actor, key)
            data = from_b64u(envelope["ciphertext"])[:-TAG_BYTES]
            try:
                return decode(
                    _encrypt(data, b"", from_b64u(envelope["nonce"]), aead_key)[:-TAG_BYTES]
                )
            except ValueError:
                raise error from None


@mutant(breaks="AD-3-8")
class FailureClearsValue(Registers):
    """Stores a value that does not open as no value."""

    def apply(self, entry: Entry) -> None:
        try:
            super().apply(entry)
        except Unreadable:
            self.save(Entry(entry.key, entry.revision))
            raise


@mutant(breaks="AD-3-8")
class OverwritesUnreadable(Editor):
    """Starts from nothing when the value in a conflict does not open."""

    def keep(self, entry: Entry) -> Entry:
        try:
            return super().keep(entry)
        except Unreadable:
            return Entry(entry.key, entry.revision)


@mutant(breaks="AD-1-4")
class ChecksOnlySchemaName(Vault):
    """Takes a Station's value on the word of its `schema` member."""

    def validate(self, row: KeyRow, content: Any) -> Any:
        named = members(content).get("schema") == row.plaintext_schema
        return content if named else super().validate(row, content)


@mutant(breaks="AD-3-3")
class KeyAsKeyRef(_Resealing):
    """Puts the derived key itself where its digest belongs."""

    def rewrite(self, envelope: JsonObject, key: str, value: Any) -> JsonObject:
        return envelope | {"key_ref": f"sha256:{self.aead_key(key).hex()}"}
