"""What a scenario is handed: its Station, its client, and the way to judge."""

import tempfile
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from random import Random

from stationcheck.arkret.protocol.encoding import b64u
from stationcheck.arkret.registry import Registry
from stationcheck.engine.processes.driver import Launcher
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation, Recorder
from stationcheck.jsondata import JsonObject
from stationcheck.spec.bundle import Spec
from stationcheck.suites.client.actors import monitors
from stationcheck.suites.client.actors.client import Client
from stationcheck.suites.client.actors.conversation import converse
from stationcheck.suites.client.actors.evidence import naming_the_lie
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation


@dataclass
class ClientCase:
    _spec: Spec
    registry: Registry
    _launcher: Launcher
    _recorder: Recorder
    random: Random
    _stack: AsyncExitStack
    features: frozenset[str]
    """Those that the driver declares, and that the run does not leave out."""

    def __post_init__(self) -> None:
        self.watch, self.not_applicable = self._recorder.watch, self._recorder.not_applicable
        self.station = ScriptedStation(self.registry)
        self.edition = self.registry.edition
        self.held = self._recorder.infer_held
        self._clients: list[Client] = []
        self._stack.callback(self._report_breaches)

    def check(self, clause: str, expectation: Expectation) -> bool:
        return self._recorder.check(clause, naming_the_lie(self.station, expectation))

    def require(self, clause: str, expectation: Expectation) -> None:
        self._recorder.require(clause, naming_the_lie(self.station, expectation))

    def expect(self, expectation: Expectation) -> bool:
        return self._recorder.expect(naming_the_lie(self.station, expectation))

    async def start(self, station: ScriptedStation | None = None) -> Client:
        """A client that has not synced yet. Another Station makes it another account's."""
        station, stack = station or self.station, self._stack
        stack.callback(self._conclude, station)
        await stack.enter_async_context(station.server.listening())
        if via := self._launcher.via:
            station.server.url = await stack.enter_async_context(via(station.server.url))
        folder = tempfile.TemporaryDirectory(prefix="stationcheck-", ignore_cleanup_errors=True)
        client = Client(
            station,
            Path(stack.enter_context(folder)),
            lambda: stack.enter_async_context(converse(self._spec, self._launcher)),
            self._launcher.timeout,
        )
        self._register_secrets(station)
        self._clients.append(client)
        await client.start()
        return client

    async def synced(self, station: ScriptedStation | None = None) -> Client:
        """A client that has taken the baseline."""
        client = await self.start(station)
        await client.given("sync")
        if not (station or self.station).feed.subscriptions:
            raise Blocked("set-up: the client did not subscribe when it was told to sync")
        return client

    def key(self) -> str:
        return f"ak.reminders.v1:{self.random.randbytes(6).hex()}"

    def value(self) -> JsonObject:
        """One member, which no other value has."""
        return {f"note_{self.random.randbytes(3).hex()}": f"thé {self.random.randbytes(12).hex()}"}

    def end_at_breach(self, client: Client) -> None:
        for clause, _ in client.world.breaches:
            self._recorder.end(clause)

    def _report_breaches(self) -> None:
        if self.station.has_real_groups:
            return  # a client may then hold back rows and Welcomes, which the model takes as lost
        self._recorder.infer_unless_failed(b for c in self._clients for b in c.world.breaches)

    def _conclude(self, station: ScriptedStation) -> None:
        self._register_secrets(station)
        monitors.watch(self._recorder, station)

    def _register_secrets(self, station: ScriptedStation) -> None:
        cast, secrets = station.cast, self._launcher.secrets
        secrets.add(cast.grant)
        private = (cast.phone.signer.key.seed, cast.proof_key.seed, cast.hpke_private_key)
        for key in (*private, *monitors.value_secrets(station), *cast.namespace_keys):
            secrets.add(b64u(key))
            secrets.add(key.hex())
