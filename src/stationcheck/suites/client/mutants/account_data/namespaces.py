"""Faults that `scenarios/account_data/namespaces.py` must catch."""

import json
from collections.abc import Sequence
from contextlib import suppress

from stationcheck.arkret.protocol.data_keys import CONTACT_FAMILY
from stationcheck.arkret.protocol.encoding import b64u, sha256
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.faults import mutant
from stationcheck.suites.client.reference.account_data.moves import Moves
from stationcheck.suites.client.reference.account_data.namespaces import Contacts
from stationcheck.suites.client.reference.account_data.revisions import Entry
from stationcheck.suites.client.reference.failures import Refused, Unreachable


@mutant(breaks="AD-2-1")
class HashForHmac(Contacts):
    """Hashes the key and the name together."""

    def segment(self, namespace_key: bytes, name: bytes) -> str:
        return b64u(sha256(namespace_key + name))


@mutant(breaks="AD-2-3")
class EscapedName(Contacts):
    """Escapes what is not ASCII, as its JSON library does by default."""

    def name_of(self, principal_id: str) -> bytes:
        return json.dumps([CONTACT_FAMILY, principal_id], separators=(",", ":")).encode()


@mutant(breaks="AD-2-2")
class AsksStationToDerive(Contacts):
    """Looks a contact up by sending the namespace key."""

    def keys(self, principal_id: str) -> list[str]:
        self.editor.wire.call(Op.LIST, namespace=b64u(self.namespace_keys()[0]))
        return super().keys(principal_id)


@mutant(breaks="AD-2-4")
class BuiltInNamespaceKey(Contacts):
    """Has one default key for everybody."""

    def default_key(self) -> bytes:
        return sha256(b"account_data_namespace/v1")


@mutant(breaks="AD-2-5")
class RetiresAfterRefusal(Moves):
    """Does not look at whether the new key's write was accepted."""

    def copy(self, new: Entry, live: Sequence[Entry]) -> None:
        with suppress(Refused):
            super().copy(new, live)


@mutant(breaks="AD-2-6")
class NewKeyMeansDone(Moves):
    """Takes a rotation for finished once the new key exists."""

    def move(self, newest: str, older: Sequence[str]) -> None:
        if not self.editor.fetch(newest).revision:
            super().move(newest, older)


@mutant(breaks="AD-2-6")
class CopiesAgain(Moves):
    """Repeats both steps after a crash, over whatever the new key holds by then."""

    def copy(self, new: Entry, live: Sequence[Entry]) -> None:
        if live:
            self.editor.write(new, self.value_of(live[0]))


@mutant(breaks="AD-2-7")
class HigherRevisionWins(Contacts):
    """Compares the revisions of two different keys."""

    def preferred(self, entries: list[Entry]) -> Entry:
        return max(entries, key=lambda entry: entry.revision)


@mutant(breaks="AD-2-5")
class UnansweredCopyCounts(Moves):
    """Takes a write to the new key that got no answer for accepted, and deletes the old key."""

    def copy(self, new: Entry, live: Sequence[Entry]) -> None:
        with suppress(Unreachable):
            super().copy(new, live)


@mutant(breaks="AD-2-6")
class RetiresOnce(Moves):
    """Takes a conflict on the old key's tombstone to mean that another device has deleted it."""

    def retire(self, old: Entry) -> None:
        try:
            super().retire(old)
        except Refused as refusal:
            if refusal.code != "cas_conflict":
                raise
