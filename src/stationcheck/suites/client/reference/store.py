"""The client's SQLite file."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from stationcheck.engine.hosting.sqlite_file import SqliteFile
from stationcheck.jsondata import show_json


class Store(SqliteFile):
    owner = "client"
    application_id = 0x5354434C  # "STCL"
    tables = Path(__file__).with_name("schema.sql")

    def __init__(self, file: Path) -> None:
        if file != Path(":memory:"):
            with suppress(OSError):  # it exists, or else SQLite says what is wrong
                file.touch(0o600, exist_ok=False)  # its journal gets the same mode
        super().__init__(file)

    def note(self, name: str) -> Any:
        return json.loads(self.value("SELECT value FROM notes WHERE name = ?", name) or "null")

    def set_note(self, name: str, value: object) -> None:
        self.execute("REPLACE INTO notes VALUES (?, ?)", (name, show_json(value)))

    def documents(self, query: str, *parameters: object) -> list[Any]:
        """The first column of each row, parsed as JSON."""
        return [json.loads(row[0]) for row in self.execute(query, parameters)]
