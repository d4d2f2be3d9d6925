"""The revision registers of Account Data §5: whole values, written by compare-and-set."""

from dataclasses import dataclass

import orjson

from stationcheck.arkret.protocol.encoding import DAY_MS
from stationcheck.jsondata import JsonObject, json_text, same_json
from stationcheck.suites.station.reference.account_data.records import Register, Write
from stationcheck.suites.station.reference.clock import Clock
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.drafts.intents import Intents
from stationcheck.suites.station.reference.messages import Refusal
from stationcheck.suites.station.reference.stream.fanout import Fanout

TOMBSTONE_RETENTION_MS = 90 * DAY_MS

_SELECT = "SELECT account, key, revision, content, updated_at, event FROM registers"


@dataclass
class Registers:
    database: Database
    clock: Clock
    intents: Intents
    fanout: Fanout

    def read(self, account: str, key: str) -> Register:
        query = f"{_SELECT} WHERE account = ? AND key = ?"
        found = self.database.execute(query, (account, key)).fetchone()
        return _register(*found) if found else Register(account, key)

    def live(self, account: str) -> list[Register]:
        query = f"{_SELECT} WHERE account = ? AND content IS NOT NULL ORDER BY key"
        return [_register(*found) for found in self.database.execute(query, (account,))]

    def write(self, write: Write) -> Register:
        with self.database.transaction():
            current = self.read(write.account, write.key)
            if self.is_retry(write, current):
                return current
            self.compare(write, current)
            return self.apply(write, current)

    def apply(self, write: Write, current: Register) -> Register:
        """All of this commits together, or none of it."""
        if write.source:
            self.intents.consume(write)
        written = self.advance(write, current)
        self.store(written)
        self.fanout.publish(written, write.sender)
        return written

    def is_retry(self, write: Write, current: Register) -> bool:
        """An exact retry gets its first outcome until the key is written again (§5.1)."""
        if not write.event or not current.event:
            return False
        if write.event["event_id"] != current.event["event_id"]:
            return False
        if not same_json(write.event, current.event):
            raise Refusal("duplicate_conflict", "this event_id was accepted with other bytes")
        return True

    def compare(self, write: Write, current: Register) -> None:
        if write.expecting != current.revision:
            detail = f"expected revision {write.expecting}, but the key is at {current.revision}"
            raise Refusal("cas_conflict", detail, self.details(current))

    def advance(self, write: Write, current: Register) -> Register:
        return Register(
            current.account,
            current.key,
            current.revision + 1,
            not write.is_tombstone,
            write.content,
            write.updated_at,
            write.event,
        )

    def store(self, register: Register) -> None:
        self.database.execute(
            "REPLACE INTO registers VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                register.account,
                register.key,
                register.revision,
                json_text(register.content) if register.live else None,
                register.updated_at,
                register.event and json_text(register.event),
                None if register.live else self.clock.now_ms(),
            ),
        )

    def details(self, current: Register) -> JsonObject:
        """What a client needs in order to merge and write again without another read (§5.2)."""
        details = {"account_data_key": current.key, "current_revision": current.revision}
        return details | {"current_entry": current.entry} if current.live else details

    def collect(self, account: str, as_of_ms: int) -> list[str]:
        """Drops the metadata of old tombstones, and keeps their revisions for good (§5.3)."""
        old = "deleted_at_ms <= ? AND account = ?"
        values = (as_of_ms - TOMBSTONE_RETENTION_MS, account)
        found = self.database.execute(f"SELECT key FROM registers WHERE {old}", values)
        keys = [key for (key,) in found]
        self.database.execute(
            "UPDATE registers SET updated_at = NULL, event = NULL, deleted_at_ms = NULL"
            f" WHERE {old}",
            values,
        )
        return keys


def _register(
    account: str, key: str, revision: int, content: str | None, updated_at: str, event: str | None
) -> Register:
    value, signed = orjson.loads(content or "null"), orjson.loads(event or "null")
    return Register(account, key, revision, content is not None, value, updated_at, signed)
