"""A Station as the engine's target."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from random import Random

from stationcheck.arkret.actors.case import StationCase
from stationcheck.arkret.actors.connection import Connection
from stationcheck.arkret.actors.link import Link
from stationcheck.arkret.adapter import CALLS, HOOKS
from stationcheck.arkret.registry import Registry
from stationcheck.engine.adapter import CheckedAdapter
from stationcheck.engine.control_api import control_backend
from stationcheck.engine.endings import Blocked
from stationcheck.engine.http import HttpClient
from stationcheck.engine.python_adapter import python_backend
from stationcheck.engine.recorder import Recorder
from stationcheck.engine.redaction import Secrets
from stationcheck.engine.scenario import Case
from stationcheck.engine.suite import Address
from stationcheck.spec.bundle import Spec


@dataclass(frozen=True)
class StationTarget:
    connection: Connection

    async def play(self, case: Case, recorder: Recorder, random: Random) -> None:
        for hook in sorted(case.needs & HOOKS - self.connection.hooks):
            raise Blocked(f"the adapter has no {hook} hook; add it, or run --without {hook}")
        await case.scenario.play(StationCase(self.connection, recorder, random), **case.arguments)


@asynccontextmanager
async def open_station(
    spec: Spec, registry: Registry, address: Address, secrets: Secrets
) -> AsyncIterator[StationTarget]:
    async with HttpClient() as http, AsyncExitStack() as stack:
        if address.adapter_class:
            backend = await stack.enter_async_context(
                python_backend(address.adapter_class, address.url)
            )
        else:
            backend = control_backend(http, address.control_url, address.control_token)
        checked = CheckedAdapter(backend, CALLS, spec, secrets)
        yield StationTarget(await Connection.open(Link(http, address.url, registry), checked))
