"""Account Data §1: who has a device's DPoP grant, and not its key, is no device of the holder's.

A Station may end a grant that it sees misused. So each theft has a victim of its own, and the
holder goes on with a device that nobody has robbed.
"""

import secrets
from collections.abc import Callable, Coroutine
from dataclasses import replace
from functools import partial

from stationcheck.arkret.protocol.encoding import HOUR_MS
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.registry import Channel, KeyRow, Op, Verb
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.tasks.waiting import together
from stationcheck.engine.verdicts.recorder import first_broken, given
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import (
    ENOUGH_FOR_INSTANCES,
    intrude,
    refused_without_effect,
    still_shows,
)
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.sessions import Session
from stationcheck.suites.station.actors.thieves import THEFTS, altered, overhearing
from stationcheck.suites.station.model.traffic import Caller, Role
from stationcheck.suites.station.model.values import State


async def _victims(case: StationCase, phone: Device) -> list[Device]:
    """One for each theft. None if the adapter's sessions are Bearer tokens, which have no key."""
    count = len(THEFTS) if phone.session.proof_key else 0
    return await together(case.another_device(phone.account, "a victim") for _ in range(count))


def _thief(means: str) -> Caller:
    return Caller(f"one who has {means}", Role.NOBODY)


async def _try_thefts(
    case: StationCase,
    victims: list[Device],
    attempt: Callable[[Device, Session], Coroutine[None, None, None]],
) -> None:
    if not victims:
        case.recorder.not_applicable("AD-1-2", "the adapter's sessions are Bearer tokens")
        return
    own = (await case.device("a thief")).session
    await together(
        attempt(
            victim,
            replace(steal(victim.session, own), caller=_thief(f"a stolen grant with {theft}")),
        )
        for victim, (theft, steal) in zip(victims, THEFTS.items(), strict=True)
    )


@scenario(vector="holder_access", judges=["AD-1-2"])
async def stolen_grant(case: StationCase, row: KeyRow) -> None:
    """Who has a device's grant but none of its keys can neither read nor write."""
    phone, laptop = await case.devices("phone", "laptop")
    state = await laptop.given_value(case.fresh_key(row))
    forger = replace(laptop, name="a thief", signing_key=SigningKey.generate())
    stolen = Session(laptop.session.token, laptop.session.proof_key and SigningKey.generate())
    for verb in Verb:
        reply = await intrude(case, forger.prepare(verb, state.key, state.revision).request, stolen)
        flaw = "a write with a stolen grant, and none of the device's keys"
        case.require("AD-1-2", await refused_without_effect(reply, phone, state, flaw))

    async def read_and_write(victim: Device, thief: Session) -> None:
        await victim.given_shown(state)
        # A conflict shows the value too.
        stale = [victim.prepare(verb, state.key, expecting=7).request for verb in Verb]
        for request in (Request(Op.GET, state.key), Request(Op.LIST), *stale):
            await intrude(case, request, thief)
        writes = [victim.prepare(verb, state.key, state.revision).request for verb in Verb]
        replies = [await intrude(case, request, thief) for request in writes]
        refused = first_broken(reply.refused() for reply in replies)
        kept = refused and await still_shows(phone, state, replies[-1])
        by = thief.caller.name if thief.caller else ""
        case.require("AD-1-2", replace(kept, expected=f"{kept.expected}, for {by}"))

    if victims := await _victims(case, phone):
        await _try_thefts(case, victims, read_and_write)
    await phone.given_written(Verb.PUT, state)


@scenario(vector="holder_access", judges=["AD-1-2"], needs=["stream"])
async def stolen_grant_on_stream(case: StationCase) -> None:
    """Nor does a stolen grant bring a value by the account stream, anew or from a cursor."""
    phone = await case.device()
    victims = await _victims(case, phone)
    feeds = await together(Feed(victim).baseline() for victim in victims)
    cursors = {feed.device.id: feed.cursor for feed in feeds}
    await phone.given_value(case.ordinary_key())

    async def subscribe(victim: Device, thief: Session) -> None:
        robbed = replace(victim, session=thief)
        for feed in (Feed(robbed, cursors[victim.id]), Feed(robbed)):
            await feed.all_it_gets(enough=partial(feed.has_any, Channel.EVENTS))

    await _try_thefts(case, victims, subscribe)


@scenario(vector="holder_access", judges=["AD-1-2"], needs=["queue"])
async def stolen_grant_on_queue(case: StationCase) -> None:
    """Nor does it bring one by an update hint in the device's queue."""
    phone = await case.device()
    victims = await _victims(case, phone)
    await phone.given_value(case.ordinary_key())

    async def list_queue(victim: Device, thief: Session) -> None:
        given((await victim.send(Request(Op.LIST_DELIVERIES))).accepted())
        reply = await intrude(case, Request(Op.LIST_DELIVERIES), thief)
        expected = "a refusal of a stolen grant at the queue"
        case.recorder.watch("WIRE-DPOP", reply.expect(not reply.ok, expected))

    await _try_thefts(case, victims, list_queue)


@scenario(vector="holder_access", judges=["AD-1-2"])
async def overheard_proof(case: StationCase, row: KeyRow) -> None:
    """A proof that has been used, with whatever answer, reads nothing for whoever overheard it."""
    phone, *victims = await case.devices("phone", "laptop", "tablet", "watch")
    if not phone.session.proof_key:
        case.recorder.not_applicable("AD-1-2", "the adapter's sessions are Bearer tokens")
        return
    key = case.fresh_key(row)
    # The first is refused, the second is served, and the third is of another key.
    requests = (Request(Op.GET, key), Request(Op.LIST), Request(Op.GET, case.ordinary_key()))
    replays = []
    for victim, request in zip(victims, requests, strict=True):
        used, replay = overhearing(victim.session)
        (await intrude(case, request, used)).ensure_served()
        await victim.list_keys()  # so that it is not the session's newest proof
        replays.append(replace(replay, caller=_thief("a used proof")))
    state = await phone.given_value(key)

    for replay, request in zip(replays, (*requests[:2], requests[0]), strict=True):
        await together(intrude(case, request, replay) for _ in range(ENOUGH_FOR_INSTANCES))
    await _try_misdirected_proofs(case, phone, state)


async def _try_misdirected_proofs(case: StationCase, phone: Device, state: State) -> None:
    """Nobody has seen these unused proofs but their maker, so to accept one is only a lapse."""
    link = case.wire.link
    misuses: dict[str, Callable[[Session], Session]] = {
        "for another grant": lambda real: altered(
            replace(real, token=secrets.token_urlsafe(32)),
            lambda sign: sign() | {"Authorization": f"DPoP {real.token}"},
        ),
        "for another method": lambda real: altered(real, lambda sign: sign(method="PUT")),
        "for a longer URL": lambda real: altered(
            real, lambda sign: sign(url=f"{link.url_of(Op.GET, state.key)}x")
        ),
        "for a shorter URL": lambda real: altered(
            real, lambda sign: sign(url=link.url_of(Op.LIST))
        ),
        "an hour old": lambda real: altered(
            real, lambda sign: sign(now_ms=link.now_ms() - HOUR_MS)
        ),
    }

    async def attempt(what: str) -> None:
        session = misuses[what]((await case.another_device(phone.account, "a victim")).session)
        reply = await intrude(case, Request(Op.GET, state.key), replace(session, caller=None))
        case.recorder.watch("WIRE-DPOP", reply.expect(not reply.ok, f"a refusal of a proof {what}"))

    await together(map(attempt, misuses))
