"""Reads what a client has written, step by step, so that each flaw finds its own clause."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import nacl.bindings

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import from_b64u
from stationcheck.arkret.protocol.encrypted_value import (
    NONCE_BYTES,
    SCHEMA,
    TAG_BYTES,
    VERSION,
    derive_key,
)
from stationcheck.jsondata import JsonObject, members, parse_json
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.cast import Cast

DIGESTS = frozenset({"aad_digest", "ciphertext_digest"})


def decoded(envelope: JsonObject, member: str) -> bytes | None:
    with suppress(TypeError, ValueError):
        return from_b64u(envelope.get(member))  # type: ignore[arg-type]
    return None


@dataclass(frozen=True)
class Written:
    cast: Cast
    call: Call

    @property
    def envelope(self) -> JsonObject:
        return members(self.call.content)

    def decoded(self, member: str) -> bytes | None:
        return decoded(self.envelope, member)

    @property
    def due_aad(self) -> JsonObject:
        bound = {"actor_id": self.cast.phone.actor, "account_data_key": self.call.key}
        return bound | {"schema": SCHEMA, "version": VERSION}

    @property
    def aead_key(self) -> bytes:
        return derive_key(self.cast.account_secret, self.cast.phone.actor, self.call.key)

    @property
    def value(self) -> Any:
        """Under the right key, whatever the tag says. None if that gives no JSON."""
        with suppress(ValueError):
            return parse_json(self._plaintext())
        return None

    @property
    def tag_verifies(self) -> bool:
        plaintext, ciphertext = self._plaintext(), self.decoded("ciphertext")
        return bool(plaintext) and self._seal(plaintext) == ciphertext

    def _plaintext(self) -> bytes:
        """A stream cipher is its own inverse."""
        nonce, ciphertext = self.decoded("nonce"), self.decoded("ciphertext")
        if not (nonce and ciphertext and len(nonce) == NONCE_BYTES):
            return b""
        return self._seal(ciphertext[:-TAG_BYTES])[:-TAG_BYTES]

    def _seal(self, data: bytes) -> bytes:
        return nacl.bindings.crypto_aead_xchacha20poly1305_ietf_encrypt(
            data, encode(self.due_aad), self.decoded("nonce") or b"", self.aead_key
        )
