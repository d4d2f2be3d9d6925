"""The service's database: a SQLite file, or PostgreSQL."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from stationcheck.engine.hosting.sqlite_file import SqliteFile
from stationcheck.errors import UsageError
from stationcheck.suites.privacy.store_urls import StoreUrl

TIMEOUT_SECONDS = 30
_POSTGRESQL_FORMAT = 1


class _File(SqliteFile):
    owner = "service"
    application_id = 0x53544350  # "STCP"
    tables = Path(__file__).with_name("schema.sql")
    exclusive = False  # the residue scan reads it


class Database:
    def __init__(self, url: StoreUrl) -> None:
        self._is_file = url.kind == "sqlite"
        self._connection = _File(url.path) if self._is_file else _postgresql(url)

    def rows(self, query: str, *parameters: object) -> list[Any]:
        cursor = self._connection.execute(
            query if self._is_file else query.replace("?", "%s"), parameters
        )
        return list(cursor.fetchall()) if cursor.description else []

    def column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(query, *parameters)]

    def value(self, query: str, *parameters: object) -> Any:
        return next(iter(self.column(query, *parameters)), None)

    def insert(self, table: str, **row: object) -> None:
        marks = ", ".join("?" * len(row))
        self.rows(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", *row.values())

    def update(self, table: str, subject_id: str, /, **changes: object) -> None:
        """All of that subject's rows."""
        settings = ", ".join(f"{name} = ?" for name in changes)
        owner = "id" if table == "subject" else "subject_id"
        self.rows(f"UPDATE {table} SET {settings} WHERE {owner} = ?", *changes.values(), subject_id)

    def count(self, table: str, subject_id: str, condition: str = "TRUE") -> int:
        query = f"SELECT count(*) FROM {table} WHERE subject_id = ? AND {condition}"
        return int(self.value(query, subject_id))

    def transaction(self) -> AbstractContextManager[object]:
        """Never await inside one: all requests share the connection."""
        return self._connection.transaction()

    def close(self) -> None:
        self._connection.close()


def _postgresql(url: StoreUrl) -> Any:
    """Changes nothing in a database that has other tables."""
    import psycopg

    try:
        connection = url.postgresql(TIMEOUT_SECONDS)
        query = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
        tables = [name for (name,) in connection.execute(query)]
        if not tables:
            marked = f"CREATE TABLE stationcheck_format AS SELECT {_POSTGRESQL_FORMAT} AS version;"
            connection.execute(marked + _File.tables.read_text(encoding="utf-8"))
        elif "stationcheck_format" not in tables:
            raise UsageError("The PostgreSQL database is another program's.")
        (version,) = connection.execute("SELECT version FROM stationcheck_format").fetchone()
    except psycopg.OperationalError as error:
        raise UsageError(f"PostgreSQL cannot be reached: {str(error).splitlines()[0]}") from None
    except psycopg.Error as error:  # its message may repeat the URL
        raise UsageError(f"PostgreSQL cannot be used: {type(error).__name__}.") from None
    if version != _POSTGRESQL_FORMAT:
        raise UsageError(f"The database has format {version}, which takes a newer stationcheck.")
    return connection
