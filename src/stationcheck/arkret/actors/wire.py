"""One case's requests, each seen by the monitors."""

from dataclasses import dataclass, field
from typing import TypeVar

from stationcheck.arkret.actors import monitors
from stationcheck.arkret.actors.link import Link, Request
from stationcheck.arkret.actors.replies import Reply
from stationcheck.arkret.actors.sessions import Credentials
from stationcheck.arkret.actors.values import ValueNames
from stationcheck.engine.http import StartingGate
from stationcheck.engine.recorder import Recorder

R = TypeVar("R", bound=Reply)


@dataclass(frozen=True)
class Wire:
    link: Link
    recorder: Recorder
    values: ValueNames = field(default_factory=ValueNames)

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
        monitors.watch(self.recorder, self.link.registry, reply, by_holder=by_holder)
        return reply
