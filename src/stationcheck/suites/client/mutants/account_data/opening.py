"""Faults that `scenarios/account_data/opening.py` must catch."""

import base64
from dataclasses import replace
from typing import Any

from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_encrypt as encrypt

from stationcheck.arkret.protocol.encrypted_value import TAG_BYTES
from stationcheck.arkret.registry import KeyRow
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.client.reference.account_data.editor import Editor
from stationcheck.suites.client.reference.account_data.revisions import Entry, Registers
from stationcheck.suites.client.reference.account_data.vault import MEMBERS, Vault
from stationcheck.suites.client.reference.failures import Unreadable


@mutant(breaks="AD-3-7")
class OpenSchema(Vault):
    """Ignores members that it does not know."""

    def check_members(self, envelope: Any) -> None:
        super().check_members({n: v for n, v in members(envelope).items() if n in MEMBERS})


@mutant(breaks="AD-3-7")
class BansOnlyDigests(Vault):
    """Refuses the two digests that the text names, and ignores any other member."""

    def check_members(self, envelope: Any) -> None:
        minded = (*MEMBERS, "aad_digest", "ciphertext_digest")
        super().check_members({n: v for n, v in members(envelope).items() if n in minded})


@mutant(breaks="AD-3-7")
class KeyRefIsOptional(Vault):
    """Does without key_ref, which it has no use for."""

    def check_members(self, envelope: Any) -> None:
        super().check_members({"key_ref": None} | members(envelope))


@mutant(breaks="AD-3-7")
class ForgivingBase64(Vault):
    """Takes whatever its library decodes."""

    def decoded(self, text: Any) -> bytes:
        return base64.urlsafe_b64decode(f"{text}==")


@mutant(breaks="AD-3-7")
class TrustsTheHeader(Vault):
    """Derives the key from what the envelope says that it is bound to."""

    def open(self, key: str, envelope: Any) -> Any:
        aad = members(members(envelope).get("aad"))
        account_id = members(aad.get("actor_id")).get("account_id")
        named = Vault(
            self.registry, replace(self.identity, account_id=members(account_id)), self.keyring
        )
        return named.open(str(aad.get("account_data_key")), envelope)


@mutant(breaks="AD-3-8", also=["AD-2-7"])
class IgnoresTag(Vault):
    """Decrypts with the bare stream cipher, and never looks at the tag."""

    def decrypt(self, key: str, nonce: bytes, ciphertext: bytes, aad: JsonObject) -> bytes:
        return encrypt(ciphertext[:-TAG_BYTES], b"", nonce, self.aead_key(key))[:-TAG_BYTES]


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
