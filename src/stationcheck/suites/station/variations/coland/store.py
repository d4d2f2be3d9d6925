"""The stand-in's own tables, which are no part of the database's format."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from stationcheck.jsondata import json_text
from stationcheck.suites.station.reference.database import Database

_TABLES = (
    "coland_facts (kind TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (kind, key))",
    "coland_cursors (cursor TEXT PRIMARY KEY, sealed TEXT NOT NULL)",
)


class ColandTables(Database):
    def __init__(self, file: Path) -> None:
        super().__init__(file)
        for table in _TABLES:
            self.execute(f"CREATE TABLE IF NOT EXISTS {table}")


@dataclass(frozen=True)
class Facts:
    """JSON values, by their kind and a key of any JSON."""

    database: Database

    def get(self, kind: str, *key: object) -> Any:
        query = "SELECT value FROM coland_facts WHERE kind = ? AND key = ?"
        found = self.database.value(query, kind, json_text(key))
        return found and orjson.loads(found)

    def put(self, kind: str, *key: object, value: object) -> None:
        row = (kind, json_text(key), json_text(value))
        self.database.execute("REPLACE INTO coland_facts VALUES (?, ?, ?)", row)

    def is_provisioned(self, account: str) -> bool:
        """By a genesis unit, and not by the control API."""
        return bool(self.get("genesis", account))
