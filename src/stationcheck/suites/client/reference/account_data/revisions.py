"""The client's copy of the account data, which only ever moves forward (Account Data §5.5)."""

import json
from dataclasses import dataclass
from typing import Any, Self

from stationcheck.arkret.registry import Channel
from stationcheck.jsondata import JsonObject, same_json, show_json
from stationcheck.suites.client.reference.account_data.vault import Vault
from stationcheck.suites.client.reference.failures import Unreadable, demand
from stationcheck.suites.client.reference.store import Store


@dataclass(frozen=True)
class Entry:
    """A register as the Station tells of it."""

    key: str
    revision: int = 0
    content: Any = None
    """None while it holds no live value."""
    updated_at: str = ""
    """By the Station's clock, if it has just told us. Timestamps sort as text."""

    @classmethod
    def of(cls, row: JsonObject) -> Self:
        key, revision = row["account_data_key"], row["revision"]
        return cls(key, revision, row.get("content"), row.get("updated_at", ""))

    @classmethod
    def of_event(cls, event: JsonObject) -> Self:
        payload = event["payload"]
        content = payload.get("encrypted_payload", payload.get("body"))
        return cls(payload["key"], payload["expected_server_revision"] + 1, content)


def entries_in(account_data: JsonObject) -> list[Entry]:
    """What the holder and the Station have written, from a frame's `account_data`."""
    written = account_data.get("station_cas", {})
    rows = (*written.get("upserts", ()), *written.get("removals", ()))
    return [*map(Entry.of_event, account_data.get("events", ())), *map(Entry.of, rows)]


@dataclass(frozen=True)
class Value:
    revision: int
    value: Any


@dataclass
class Registers:
    store: Store
    vault: Vault

    def apply_all(self, account_data: JsonObject) -> list[Unreadable]:
        """A value that cannot be read is left out, and holds nothing else up."""
        schema = self.vault.registry.set_payload
        for event in account_data["events"]:
            demand(not schema.violation(event["payload"]), "an account-data Event is malformed")
        unreadable = []
        for entry in entries_in(account_data):
            try:
                self.apply(entry)
            except Unreadable as error:
                unreadable.append(error)
        return unreadable

    def apply(self, entry: Entry) -> None:
        self.mark_seen(entry.key)
        known = self.entry(entry.key)
        if self.supersedes(entry, known):
            self.check(entry)
            self.save(entry)
        elif entry.revision == known.revision:
            self.check_replay(entry, known)

    def supersedes(self, entry: Entry, known: Entry) -> bool:
        return entry.revision > known.revision

    def check(self, entry: Entry) -> None:
        if entry.content is not None:
            self.vault.read(entry.key, entry.content)

    def check_replay(self, entry: Entry, known: Entry) -> None:
        same = same_json(entry.content, known.content)
        demand(same, f"{entry.key} has two contents at revision {entry.revision}")

    def save(self, entry: Entry) -> None:
        channel = Channel.STATION_CAS if self.vault.station_row(entry.key) else Channel.EVENTS
        content = None if entry.content is None else show_json(entry.content)
        row = (entry.key, channel, entry.revision, content)
        self.store.execute("REPLACE INTO registers VALUES (?, ?, ?, ?, 1)", row)

    def mark_seen(self, key: str) -> None:
        self.store.execute("UPDATE registers SET seen = 1 WHERE key = ?", (key,))

    def entry(self, key: str) -> Entry:
        query = "SELECT revision, content FROM registers WHERE key = ?"
        revision, content = self.store.execute(query, (key,)).fetchone() or (0, None)
        return Entry(key, revision, content and json.loads(content))

    def value_of(self, entry: Entry) -> Any:
        return None if entry.content is None else self.vault.read(entry.key, entry.content)

    def values(self) -> dict[str, Value]:
        live = self.store.execute("SELECT key FROM registers WHERE content IS NOT NULL").fetchall()
        entries = (self.entry(key) for (key,) in live)
        return {entry.key: Value(entry.revision, self.value_of(entry)) for entry in entries}
