"""One search of every named store."""

import asyncio
import math
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from stationcheck.engine.endings import Inconclusive
from stationcheck.engine.waiting import deadline
from stationcheck.privacy.residue.canaries import Canary, Flock
from stationcheck.privacy.residue.contents import Contents, Unsearchable
from stationcheck.privacy.residue.databases import read_postgresql, read_sqlite
from stationcheck.privacy.residue.objects import read_folder, read_s3
from stationcheck.privacy.residue.redis_keys import read_redis
from stationcheck.privacy.store_urls import StoreUrl

_READERS: dict[str, Callable[[StoreUrl, float], Contents]] = {
    "sqlite": read_sqlite,
    "postgresql": read_postgresql,
    "redis": read_redis,
    "s3": read_s3,
    "folder": read_folder,
    "logs": read_folder,
}


@dataclass(frozen=True)
class Find:
    canary: Canary
    store: str
    kind: str
    place: str
    """A table and column, a key or a file. Never what it holds."""

    @property
    def in_database(self) -> bool:
        return self.kind in ("sqlite", "postgresql")

    @property
    def in_logs(self) -> bool:
        return self.kind == "logs"

    def __str__(self) -> str:
        return f"{self.store}: {self.place}"


@dataclass(frozen=True)
class Scanner:
    stores: Mapping[str, StoreUrl]
    timeout: float
    """Of each wait for a store. A whole scan takes as long as the stores are large."""

    @property
    def has_logs(self) -> bool:
        return any(url.kind == "logs" for url in self.stores.values())

    async def scan(self, flock: Flock) -> set[Find]:
        """Raises Inconclusive unless it has read all of every store."""
        finds, abandoned = set[Find](), threading.Event()
        try:
            async with deadline(math.inf):
                for name in self.stores:
                    finds |= await asyncio.to_thread(self._search, name, flock, abandoned)
        finally:
            abandoned.set()
        return finds

    def _search(self, name: str, flock: Flock, abandoned: threading.Event) -> set[Find]:
        def while_wanted(items: Iterable[Any]) -> Iterator[Any]:
            for item in items:
                if abandoned.is_set():
                    raise Unsearchable("the search was abandoned")
                yield item

        url = self.stores[name]
        try:
            with closing(_READERS[url.kind](url, self.timeout)) as contents:
                return {
                    Find(canary, name, url.kind, place)
                    for place, chunks in while_wanted(contents)
                    for canary in flock.found_in(while_wanted(chunks))
                }
        except Exception as error:
            # Only its first line: a database's further ones may quote a row.
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise Inconclusive(f"the store {name} cannot be searched: {cause}") from None
