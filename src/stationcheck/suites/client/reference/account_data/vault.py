"""Between a value and its content on the wire (Account Data §1 and §3)."""

import secrets
from dataclasses import dataclass
from typing import Any

from stationcheck.arkret.protocol.encrypted_value import NONCE_BYTES, seal, unseal
from stationcheck.arkret.registry import KeyRow, Registry
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import Unreadable, sendable
from stationcheck.suites.client.reference.identity import Identity, Keyring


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
            return unseal(self.keyring.account_secret, self.identity.actor, key, envelope)
        except ValueError as error:
            raise Unreadable(f"{key}: {error}") from None

    def validate(self, row: KeyRow, content: Any) -> Any:
        schema = self.registry.plaintext_schema(row)
        if fault := schema.violation(content) if schema else "its schema is unknown":
            raise Unreadable(f"{row.pattern}: {fault}")
        return content
