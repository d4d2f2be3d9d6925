"""The Station's SQLite file."""

from pathlib import Path

from stationcheck.engine.hosting.sqlite_file import SqliteFile


class Database(SqliteFile):
    owner = "Station"
    format = 1
    application_id = 0x53544348  # "STCH"
    tables = Path(__file__).with_name("schema.sql")
