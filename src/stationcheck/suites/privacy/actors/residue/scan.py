"""One search of every named store."""

import asyncio
import math
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from functools import partial

from stationcheck.engine.tasks.waiting import deadline
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.suites.privacy.actors.residue.buckets import read_s3
from stationcheck.suites.privacy.actors.residue.canaries import Canary, CanarySet, DigestSet
from stationcheck.suites.privacy.actors.residue.contents import Contents, Reading, Unsearchable
from stationcheck.suites.privacy.actors.residue.databases import read_postgresql, read_sqlite
from stationcheck.suites.privacy.actors.residue.folders import read_folder
from stationcheck.suites.privacy.actors.residue.layers import Unpacker
from stationcheck.suites.privacy.actors.residue.redis_keys import read_redis
from stationcheck.suites.privacy.store_urls import StoreUrl

_READERS: dict[str, Callable[[StoreUrl, Reading], Contents]] = {
    "sqlite": read_sqlite,
    "postgresql": read_postgresql,
    "redis": read_redis,
    "s3": read_s3,
    "folder": read_folder,
    "logs": read_folder,
}
_LOCAL_KINDS = ("sqlite", "folder", "logs")

_Look = Callable[[str, str, bytes], None]
"""Takes the name of a store, a place in it, and some of that place's bytes."""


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
    _local_turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    _next_pass: dict[str, tuple[list[_Look], asyncio.Task[None]]] = field(default_factory=dict)

    @property
    def has_logs(self) -> bool:
        return any(url.kind == "logs" for url in self.stores.values())

    async def scan(self, canary_set: CanarySet | DigestSet) -> set[Find]:
        """Raises Inconclusive unless it has read all of every store."""
        finds = set[Find]()

        def look(name: str, place: str, data: bytes) -> None:
            kind = self.stores[name].kind
            finds.update(Find(canary, name, kind, place) for canary in canary_set.found_in(data))

        await self._read(self.stores, canary_set.made_at, look)
        return finds

    async def read_logs(self, words: Collection[str]) -> tuple[int, set[str]]:
        """A number that changes when the logs grow, and those of the words that they hold."""
        sizes, found = list[int](), set[str]()

        def look(_name: str, _place: str, data: bytes) -> None:
            sizes.append(len(data))
            found.update(word for word in words if word.encode() in data)

        names = [name for name, url in self.stores.items() if url.kind == "logs"]
        await self._read(names, time.monotonic(), look)
        return sum(sizes), found

    async def _read(self, names: Iterable[str], since: float, look: _Look) -> None:
        async with deadline(math.inf):
            for name in names:
                looks, reading = self._pass_over(name, since)
                looks.append(look)
                try:
                    await asyncio.shield(reading)
                finally:
                    looks.remove(look)

    def _pass_over(self, name: str, since: float) -> tuple[list[_Look], asyncio.Task[None]]:
        """One that has not begun, and so sees all that has happened until now.

        Passes over files take turns, as their threads would only hinder each other, and all who
        wait for one store share a pass.
        """
        if name in self._next_pass:
            return self._next_pass[name]
        looks, is_local = list[_Look](), self.stores[name].kind in _LOCAL_KINDS

        def show_all(name: str, place: str, data: bytes) -> None:
            if not looks:
                raise Unsearchable("the search was abandoned")
            for look in looks.copy():
                look(name, place, data)

        async def read() -> None:
            async with self._local_turn if is_local else nullcontext():
                self._next_pass.pop(name, None)
                await asyncio.to_thread(self._read_store, name, since, show_all)

        reading = asyncio.create_task(read())
        reading.add_done_callback(lambda task: task.cancelled() or task.exception())  # if abandoned
        if is_local:
            self._next_pass[name] = (looks, reading)
        return looks, reading

    def _read_store(self, name: str, since: float, look: _Look) -> None:
        url, unpacker = self.stores[name], Unpacker()
        try:
            with closing(_READERS[url.kind](url, Reading(self.timeout, since))) as contents:
                for place, values in contents:
                    unpacker.show(place, values, partial(look, name, place))
        except Exception as error:
            # Only its first line: a database's further ones may quote a row.
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise Inconclusive(f"the store {name} cannot be searched: {cause}") from None
