"""Between a value and its content on the wire (Account Data §1 and §3)."""

import secrets
from dataclasses import dataclass
from typing import Any

from stationcheck.arkret.protocol import encrypted_value
from stationcheck.arkret.protocol.canonical import decode, encode
from stationcheck.arkret.protocol.encoding import from_b64u
from stationcheck.arkret.protocol.encrypted_value import (
    AEAD_PROFILE,
    NONCE_BYTES,
    SCHEMA,
    TAG_BYTES,
    VERSION,
    aad_of,
    derive_key,
    seal,
)
from stationcheck.arkret.registry import KeyRow, Registry
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import Unreadable, sendable
from stationcheck.suites.client.reference.identity import Identity, Keyring

MEMBERS = ("schema", "version", "aead_profile", "key_ref", "nonce", "ciphertext", "aad")


@dataclass
class Vault:
    registry: Registry
    identity: Identity
    keyring: Keyring

    def seal(self, key: str, value: Any) -> JsonObject:
        with sendable():
            return seal(self.keyring.account_secret, self.identity.actor, key, value, self.nonce())

    def nonce(self) -> bytes:
        return secrets.token_bytes(NONCE_BYTES)

    def read(self, key: str, content: Any) -> Any:
        """Raises Unreadable."""
        row = self.station_row(key)
        return self.validate(row, content) if row else self.open(key, content)

    def station_row(self, key: str) -> KeyRow | None:
        return next((r for r in self.registry.rows if r.pattern == key and r.station_only), None)

    def open(self, key: str, envelope: Any) -> Any:
        try:
            self.check_members(envelope)
            self.check_profile(envelope)
            self.check_binding(key, envelope["aad"])
            nonce, ciphertext = (
                self.decoded(envelope["nonce"]),
                self.decoded(envelope["ciphertext"]),
            )
            self.check_lengths(nonce, ciphertext)
            return decode(self.decrypt(key, nonce, ciphertext, envelope["aad"]))
        except ValueError as error:
            raise Unreadable(f"{key}: {error}") from None

    def check_members(self, envelope: Any) -> None:
        if not isinstance(envelope, dict) or envelope.keys() != {*MEMBERS}:
            raise ValueError(f"an envelope has exactly the members {', '.join(MEMBERS)}")

    def check_profile(self, envelope: JsonObject) -> None:
        declared = (envelope["schema"], envelope["version"], envelope["aead_profile"])
        if declared != (SCHEMA, VERSION, AEAD_PROFILE):
            raise ValueError("unknown schema, version or AEAD profile")

    def check_binding(self, key: str, aad: Any) -> None:
        if aad != aad_of(self.identity.actor, key):
            raise ValueError("aad does not bind exactly this actor, key, schema and version")

    def decoded(self, text: Any) -> bytes:
        try:
            return from_b64u(text)
        except (TypeError, ValueError):
            raise ValueError("nonce or ciphertext is not canonical base64url") from None

    def check_lengths(self, nonce: bytes, ciphertext: bytes) -> None:
        if len(nonce) != NONCE_BYTES or len(ciphertext) < TAG_BYTES:
            raise ValueError("nonce or ciphertext has the wrong length")

    def decrypt(self, key: str, nonce: bytes, ciphertext: bytes, aad: JsonObject) -> bytes:
        return encrypted_value.decrypt(self.aead_key(key), nonce, ciphertext, encode(aad))

    def aead_key(self, key: str) -> bytes:
        return derive_key(self.keyring.account_secret, self.identity.actor, key)

    def validate(self, row: KeyRow, content: Any) -> Any:
        schema = self.registry.plaintext_schema(row)
        if fault := schema.violation(content) if schema else "its schema is unknown":
            raise Unreadable(f"{row.pattern}: {fault}")
        return content
