"""Faults that `scenarios/account_data/opening.py` must catch."""

import base64
from typing import Any

from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_encrypt as encrypt

from stationcheck.arkret.protocol.canonical import decode
from stationcheck.arkret.protocol.encoding import b64u, from_b64u
from stationcheck.arkret.protocol.encrypted_value import TAG_BYTES, derive_key
from stationcheck.arkret.registry import KeyRow
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.client.reference.account_data.editor import Editor
from stationcheck.suites.client.reference.account_data.revisions import Entry, Registers
from stationcheck.suites.client.reference.account_data.vault import Vault
from stationcheck.suites.client.reference.failures import Unreadable


class _Lenient(Vault):
    """Repairs an envelope before it opens it."""

    def repair(self, envelope: JsonObject) -> JsonObject:
        return envelope

    def open(self, key: str, envelope: Any) -> Any:
        return super().open(key, self.repair(envelope) if "aad" in envelope else envelope)


@mutant(breaks="AD-3-7")
class OpenSchema(_Lenient):
    """Ignores members that it does not know."""

    def repair(self, envelope: JsonObject) -> JsonObject:
        return {name: value for name, value in envelope.items() if not name.endswith("_digest")}


@mutant(breaks="AD-3-7")
class ForgivingBase64(_Lenient):
    """Takes whatever its library decodes."""

    def repair(self, envelope: JsonObject) -> JsonObject:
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
                    encrypt(data, b"", from_b64u(envelope["nonce"]), aead_key)[:-TAG_BYTES]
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
