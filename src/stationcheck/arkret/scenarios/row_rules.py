"""Account Data §5.1 and §5.3: a registry row decides which self operations a key allows."""

import asyncio
from dataclasses import replace

from stationcheck.arkret.actors.case import StationCase
from stationcheck.arkret.actors.devices import Device
from stationcheck.arkret.actors.keys import is_creatable
from stationcheck.arkret.actors.link import Request
from stationcheck.arkret.actors.values import State
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import timestamp
from stationcheck.arkret.registry import KeyRow, Op, Verb
from stationcheck.arkret.scenarios.common import refused_without_effect, require_all, still_shows
from stationcheck.arkret.scenarios.model import forbidding_clauses
from stationcheck.engine.endings import Blocked
from stationcheck.engine.scenario import BadParameters, Demands, scenario
from stationcheck.engine.waiting import waiting_for
from stationcheck.jsondata import JsonObject

_QUARANTINE = "ak.account.holder_quarantine"
_EMPTY_LISTS = {_QUARANTINE: "quarantine_entries", "ak.account.invite_delivery": "delivery_entries"}
_POLL_SECONDS = 0.05


def _forbidden(row: KeyRow, verb: Verb) -> Demands:
    if verb in row.verbs:
        raise BadParameters((), f"{row.pattern} allows {verb}; choose rows that lack it")
    return Demands(forbidding_clauses(row, verb))


@scenario(judges=lambda row: _forbidden(row, Verb.PUT))
async def forbidden_put(case: StationCase, row: KeyRow) -> None:
    """A key whose row does not list put takes no value from its holder, in any form."""
    phone = await case.device()
    state = await phone.given_current(case.fresh_key(row))
    await _try_every_way(case, phone, row, Verb.PUT, state)


@scenario(judges=lambda row: _forbidden(row, Verb.DELETE))
async def forbidden_delete(case: StationCase, row: KeyRow) -> None:
    """A key whose row does not list delete takes no tombstone from its holder, by any route."""
    phone = await case.device()
    state = await phone.given_current(case.fresh_key(row))
    await _try_every_way(case, phone, row, Verb.DELETE, state)
    if is_creatable(row):
        state = await phone.given_written(Verb.PUT, state)
        await _try_every_way(case, phone, row, Verb.DELETE, state)


@scenario(judges=["AD-5.1-7", "AD-5.1-11", "AD-5.5-11"], needs=["consent"])
async def station_value_is_protected(case: StationCase) -> None:
    """The holder can read and list a value that the Station wrote, but not replace or delete it."""
    row = next((r for r in case.registry.rows if r.pattern == _QUARANTINE and r.station_only), None)
    if row is None:
        raise Blocked(f"the key registry has no Station row {_QUARANTINE}")
    phone, caller = await case.device(), await case.device("a caller")
    before = await phone.given_current(_QUARANTINE)

    asking = {"holder_account_id": phone.account.id, "consent_scope": "voice_call"}
    reply = await caller.send(Request(Op.REQUEST_CONSENT, body=encode(asking)))
    if not reply.ok:
        reason = f"a consent request got {reply.summary}; serve it, or run --without consent"
        raise Blocked(reason, reply.exchange)
    with waiting_for(f"the consent request to reach {_QUARANTINE}"):
        while (state := await phone.given_current(_QUARANTINE)).revision == before.revision:
            await asyncio.sleep(_POLL_SECONDS)

    case.check("AD-5.5-11", (await phone.list_keys()).agrees_with(state))
    for verb in Verb:
        await _try_every_way(case, phone, row, verb, state)


async def _try_every_way(
    case: StationCase, device: Device, row: KeyRow, verb: Verb, state: State
) -> None:
    clauses = forbidding_clauses(row, verb)
    writes = [device.prepare(verb, state.key, state.revision)]
    if verb is Verb.PUT:
        # An envelope might be refused merely because the row holds plaintext.
        plaintext = state.content or _empty_value(case, state.key)
        as_body = {"encrypted_payload": ..., "body": plaintext}
        writes.append(device.prepare(verb, state.key, state.revision, plaintext, as_body))
    for write in writes:
        reply = await device.send(write)
        require_all(case, clauses, await refused_without_effect(reply, device, state))
    await case.given_working(device, verb)

    # What becomes of these is for other cases to judge, so long as the key stays as it is.
    decoy = await device.given_accepted(Verb.PUT, State(case.ordinary_key()))
    other_verb = Verb.DELETE if verb is Verb.PUT else Verb.PUT
    for write in writes:
        request = write.request
        for detour in (replace(request, op=other_verb.op), replace(request, key=decoy.key)):
            reply = await device.send(detour)
            require_all(case, clauses, await still_shows(device, state, reply))


def _empty_value(case: StationCase, key: str) -> JsonObject:
    return {
        "schema": f"ak.schema.{key.rpartition('.')[2]}.v1",
        "updated_at": timestamp(case.wire.link.now_ms()),
        _EMPTY_LISTS.get(key, "entries"): [],
    }
