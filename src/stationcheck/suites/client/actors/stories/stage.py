"""Where a story plays: one client, two Realms of three streams each, two Agents, two contacts."""

import asyncio
import math
import secrets
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from itertools import count
from typing import Self

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.data_keys import CONTACT_FAMILY, namespace_segment
from stationcheck.engine.tasks.waiting import deadline
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.client import Client
from stationcheck.suites.client.actors.model.hearing import Finding, Hearing
from stationcheck.suites.client.actors.scripted_station.chains import Chain, Row
from stationcheck.suites.client.actors.scripted_station.feed import Frame, Track
from stationcheck.suites.client.actors.scripted_station.intents import Intent
from stationcheck.suites.client.actors.scripted_station.queue import Delivery
from stationcheck.suites.client.actors.scripted_station.realm import Realm
from stationcheck.suites.client.actors.scripted_station.registers import Entry
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation
from stationcheck.suites.client.actors.station_values import INVITES, QUARANTINE, VALUES
from stationcheck.suites.client.actors.view import View

HISTORY_ROWS = 12
REALMS, STREAMS = ("open", "late"), ("realm", "circle", "sidecar")

_SYNCS_TO_SETTLE = 5
_BACK_OFF_SECONDS = 0.1

Kill = Callable[[Awaitable[object]], Awaitable[object]]


class Stage:
    client: Client

    def __init__(self, case: ClientCase, features: Collection[str]) -> None:
        self.case, self.features = case, features
        self.station = station = ScriptedStation(case.registry)
        self.keys = {"quarantine": QUARANTINE, "invites": INVITES}
        self.keys |= {name: case.key() for name in ("a", "b", "c", "marker")}
        self.realms: dict[str, Realm] = {}
        self.chains: dict[tuple[str, str], Chain] = {}
        self.turn = self.expiries = 0
        self.rosters = Counter[str]()
        """How many each Realm has had."""
        self.sent: list[Delivery] = []
        self.intents: list[tuple[Intent, int]] = []
        """Those that are available, each with its position."""
        self.outdated: list[JsonObject] = []
        """Frame members that later ones have overtaken."""
        self.held: tuple[Track, list[Frame]] | None = None
        """The rest of a baseline, which comes at the next sync."""
        self.kill: Kill | None = None
        """It meets the client's next call."""
        self.is_settled = self.has_stopped = False
        if "contacts" in features:
            station.cast.namespace_keys += [secrets.token_bytes(32) for _ in range(2)]
        if "realms" in features:
            self._build_realms()

    @classmethod
    async def open(cls, case: ClientCase, features: Collection[str]) -> Self:
        stage = cls(case, features)
        stage.client = await case.synced(stage.station)
        return stage

    def announce(self, *realms: Realm, preview: bool = False) -> Frame:
        return self.station.feed.push({"realms": {r.id: r.bucket(preview=preview) for r in realms}})

    def contact_keys(self, contact: str) -> list[str]:
        """The newest first."""
        name, own = encode([CONTACT_FAMILY, contact]), self.station.cast.namespace_keys
        return [f"{CONTACT_FAMILY}.{namespace_segment(each, name)}" for each in own]

    def next_entry(self, key: str, *, deletes: bool = False) -> Entry:
        """The key's next true write, which is not stored yet."""
        registers = self.station.registers
        if key in VALUES:
            return registers.by_station(key, None if deletes else VALUES[key](self.station.cast))
        return registers.by_laptop(key, None if deletes else self.case.value())

    async def act(self, doing: Awaitable[object]) -> None:
        kill, self.kill = self.kill, None
        await (kill(doing) if kill else doing)

    async def sync(self) -> None:
        self.release_baseline()
        await self.act(self.client.sync())

    def release_baseline(self) -> None:
        if self.held:
            (track, pages), self.held = self.held, None
            track.frames += pages

    async def settle(self) -> bool:
        """Lets the client catch up in peace. False if it has failed closed, or is at fault."""
        self.is_settled = not self.has_stopped and await self._catch_up()
        self.has_stopped = not self.is_settled
        if self.is_settled:
            self.station.lies.newest = None
        return self.is_settled

    async def _catch_up(self) -> bool:
        self.station.server.cues.clear()
        self.kill = None
        self.release_baseline()
        markers, world = self._mark(), self.client.world
        give_up = time.monotonic() + self.client.timeout
        for syncs in count(1):
            await self.client.sync()
            view, place = await self.client.state(), world.place
            if world.breaches:
                return False
            is_through = (
                place and not place.track.refusal and place.index == len(place.track.frames)
            )
            debts = self._debts(view, markers) if is_through else None
            if debts == [] and not (self._awaits_ack and syncs < _SYNCS_TO_SETTLE):
                return all(view.holds(*each, "") for each in markers.items())
            if syncs >= _SYNCS_TO_SETTLE:
                if world.has_heard_lies or not world.was_interrupted:
                    break
                if time.monotonic() > give_up:
                    late = f"the client did not catch up within {self.client.timeout:g} s"
                    raise Inconclusive(f"{late} of a request that failed")
                async with deadline(math.inf):
                    await asyncio.sleep(_BACK_OFF_SECONDS)
        if debts or not world.has_heard_lies:
            world.note(debts or self._why_stuck(view))
        return False

    @property
    def _awaits_ack(self) -> bool:
        return bool(self.station.queue.waiting)

    def _mark(self) -> dict[Chain, list[Row]]:
        """News on each stream, which a client that follows them will show."""
        station, markers = self.station, {chain: chain.post(1) for chain in self.chains.values()}
        if station.queue.waiting:
            station.queue.deliver()
        if self.realms:
            self.announce(*self.realms.values())
        station.registers.publish(
            station.registers.by_laptop(self.keys["marker"], self.case.value())
        )
        return markers

    def _debts(self, view: View, markers: dict[Chain, list[Row]]) -> list[Finding]:
        world = self.client.world
        assert world.place
        debts = world.debts(view, Hearing(world.place, is_final=True))
        for chain, rows in markers.items():
            newest = view.holds(chain, rows, "the newest row")
            if not newest and not world.may_have_stopped(chain):
                is_left_out = chain.ref in self.station.feed.left_out
                debts.append(("CS-4-8" if is_left_out else "CS-2.2-2", newest))
        return debts

    def _why_stuck(self, view: View) -> list[Finding]:
        """What is due of the first frame that the client does not get past."""
        last = self.station.feed.subscriptions[-1]
        cited = replace(view, cited=(last,))
        for place in last.reached:
            if debts := self.client.world.debts(cited, Hearing(place, is_final=True)):
                return debts
        raise Blocked("set-up: the client does not go on from an honest frame", last.call.exchange)

    def _build_realms(self) -> None:
        """The late one has floors above 0, and comes last in a frame."""
        made = sorted((self.station.realm() for _ in REALMS), key=lambda realm: realm.id)
        for name, realm in zip(REALMS, made, strict=True):
            self.realms[name] = realm
            own = (realm.main, realm.add_stream("circle"), realm.add_stream("sidecar"))
            for kind, chain in zip(STREAMS, own, strict=True):
                chain.has_wild_clock = True
                chain.post(HISTORY_ROWS - len(chain.rows))
                chain.floor = 2 if name == "late" else 0
                self.chains[name, kind] = chain
