"""What all the cases of a run share: the Station and its adapter."""

import asyncio

from stationcheck.arkret.registry import CURSOR_REVOCATION_FEATURE, Op
from stationcheck.engine.adapters.calls import CheckedAdapter, Method, NoAdapter
from stationcheck.engine.authoring.suite import Access
from stationcheck.engine.tasks.waiting import deadline, waiting_for
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive, Lacking, Unjudged
from stationcheck.jsondata import JsonObject, elements, show_json
from stationcheck.spec.bundle import Spec
from stationcheck.suites.station import adapter
from stationcheck.suites.station.actors.link import Link, Request
from stationcheck.suites.station.actors.sessions import FixedHeaders
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.values import ValueNames

_DEFAULT_LIMITS = {
    "max_value_bytes": 65536,
    "tombstone_retention_ms": 7_776_000_000,
    "streams_per_bucket": 64,
    "max_message_bytes": 60_000,
}
RESTARTS: dict[str, Method] = {"restart": adapter.Restart.restart, "kill": adapter.Kill.kill}
_POLL_SECONDS = 0.1
_CLOCK_SLACK_MS = 30_000


class Connection:
    def __init__(self, spec: Spec, access: Access, link: Link, description: Reply) -> None:
        self.link = link
        self.adapter = CheckedAdapter(
            access.backend, adapter.CALLS, spec, access.secrets, access.adapter_timeout
        )
        self.description = description.body
        features = elements(description.body.get("supported_features"))
        self.offers_cursor_revocation = CURSOR_REVOCATION_FEATURE in features
        self.limits: dict[str, int] = {}
        self.adapter_hooks = frozenset[str]()
        self.clock_moved_ms = 0
        self.clock_is_shared = True
        """Unless the adapter says that it moves only for this run's accounts."""
        self._server, self.without = access.server, access.without
        self._adapter_trouble: Unjudged | None = None
        self._accounts: set[str] = set()

    @property
    def hooks(self) -> frozenset[str]:
        return (self.adapter_hooks | self.start_hooks) - self.without

    @property
    def start_hooks(self) -> frozenset[str]:
        """An adapter that offers one of them knows its Station better than --start does."""
        return frozenset(RESTARTS if self._server else ()) - self.adapter_hooks

    async def ask_capabilities(self) -> None:
        """Trouble with the adapter is kept for the cases that need one."""
        try:
            capabilities = await self.adapter.call(adapter.Capabilities.capabilities)
        except Unjudged as trouble:
            self._adapter_trouble = trouble
            return
        self.link.set_time(capabilities["now"])
        self.limits = _DEFAULT_LIMITS | capabilities.get("limits", {})
        self.adapter_hooks = frozenset(capabilities["hooks"])

    def demand_adapter(self) -> None:
        if trouble := self._adapter_trouble:
            if isinstance(trouble, NoAdapter):
                raise NoAdapter(f"no adapter makes test accounts. {trouble.reason}")
            raise Inconclusive(trouble.reason)

    def demand_hook(self, hook: str) -> None:
        self.demand_adapter()
        if hook not in self.hooks:
            raise Lacking(f"the adapter has no {hook} hook", hook)

    def limit(self, name: str) -> int:
        self.demand_adapter()
        if name not in self.limits:
            raise Blocked(f"the adapter's capabilities do not give limits.{name}")
        return int(self.limits[name])

    async def create_device(self, account_id: JsonObject | None) -> JsonObject:
        """A wrong account would get the Station blamed for the adapter's mistake."""
        self.demand_adapter()
        if account_id is not None:
            device = await self.adapter.call(adapter.Devices.create_device, account_id=account_id)
            if device["account_id"] != account_id:
                raise Inconclusive("adapter call create_device ignored the account_id it was given")
            return device
        device = await self.adapter.call(adapter.Devices.create_device)
        if show_json(device["account_id"]) in self._accounts:
            raise Inconclusive("adapter call create_device gave a used account for a new one")
        self._accounts.add(show_json(device["account_id"]))
        return device

    async def advance_clock(self, ms: int) -> None:
        due = self.link.now_ms() + ms
        self.clock_moved_ms += ms  # a call that fails may have had its effect
        moved = await self.adapter.call(adapter.Clock.advance_clock, ms=ms)
        self.clock_is_shared = not moved.get("this_run_only")
        self.link.set_time(moved["now"])
        if self.link.now_ms() < due - _CLOCK_SLACK_MS:
            raise Inconclusive("adapter call advance_clock moved the time by less than was asked")

    async def restart(self, hook: str = "restart") -> None:
        if self._server and hook in self.start_hooks:
            await self._server.restart(kill=hook == "kill")
        else:
            await self.adapter.call(RESTARTS[hook])
        await self.link.http.reconnect()
        async with deadline(self.adapter.timeout):
            with waiting_for("the Station to answer after its restart"):
                while not await self._is_up():
                    await asyncio.sleep(_POLL_SECONDS)
        # A clock that the clock hook had moved may not have survived.
        self.link.set_time((await self.adapter.call(adapter.Capabilities.capabilities))["now"])

    async def _is_up(self) -> bool:
        try:
            await describe(self.link)
        except Inconclusive:
            return False
        return True


async def describe(link: Link) -> Reply:
    """Whatever is no Station gets no verdict, rather than a failure on every clause."""
    response = await link.send(Request(Op.DESCRIBE), FixedHeaders())
    reply = Reply(Op.DESCRIBE, None, response, ValueNames())
    if not reply.ok or not isinstance(reply.body.get("service_id"), str):
        lacking = " but no service_id" if reply.ok and not response.json_fault else ""
        raise Inconclusive(
            f"no Arkret Station answers at {link.url}: "
            f"GET {link.url_of(Op.DESCRIBE)} gave {reply.summary}{lacking}",
            reply.exchange,
        )
    return reply
