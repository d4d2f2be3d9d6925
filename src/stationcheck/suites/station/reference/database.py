"""The Station's SQLite file."""

from contextlib import closing
from pathlib import Path

from stationcheck.engine.hosting.sqlite_file import SqliteFile


class Database(SqliteFile):
    owner = "Station"
    application_id = 0x53544348  # "STCH"
    tables = Path(__file__).with_name("schema.sql")
    migrations = (tables.with_name("migration_2.sql"), tables.with_name("migration_3.sql"))


def edition_in(file: Path) -> str | None:
    """None for a database that no Station has used yet."""
    with closing(Database(file)) as database:
        edition: str | None = database.value("SELECT edition FROM station")
    return edition
