"""The Station's SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stationcheck.errors import UsageError

FORMAT = 1
_APPLICATION_ID = 0x53544348  # "STCH"

_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE station (did TEXT NOT NULL) STRICT;
CREATE TABLE accounts (
    account TEXT PRIMARY KEY,
    did TEXT NOT NULL,
    control_realm_id TEXT NOT NULL
) STRICT;
CREATE TABLE devices (
    verification_method TEXT PRIMARY KEY,
    account TEXT NOT NULL REFERENCES accounts,
    public_key BLOB NOT NULL
) STRICT;
CREATE TABLE sessions (
    grant_hash TEXT PRIMARY KEY,
    verification_method TEXT NOT NULL REFERENCES devices,
    key_thumbprint TEXT NOT NULL
) STRICT;
-- A row is never deleted: its revision is the high-water mark.
CREATE TABLE registers (
    account TEXT NOT NULL,
    key TEXT NOT NULL,
    revision INTEGER NOT NULL,
    content TEXT,           -- JSON; NULL unless the value is live
    updated_at TEXT,
    event TEXT,             -- the holder's Event that wrote this revision
    deleted_at_ms INTEGER,  -- set from deletion until the tombstone is collected
    PRIMARY KEY (account, key)
) STRICT;
CREATE INDEX tombstones ON registers (deleted_at_ms) WHERE deleted_at_ms IS NOT NULL;
COMMIT;
"""


class Database:
    def __init__(self, file: Path) -> None:
        try:
            self._connection = sqlite3.connect(file, isolation_level=None)
            self.execute = self._connection.execute
            self._adopt(file)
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

    def close(self) -> None:
        self._connection.close()

    def _adopt(self, file: Path) -> None:
        """Changes nothing in a file that is not ours."""
        (application_id,) = self.execute("PRAGMA application_id").fetchone()
        (version,) = self.execute("PRAGMA user_version").fetchone()
        if not application_id and not self.execute("SELECT 1 FROM sqlite_master").fetchone():
            self._connection.executescript(_SCHEMA)
        elif application_id != _APPLICATION_ID:
            raise UsageError(f"{file} is another program's database.")
        elif version != FORMAT:
            raise UsageError(f"{file} has format {version}, which takes a newer stationcheck.")
