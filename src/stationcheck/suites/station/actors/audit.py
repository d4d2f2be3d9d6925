"""How a case ends: every actor reads every surface in small pages, for the model to judge.

What an account's devices are all shown alike is read in full by one of them.
"""

from collections.abc import Collection
from contextlib import suppress
from math import ceil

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
from stationcheck.suites.station.actors.realms.audit import RealmAudit, Work, ensure_answered
from stationcheck.suites.station.actors.realms.commit_feed import CommitFeed
from stationcheck.suites.station.actors.stream_monitors import MIB
from stationcheck.suites.station.actors.trespasses import present
from stationcheck.suites.station.model.replies import Reply, SessionRefused
from stationcheck.suites.station.model.traffic import Caller, Role
from stationcheck.suites.station.model.trails import Trail

_BUDGET_BYTES = 32 * MIB
_MOST_KEYS = 5
_MOST_QUEUE_PAGES = 2000


class Audit:
    def __init__(
        self, case: StationCase, features: Collection[str], *, is_thorough: bool = False
    ) -> None:
        """`features` says whether the Station serves `stream` and `queue`.

        It is thorough anyway after a restart, a collection or a clock jump.
        """
        self._case, self._world, self._features = case, case.wire.world, features
        self._is_thorough = is_thorough or bool(self._world.setting.upheavals)
        self._realms = RealmAudit(case)
        self._locked_out: set[Caller] = set()
        humans = [each for each in case.cast if each.caller.role is Role.HUMAN]
        self._active = [each for each in humans if not self._is_revoked(each)]
        self._leads = list({each.caller.account: each for each in reversed(self._active)}.values())

    async def run(self) -> None:
        """Members go first, so that the model knows what the others must not be shown."""
        for phase in (
            self._old_pages,
            self._reads,
            self._subscriptions,
            self._outsiders,
            self._old_acks,
        ):
            await in_turns(phase())

    def _old_pages(self) -> Work:
        """Each list goes on from the last cursor that it gave."""
        for device in self._active if self._is_thorough else ():
            for cursor, call in self._world.cursors.newest(device.caller):
                if call.op in (Op.LIST_DELIVERIES, Op.LIST_STREAMS):
                    yield present(self._case, device, call, cursor)

    def _reads(self) -> Work:
        yield from map(self._read_own_data, self._case.cast)
        for device in self._leads:
            yield from self._realms.as_member(device)

    def _subscriptions(self) -> Work:
        for device in self._active if "stream" in self._features else ():
            joined = [realm.id for realm in self._case.realms if self._case.is_in(device, realm)]
            chosen = {"realm_ids": joined, "window_limit": 2, "lazy_load_members": False}
            old = dict(self._world.trails.newest(device.caller))
            if self._is_thorough and device in self._leads:
                old |= dict(self._world.trails.oldest(device.caller))
            yield self._follow_account(device, None, chosen if joined else None)
            yield from (self._resume(device, cursor, trail) for cursor, trail in old.items())

    def _outsiders(self) -> Work:
        revoked = [each for each in self._case.cast if each.id and self._is_revoked(each)]
        agents = [each for each in self._case.cast if not each.id and not self._is_revoked(each)]
        for device in (*self._leads, *revoked, *agents[:1]):
            if device.caller in self._locked_out:
                continue
            yield from self._realms.as_outsider(device)
            if "stream" not in self._features:
                continue
            others = [
                realm.id for realm in self._case.realms if not self._case.is_in(device, realm)
            ]
            if others or device not in self._leads:
                chosen = {"realm_ids": others} if others else None
                yield Feed(device, chosen=chosen, budget=_BUDGET_BYTES).glimpse()
            if device in revoked:
                old = self._world.trails.newest(device.caller)
                yield from (present(self._case, device, t.call, cursor) for cursor, t in list(old))

    def _old_acks(self) -> Work:
        for device in self._case.cast:
            tokens, queue = (
                self._world.queues.tokens_of(device.caller),
                self._world.queues.of(device.caller),
            )
            if tokens and queue.has_mail_of_ours and not self._is_revoked(device):
                yield self._acknowledge(device, [tokens[0], tokens[len(tokens) // 2]])

    async def _read_own_data(self, device: Device) -> None:
        registers = list(self._world.registers.of(device.caller.account))
        if self._is_revoked(device):
            registers = [each for each in registers if each.state_at(device.wire.now()).live][-1:]
        elif device not in self._leads or not self._is_thorough:
            registers = [r for r in registers if not r.is_read_back and device in self._leads]
        for register in registers[:1] + registers[1:][-_MOST_KEYS:]:
            await self._ask(device, Request(Op.GET, register.key, under_load=True))
        if device.caller.role is Role.HUMAN:
            await self._ask(device, Request(Op.LIST, flawless=True, under_load=True))
            await device.get_mislisted()
        if "queue" in self._features and self._world.queues.is_in_use:
            size = len(self._world.queues.of(device.caller).deliveries)
            await self._list_queue(device, **{"limit": ceil(size / 2)} if size else {})

    async def _acknowledge(self, device: Device, tokens: list[str]) -> None:
        await self._list_queue(device)  # so that only an ACK is left to blame
        for token in dict.fromkeys(tokens):
            ensure_answered(await acknowledge(device, token))
        await self._list_queue(device)

    async def _list_queue(self, device: Device, **query: object) -> None:
        for _ in range(_MOST_QUEUE_PAGES):
            reply, page = await list_page(device, **query)
            ensure_answered(reply)
            if not reply.ok or reply.body.get("has_more") is not True:
                return
            query["after"] = page.cursor
        raise Inconclusive("the list of deliveries never ends", reply.exchange)

    async def _resume(self, device: Device, cursor: str, trail: Trail) -> None:
        """Only where there is something to come, or something that must no longer."""
        is_owed = bool(self._world.debts(device.caller, cursor, device.wire.now()))
        named = elements(trail.chosen.get("realm_ids"))
        realms = [each for each in self._case.realms if each.id in named]
        if is_owed and trail.op is Op.SUBSCRIBE:
            await self._follow_account(device, cursor, trail.chosen or None)
        elif is_owed:
            with suppress(Refused):
                await CommitFeed(device, *realms, cursor=cursor).catches_up()
        elif realms and self._world.society.has_lost_any(device.caller, trail.began):
            await present(self._case, device, trail.call, cursor)

    async def _follow_account(
        self, device: Device, cursor: str | None, chosen: JsonObject | None
    ) -> None:
        if device.caller in self._locked_out:
            return
        feed = Feed(device, cursor, chosen=chosen, budget=_BUDGET_BYTES)
        try:
            await (feed if cursor else await feed.baseline()).catches_up()
        except Refused as refusal:
            # A Station may always ask for a resync, and the model judges any other refusal.
            if not cursor or not (refusal.reply.ok or refusal.reply.is_refusal):
                raise

    async def _ask(self, device: Device, request: Request) -> None:
        is_active = not self._is_revoked(device)
        reply = await device.wire.call(Reply, request, device.session, by_holder=is_active)
        ensure_answered(reply)
        # The case may have let a session lapse, or have had a thief misuse it.
        if is_active and isinstance(reply.obstacle, SessionRefused):
            self._locked_out.add(device.caller)

    def _is_revoked(self, device: Device) -> bool:
        return device.caller.is_revoked(device.wire.now())
