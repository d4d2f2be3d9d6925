"""Account Data §1: only the holder's devices read or write the holder's data."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from itertools import product

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.ids import content_id
from stationcheck.arkret.registry import KeyRow, Op, Verb
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.http.transcript import narrate
from stationcheck.engine.verdicts.recorder import given
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import (
    ELSEWHERE,
    intrude,
    refused_without_effect,
    still_shows,
)
from stationcheck.suites.station.actors.devices import Device, carrying
from stationcheck.suites.station.actors.forgeries import EVENT
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.sessions import NOBODY, Credentials, FixedHeaders, Session
from stationcheck.suites.station.model.replies import Listing

_ACTOR = f"{EVENT}/actor_id"


@scenario(vector="holder_access", judges=["AD-1-2"])
async def stranger_reads(case: StationCase, row: KeyRow) -> None:
    """Another account gets nothing of a value by get, by list or from conflict details."""
    phone, stranger = await case.device(), await case.device("a stranger")
    await case.given_working(stranger)
    write = phone.prepare(Verb.PUT, case.fresh_key(row), expecting=0)
    given((await phone.send(write)).accepted())
    state = await phone.given_shown(write.outcome)
    await phone.list_keys()  # so that a cache shared by mistake is warm

    await stranger.read(state.key)
    await stranger.list_keys()
    for signer in (stranger, phone):
        for verb in Verb:
            stale = signer.prepare(verb, state.key, expecting=7)
            await intrude(case, stale.request, stranger.session)
    # The answer to an exact retry is the entry, and is not for whoever overheard the write.
    retry = await intrude(case, write.request, stranger.session)
    case.check("AD-1-2", retry.refused(of="the holder's write, repeated by another account"))


_IMPOSTORS: dict[str, Callable[[Device, Device], Device]] = {
    "holders_event": lambda holder, _: holder,
    "own_key": lambda holder, stranger: replace(stranger, account=holder.account),
    "holders_method": lambda holder, stranger: replace(holder, signing_key=stranger.signing_key),
}


@scenario(vector="holder_access", judges=["AD-1-2"], variants=for_each("impostor", _IMPOSTORS))
async def stranger_writes(
    case: StationCase, row: KeyRow, impostor: Callable[[Device, Device], Device]
) -> None:
    """Another account's session cannot write in the holder's name, even the holder's own Event."""
    phone, stranger = await case.device(), await case.device("a stranger")
    state = await phone.given_value(case.fresh_key(row))
    # At the same revision in both accounts, so that no CAS refuses it by luck.
    strangers = await stranger.given_value(state.key)

    # A Station may look at the Event's Realm where it should look at its actor.
    astray = replace(phone.account, control_realm_id=stranger.account.control_realm_id)
    signers = (impostor(phone, stranger), replace(phone, account=astray))
    for verb, signer in product(Verb, signers):
        write = signer.prepare(verb, state.key, state.revision)
        reply = await intrude(case, write.request, stranger.session)
        flaw = "a write in the holder's name from another account's session"
        case.require("AD-1-2", await refused_without_effect(reply, phone, state, flaw, _ACTOR))
    await stranger.given_accepted(Verb.DELETE, strangers)


@scenario(vector="holder_access", judges=["AD-1-2"])
async def stranger_as_delegate(case: StationCase, row: KeyRow) -> None:
    """Another account cannot write by claiming, with a made-up grant, to act for the holder."""
    phone, stranger = await case.device(), await case.device("a stranger")
    state = await phone.given_value(case.fresh_key(row))
    strangers = await stranger.given_value(state.key)
    delegate = replace(stranger, account=phone.account)
    authorization = content_id("event", case.random.randbytes(32))

    for verb in Verb:
        payload = delegate.prepare(verb, state.key, state.revision).event["payload"]
        event = delegate.sign(
            payload, executed_by=stranger.account.actor_id, authorization_ref=authorization
        )
        request = Request(verb.op, state.key, encode(carrying(event)))
        reply = await intrude(case, request, stranger.session)
        flaw, at = "a write for the holder under a made-up grant", f"{EVENT}/authorization_ref"
        case.require("AD-1-2", await refused_without_effect(reply, phone, state, flaw, at))
    await stranger.given_accepted(Verb.DELETE, strangers)


_OTHER_ACTORS: dict[str, Callable[[JsonObject, JsonObject], JsonObject]] = {
    "other_account": lambda _, other: other,
    "namesake": lambda own, _: own | {"station_id": ELSEWHERE},
}


@scenario(vector="holder_access", judges=["AD-1-2"], variants=for_each("claim", _OTHER_ACTORS))
async def other_actor(
    case: StationCase, row: KeyRow, claim: Callable[[JsonObject, JsonObject], JsonObject]
) -> None:
    """An Event whose only flaw is its actor_id changes no data: that actor's or its sender's."""
    ann, bob = await case.people("Ann", "Bob")
    anns = await ann.given_value(case.fresh_key(row))
    bobs = await bob.given_value(anns.key)
    claimed = claim(bob.account.id, ann.account.id)
    disguised = replace(bob, account=replace(bob.account, id=claimed))

    # A Station may hold the envelope's actor to the Event's, or to the session's.
    writes = [
        disguised.prepare(Verb.PUT, bobs.key, bobs.revision, each.seal(bobs.key))
        for each in (disguised, bob)
    ]
    for write in (*writes, disguised.prepare(Verb.DELETE, bobs.key, bobs.revision)):
        narrate(bob.name, "signs an Event whose actor is not his account")
        reply = await intrude(case, write.request, bob.session)
        for reader, state in ((ann, anns), (bob, bobs)):
            case.require("AD-1-2", await still_shows(reader, state, reply))
        expected = "a refusal of an Event whose actor is not the session's account"
        case.recorder.watch(
            "WIRE-ACTOR", reply.expect(reply.is_refusal, expected, at=_ACTOR if reply.ok else None)
        )
    await bob.given_written(Verb.DELETE, bobs)


@scenario(vector="holder_access", judges=["AD-1-2"])
async def anonymous_caller(case: StationCase) -> None:
    """A caller with no account is shown no entry, and cannot write for an account of its own make.

    It can fail without an adapter. To pass, it takes one to show that the Station serves anybody.
    """
    await intrude(case, Request(Op.DESCRIBE), FixedHeaders())
    nobody = case.invented_device()
    for credentials in (FixedHeaders(), nobody.session):
        listing = await case.wire.call(Listing, Request(Op.LIST), credentials, by_holder=False)
        shown = len(listing.entries or ())
        expected, at = "no entries without a session", "/account_data_entries"
        case.check("AD-1-2", listing.expect(not shown, expected, f"a list of {shown}", at))
        for verb in Verb:
            write = nobody.prepare(verb, case.ordinary_key(), expecting=0)
            reply = await intrude(case, write.request, credentials)
            case.check("AD-1-2", reply.expect(not reply.ok, "no write without a session"))
    await case.given_working(await case.device())


_OUTSIDERS: dict[str, Callable[[Session], Credentials]] = {
    "no_credentials": lambda _: FixedHeaders(),
    "invented_grant": lambda real: replace(real, token=secrets.token_urlsafe(32), caller=NOBODY),
}


@scenario(vector="holder_access", judges=["AD-1-2"], variants=for_each("outsider", _OUTSIDERS))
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
        await intrude(case, request, credentials)
    for verb in Verb:
        write = phone.prepare(verb, state.key, state.revision)
        reply = await intrude(case, write.request, credentials)
        flaw = "a write without a valid session"
        case.require("AD-1-2", await refused_without_effect(reply, phone, state, flaw))
    await phone.given_accepted(Verb.DELETE, state)
