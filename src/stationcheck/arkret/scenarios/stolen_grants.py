"""Account Data §1: who has a device's DPoP grant, and not its key, is no device of the holder's."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from stationcheck.arkret.actors.case import StationCase
from stationcheck.arkret.actors.devices import Device
from stationcheck.arkret.actors.feed import Feed
from stationcheck.arkret.actors.link import Request
from stationcheck.arkret.actors.sessions import Session
from stationcheck.arkret.actors.values import State
from stationcheck.arkret.protocol.encoding import HOUR_MS, b64u, from_b64u
from stationcheck.arkret.protocol.signing import SigningKey, jws_segment
from stationcheck.arkret.registry import KeyRow, Op, Verb
from stationcheck.arkret.scenarios.common import (
    free_of,
    intrude,
    keeps_secret,
    refused_without_effect,
    still_shows,
)
from stationcheck.engine.recorder import Expectation, given
from stationcheck.engine.scenario import scenario
from stationcheck.engine.waiting import together
from stationcheck.jsondata import parse_json

Headers = dict[str, str]
Sign = Callable[..., Headers]
"""Gives the right headers for the request at hand. Keywords replace what they are made of."""

_NO_DPOP = "the adapter's sessions are Bearer tokens, which have no key"


@dataclass
class _Altered(Session):
    """It answers a nonce challenge as any session does, so that no challenge is the refusal."""

    alter: Callable[[Sign], Headers] = lambda sign: sign()

    def headers(self, method: str, url: str, now_ms: int) -> Headers:
        return self.alter(partial(super().headers, method=method, url=url, now_ms=now_ms))


def _altered(session: Session, alter: Callable[[Sign], Headers]) -> Session:
    return _Altered(session.token, session.proof_key, session.nonce, alter)


def _unsigned(sign: Sign) -> Headers:
    headers = sign()
    return headers | {"DPoP": f"{headers['DPoP'].rpartition('.')[0]}.{b64u(bytes(64))}"}


def _with_alg_none(sign: Sign) -> Headers:
    headers = sign()
    header, claims, _ = headers["DPoP"].split(".")
    unsecured = jws_segment(parse_json(from_b64u(header)) | {"alg": "none"})
    return headers | {"DPoP": f"{unsecured}.{claims}."}


async def _overheard(case: StationCase, phone: Device, key: str, age_ms: int = 0) -> Session:
    """The headers of a read that the holder's device has sent."""
    link, sent = case.wire.link, Headers()

    def keep(sign: Sign) -> Headers:
        sent.update(sign(now_ms=link.now_ms() - age_ms))
        return sent

    await intrude(case, Request(Op.GET, key), _altered(phone.session, keep))
    return _altered(phone.session, lambda _: sent)


async def _thefts(case: StationCase, phone: Device) -> dict[str, Session]:
    """What can be made of one overheard request, and of an account of one's own."""
    real, thief = phone.session, await case.device("a thief")
    new_key, as_bearer = Session(real.token, SigningKey.generate()), f"Bearer {real.token}"
    return {
        "no proof": _altered(real, lambda sign: {"Authorization": sign()["Authorization"]}),
        "the Bearer scheme": Session(real.token, None),
        "the Bearer scheme and a proof by another key": _altered(
            new_key, lambda sign: sign() | {"Authorization": as_bearer}
        ),
        "a proof by another key": new_key,
        "a proof by another session's key": Session(real.token, thief.session.proof_key),
        "another session's own proof": _altered(
            thief.session, lambda sign: sign() | {"Authorization": f"DPoP {real.token}"}
        ),
        "a proof with a bad signature": _altered(real, _unsigned),
        'a proof with alg "none"': _altered(real, _with_alg_none),
        "the used proof of another request": await _overheard(case, phone, case.ordinary_key()),
    }


def _naming(theft: str, expectation: Expectation) -> Expectation:
    return replace(expectation, expected=f"{expectation.expected}, for a stolen grant with {theft}")


@scenario(judges=["AD-1-2"])
async def stolen_grant(case: StationCase, row: KeyRow) -> None:
    """Who has a device's grant but none of its keys can neither read nor write."""
    phone = await case.device()
    state = await phone.given_value(case.fresh_key(row))
    forger = replace(phone, name="a thief", signing_key=SigningKey.generate())
    stolen = Session(phone.session.token, phone.session.proof_key and SigningKey.generate())

    for verb in Verb:
        reply = await intrude(case, forger.prepare(verb, state.key, state.revision).request, stolen)
        case.require("AD-1-2", await refused_without_effect(reply, phone, state))
    state = await phone.given_written(Verb.PUT, state)
    if not phone.session.proof_key:
        return

    # A conflict shows the value too.
    stale = [phone.prepare(verb, state.key, expecting=7).request for verb in Verb]
    thefts = await _thefts(case, phone)
    for request in (Request(Op.GET, state.key), Request(Op.LIST), *stale):
        replies = await together(intrude(case, request, each) for each in thefts.values())
        for theft, reply in zip(thefts, replies, strict=True):
            case.require("AD-1-2", _naming(theft, keeps_secret(reply, state)))
    for verb in Verb:
        write = phone.prepare(verb, state.key, state.revision)
        replies = await together(intrude(case, write.request, each) for each in thefts.values())
        for theft, reply in zip(thefts, replies, strict=True):
            case.require("AD-1-2", _naming(theft, reply.refused()))
        case.require("AD-1-2", await still_shows(phone, state, replies[0]))

    await _try_misused_proofs(case, phone, state)
    await phone.given_accepted(Verb.DELETE, state)


async def _try_misused_proofs(case: StationCase, phone: Device, state: State) -> None:
    """It takes the holder's key to make one of these, or it serves only for a moment."""
    real, link, reading = phone.session, case.wire.link, Request(Op.GET, state.key)
    url = link.url_of(Op.GET, state.key)
    misuses = {
        "a proof used before": await _overheard(case, phone, state.key),
        "a proof for another grant": _altered(
            replace(real, token=secrets.token_urlsafe(32)),
            lambda sign: sign() | {"Authorization": f"DPoP {real.token}"},
        ),
        "a proof for another method": _altered(real, lambda sign: sign(method="PUT")),
        "a proof for another URL": _altered(real, lambda sign: sign(url=f"{url}x")),
        "a proof an hour old": _altered(real, lambda sign: sign(now_ms=link.now_ms() - HOUR_MS)),
    }
    replies = await together(intrude(case, reading, each) for each in misuses.values())
    for what, reply in zip(misuses, replies, strict=True):
        case.recorder.watch("WIRE-DPOP", reply.expect(not reply.ok, f"a refusal of {what}"))

    # With neither check, one overheard read can be repeated for as long as the grant lasts.
    old = await intrude(case, reading, await _overheard(case, phone, state.key, age_ms=HOUR_MS))
    case.check("AD-1-2", _naming("a used proof that is an hour old", keeps_secret(old, state)))


@scenario(judges=["AD-1-2"], needs=["stream"])
async def stolen_grant_on_stream(case: StationCase) -> None:
    """Nor does a stolen grant bring a value by the account stream."""
    phone = await case.device()
    state = await phone.given_value(case.ordinary_key())
    await Feed(phone).baseline()
    if not phone.session.proof_key:
        case.recorder.not_applicable("AD-1-2", _NO_DPOP)
        return

    thefts = await _thefts(case, phone)
    feeds = await together(Feed(replace(phone, session=s)).all_it_gets() for s in thefts.values())
    for theft, feed in zip(thefts, feeds, strict=True):
        values = [item.value for item in feed.items]
        evidence = [item.exchange for item in feed.items if item.key == state.key] or feed.last
        secret = free_of([state.content["ciphertext"]], values, "the stream", *evidence)
        case.check("AD-1-2", _naming(theft, secret))


@scenario(judges=["AD-1-2"], needs=["queue"])
async def stolen_grant_on_queue(case: StationCase) -> None:
    """Nor does it bring one by an update hint in the device's queue."""
    phone, laptop = await case.devices("phone", "laptop")
    state = await laptop.given_value(case.ordinary_key())
    listing = Request(Op.LIST_DELIVERIES)
    given((await phone.send(listing)).accepted())
    if not phone.session.proof_key:
        case.recorder.not_applicable("AD-1-2", _NO_DPOP)
        return

    thefts = await _thefts(case, phone)
    replies = await together(intrude(case, listing, each) for each in thefts.values())
    for theft, reply in zip(thefts, replies, strict=True):
        if case.check("AD-1-2", _naming(theft, keeps_secret(reply, state))):
            case.recorder.watch(
                "WIRE-DPOP", _naming(theft, reply.expect(not reply.ok, "a refusal"))
            )
