"""Account Data §1: who has a device's DPoP grant, and not its key, is no device of the holder's.

A Station may end a grant that it sees misused. So each theft has a victim of its own, and the
holder goes on with a device that nobody has robbed.
"""

import secrets
from collections.abc import Callable, Coroutine
from dataclasses import replace

from stationcheck.arkret.protocol.encoding import HOUR_MS
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.registry import Channel, KeyRow, Op, Verb
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.tasks.waiting import together
from stationcheck.engine.verdicts.recorder import Expectation, first_broken, given
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import (
    intrude,
    keeps_secret,
    refused_without_effect,
    still_shows,
)
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.leaks import value_does_not_leak
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.sessions import Session
from stationcheck.suites.station.actors.thieves import THEFTS, altered, overhearing
from stationcheck.suites.station.actors.values import State


async def _victims(case: StationCase, phone: Device) -> list[Device]:
    """One for each theft. None if the adapter's sessions are Bearer tokens, which have no key."""
    count = len(THEFTS) if phone.session.proof_key else 0
    return await together(case.another_device(phone.account, "a victim") for _ in range(count))


async def _try_thefts(
    case: StationCase,
    victims: list[Device],
    attempt: Callable[[Device, Session], Coroutine[None, None, Expectation]],
) -> None:
    if not victims:
        case.recorder.not_applicable("AD-1-2", "the adapter's sessions are Bearer tokens")
        return
    own = (await case.device("a thief")).session
    outcomes = await together(
        attempt(victim, steal(victim.session, own))
        for victim, steal in zip(victims, THEFTS.values(), strict=True)
    )
    for theft, outcome in zip(THEFTS, outcomes, strict=True):
        expected = f"{outcome.expected}, for a stolen grant with {theft}"
        case.require("AD-1-2", replace(outcome, expected=expected))


@scenario(vector="holder_access", judges=["AD-1-2"])
async def stolen_grant(case: StationCase, row: KeyRow) -> None:
    """Who has a device's grant but none of its keys can neither read nor write."""
    phone, laptop = await case.devices("phone", "laptop")
    state = await laptop.given_value(case.fresh_key(row))
    forger = replace(laptop, name="a thief", signing_key=SigningKey.generate())
    stolen = Session(laptop.session.token, laptop.session.proof_key and SigningKey.generate())
    for verb in Verb:
        reply = await intrude(case, forger.prepare(verb, state.key, state.revision).request, stolen)
        case.require("AD-1-2", await refused_without_effect(reply, phone, state))

    async def read_and_write(victim: Device, thief: Session) -> Expectation:
        await victim.given_shown(state)
        # A conflict shows the value too.
        stale = [victim.prepare(verb, state.key, expecting=7).request for verb in Verb]
        for request in (Request(Op.GET, state.key), Request(Op.LIST), *stale):
            if not (secret := keeps_secret(await intrude(case, request, thief), state)):
                return secret
        writes = [victim.prepare(verb, state.key, state.revision).request for verb in Verb]
        replies = [await intrude(case, request, thief) for request in writes]
        refused = first_broken(reply.refused() for reply in replies)
        return refused and await still_shows(phone, state, replies[-1])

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
    state = await phone.given_value(case.ordinary_key())

    async def subscribe(victim: Device, thief: Session) -> Expectation:
        async def attempt(feed: Feed) -> Expectation:
            await feed.all_it_gets(enough=lambda: bool(feed.of(Channel.EVENTS)))
            traces = [state.content["ciphertext"]]
            found = (
                value_does_not_leak(traces, i.value, "the stream", i.exchange) for i in feed.items
            )
            return first_broken(found)

        robbed = replace(victim, session=thief)
        return await attempt(Feed(robbed, cursors[victim.id])) and await attempt(Feed(robbed))

    await _try_thefts(case, victims, subscribe)


@scenario(vector="holder_access", judges=["AD-1-2"], needs=["queue"])
async def stolen_grant_on_queue(case: StationCase) -> None:
    """Nor does it bring one by an update hint in the device's queue."""
    phone = await case.device()
    victims = await _victims(case, phone)
    state = await phone.given_value(case.ordinary_key())

    async def list_queue(victim: Device, thief: Session) -> Expectation:
        given((await victim.send(Request(Op.LIST_DELIVERIES))).accepted())
        reply = await intrude(case, Request(Op.LIST_DELIVERIES), thief)
        if secret := keeps_secret(reply, state):
            expected = "a refusal of a stolen grant at the queue"
            case.recorder.watch("WIRE-DPOP", reply.expect(not reply.ok, expected))
        return secret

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
        replays.append(replay)
    state = await phone.given_value(key)

    for replay, request in zip(replays, (*requests[:2], requests[0]), strict=True):
        secret = keeps_secret(await intrude(case, request, replay), state)
        case.check("AD-1-2", replace(secret, expected=f"{secret.expected}, for a used proof"))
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
        reply = await intrude(case, Request(Op.GET, state.key), session)
        case.recorder.watch("WIRE-DPOP", reply.expect(not reply.ok, f"a refusal of a proof {what}"))

    await together(map(attempt, misuses))
