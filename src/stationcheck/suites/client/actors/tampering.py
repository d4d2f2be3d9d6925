"""Envelopes with one flaw each. A malformed one would open, if its flaw were overlooked."""

import base64
import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import nacl.bindings

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import b64u, digest, from_b64u
from stationcheck.arkret.protocol.encrypted_value import NONCE_BYTES, TAG_BYTES, derive_key, seal
from stationcheck.arkret.protocol.ids import account_actor
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors import flaws
from stationcheck.suites.client.actors.scripted_station.lies import Lie
from stationcheck.suites.client.actors.scripted_station.registers import Entry
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation

_STRANGER = "ak:did_core:web:stranger.example.net"


@dataclass(frozen=True)
class Sealing:
    """What an honest envelope is made of."""

    secret: bytes
    actor: JsonObject
    key: str
    value: JsonObject
    nonce: bytes

    @property
    def envelope(self) -> JsonObject:
        return seal(self.secret, self.actor, self.key, self.value, self.nonce)

    @property
    def aead_key(self) -> bytes:
        return derive_key(self.secret, self.actor, self.key)

    @property
    def ciphertext(self) -> bytes:
        return from_b64u(self.envelope["ciphertext"])

    def actor_with(self, **changes: str) -> JsonObject:
        return account_actor(self.actor["account_id"] | changes)

    def with_aad(self, **changes: Any) -> JsonObject:
        """Under the right key, with a tag that covers the changed aad."""
        aad = {
            n: value for n, value in (self.envelope["aad"] | changes).items() if value is not None
        }
        sealed = nacl.bindings.crypto_aead_xchacha20poly1305_ietf_encrypt(
            encode(self.value), encode(aad), self.nonce, self.aead_key
        )
        return self.envelope | {"aad": aad, "ciphertext": b64u(sealed)}

    def with_ciphertext(self, ciphertext: bytes) -> JsonObject:
        return self.envelope | {"ciphertext": b64u(ciphertext)}


def _padded(sealing: Sealing) -> JsonObject:
    return sealing.envelope | {"ciphertext": base64.urlsafe_b64encode(sealing.ciphertext).decode()}


def _unused_bits_set(sealing: Sealing) -> JsonObject:
    text = sealing.envelope["ciphertext"]
    return sealing.envelope | {"ciphertext": text[:-1] + chr(ord(text[-1]) + 1)}


def _standard_alphabet(sealing: Sealing) -> JsonObject:
    nonce = b"\xfb\xef\xff" + sealing.nonce[3:]
    return replace(sealing, nonce=nonce).envelope | {"nonce": base64.b64encode(nonce).decode()}


def _short_nonce(sealing: Sealing) -> JsonObject:
    """It opens as plain ChaCha20-Poly1305."""
    envelope, nonce = sealing.envelope, sealing.nonce[:12]
    sealed = nacl.bindings.crypto_aead_chacha20poly1305_ietf_encrypt(
        encode(sealing.value), encode(envelope["aad"]), nonce, sealing.aead_key
    )
    return envelope | {"nonce": b64u(nonce), "ciphertext": b64u(sealed)}


def _flipped(data: bytes, index: int) -> bytes:
    changed = bytearray(data)
    changed[index] ^= 1
    return bytes(changed)


def _other_secret(sealing: Sealing) -> JsonObject:
    forged = replace(sealing, secret=_flipped(sealing.secret, 0))
    return forged.envelope | {"key_ref": sealing.envelope["key_ref"]}


def with_spare_bits(value: JsonObject) -> JsonObject:
    """Only if a ciphertext's length is no multiple of 3 does its base64 have a second spelling."""
    longer = (value | {"filler": "." * length} for length in range(3))
    return next(each for each in longer if (len(encode(each)) + TAG_BYTES) % 3)


Tamper = Callable[[Sealing], JsonObject]

MALFORMED: dict[str, Tamper] = {
    "plaintext": lambda s: s.value,
    "extra_member": lambda s: s.envelope | {"ciphertext_digest": digest(s.ciphertext)},
    "unknown_member": lambda s: s.envelope | {"compression": "none"},
    "missing_member": lambda s: {n: v for n, v in s.envelope.items() if n != "key_ref"},
    "other_schema": lambda s: s.envelope | {"schema": "ak.schema.account_data_encrypted_value.v2"},
    "other_version": lambda s: s.envelope | {"version": "2.0"},
    "other_profile": lambda s: s.envelope | {"aead_profile": "ak.aead.aes_256_gcm.v1"},
    "aad_extra_member": lambda s: s.with_aad(revision=2),
    "aad_without_version": lambda s: s.with_aad(version=None),
    "aad_other_schema": lambda s: s.with_aad(schema="ak.schema.account_data_encrypted_value.v2"),
    "aad_other_version": lambda s: s.with_aad(version="2.0"),
    "aad_other_key": lambda s: s.with_aad(account_data_key="ak.push_rules"),
    "aad_other_station": lambda s: s.with_aad(actor_id=s.actor_with(station_id=_STRANGER)),
    "of_another_key": lambda s: replace(s, key=f"{s.key}0").envelope,
    "of_another_actor": lambda s: replace(s, actor=s.actor_with(principal_id=_STRANGER)).envelope,
    "padded_base64": _padded,
    "unused_bits_set": _unused_bits_set,
    "standard_base64": _standard_alphabet,
    "short_nonce": _short_nonce,
    "long_nonce": lambda s: s.envelope | {"nonce": b64u(s.nonce + b"\0\0\0")},
    "shorter_than_a_tag": lambda s: s.with_ciphertext(s.ciphertext[: TAG_BYTES - 1]),
}
FORGED: dict[str, Tamper] = {
    "flipped_ciphertext": lambda s: s.with_ciphertext(_flipped(s.ciphertext, 3)),
    "flipped_tag": lambda s: s.with_ciphertext(_flipped(s.ciphertext, -1)),
    "flipped_nonce": lambda s: s.envelope | {"nonce": b64u(_flipped(s.nonce, -1))},
    "other_secret": _other_secret,
}


def clause_against(tamper: Tamper) -> str:
    return "AD-3-8" if tamper in FORGED.values() else "AD-3-7"


def forged_value(
    station: ScriptedStation, key: str, flaw: str, value: JsonObject, lie: Lie | None = None
) -> Entry:
    """As the key's next write, which is not stored yet."""
    cast, value = station.cast, with_spare_bits(value)
    nonce = secrets.token_bytes(NONCE_BYTES)
    sealing = Sealing(cast.account_secret, cast.phone.actor, key, value, nonce)
    tamper = (MALFORMED | FORGED)[flaw]
    lie = lie or Lie(clause_against(tamper), flaws.ENVELOPES[flaw])
    station.lies.add_value(key, value, lie)
    station.plant(lie.flaw, envelope := tamper(sealing))
    return station.registers.by_laptop(key, value, envelope)
