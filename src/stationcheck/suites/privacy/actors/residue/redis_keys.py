"""The keys of one Redis database, or of every node of a cluster, and their values of every type."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count
from typing import Any

from stationcheck.suites.privacy.actors.residue.contents import (
    CHUNK_BYTES,
    Contents,
    Reading,
    Unsearchable,
    Value,
)
from stationcheck.suites.privacy.store_urls import StoreUrl

_BATCH = 500

_Slots = set[tuple[int, int, tuple[str, int]]]
"""The first and the last slot of each range, and its primary's host and port."""


def read_redis(url: StoreUrl, reading: Reading) -> Contents:
    slots = _slots(url, reading.timeout)
    for node in {node for *_, node in slots} or (None,):
        with url.redis(reading.timeout, node) as client:
            for key in client.scan_iter(count=_BATCH):
                name = key.decode(errors="backslashreplace")
                yield f"key {name}", chain([key], _values(client, key, name))
    if slots and _slots(url, reading.timeout) != slots:
        raise Unsearchable("its slots moved to other nodes during the search")


def _slots(url: StoreUrl, timeout: float) -> _Slots:
    """Empty unless it is a cluster. A key on the move could slip past the search."""
    from redis.exceptions import ResponseError

    with url.redis(timeout) as client:
        try:
            ranges = client.execute_command("CLUSTER", "SLOTS")
        except ResponseError as refusal:  # cluster support is off, or the user may not ask
            if str(refusal).startswith("BUSY") or _says_cluster(client):
                raise
            return set()
    slots = {(first, last, ((at[0] or b"").decode(), at[1])) for first, last, at, *_ in ranges}
    for node in {node for *_, node in slots}:
        with url.redis(timeout, node) as client:
            nodes = client.execute_command("CLUSTER", "NODES")
        if b"->-" in nodes or b"-<-" in nodes:
            raise Unsearchable("a slot is being moved to another node")
    return slots


def _says_cluster(client: Any) -> bool:
    """Every user may send HELLO. A server that does not know it is a proxy, or has no users."""
    from redis.exceptions import ResponseError

    with suppress(ResponseError):
        return b"cluster" in client.execute_command("HELLO", 2)
    return False


def _values(client: Any, key: bytes, name: str) -> Iterator[Value]:
    match kind := client.type(key).decode():
        case "none":  # it has gone since it was listed
            return
        case "string":
            pieces = (
                client.getrange(key, at, at + CHUNK_BYTES - 1) for at in count(0, CHUNK_BYTES)
            )
            yield iter(pieces.__next__, b"")
        case "hash":
            yield from chain.from_iterable(client.hscan_iter(key, count=_BATCH))
        case "set":
            yield from client.sscan_iter(key, count=_BATCH)
        case "zset":
            yield from (member for member, _ in client.zscan_iter(key, count=_BATCH))
        case "list":
            pages = (client.lrange(key, at, at + _BATCH - 1) for at in count(0, _BATCH))
            yield from chain.from_iterable(iter(pages.__next__, []))
        case "stream":
            yield from _stream(client, key)
        case _:
            raise Unsearchable(f"the key {name} has the type {kind}")


def _stream(client: Any, key: bytes) -> Iterator[bytes]:
    client.set_response_callback("XRANGE", lambda entries, **_: entries)  # a field may repeat
    after = b"-"
    while entries := client.xrange(key, after, count=_BATCH):
        yield from (part for _, fields in entries for part in fields)
        after = b"(" + entries[-1][0]
    for group in client.xinfo_groups(key):
        yield group["name"]
        yield from (consumer["name"] for consumer in client.xinfo_consumers(key, group["name"]))
