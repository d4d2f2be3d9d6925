"""How far a subscription has read in each stream. Its cursor carries only a random handle.

A position vector in the cursor would show which streams the reader sees (Client Sync §4).
"""

import json
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field

from stationcheck.jsondata import show_json
from stationcheck.suites.station.reference.clock import Clock
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.realms.access import Access, View
from stationcheck.suites.station.reference.stream.changes import RETENTION_MS


@dataclass
class Bookmark:
    tails: dict[str, list[int]] = field(default_factory=dict)
    """For each stream in scope: the reader's floor, and the first position not yet sent."""
    limited: dict[str, bool] = field(default_factory=dict)
    """For each Realm that has had a bucket: whether its streams were over the cap."""

    def tail(self, view: View) -> int | None:
        return self.tails[view.stream][1] if view.stream in self.tails else None

    def move(self, view: View, tail: int) -> None:
        self.tails[view.stream] = [view.floor, tail]

    def behind(self, views: Iterable[View]) -> list[View]:
        return [view for view in views if self.tail(view) != view.next_position]


@dataclass
class Bookmarks:
    database: Database
    clock: Clock
    access: Access

    def save(self, account: str, bookmark: Bookmark) -> str:
        handle = secrets.token_urlsafe(16)
        row = (account, handle, self.clock.now_ms(), show_json(vars(bookmark)))
        self.database.execute("INSERT INTO bookmarks VALUES (?, ?, ?, ?)", row)
        return handle

    def load(self, account: str, handle: str) -> Bookmark | None:
        """None if the reader must start over. No handle stands for the very start."""
        if not handle:
            return Bookmark()
        query = "SELECT bookmark FROM bookmarks WHERE account = ? AND handle = ?"
        found = self.database.value(query, account, handle)
        bookmark = Bookmark(**json.loads(found)) if found else None
        return bookmark if bookmark and self.holds(account, bookmark) else None

    def holds(self, account: str, bookmark: Bookmark) -> bool:
        """A stream lost, or a floor moved, takes a new cursor (§11.1)."""
        for stream, (floor, _) in bookmark.tails.items():
            view = self.access.view(account, stream)
            if view is None or view.floor != floor:
                return False
        return True

    def collect(self, account: str, as_of_ms: int) -> None:
        query = "DELETE FROM bookmarks WHERE account = ? AND at_ms <= ?"
        self.database.execute(query, (account, as_of_ms - RETENTION_MS))
