"""The Station's SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stationcheck.errors import UsageError

FORMAT = 1
_APPLICATION_ID = 0x53544348  # "STCH"


class Database:
    def __init__(self, file: Path) -> None:
        try:
            self._connection = sqlite3.connect(file, isolation_level=None, timeout=1)
            self.execute = self._connection.execute
            self._adopt(file)
            # A second Station on the file would miss our wake-ups and our clock.
            self.execute("PRAGMA locking_mode = EXCLUSIVE")
            self.execute("PRAGMA journal_mode = WAL")
            self.execute("PRAGMA synchronous = FULL")
        except sqlite3.Error as error:
            raise UsageError(f"{file} cannot be used as the Station's database: {error}") from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Never await inside one: all requests share the connection."""
        self.execute("BEGIN IMMEDIATE")
        with self._connection:
            yield

    def value(self, query: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(query, parameters).fetchone()
        return row[0] if row else None

    def close(self) -> None:
        self._connection.close()

    def _adopt(self, file: Path) -> None:
        """Changes nothing in a file that is not ours."""
        (application_id,) = self.execute("PRAGMA application_id").fetchone()
        (version,) = self.execute("PRAGMA user_version").fetchone()
        if not application_id and not self.execute("SELECT 1 FROM sqlite_master").fetchone():
            tables = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
            marks = f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT};"
            self._connection.executescript(f"BEGIN; {marks} {tables} COMMIT;")
        elif application_id != _APPLICATION_ID:
            raise UsageError(f"{file} is another program's database.")
        elif version != FORMAT:
            raise UsageError(f"{file} has format {version}, which takes a newer stationcheck.")
