"""The log of changes from which the account stream serves both baselines and deltas."""

from collections.abc import Iterator
from dataclasses import dataclass

import orjson

from stationcheck.arkret.protocol.encoding import DAY_MS
from stationcheck.arkret.registry import Channel
from stationcheck.jsondata import JsonObject, json_text
from stationcheck.suites.station.reference.clock import Clock
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.wakeups import Wakeups

RETENTION_MS = 90 * DAY_MS


@dataclass(frozen=True)
class Change:
    position: int
    key: str
    removes: bool
    item: JsonObject
    size: int


@dataclass
class Changes:
    database: Database
    clock: Clock
    wakeups: Wakeups

    def record(
        self, account: str, channel: Channel, key: str, item: JsonObject, *, removes: bool = False
    ) -> None:
        """Call it inside the transaction that makes the change."""
        position = self.database.execute(
            "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, NULL, ?)",
            (account, channel, key, removes, self.clock.now_ms(), json_text(item)),
        ).lastrowid
        self.database.execute(
            "UPDATE changes SET superseded_at = ? WHERE account = ? AND channel = ? AND key = ?"
            " AND superseded_at IS NULL AND position != ?",
            (position, account, channel, key, position),
        )
        self.wakeups.wake(account)

    def rewrite(self, account: str, channel: Channel, key: str, item: JsonObject) -> None:
        """Makes every earlier change of the key show this item, for what must not be replayed."""
        query = "UPDATE changes SET item = ? WHERE account = ? AND channel = ? AND key = ?"
        self.database.execute(query, (json_text(item), account, channel, key))

    def head(self) -> int:
        return self.database.value("SELECT seq FROM sqlite_sequence WHERE name = 'changes'") or 0

    def snapshot(self, account: str, channel: Channel, cut: int, after: int) -> Iterator[Change]:
        """What was live at `cut`, whatever has happened since."""
        frozen = "position <= ? AND NOT removes AND coalesce(superseded_at > ?, 1)"
        return self.select(account, channel, after, frozen, cut, cut)

    def since(self, account: str, channel: Channel, after: int) -> Iterator[Change]:
        return self.select(account, channel, after, "1")

    def select(
        self, account: str, channel: Channel, after: int, condition: str, *parameters: object
    ) -> Iterator[Change]:
        rows = self.database.execute(
            "SELECT position, key, removes, item FROM changes INDEXED BY changes_in_order"
            f" WHERE account = ? AND channel = ? AND position > ? AND {condition}"
            " ORDER BY position",
            (account, channel, after, *parameters),
        )
        for position, key, removes, item in rows:
            yield Change(position, key, bool(removes), orjson.loads(item), len(item.encode()))

    def floor(self, account: str, channel: Channel) -> int:
        query = "SELECT position FROM floors WHERE account = ? AND channel = ?"
        return self.database.value(query, account, channel) or 0

    def prune(self, account: str, as_of_ms: int) -> None:
        """Drops old changes that no baseline needs, and remembers where the gap ends (§5.5)."""
        old = "FROM changes WHERE account = ? AND at_ms <= ? AND (removes OR superseded_at)"
        values = (account, as_of_ms - RETENTION_MS)
        query = f"SELECT channel, max(position) {old} GROUP BY channel"
        newest = self.database.execute(query, values).fetchall()
        self.database.execute(f"DELETE {old}", values)
        for channel, position in newest:
            floor = max(position, self.floor(account, channel))
            self.database.execute("REPLACE INTO floors VALUES (?, ?, ?)", (account, channel, floor))
