"""Tells an operation that the Station lacks from one that refuses a request with 404 or 405.

Only a flawless request can tell, so one is sent, on an account of its own, when the doubt arises.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from random import Random

from stationcheck.arkret.registry import Op, Verb
from stationcheck.engine.tasks.waiting import deadline, seconds_left
from stationcheck.engine.verdicts.endings import Blocked, Lacking, Unjudged
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.connection import Connection
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.drafts import given_consumed, given_proposed, propose
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.mail import acknowledge, batch, given_sent, letter, mailbox
from stationcheck.suites.station.actors.polling import Refused
from stationcheck.suites.station.actors.realms import mls
from stationcheck.suites.station.actors.realms.commit_feed import CommitFeed
from stationcheck.suites.station.actors.realms.reads import (
    authority_bundle,
    discover,
    scan,
    snapshot,
)
from stationcheck.suites.station.actors.station_values import ask_consent, given_quarantined
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.values import State

Probe = Callable[[StationCase, Device], Awaitable[Reply | None]]
"""Sends a flawless request. Gives its answer, or None for a subscription that was served."""

_FLAWLESS: dict[Op, Probe] = {}


def _probe(op: Op) -> Callable[[Probe], Probe]:
    return partial(_FLAWLESS.setdefault, op)


@_probe(Op.REPLACE)
async def _put(case: StationCase, phone: Device) -> Reply:
    return await phone.send(phone.prepare(Verb.PUT, case.ordinary_key(), 0))


@_probe(Op.GET)
async def _get(case: StationCase, phone: Device) -> Reply:
    state = await phone.given_accepted(Verb.PUT, State(case.ordinary_key()))
    return await phone.send(Request(Op.GET, state.key))


@_probe(Op.DELETE)
async def _delete(case: StationCase, phone: Device) -> Reply:
    state = await phone.given_accepted(Verb.PUT, State(case.ordinary_key()))
    return await phone.send(phone.prepare(Verb.DELETE, state.key, state.revision))


@_probe(Op.SUBSCRIBE)
async def _subscribe(_: StationCase, phone: Device) -> Reply | None:
    try:
        await Feed(phone).poll(leave=lambda: True)
    except Refused as refusal:
        return refusal.reply
    return None


@_probe(Op.SEND_MESSAGES)
async def _send(case: StationCase, phone: Device) -> Reply:
    return await (await case.device()).send(batch(letter(phone)))


@_probe(Op.ACK)
async def _acknowledge(case: StationCase, phone: Device) -> Reply:
    await given_sent(await case.device(), phone)
    return await acknowledge(phone, (await mailbox(phone)).token)


@_probe(Op.REQUEST_CONSENT)
async def _ask_consent(case: StationCase, phone: Device) -> Reply:
    return await (await case.device()).send(ask_consent(phone, "presence"))


@_probe(Op.SUBMIT_PRIVATE_EVENT)
async def _propose(case: StationCase, phone: Device) -> Reply:
    agent = await case.agent(phone.account)
    return await agent.send(propose(agent, [phone]).request)


@_probe(Op.SCAN)
async def _scan(case: StationCase, phone: Device) -> Reply:
    return await scan(phone, await case.realm(phone))


@_probe(Op.LIST_STREAMS)
async def _discover(case: StationCase, phone: Device) -> Reply:
    return (await discover(phone, await case.realm(phone))).pages[0]


@_probe(Op.FOLLOW_COMMITS)
async def _follow_commits(case: StationCase, phone: Device) -> Reply | None:
    try:
        await CommitFeed(phone, await case.realm(phone)).start()
    except Refused as refusal:
        return refusal.reply
    return None


@_probe(Op.SNAPSHOT_HEAD)
async def _snapshot(case: StationCase, phone: Device) -> Reply:
    return await snapshot(phone, await case.realm(phone))


@_probe(Op.AUTHORITY_BUNDLE)
async def _bundle(case: StationCase, phone: Device) -> Reply:
    return await authority_bundle(await case.realm(phone), secrets.token_urlsafe(32))


@_probe(Op.SUBMIT_EVENT)
async def _submit(case: StationCase, phone: Device) -> Reply:
    return await (await mls.message(await case.realm(phone), encrypted=False)).send()


@_probe(Op.LIST)
async def _list(_: StationCase, phone: Device) -> Reply:
    return await phone.send(Request(Op.LIST))


@_probe(Op.LIST_DELIVERIES)
async def _list_deliveries(_: StationCase, phone: Device) -> Reply:
    return await phone.send(Request(Op.LIST_DELIVERIES))


async def _quarantine(case: StationCase, phone: Device) -> None:
    await given_quarantined(await case.device(), phone, "presence")


async def _draft(case: StationCase, phone: Device) -> None:
    await given_consumed(phone, await given_proposed(await case.agent(phone.account), [phone]))


_READS: dict[str, Callable[[StationCase, Device], Awaitable[object]]] = {
    "stream": lambda _, phone: Feed(phone).baseline(),
    "queue": _acknowledge,
    "consent": _quarantine,
    "agents": _draft,
}


class _Unrouted(Exception):
    def __init__(self, reply: Reply) -> None:
        self.reply = reply


async def _raise_unrouted(reply: Reply) -> None:
    raise _Unrouted(reply)


@dataclass(frozen=True)
class Survey:
    connection: Connection
    _refusals: dict[Op, Reply | None] = field(default_factory=dict)
    _readable: dict[str, bool] = field(default_factory=dict)
    _lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def ensure_offered(self, needs: Collection[str], doubtful: Reply) -> None:
        """Raises Blocked, in the same words for every case, if the Station lacks the operation.

        A case that does not need the operation's feature only tries it, and takes any refusal.
        """
        if doubtful.op.traits.feature not in (None, *needs):
            return
        reply = await self.refusal_of(doubtful.op) if doubtful.op in _FLAWLESS else None
        if reply is None or not reply.looks_unrouted:
            return
        what = f"the Station lacks {reply.op} ({self.route_of(reply.op)} gives {reply.summary})"
        if feature := reply.op.traits.feature:
            raise Lacking(what, feature, reply.exchange)
        raise Blocked(f"{what}, which no --without can leave out", reply.exchange)

    async def refusal_of(self, op: Op) -> Reply | None:
        """None if a flawless request succeeds. It may be for an operation that had to go first."""
        if op not in self._refusals:
            case = self._new_case()
            try:
                reply = await _FLAWLESS[op](case, await case.device())
            except _Unrouted as unrouted:
                reply = unrouted.reply
            self._refusals.setdefault(op, None if reply is None or reply.ok else reply)
        return self._refusals[op]

    async def readable(self, *features: str) -> set[str]:
        """Of these features, those that a case can use though it does not need them.

        One that fails on a new account is left to the cases that are about it.
        """
        async with self._lock:
            for feature in sorted({*features} - self._readable.keys() - self.connection.without):
                self._readable[feature] = await self._works(feature)
        return {feature for feature in features if self._readable.get(feature)}

    async def _works(self, feature: str) -> bool:
        case = self._new_case()
        try:
            async with deadline(seconds_left() / 3):
                await _READS[feature](case, await case.device())
        except (Unjudged, _Unrouted):
            return False
        return True

    def _new_case(self) -> StationCase:
        return StationCase(
            self.connection, Recorder.deaf(), Random(), _raise_unrouted, self.readable
        )

    def route_of(self, op: Op) -> str:
        operation = self.connection.link.registry.operations[op]
        return f"{operation.method} {operation.path}"
