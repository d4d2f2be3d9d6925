"""Notes on contacts, under keys that do not tell the Station whom they are about (§2)."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from stationcheck.arkret.client.editor import Change, Editor
from stationcheck.arkret.client.registers import Entry, Registers
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.data_keys import CONTACT_FAMILY, namespace_segment
from stationcheck.arkret.protocol.encoding import b64u, from_b64u

_OWN_KEY = "namespace_key"


@dataclass
class Contacts:
    registers: Registers
    editor: Editor

    def read(self, principal_id: str) -> Any:
        return self.registers.value_of(self.preferred(self.entries(principal_id)))

    def entries(self, principal_id: str) -> list[Entry]:
        return [self.registers.entry(key) for key in self.keys(principal_id)]

    def preferred(self, entries: list[Entry]) -> Entry:
        """The newest key that was ever written: if it is deleted, so is the note."""
        return next((entry for entry in entries if entry.revision), entries[0])

    def edit(self, principal_id: str, change: Change) -> int:
        if len(self.namespace_keys()) > 1:
            self.move(principal_id)
        return self.editor.edit(self.keys(principal_id)[0], change)

    def rotate(self, principal_ids: Iterable[str]) -> None:
        for principal_id in principal_ids:
            self.move(principal_id)

    def move(self, principal_id: str) -> None:
        """Goes by what the Station holds, so that it can be repeated after a crash."""
        newest, *older = self.keys(principal_id)
        for old in map(self.editor.fetch, older):
            if old.content is not None:
                self.copy(old, newest)
                self.retire(old)

    def copy(self, old: Entry, newest: str) -> None:
        if not self.editor.fetch(newest).revision:
            moved = self.registers.value_of(old)
            self.editor.edit(newest, lambda rival: moved if rival is None else rival)

    def retire(self, old: Entry) -> None:
        self.editor.edit(old.key, lambda _: None)

    def keys(self, principal_id: str) -> list[str]:
        name = self.name_of(principal_id)
        return [f"{CONTACT_FAMILY}.{self.segment(key, name)}" for key in self.namespace_keys()]

    def name_of(self, principal_id: str) -> bytes:
        return encode([CONTACT_FAMILY, principal_id])

    def segment(self, namespace_key: bytes, name: bytes) -> str:
        return namespace_segment(namespace_key, name)

    def namespace_keys(self) -> list[bytes]:
        """One that this device made before the keyring had any stays on, as the oldest."""
        store, vault = self.registers.store, self.registers.vault
        given = vault.keyring.namespace_keys
        if not given and store.note(_OWN_KEY) is None:
            store.set_note(_OWN_KEY, vault.seal(_OWN_KEY, b64u(self.new_namespace_key())))
        sealed = store.note(_OWN_KEY)
        own = [from_b64u(vault.open(_OWN_KEY, sealed))] if sealed else []
        return list(dict.fromkeys([*given, *own]))

    def new_namespace_key(self) -> bytes:
        return secrets.token_bytes(32)
