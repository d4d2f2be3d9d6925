"""A reference implementation's SQLite file: durable, marked as ours, and with a format."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from stationcheck.errors import UsageError


class SqliteFile:
    owner: ClassVar[str]
    application_id: ClassVar[int]
    tables: ClassVar[Path]
    """Of format 1."""
    migrations: ClassVar[tuple[Path, ...]] = ()
    """Each leads to the next format."""
    exclusive: ClassVar[bool] = True
    """A second process on the file would miss what this one keeps in memory."""

    def __init__(self, file: Path) -> None:
        try:
            self._connection = sqlite3.connect(file, isolation_level=None, timeout=1)
            self.execute = self._connection.execute
            self._adopt(file)
            if self.exclusive:
                self.execute("PRAGMA locking_mode = EXCLUSIVE")
            self.execute("PRAGMA journal_mode = WAL")
            self.execute("PRAGMA synchronous = FULL")
        except sqlite3.Error as error:
            cause = f"{file} cannot be used as the {self.owner}'s database: {error}"
            raise UsageError(cause) from None

    def stop_syncing(self) -> None:
        """For a file that is thrown away after use. A commit still outlives a kill."""
        self.execute("PRAGMA synchronous = OFF")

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
        is_new = not application_id and not self.execute("SELECT 1 FROM sqlite_master").fetchone()
        scripts = (self.tables, *self.migrations)
        if not is_new and application_id != self.application_id:
            raise UsageError(f"{file} is another program's database.")
        if not is_new and not 0 < version <= len(scripts):
            raise UsageError(f"{file} has format {version}, which takes a newer stationcheck.")
        if due := scripts[0 if is_new else version :]:
            self._connection.executescript(
                f"BEGIN; PRAGMA application_id = {self.application_id};"
                f" PRAGMA user_version = {len(scripts)};"
                f" {''.join(each.read_text(encoding='utf-8') for each in due)} COMMIT;"
            )
