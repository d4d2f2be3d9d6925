"""What all the cases of a run share: the Station and its adapter."""

import asyncio
from dataclasses import dataclass, field
from typing import Self

from stationcheck.arkret import adapter
from stationcheck.arkret.actors.link import Link, Request
from stationcheck.arkret.actors.replies import Reply
from stationcheck.arkret.actors.sessions import FixedHeaders
from stationcheck.arkret.actors.values import ValueNames
from stationcheck.arkret.protocol.encoding import from_timestamp
from stationcheck.arkret.registry import Op
from stationcheck.engine.adapter import CheckedAdapter
from stationcheck.engine.endings import Inconclusive
from stationcheck.engine.waiting import waiting_for
from stationcheck.jsondata import JsonObject, show_json

_NINETY_DAYS_MS = 7_776_000_000
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Connection:
    link: Link
    adapter: CheckedAdapter
    hooks: frozenset[str]
    max_value_bytes: int
    tombstone_retention_ms: int
    _accounts: set[str] = field(default_factory=set)

    @classmethod
    async def open(cls, link: Link, checked: CheckedAdapter) -> Self:
        await _describe(link)
        capabilities = await checked.call(adapter.CAPABILITIES)
        link.clock_offset_ms += from_timestamp(capabilities["now"]) - link.now_ms()
        limits = capabilities.get("limits", {})
        return cls(
            link,
            checked,
            frozenset(capabilities["hooks"]),
            int(limits.get("max_value_bytes", 65536)),
            int(limits.get("tombstone_retention_ms", _NINETY_DAYS_MS)),
        )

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
                    return await _describe(self.link)
                except Inconclusive:
                    await asyncio.sleep(_POLL_SECONDS)


async def _describe(link: Link) -> None:
    """Whatever is no Station gets no verdict, rather than a failure on every clause."""
    response = await link.send(Request(Op.DESCRIBE), FixedHeaders())
    reply = Reply(Op.DESCRIBE, None, response, ValueNames())
    if not reply.ok or not isinstance(reply.body.get("service_id"), str):
        lacking = " but no service_id" if reply.ok and not response.json_fault else ""
        raise Inconclusive(
            f"no Arkret Station answers at {link.url}: "
            f"GET {link.url_of(Op.DESCRIBE)} gave {reply.summary}{lacking}"
        )
