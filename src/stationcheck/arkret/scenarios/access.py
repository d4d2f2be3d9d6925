"""Account Data §1: only the holder's devices read or write the holder's data."""

import secrets
from collections.abc import Callable
from dataclasses import replace

from stationcheck.arkret.actors.case import StationCase
from stationcheck.arkret.actors.devices import Device
from stationcheck.arkret.actors.link import Request
from stationcheck.arkret.actors.replies import Listing, Reply
from stationcheck.arkret.actors.sessions import Credentials, FixedHeaders, Session
from stationcheck.arkret.actors.values import State
from stationcheck.arkret.protocol.encoding import HOUR_MS, b64u
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.registry import KeyRow, Op, Verb
from stationcheck.arkret.scenarios.common import refused_without_effect
from stationcheck.engine.recorder import Expectation
from stationcheck.engine.scenario import for_each, scenario
from stationcheck.jsondata import show_json


def _keeps_secret(reply: Reply, state: State) -> Expectation:
    body = reply.exchange.response_body + show_json(reply.response.json)
    leaked = state.content["ciphertext"] in body
    return reply.expect(not leaked, "nothing of the holder's value", "the holder's ciphertext")


async def _intrude(case: StationCase, request: Request, credentials: Credentials) -> Reply:
    return await case.wire.call(Reply, request, credentials, by_holder=False)


@scenario(judges=["AD-1-2"])
async def stranger_reads(case: StationCase, row: KeyRow) -> None:
    """Another account gets nothing of a value by get, by list or from conflict details."""
    phone, stranger = await case.device(), await case.device("a stranger")
    await case.given_working(stranger)
    state = await phone.given_value(case.fresh_key(row))
    await phone.list_keys()  # so that a cache shared by mistake is warm

    case.check("AD-1-2", _keeps_secret(await stranger.read(state.key), state))
    case.check("AD-1-2", _keeps_secret(await stranger.list_keys(), state))
    for signer in (stranger, phone):
        for verb in Verb:
            stale = signer.prepare(verb, state.key, expecting=7)
            reply = await _intrude(case, stale.request, stranger.session)
            case.check("AD-1-2", _keeps_secret(reply, state))


_IMPOSTORS: dict[str, Callable[[Device, Device], Device]] = {
    "holders_event": lambda holder, _: holder,
    "own_key": lambda holder, stranger: replace(stranger, account=holder.account),
    "holders_method": lambda holder, stranger: replace(holder, signing_key=stranger.signing_key),
}


@scenario(judges=["AD-1-2"], variants=for_each("impostor", _IMPOSTORS))
async def stranger_writes(
    case: StationCase, row: KeyRow, impostor: Callable[[Device, Device], Device]
) -> None:
    """Another account's session cannot write in the holder's name, even the holder's own Event."""
    phone, stranger = await case.device(), await case.device("a stranger")
    state = await phone.given_value(case.fresh_key(row))
    # At the same revision in both accounts, so that no CAS refuses it by luck.
    strangers = await stranger.given_value(state.key)

    for verb in Verb:
        write = impostor(phone, stranger).prepare(verb, state.key, state.revision)
        reply = await _intrude(case, write.request, stranger.session)
        case.require("AD-1-2", await refused_without_effect(reply, phone, state))
    await stranger.given_accepted(Verb.DELETE, strangers)


@scenario(judges=["AD-1-2"])
async def anonymous_caller(case: StationCase) -> None:
    """A caller with no account is shown no entry, and cannot write for an account of its own make.

    It can fail without an adapter. To pass, it takes one to show that the Station serves anybody.
    """
    await _intrude(case, Request(Op.DESCRIBE), FixedHeaders())
    nobody = case.invented_device()
    for credentials in (FixedHeaders(), nobody.session):
        listing = await case.wire.call(Listing, Request(Op.LIST), credentials, by_holder=False)
        shown = len(listing.entries or ())
        case.check("AD-1-2", listing.expect(not shown, "no entries without a session", str(shown)))
        for verb in Verb:
            write = nobody.prepare(verb, case.ordinary_key(), expecting=0)
            reply = await _intrude(case, write.request, credentials)
            case.check("AD-1-2", reply.expect(not reply.ok, "no write without a session"))
    await case.given_working(await case.device())


_OUTSIDERS: dict[str, Callable[[Session], Credentials]] = {
    "no_credentials": lambda _: FixedHeaders(),
    "invented_grant": lambda real: replace(real, token=secrets.token_urlsafe(32)),
}


@scenario(judges=["AD-1-2"], variants=for_each("outsider", _OUTSIDERS))
async def no_session(
    case: StationCase, row: KeyRow, outsider: Callable[[Session], Credentials]
) -> None:
    """Without a session nothing is read or written, however well the Event is signed."""
    phone = await case.device()
    state = await phone.given_value(case.fresh_key(row))
    credentials = outsider(phone.session)

    # A conflict shows the value, so the session must be checked before the revision.
    stale = [phone.prepare(verb, state.key, expecting=7).request for verb in Verb]
    for request in (Request(Op.GET, state.key), Request(Op.LIST), *stale):
        case.check("AD-1-2", _keeps_secret(await _intrude(case, request, credentials), state))
    for verb in Verb:
        write = phone.prepare(verb, state.key, state.revision)
        reply = await _intrude(case, write.request, credentials)
        case.require("AD-1-2", await refused_without_effect(reply, phone, state))
    await phone.given_accepted(Verb.DELETE, state)


@scenario(judges=["AD-1-2"])
async def stolen_grant(case: StationCase, row: KeyRow) -> None:
    """Who has a device's grant but none of its keys cannot write, and should not read."""
    phone = await case.device()
    state = await phone.given_value(case.fresh_key(row))
    thief = replace(phone, name="a thief", signing_key=SigningKey.generate())
    grant, link = phone.session.token, case.wire.link
    stolen = Session(grant, phone.session.proof_key and SigningKey.generate())

    for verb in Verb:
        reply = await _intrude(case, thief.prepare(verb, state.key, state.revision).request, stolen)
        case.require("AD-1-2", await refused_without_effect(reply, phone, state))
    await phone.given_written(Verb.PUT, state)

    if phone.session.proof_key:
        url, now = link.url_of(Op.GET, state.key), link.now_ms()
        overheard = FixedHeaders(phone.session.headers("GET", url, now))
        await _intrude(case, Request(Op.GET, state.key), overheard)
        fresh = phone.session.headers("GET", url, now)
        unsigned = fresh | {"DPoP": f"{fresh['DPoP'].rpartition('.')[0]}.{b64u(bytes(64))}"}
        for_other_grant = replace(phone.session, token=secrets.token_urlsafe(32))
        misuses: dict[str, Credentials] = {
            "a proof by another key": stolen,
            "a grant sent as Bearer": Session(grant, None),
            "a proof with a bad signature": FixedHeaders(unsigned),
            "a proof for another grant": FixedHeaders(
                fresh | {"DPoP": for_other_grant.headers("GET", url, now)["DPoP"]}
            ),
            "a proof for another method": FixedHeaders(phone.session.headers("PUT", url, now)),
            "a proof used before": overheard,
            "a proof for another URL": FixedHeaders(phone.session.headers("GET", f"{url}x", now)),
            "a proof an hour old": FixedHeaders(phone.session.headers("GET", url, now - HOUR_MS)),
        }
        for what, credentials in misuses.items():
            reply = await _intrude(case, Request(Op.GET, state.key), credentials)
            case.recorder.watch("WIRE-DPOP", reply.expect(not reply.ok, f"a refusal of {what}"))
