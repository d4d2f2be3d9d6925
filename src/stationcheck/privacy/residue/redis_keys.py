"""The keys of one Redis database, and their values of every type."""

from collections.abc import Iterator
from itertools import chain, count
from typing import Any

from stationcheck.privacy.residue.contents import CHUNK_BYTES, Contents, Unsearchable
from stationcheck.privacy.store_urls import StoreUrl

_BATCH = 500


def read_redis(url: StoreUrl, timeout: float) -> Contents:
    with url.redis(timeout) as client:
        for key in client.scan_iter(count=_BATCH):
            name = key.decode(errors="backslashreplace")
            yield f"key {name}", chain([key, b"\n"], _value(client, key, name))


def _value(client: Any, key: bytes, name: str) -> Iterator[bytes]:
    match kind := client.type(key).decode():
        case "none":  # it has gone since it was listed
            return
        case "string":
            pieces = (
                client.getrange(key, at, at + CHUNK_BYTES - 1) for at in count(0, CHUNK_BYTES)
            )
            yield from iter(pieces.__next__, b"")
        case "hash":
            yield from map(_lines, client.hscan_iter(key, count=_BATCH))
        case "set":
            yield from (_lines([member]) for member in client.sscan_iter(key, count=_BATCH))
        case "zset":
            yield from (_lines([member]) for member, _ in client.zscan_iter(key, count=_BATCH))
        case "list":
            pages = (client.lrange(key, at, at + _BATCH - 1) for at in count(0, _BATCH))
            yield from map(_lines, iter(pages.__next__, []))
        case "stream":
            after = b"-"
            while entries := client.xrange(key, after, count=_BATCH):
                yield _lines(
                    part for _, fields in entries for pair in fields.items() for part in pair
                )
                after = b"(" + entries[-1][0]
        case _:
            raise Unsearchable(f"the key {name} has the type {kind}")


def _lines(parts: Any) -> bytes:
    return b"".join(part + b"\n" for part in parts)
