"""Pending intents, applied by projection position (Client Sync §3.3)."""

import json
from dataclasses import dataclass

from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.client.reference.store import Store

_KEY = ("controller_account_id", "agent_id", "draft_id")


@dataclass
class Intents:
    store: Store

    def apply_all(self, container: JsonObject) -> None:
        """Pages need no offset here: each item counts as of the snapshot's cut."""
        is_page = container["mode"] == "baseline"
        position = container["snapshot_cut_position" if is_page else "projection_position"]
        for item in container["items"]:
            value = item["value"] if item["action"] == "upsert" else None
            named = value or item["value"]["key"]
            self.apply(show_json([named[name] for name in _KEY]), position, value)

    def apply(self, key: str, position: int, value: JsonObject | None) -> None:
        self.store.execute("UPDATE intents SET seen = 1 WHERE key = ?", (key,))
        if self.supersedes(key, position, value):
            self.save(key, position, value)

    def supersedes(self, key: str, position: int, value: JsonObject | None) -> bool:
        query = "SELECT position, value FROM intents WHERE key = ?"
        known = self.store.execute(query, (key,)).fetchone()
        available = known and known[1] and json.loads(known[1])["state"] == "available"
        revives = not available and value and value["state"] == "available"
        return not known or (position >= known[0] and not revives)

    def save(self, key: str, position: int, value: JsonObject | None) -> None:
        row = (key, position, value and show_json(value))
        self.store.execute("REPLACE INTO intents VALUES (?, ?, ?, 1)", row)

    def values(self) -> list[JsonObject]:
        return self.store.documents("SELECT value FROM intents WHERE value IS NOT NULL")
