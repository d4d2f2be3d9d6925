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
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.jsondata import JsonObject, members, parse_json, same_json
from stationcheck.suites.client.actors.evidence import Shown, difference, expect
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.cast import Cast

DIGESTS = frozenset({"aad_digest", "ciphertext_digest"})


def decoded(envelope: JsonObject, member: str) -> bytes | None:
    with suppress(TypeError, ValueError):
        return from_b64u(envelope.get(member))  # type: ignore[arg-type]
    return None


def has_aad(put: Call, due: JsonObject) -> Expectation:
    aad = members(put.content).get("aad")
    if same_json(aad, due):
        return expect(True, "", "")
    path, actual = difference(aad, due), "an aad that is missing, or no object"
    if path:
        how = "an extra" if path[0] not in due else "another" if path[0] in members(aad) else "no"
        actual = f"one with {how} {path[0]}"
    expected = "an aad of exactly this actor_id, account_data_key, schema and version"
    return expect(False, expected, actual, put, at=put.in_content("aad", *path))


def has_no_digest(put: Call) -> Expectation:
    if not (carried := sorted(members(put.content).keys() & DIGESTS)):
        return expect(True, "", "")
    at, actual = put.in_content(carried[0]), f"it has {', '.join(carried)}"
    return expect(False, "no digest in the envelope", actual, put, at=at)


def expect_in(member: str, held: object, expected: str, actual: str, *puts: Call) -> Expectation:
    """Of that member of the last envelope."""
    return expect(held, expected, actual, *puts, at=None if held else puts[-1].in_content(member))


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

    def unlike(self, due: Any) -> Shown:
        """Its plaintext, at the first member that is not as due."""
        return Shown("the plaintext of that write", self.value, difference(self.value, due))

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
