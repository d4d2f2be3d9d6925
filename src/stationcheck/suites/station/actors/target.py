"""A Station as the engine's target."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from random import Random

from stationcheck.arkret.protocol.encoding import DAY_MS
from stationcheck.arkret.registry import Registry
from stationcheck.engine.adapters.calls import NoAdapter
from stationcheck.engine.authoring.scenario import Case
from stationcheck.engine.authoring.suite import Access, Sign
from stationcheck.engine.tasks.waiting import deadline, seconds_left, waiting_for
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.jsondata import JsonObject
from stationcheck.spec.bundle import Spec
from stationcheck.suites.station.actors.audit import Audit
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.connection import RESTARTS, Connection, describe
from stationcheck.suites.station.actors.link import Link
from stationcheck.suites.station.actors.needs import BOTH
from stationcheck.suites.station.actors.plain_http import WAIVER, as_if_behind_tls
from stationcheck.suites.station.actors.signs import signs_of
from stationcheck.suites.station.actors.survey import Survey
from stationcheck.suites.station.adapter import HOOKS
from stationcheck.suites.station.model.findings import CONTAINED
from stationcheck.suites.station.model.replies import SessionRefused

_BULK_BYTES = 2**20


@dataclass(frozen=True)
class StationTarget:
    survey: Survey

    @property
    def description(self) -> JsonObject:
        return self.survey.connection.description

    @property
    def name(self) -> str | None:
        return str(self.description["service_id"])

    @property
    def side_effects(self) -> list[str]:
        connection = self.survey.connection
        if not connection.clock_moved_ms:
            return []
        days = connection.clock_moved_ms / DAY_MS
        amount = f"{days:.1f} days" if days >= 1 else f"{days * 24:.1f} hours"
        moved = f"This run moved the Station's clock forward by {amount}"
        if connection.clock_is_shared:
            return [f"{moved}, and cannot move it back. To leave it alone, run --without clock."]
        return [f"{moved}, for its own test accounts only."]

    @property
    def waivers(self) -> list[str]:
        url = self.survey.connection.link.url
        return [WAIVER] if as_if_behind_tls(self.description, url) != self.description else []

    def lacks(self, feature: str) -> str | None:
        connection = self.survey.connection
        absent = feature in HOOKS and feature not in connection.hooks
        return f"the adapter has no {feature} hook" if absent else None

    def new_case(
        self, recorder: Recorder, random: Random, needs: Collection[str] = ()
    ) -> StationCase:
        ensure_offered = partial(self.survey.ensure_offered, needs)
        return StationCase(
            self.survey.connection, recorder, random, ensure_offered, self.survey.readable
        )

    async def play(self, case: Case, recorder: Recorder, random: Random) -> None:
        playing, timeout = self.new_case(recorder, random, case.needs), seconds_left()
        playing.wire.world.findings.wanted = frozenset(case.clauses)
        playing.ends_in_audit = bool(case.clauses)  # an audit judges nothing else
        try:
            # The Realm hooks build on `realms`, so its --without covers them all.
            for hook in sorted(case.needs & HOOKS, key=lambda name: (name != "realms", name)):
                self.survey.connection.demand_hook(hook)
            await case.scenario.play(playing, **case.arguments)
            await self._audit(playing, timeout)
        except NoAdapter as absent:
            judged = "Only describe, and requests without a session, were judged."
            raise Blocked(f"{absent.reason} {judged}") from None
        except SessionRefused as refusal:
            if hooks := case.needs & RESTARTS.keys():
                hook = min(hooks)
                advice = f"Accounts and sessions must outlive a {hook}, or run --without {hook}"
                raise Inconclusive(f"{refusal.reason}. {advice}", *refusal.evidence) from None
            raise
        finally:
            playing.wire.report()
        races = playing.wire.races
        if races and not any(gate.raced for gate in races):
            raise Inconclusive(
                "a rate limit let no two racing requests through together, so nothing was raced. "
                "Lift it for the test, or lower --jobs"
            )

    async def _audit(self, case: StationCase, timeout: float) -> None:
        wire = case.wire
        written = sum(len(request.body) for request, _ in wire.changes) + sum(wire.hook_bytes)
        wire.report()
        is_spoilt = case.recorder.has_failed(but_for=CONTAINED)
        # A case that brings data in bulk is there to read it all, and has.
        if not case.ends_in_audit or written > _BULK_BYTES or is_spoilt:
            return
        async with deadline(timeout):
            with waiting_for("the closing audit"):
                await Audit(case, await case.readable(*BOTH)).run()


async def open_station(spec: Spec, registry: Registry, access: Access) -> StationTarget:
    return StationTarget(Survey(await _connect(spec, registry, access)))


async def read_signs(spec: Spec, registry: Registry, access: Access) -> list[Sign]:
    return await signs_of(await _connect(spec, registry, access))


async def _connect(spec: Spec, registry: Registry, access: Access) -> Connection:
    link = Link(access.http, access.url, registry)
    connection = Connection(spec, access, link, await describe(link))
    await connection.ask_capabilities()
    return connection
