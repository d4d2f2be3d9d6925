"""Account Data §5.1 and §5.3: a registry row decides which self operations a key allows."""

from dataclasses import replace

from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.engine.authoring.scenario import BadParameters, Demands, scenario
from stationcheck.engine.http.transcript import narrate
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import (
    refused_without_effect,
    require_all,
    still_shows,
)
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.keys import is_creatable
from stationcheck.suites.station.actors.station_values import (
    given_quarantined,
    plain_value,
    quarantine_row,
)
from stationcheck.suites.station.model.account_data.predictions import forbidding_clauses
from stationcheck.suites.station.model.values import State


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


@scenario(vector="key_registry", judges=["AD-5.1-7", "AD-5.1-11", "AD-5.5-11"], needs=["consent"])
async def station_value_is_protected(case: StationCase) -> None:
    """The holder can read and list a value that the Station wrote, but not replace or delete it."""
    row, phone = quarantine_row(case.registry.rows), await case.device()
    state = await given_quarantined(await case.device("a caller"), phone, "voice_call")
    case.check("AD-5.5-11", (await phone.list_keys()).agrees_with(state))
    for verb in Verb:
        await _try_every_way(case, phone, row, verb, state)


async def _try_every_way(
    case: StationCase, device: Device, row: KeyRow, verb: Verb, state: State
) -> None:
    clauses, flaw = forbidding_clauses(row, verb), f"a {verb} that the key's row does not list"
    writes = [device.prepare(verb, state.key, state.revision)]
    if verb is Verb.PUT:
        # An envelope might be refused merely because the row holds plaintext.
        plaintext = state.content or plain_value(device, state.key)
        as_body = {"encrypted_payload": ..., "body": plaintext}
        writes.append(device.prepare(verb, state.key, state.revision, plaintext, as_body))
    for write in writes:
        reply = await device.send(write)
        require_all(case, clauses, await refused_without_effect(reply, device, state, flaw))
    await case.given_working(device, verb)

    # What becomes of these is for other cases to judge, so long as the key stays as it is.
    decoy = await device.given_accepted(Verb.PUT, State(case.ordinary_key()))
    other_verb = Verb.DELETE if verb is Verb.PUT else Verb.PUT
    for write in writes:
        request = write.request
        for detour in (replace(request, op=other_verb.op), replace(request, key=decoy.key)):
            narrate(device.name, f"sends {flaw}, by the other operation or under another key")
            reply = await device.send(detour)
            require_all(case, clauses, await still_shows(device, state, reply))
