"""Every column of a database that could hold text."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from itertools import count
from typing import Any

from stationcheck.suites.privacy.actors.residue.contents import CHUNK_BYTES, Contents, Reading
from stationcheck.suites.privacy.store_urls import StoreUrl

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
    WHERE c.relkind IN ('r', 'm', 'f') AND c.relispopulated AND c.relpersistence != 't'
        AND n.nspname NOT IN ('pg_catalog', 'information_schema')
    GROUP BY 1, 2 ORDER BY 1, 2
"""
# Names and comments. What was made after initdb has an oid from 16384 on.
_POSTGRESQL_SCHEMA = """
    SELECT textsend(name) FROM (
        SELECT oid, nspname::text FROM pg_namespace
        UNION ALL SELECT oid, relname::text FROM pg_class
        UNION ALL SELECT attrelid, attname::text FROM pg_attribute
        UNION ALL SELECT oid, enumlabel::text FROM pg_enum
        UNION ALL SELECT objoid, description FROM pg_description
    ) AS named (oid, name) WHERE oid >= 16384
"""
# A full-text index that keeps no copy of its texts. Any other has them in an ordinary table.
_FULL_TEXT = re.compile(
    r"""\bUSING\s+["'`\[]?fts([45])\b.*\bcontent\s*=""", re.IGNORECASE | re.DOTALL
)


def read_sqlite(url: StoreUrl, reading: Reading) -> Contents:
    """Any column can hold anything here, so all are read."""
    uri = f"{url.path.absolute().as_uri()}?mode=ro"
    with closing(sqlite3.connect(uri, uri=True, timeout=reading.timeout)) as connection:
        # A virtual table keeps what it holds in ordinary ones.
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
        tables = [name for (name,) in connection.execute(query)]
        query = "SELECT name, sql FROM sqlite_master WHERE type = 'table' AND rootpage = 0"
        virtual = connection.execute(query).fetchall()
        connection.text_factory = bytes
        for table in ("sqlite_master", *tables):
            cursor = connection.execute(f"SELECT * FROM {_quoted(table)}")
            yield from _by_column(table, [column[0] for column in cursor.description], cursor)
        for table, definition in virtual:
            if version := _FULL_TEXT.search(definition):
                yield from _indexed_words(connection, table, version[1])


def _indexed_words(connection: sqlite3.Connection, table: str, version: str) -> Contents:
    """Its tables hold each word without the start that it shares with the one before."""
    module, kind = ("fts5vocab", ", row") if version == "5" else ("fts4aux", "")
    definition = f"{module}(main, {_quoted(table)}{kind})"
    connection.execute(f"CREATE VIRTUAL TABLE temp.words USING {definition}")
    yield from _by_column(table, ["words"], connection.execute("SELECT term FROM temp.words"))
    connection.execute("DROP TABLE temp.words")


def read_postgresql(url: StoreUrl, reading: Reading) -> Contents:
    with url.postgresql(reading.timeout) as connection, connection.transaction():
        connection.execute("SET TRANSACTION READ ONLY")
        connection.execute("SET LOCAL row_security = off")  # so that hidden rows are an error
        milliseconds = max(round(reading.timeout * 1000), 1)
        connection.execute(f"SET LOCAL statement_timeout = {milliseconds}")
        for schema, table, names, are_binary in connection.execute(_POSTGRESQL_COLUMNS).fetchall():
            columns = ", ".join(
                f"{_quoted(name)}::bytea" if binary else f"textsend({_quoted(name)}::text)"
                for name, binary in zip(names, are_binary, strict=True)
            )
            with connection.cursor("residue", binary=True) as cursor:
                cursor.execute(f"SELECT {columns} FROM ONLY {_quoted(schema)}.{_quoted(table)}")
                yield from _by_column(f"{schema}.{table}", names, cursor)
        yield from _by_column(
            "pg_catalog", ["names and comments"], connection.execute(_POSTGRESQL_SCHEMA)
        )
        for (number,) in connection.execute("SELECT oid FROM pg_largeobject_metadata").fetchall():
            query = "SELECT lo_get(%s::oid, %s::bigint, %s::int)"
            pieces = (
                connection.execute(query, (number, offset, CHUNK_BYTES), binary=True).fetchone()[0]
                for offset in count(0, CHUNK_BYTES)
            )
            yield f"large object {number}", [iter(pieces.__next__, b"")]


def _by_column(table: str, names: Sequence[str], cursor: Any) -> Contents:
    while rows := cursor.fetchmany(_BATCH_ROWS):
        for name, values in zip(names, zip(*rows, strict=True), strict=True):
            yield f"{table}.{name}", [v for v in values if isinstance(v, bytes)]


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
