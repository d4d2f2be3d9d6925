"""Notes on contacts, under keys that do not tell the Station whom they are about (§2)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.data_keys import CONTACT_FAMILY, namespace_segment
from stationcheck.arkret.protocol.encoding import from_b64u
from stationcheck.suites.client.reference.account_data.editor import Change, Editor
from stationcheck.suites.client.reference.account_data.moves import Moves
from stationcheck.suites.client.reference.account_data.revisions import Entry, Registers

_STORED_KEY = "namespace_key"
_DEFAULT_KEY_SALT = b"stationcheck-default-namespace-key-v1"


@dataclass
class Contacts:
    registers: Registers
    editor: Editor
    moves: Moves

    def read(self, principal_id: str) -> Any:
        return self.registers.value_of(self.preferred(self.entries(principal_id)))

    def entries(self, principal_id: str) -> list[Entry]:
        return [self.registers.entry(key) for key in self.keys(principal_id)]

    def preferred(self, entries: list[Entry]) -> Entry:
        """The newest key that was ever written: if it is deleted, so is the note."""
        return next((entry for entry in entries if entry.revision), entries[0])

    def edit(self, principal_id: str, change: Change) -> int:
        newest, *older = self.keys(principal_id)
        if older:
            self.moves.move(newest, older)
        revision = self.editor.edit(newest, change)
        if self.registers.entry(newest).content is None:
            self.moves.forget(newest)
        return revision

    def rotate(self, principal_ids: Iterable[str]) -> None:
        for newest, *older in map(self.keys, principal_ids):
            self.moves.move(newest, older)

    def keys(self, principal_id: str) -> list[str]:
        name = self.name_of(principal_id)
        return [f"{CONTACT_FAMILY}.{self.segment(key, name)}" for key in self.namespace_keys()]

    def name_of(self, principal_id: str) -> bytes:
        return encode([CONTACT_FAMILY, principal_id])

    def segment(self, namespace_key: bytes, name: bytes) -> str:
        return namespace_segment(namespace_key, name)

    def namespace_keys(self) -> list[bytes]:
        """The keyring's, then the default, then any that an earlier release made for this file."""
        vault, sealed = self.registers.vault, self.registers.store.note(_STORED_KEY)
        stored = [from_b64u(vault.open(_STORED_KEY, sealed))] if sealed else []
        return list(dict.fromkeys([*vault.keyring.namespace_keys, self.default_key(), *stored]))

    def default_key(self) -> bytes:
        """All of the account's devices have its secret, so they agree on this without a word."""
        vault = self.registers.vault
        principal = vault.identity.account_id["principal_id"].encode()
        return HKDF(SHA256(), 32, _DEFAULT_KEY_SALT, principal).derive(vault.keyring.account_secret)
