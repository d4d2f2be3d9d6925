"""Keys that hide what they are about, and their rotation (Account Data §2)."""

import json
import secrets

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.data_keys import CONTACT_FAMILY, namespace_segment
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import URL
from stationcheck.jsondata import same_json, show_json
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import (
    given_marker,
    given_written,
    new_value,
    notes_unlike,
    retired,
    tampered,
)
from stationcheck.suites.client.actors.client import Client
from stationcheck.suites.client.actors.evidence import Shown, expect, requests_after
from stationcheck.suites.client.actors.monitors import kept_off_the_wire
from stationcheck.suites.client.actors.scripted_station.calls import Answer, Call
from stationcheck.suites.client.actors.scripted_station.registers import Entry
from stationcheck.suites.client.actors.scripted_station.server import Serve
from stationcheck.suites.client.actors.scripted_station.station import NO_ANSWER, ScriptedStation
from stationcheck.suites.client.actors.written import Written

_CONTACT = "ak:did_core:web:zoë.example.net"


def _key(namespace_key: bytes, name: bytes = encode([CONTACT_FAMILY, _CONTACT])) -> str:
    return f"{CONTACT_FAMILY}.{namespace_segment(namespace_key, name)}"


@scenario(vector="namespace_keys", judges=["AD-2-1", "AD-2-2", "AD-2-3"], needs=["contacts"])
async def derived_key(case: ClientCase) -> None:
    """A contact's key is the HMAC of its canonical name, under a key that never leaves."""
    client, station = await case.synced(), case.station
    (namespace_key,) = station.cast.namespace_keys
    put = await given_written(
        case, client, "write_contact", principal_id=_CONTACT, set=case.value()
    )
    await client.sync()
    case.check(
        "AD-2-2", kept_off_the_wire([namespace_key], "the namespace key", station.server.calls)
    )

    name = [CONTACT_FAMILY, _CONTACT]
    spellings = {
        _key(namespace_key, text.encode()): text
        for escaped in (True, False)
        for separators in ((",", ":"), (", ", ": "))
        for text in [json.dumps(name, ensure_ascii=escaped, separators=separators)]
    }
    due = _key(namespace_key)
    at = put.in_event("payload", "key")
    expected = f"the key {due}, from the HMAC of the contact's name under the namespace key"
    case.require("AD-2-1", expect(put.key in spellings, expected, put.key, put, at=at))
    expected, actual = f"the HMAC of {show_json(name)}", f"that of {spellings[put.key]}"
    case.check("AD-2-3", expect(put.key == due, expected, actual, put, at=at))


@scenario(vector="namespace_keys", judges=["AD-2-4"], needs=["contacts", "new_namespace_key"])
async def own_namespace_keys(case: ClientCase) -> None:
    """Two principals whose clients make their own namespace keys name one contact differently."""
    puts = []
    for station in (case.station, ScriptedStation(case.registry)):
        station.cast.namespace_keys = []
        await (await case.start(station)).given(
            "write_contact", principal_id=_CONTACT, set=case.value()
        )
        given(expect(station.calls(Op.REPLACE), "a PUT for write_contact", "none"))
        puts.append(station.calls(Op.REPLACE)[0])
    expected, actual = "two principals to name one contact by two keys", "both wrote the same key"
    at = puts[1].in_event("payload", "key")
    case.check("AD-2-4", expect(puts[0].key != puts[1].key, expected, actual, *puts, at=at))


async def _amid_rotation(case: ClientCase) -> tuple[Client, Entry, str]:
    """A client with a new namespace key and an old one, under which the note still stands."""
    station = case.station
    station.cast.namespace_keys.insert(0, secrets.token_bytes(32))
    new_key, old_key = map(_key, station.cast.namespace_keys)
    for _ in range(3):  # so that its revision is the higher one
        old = station.registers.store(new_value(case, old_key))
    return await case.synced(), old, new_key


def _moved(case: ClientCase, old: Entry, new_key: str) -> Expectation:
    station = case.station
    puts = [put for put in station.calls(Op.REPLACE) if put.accepted and put.key == new_key]
    expected = "the note sealed for the new key"
    if not puts:
        return expect(False, expected, "no accepted PUT of it", requests_after(station, None))
    written, actual = Written(station.cast, puts[-1]), "another value, or one that does not open"
    arrived = same_json(written.value, old.value)
    return expect(arrived, expected, actual, *puts, written.unlike(old.value))


@scenario(
    vector="namespace_keys",
    judges=["AD-2-5"],
    needs=["contacts"],
    may_fail=["AD-2-2"],
    variants=for_each("refusal", ["temporarily_unavailable", "quota_exceeded", NO_ANSWER]),
)
async def rotation_order(case: ClientCase, refusal: str) -> None:
    """The old key outlives a failed write to the new one, and goes once one is taken."""
    client, old, new_key = await _amid_rotation(case)
    station = case.station
    refusing = station.refuse(lambda call: call.op is Op.REPLACE and call.key == new_key, refusal)
    await client.ask("rotate", principal_ids=[_CONTACT])
    await given_marker(case, client)
    early = station.calls(Op.DELETE)
    expected, actual = "no tombstone before the new key's write is accepted", "a DELETE before it"
    case.require(
        "AD-2-5", expect(not early, expected, actual, *refusing.calls[:1], *early[:1], at=URL)
    )
    given(expect(refusing.calls, "a PUT of the new key", "none"))

    refusing.times = 0
    await client.given("rotate", principal_ids=[_CONTACT])
    deletes = station.calls(Op.DELETE)
    given(retired(station, [old.key]))
    case.require("AD-2-5", _moved(case, old, new_key))
    taken = next(put for put in station.calls(Op.REPLACE) if put.accepted and put.key == new_key)
    in_order = deletes == station.calls(Op.DELETE, since=taken)
    case.check("AD-2-5", expect(in_order, expected, actual, taken, deletes[0], at=URL))


@scenario(
    vector="namespace_keys",
    judges=["AD-2-6"],
    needs=["contacts", "restart"],
    variants=for_each(
        "moment", ["new_key_written", "tombstone_lost", "edited_since", "old_key_moved_on"]
    ),
)
async def interrupted_rotation(case: ClientCase, moment: str) -> None:
    """After a crash between the two steps, the old key goes and the new one stays as it is."""
    client, old, new_key = await _amid_rotation(case)
    station, registers = case.station, case.station.registers
    rotating = client.ask("rotate", principal_ids=[_CONTACT])
    if moment == "tombstone_lost":
        fatal = await client.crash(rotating, at=Op.DELETE, served=False)
    else:
        fatal = await client.crash(rotating, at=Op.REPLACE, served=True)
    given(expect(fatal, "the client to rotate", "it wrote nothing"))
    given(_moved(case, old, new_key))
    due = old.value
    if moment == "edited_since":
        registers.publish(edited := new_value(case, new_key))
        due = edited.value

    async def overtake(call: Call, serve: Serve) -> Answer:
        registers.store(registers.by_laptop(old.key, old.value))  # the same note, a revision on
        return serve(call)

    if moment == "old_key_moved_on":
        station.on(Op.DELETE, overtake)
    before = station.server.calls[-1]
    if (await client.ask("rotate", principal_ids=[_CONTACT])).refused is not None:
        await client.ask("rotate", principal_ids=[_CONTACT])
    await client.sync()
    deletes = station.calls(Op.DELETE, since=before)
    case.check("AD-2-6", retired(station, [old.key], fatal, *deletes))
    for write in station.calls([Op.REPLACE, Op.DELETE], since=before):
        if write.accepted and write.key == new_key:
            written, expected = Written(station.cast, write), "the new key's accepted note to stand"
            kept, actual = same_json(written.value, due), "the client wrote over it, or deleted it"
            shown = None if write.op is Op.DELETE else written.unlike(due)
            case.check("AD-2-6", expect(kept, expected, actual, write, shown, at=URL))


@scenario(
    vector="namespace_keys",
    judges=["AD-2-7"],
    needs=["contacts"],
    variants=for_each("new", ["sound", "forged"]),
)
async def coexisting_keys(case: ClientCase, new: str) -> None:
    """While both keys are live the contact has one note: the new key's, if that verifies."""
    client, old, new_key = await _amid_rotation(case)
    registers = case.station.registers

    async def shows(*allowed: list[object]) -> Expectation:
        notes = (await client.ask("contact", principal_id=_CONTACT)).result.get("notes", [])
        held = any(same_json(notes, each) for each in allowed)
        cited = Shown("the notes that were due", allowed[0]), notes_unlike(notes, allowed[0])
        expected = "only the note under the newest key that verifies"
        return expect(held, expected, "the client gives other notes than that", *cited)

    given(await shows([old.value]))
    if new == "forged":
        await client.receive(registers.publish(tampered(case, new_key, "flipped_tag")))
        case.check("AD-2-7", await shows([old.value], []))
        await given_marker(case, client)
        case.check("AD-2-7", await shows([old.value], []))
        return
    await client.receive(registers.publish(newer := new_value(case, new_key)))
    case.check("AD-2-7", await shows([newer.value]))
    await client.receive(registers.publish(new_value(case, old.key)))
    case.check("AD-2-7", await shows([newer.value]))
    await given_marker(case, client)
    case.check("AD-2-7", await shows([newer.value]))
