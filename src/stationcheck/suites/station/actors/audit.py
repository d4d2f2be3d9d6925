"""How a case ends: every actor reads every surface in small pages, for the model to judge."""

from collections.abc import Collection, Coroutine, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from stationcheck.arkret.registry import Op
from stationcheck.engine.tasks.waiting import in_turns
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.jsondata import JsonObject, elements
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.mail import acknowledge, list_page
from stationcheck.suites.station.actors.polling import Refused
from stationcheck.suites.station.actors.realms.commit_feed import CommitFeed
from stationcheck.suites.station.actors.realms.reads import BACKWARD, discover, scan, snapshot, walk
from stationcheck.suites.station.actors.realms.streams import Realm, Stream
from stationcheck.suites.station.actors.stream_monitors import MIB
from stationcheck.suites.station.model.replies import Reply, SessionRefused
from stationcheck.suites.station.model.traffic import Caller, Role
from stationcheck.suites.station.model.trails import Trail

Work = Iterator[Coroutine[Any, Any, object]]

_BUDGET_BYTES = 32 * MIB
_PAGES = 2
_MOST_KEYS = 6
_MOST_STREAMS = 8
_MOST_QUEUE_PAGES = 2000
_AT_ONCE = 4


@dataclass
class Audit:
    case: StationCase
    features: Collection[str]
    """Of `stream` and `queue`, those that the Station serves."""

    def __post_init__(self) -> None:
        self._world = self.case.wire.world
        self._walked: set[object] = set()
        self._locked_out: set[Caller] = set()

    async def run(self) -> None:
        """Members go first, so that the model knows what the others must not be shown."""
        for phase in (self._own_reads, self._subscriptions, self._outsiders_reads, self._old_acks):
            work = (each for device in self.case.cast for each in phase(device))
            await in_turns(work, _AT_ONCE)

    def _own_reads(self, device: Device) -> Work:
        yield self.read_own_data(device)
        joined = (realm for realm in self.case.realms if self.case.is_in(device, realm))
        yield from (self._read_realm(device, realm) for realm in joined)

    async def read_own_data(self, device: Device) -> None:
        registers = list(self._world.registers.of(device.caller.account))
        keys = [each.key for each in registers if not each.is_read_back or self._is_shaken]
        if self._is_revoked(device):
            keys = [each.key for each in registers]
        for key in keys[-_MOST_KEYS:]:
            await self._ask(device, Request(Op.GET, key, under_load=True))
        if device.caller.role is Role.HUMAN:
            await self._ask(device, Request(Op.LIST, flawless=True, under_load=True))
        if "queue" in self.features and self._world.queues.is_in_use:
            await self._list_queue(device, in_pages=True)

    def _subscriptions(self, device: Device) -> Work:
        if "stream" in self.features:
            joined = [realm.id for realm in self.case.realms if self.case.is_in(device, realm)]
            chosen = {"realm_ids": joined, "window_limit": 2, "lazy_load_members": False}
            old = list(self._world.trails.newest(device.caller))
            yield self._follow_account(device, None, chosen if joined else None)
            yield from (self._resume(device, cursor, trail) for cursor, trail in old)

    def _outsiders_reads(self, device: Device) -> Work:
        others = [realm for realm in self.case.realms if not self.case.is_in(device, realm)]
        if device.caller in self._locked_out:
            return
        yield from (self._read_realm(device, realm) for realm in others)
        if others and "stream" in self.features:
            chosen = {"realm_ids": [realm.id for realm in others]}
            yield Feed(device, chosen=chosen, budget=_BUDGET_BYTES).glimpse()
        for realm in (each for each in self.case.realms if each not in others):
            hidden = [each for each in self._streams_of(realm) if not self.case.is_in(device, each)]
            yield from (scan(device, each, limit=2) for each in hidden[:_MOST_STREAMS])
        for snapshot_id, realm_id in list(self._world.snapshots.cited_to(device.caller)):
            cited_in = (realm for realm in self.case.realms if realm.id == realm_id)
            yield from (snapshot(device, realm, snapshot_id) for realm in cited_in)

    def _old_acks(self, device: Device) -> Work:
        tokens = self._world.queues.tokens_of(device.caller)
        if tokens and self._world.queues.of(device.caller).deliveries:
            yield self._acknowledge(device, [tokens[0], tokens[len(tokens) // 2]])

    async def _acknowledge(self, device: Device, tokens: list[str]) -> None:
        await self._list_queue(device, in_pages=False)  # so that only an ACK is left to blame
        for token in dict.fromkeys(tokens):
            self._answered(device, await acknowledge(device, token))
            await self._list_queue(device, in_pages=False)

    async def _list_queue(self, device: Device, *, in_pages: bool) -> None:
        size = len(self._world.queues.of(device.caller).deliveries)
        query: dict[str, object] = {"limit": ceil(size / _PAGES)} if in_pages and size else {}
        for _ in range(_MOST_QUEUE_PAGES):
            reply, page = await list_page(device, **query)
            self._answered(device, reply)
            if not reply.ok or reply.body.get("has_more") is not True:
                return
            query["after"] = page.cursor
        raise Inconclusive("the list of deliveries never ends", reply.exchange)

    async def _read_realm(self, device: Device, realm: Realm) -> None:
        streams = self._streams_of(realm)
        own = [each for each in streams if self.case.is_in(device, each)]
        for stream in own[:_MOST_STREAMS] or streams[:3]:
            known = self._world.society.streams[stream.key]
            # One member reads it whole. The others try its floor, and the Realm's head.
            if own and len(known.rows) < known.length.value and known not in self._walked:
                self._walked.add(known)
                pages = await walk(device, stream, limit=known.length.value // 2 + 1, trusting=True)
            else:
                pages = [await scan(device, stream, limit=2)]
            self._answered(device, pages[-1])
        self._answered(device, await scan(device, realm, BACKWARD, limit=2))
        for listing in (await discover(device, realm, limit=ceil(len(own) / _PAGES) or 1)).pages:
            self._answered(device, listing)
        self._answered(device, await snapshot(device, realm))

    async def _resume(self, device: Device, cursor: str, trail: Trail) -> None:
        """Only where there is something to come, or something that must no longer."""
        wire, chosen = self.case.wire, trail.chosen
        realms = [each for each in self.case.realms if each.id in elements(chosen.get("realm_ids"))]
        known = (self._world.society.streams[s.key] for r in realms for s in self._streams_of(r))
        has_lost = self._is_revoked(device) or any(
            each.bars(device.caller, wire.now()) and not each.bars(device.caller, trail.began)
            for each in known
        )
        is_owed = bool(self._world.debts(device.caller, cursor, wire.now()))
        if trail.op is Op.SUBSCRIBE and has_lost:
            await Feed(device, cursor, chosen=chosen or None, budget=_BUDGET_BYTES).glimpse()
        elif trail.op is Op.SUBSCRIBE and is_owed:
            await self._follow_account(device, cursor, chosen or None)
        elif realms and chosen.keys() == {"realm_ids"} and (has_lost or is_owed):
            following = CommitFeed(device, *realms, cursor=cursor)
            with suppress(Refused):
                await (following.glimpse() if has_lost else following.catches_up())

    async def _follow_account(
        self, device: Device, cursor: str | None, chosen: JsonObject | None
    ) -> None:
        feed = Feed(device, cursor, chosen=chosen, budget=_BUDGET_BYTES)
        if device.caller in self._locked_out:
            return
        if device.caller.role is not Role.HUMAN or self._is_revoked(device):
            await feed.glimpse()
            return
        try:
            await (feed if cursor else await feed.baseline()).catches_up()
        except Refused as refusal:
            # A Station may always ask for a resync, and refuse a cursor that it no longer knows.
            if not cursor or not (refusal.reply.ok or refusal.reply.is_refusal):
                raise

    async def _ask(self, device: Device, request: Request) -> None:
        by_holder = not self._is_revoked(device)
        reply = await device.wire.call(Reply, request, device.session, by_holder=by_holder)
        self._answered(device, reply)

    def _answered(self, device: Device, reply: Reply) -> None:
        if not reply.ok and not reply.is_refusal:
            raise Inconclusive(f"the closing audit got {reply.summary}", reply.exchange)
        # The case may have let a session lapse, or have had a thief misuse it.
        if isinstance(reply.obstacle, SessionRefused) and not self._is_revoked(device):
            self._locked_out.add(device.caller)

    @property
    def _is_shaken(self) -> bool:
        return bool(self._world.setting.upheavals)

    def _streams_of(self, realm: Realm) -> list[Stream]:
        known = self._world.society.realms[realm.id].family
        return [replace(realm, name="a stream", ref=each.ref) for each in known]

    def _is_revoked(self, device: Device) -> bool:
        return device.caller.is_revoked(device.wire.now())
