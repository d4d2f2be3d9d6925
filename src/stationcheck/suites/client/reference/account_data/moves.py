"""Moves a value from older keys to the newest, while other devices may write to any (§2).

The Station has no transaction over two keys. So a tombstone expects the very revision that the
new key has taken in, and the device remembers what it took in, to tell what has changed since.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.account_data.editor import DELETE, Editor
from stationcheck.suites.client.reference.account_data.merging import (
    ABSENT,
    changes,
    member_at,
    same,
    with_member,
)
from stationcheck.suites.client.reference.account_data.revisions import Entry, Registers
from stationcheck.suites.client.reference.failures import ClientError, Refused

_MERGED, _SENT = "merged into", "sent to"

Versions = dict[str, JsonObject]
"""The `revision` and `value` of each key that had a value."""


@dataclass
class Moves:
    registers: Registers
    editor: Editor

    def move(self, newest: str, older: Sequence[str]) -> None:
        """Goes by what the Station holds, so that it can be repeated after a crash."""
        for _ in range(self.editor.most_attempts):
            new = self.editor.fetch(newest)
            live = [old for old in map(self.editor.fetch, older) if old.content is not None]
            try:
                self.copy(new, live)
                for old in live:
                    self.retire(old)
            except Refused as refusal:
                if refusal.code != "cas_conflict":
                    raise
            else:
                own = self.recall(_MERGED, newest).get(newest)
                self.remember(_MERGED, newest, own and {newest: own})
                return
        raise ClientError(f"{newest} changed under each of {self.editor.most_attempts} attempts")

    def copy(self, new: Entry, live: Sequence[Entry]) -> None:
        value = self.merged(new, live, self.last_merge(new))
        taken = {
            old.key: {"revision": old.revision, "value": self.registers.value_of(old)}
            for old in live
        }
        if value is not ABSENT:
            is_news = not same(value, self.value_of(new))
            taken[new.key] = {"revision": new.revision + is_news, "value": value}
            if is_news:
                self.send(new, taken)
        with self.registers.store.transaction():
            self.remember(_MERGED, new.key, taken)
            self.remember(_SENT, new.key, None)

    def retire(self, old: Entry) -> None:
        self.editor.write(old, DELETE)

    def merged(self, new: Entry, live: Sequence[Entry], last: Versions) -> Any:
        """Of a member that has changed under two keys, the later write counts."""
        value = own = self.value_of(new)
        own_before = last.get(new.key, {}).get("value", ABSENT)
        for old in sorted(live, key=lambda entry: entry.updated_at):
            before = last.get(old.key, {})
            # Two revisions on, a tombstone may lie between, and the writer may have seen nothing.
            saw_it = before.get("revision") == old.revision - 1
            for path, member in changes(before.get("value", ABSENT), self.value_of(old)):
                contested = not same(member_at(own, path), member_at(own_before, path))
                wins = not contested or old.updated_at >= new.updated_at
                if wins and (member is not ABSENT or saw_it):
                    value = with_member(value, path, member)
        return value

    def send(self, new: Entry, taken: Versions) -> None:
        # After a crash, any accepted revision of a new key means that its copy has arrived (§2).
        self.remember(_SENT, new.key, {"taken": taken, "presumed": not new.revision})
        try:
            self.editor.write(new, taken[new.key]["value"])
        except ClientError:
            self.remember(_SENT, new.key, {"taken": taken, "presumed": False})
            raise

    def last_merge(self, new: Entry) -> Versions:
        """That of a write whose answer never came, if the new key shows that it was accepted."""
        if sent := self.recall(_SENT, new.key):
            own = sent["taken"][new.key]
            shown = new.revision == own["revision"] and same(self.value_of(new), own["value"])
            if shown or (sent["presumed"] and new.revision > own["revision"]):
                self.remember(_MERGED, new.key, sent["taken"])
        return self.recall(_MERGED, new.key)

    def forget(self, newest: str) -> None:
        self.remember(_MERGED, newest, None)

    def value_of(self, entry: Entry) -> Any:
        value = self.registers.value_of(entry)
        return ABSENT if value is None else value

    def recall(self, what: str, key: str) -> JsonObject:
        sealed = self.registers.store.note(name := f"{what} {key}")
        return json.loads(self.registers.vault.open(name, sealed)) if sealed else {}

    def remember(self, what: str, key: str, record: JsonObject | None) -> None:
        store, name = self.registers.store, f"{what} {key}"
        if record:  # as text, since its values may be as deep as canonical JSON allows
            store.set_note(name, self.registers.vault.seal(name, json.dumps(record)))
        else:
            store.execute("DELETE FROM notes WHERE name = ?", (name,))
