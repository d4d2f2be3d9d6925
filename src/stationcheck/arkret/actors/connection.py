"""What all the cases of a run share: the Station and its adapter."""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Self

from stationcheck.arkret import adapter
from stationcheck.arkret.actors.link import Link, Request
from stationcheck.arkret.actors.replies import Reply
from stationcheck.arkret.actors.sessions import FixedHeaders
from stationcheck.arkret.actors.values import ValueNames
from stationcheck.arkret.registry import Op
from stationcheck.engine.adapter import CheckedAdapter
from stationcheck.engine.endings import Blocked, Inconclusive
from stationcheck.engine.waiting import waiting_for
from stationcheck.jsondata import JsonObject, elements, show_json

_DEFAULT_LIMITS = {"max_value_bytes": 65536, "tombstone_retention_ms": 7_776_000_000}
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Connection:
    link: Link
    adapter: CheckedAdapter
    hooks: frozenset[str]
    limits: Mapping[str, int]
    features: Collection[object]
    """As describe advertises them."""
    _accounts: set[str] = field(default_factory=set)

    @classmethod
    async def open(cls, link: Link, checked: CheckedAdapter) -> Self:
        features = (await _describe(link)).get("supported_features")
        capabilities = await checked.call(adapter.CAPABILITIES)
        link.set_time(capabilities["now"])
        limits = _DEFAULT_LIMITS | capabilities.get("limits", {})
        hooks = frozenset(capabilities["hooks"])
        return cls(link, checked, hooks, limits, elements(features))

    def limit(self, name: str) -> int:
        if name not in self.limits:
            raise Blocked(f"the adapter's capabilities do not give limits.{name}")
        return int(self.limits[name])

    async def create_device(self, account_id: JsonObject | None) -> JsonObject:
        """A wrong account would get the Station blamed for the adapter's mistake."""
        if account_id is not None:
            device = await self.adapter.call(adapter.CREATE_DEVICE, account_id=account_id)
            if device["account_id"] != account_id:
                raise Inconclusive("adapter call create_device ignored the account_id it was given")
            return device
        device = await self.adapter.call(adapter.CREATE_DEVICE)
        if show_json(device["account_id"]) in self._accounts:
            raise Inconclusive("adapter call create_device gave a used account for a new one")
        self._accounts.add(show_json(device["account_id"]))
        return device

    async def restart(self) -> None:
        await self.adapter.call(adapter.RESTART)
        await self.link.http.reconnect()
        with waiting_for("the Station to answer after its restart"):
            while True:
                try:
                    await _describe(self.link)
                    return
                except Inconclusive:
                    await asyncio.sleep(_POLL_SECONDS)


async def _describe(link: Link) -> JsonObject:
    """Whatever is no Station gets no verdict, rather than a failure on every clause."""
    response = await link.send(Request(Op.DESCRIBE), FixedHeaders())
    reply = Reply(Op.DESCRIBE, None, response, ValueNames())
    if not reply.ok or not isinstance(reply.body.get("service_id"), str):
        lacking = " but no service_id" if reply.ok and not response.json_fault else ""
        raise Inconclusive(
            f"no Arkret Station answers at {link.url}: "
            f"GET {link.url_of(Op.DESCRIBE)} gave {reply.summary}{lacking}"
        )
    return reply.body
