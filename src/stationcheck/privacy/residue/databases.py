"""Every column of a database that could hold text."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from itertools import count
from typing import Any

from stationcheck.privacy.residue.contents import CHUNK_BYTES, Contents
from stationcheck.privacy.store_urls import StoreUrl

_BATCH_ROWS = 200
# Not information_schema, which leaves out the tables that we may not read. The categories are
# booleans, dates, numbers and intervals.
_POSTGRESQL_COLUMNS = """
    SELECT n.nspname, c.relname, array_agg(a.attname::text ORDER BY a.attnum),
        array_agg('bytea'::regtype IN (t.oid, t.typbasetype) ORDER BY a.attnum)
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    JOIN pg_type t ON t.oid = a.atttypid AND t.typcategory NOT IN ('B', 'D', 'N', 'T')
    WHERE c.relkind IN ('r', 'm') AND c.relispopulated AND c.relpersistence != 't'
        AND n.nspname NOT IN ('pg_catalog', 'information_schema')
    GROUP BY 1, 2 ORDER BY 1, 2
"""


def read_sqlite(url: StoreUrl, timeout: float) -> Contents:
    """Any column can hold anything here, so all are read."""
    uri = f"{url.path.absolute().as_uri()}?mode=ro"
    with closing(sqlite3.connect(uri, uri=True, timeout=timeout)) as connection:
        # A virtual table keeps what it holds in ordinary ones.
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
        tables = [name for (name,) in connection.execute(query)]
        connection.text_factory = bytes
        for table in tables:
            cursor = connection.execute(f"SELECT * FROM {_quoted(table)}")
            yield from _by_column(table, [column[0] for column in cursor.description], cursor)


def read_postgresql(url: StoreUrl, timeout: float) -> Contents:
    with url.postgresql(timeout) as connection, connection.transaction():
        connection.execute("SET TRANSACTION READ ONLY")
        connection.execute("SET LOCAL row_security = off")  # so that hidden rows are an error
        connection.execute(f"SET LOCAL statement_timeout = {max(round(timeout * 1000), 1)}")
        for schema, table, names, are_binary in connection.execute(_POSTGRESQL_COLUMNS).fetchall():
            columns = ", ".join(
                f"{_quoted(name)}::bytea" if binary else f"textsend({_quoted(name)}::text)"
                for name, binary in zip(names, are_binary, strict=True)
            )
            with connection.cursor("residue", binary=True) as cursor:
                cursor.execute(f"SELECT {columns} FROM ONLY {_quoted(schema)}.{_quoted(table)}")
                yield from _by_column(f"{schema}.{table}", names, cursor)
        for (number,) in connection.execute("SELECT oid FROM pg_largeobject_metadata").fetchall():
            query = "SELECT lo_get(%s::oid, %s::bigint, %s::int)"
            pieces = (
                connection.execute(query, (number, offset, CHUNK_BYTES), binary=True).fetchone()[0]
                for offset in count(0, CHUNK_BYTES)
            )
            yield f"large object {number}", iter(pieces.__next__, b"")


def _by_column(table: str, names: Sequence[str], cursor: Any) -> Contents:
    while rows := cursor.fetchmany(_BATCH_ROWS):
        for name, values in zip(names, zip(*rows, strict=True), strict=True):
            yield f"{table}.{name}", [b"\n".join(v for v in values if isinstance(v, bytes))]


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
