"""One case's requests, each seen by the monitors."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from stationcheck.engine.http.racing import StartingGate
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.suites.station.actors import monitors
from stationcheck.suites.station.actors.link import Link, Request
from stationcheck.suites.station.actors.realms.ledger import Ledger
from stationcheck.suites.station.actors.replies import Reply
from stationcheck.suites.station.actors.sessions import Credentials
from stationcheck.suites.station.actors.values import ValueNames

R = TypeVar("R", bound=Reply)
EnsureOffered = Callable[[Reply], Awaitable[None]]
"""Given an answer that looks like a missing operation, ends the case if it is one."""


@dataclass(frozen=True)
class Wire:
    link: Link
    recorder: Recorder
    ensure_offered: EnsureOffered
    ledger: Ledger
    values: ValueNames = field(default_factory=ValueNames)
    races: list[StartingGate] = field(default_factory=list)

    async def call(
        self,
        kind: type[R],
        request: Request,
        credentials: Credentials,
        *,
        by_holder: bool,
        gate: StartingGate | None = None,
    ) -> R:
        response = await self.link.send(request, credentials, gate)
        reply = kind(request.op, request.key, response, self.values)
        await self.take(reply, by_holder=by_holder)
        return reply

    async def take(self, reply: Reply, *, by_holder: bool) -> None:
        if reply.looks_unrouted:
            await self.ensure_offered(reply)
        monitors.watch(self.recorder, self.link.registry, reply, by_holder=by_holder)
