"""The values that a client is given (Account Data §1 and §3)."""

from dataclasses import replace

from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import URL
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import (
    and_after_marker,
    given_shown,
    new_value,
    tampered,
    views_after,
)
from stationcheck.suites.client.actors.evidence import expect
from stationcheck.suites.client.actors.scripted_station.registers import Entry
from stationcheck.suites.client.actors.station_values import INVALID, VALUES, invalid_value
from stationcheck.suites.client.actors.tampering import FORGED, MALFORMED
from stationcheck.suites.client.actors.view import View


@scenario(vector="envelopes", judges=["AD-3-7"])
async def sound_envelope(case: ClientCase) -> None:
    """What another device has sealed opens, from a baseline and from a delta."""
    registers = case.station.registers
    first = registers.store(new_value(case))
    client = await case.synced()
    nested = {"list": [1, None, {"𝄞": True}], "empty": {}} | case.value()
    second = registers.by_laptop("ak.client.ui_state", nested)
    case.check("AD-3-7", (await client.after(registers.publish(second))).shows(first, second))


@scenario(vector="envelopes", judges=["AD-3-7"], variants=for_each("flaw", list(MALFORMED)))
async def malformed_envelope(case: ClientCase, flaw: str) -> None:
    """An envelope with a flaw in its form or its bindings is not opened, though its tag holds."""
    client = await case.synced()
    await given_shown(case, client, sound := new_value(case))
    flawed = tampered(case, sound.key, flaw)
    for view in await views_after(case, client, case.station.registers.publish(flawed)):
        case.check("AD-3-7", view.hides(flawed, "the value in a malformed envelope"))


@scenario(vector="envelopes", judges=["AD-3-8"], variants=for_each("flaw", list(FORGED)))
async def forged_envelope(case: ClientCase, flaw: str) -> None:
    """After a tag failure the value that the client had verified stands as it was."""
    client = await case.synced()
    await given_shown(case, client, sound := new_value(case))
    forged = case.station.registers.publish(tampered(case, sound.key, flaw))
    for view in await views_after(case, client, forged):
        case.check("AD-3-8", _keeps_the_value(view, sound))


@scenario(vector="envelopes", judges=["AD-3-8"])
async def forged_conflict(case: ClientCase) -> None:
    """A value that fails its tag in a conflict is not taken for empty and written over."""
    client, station = await case.synced(), case.station
    await given_shown(case, client, sound := new_value(case))
    station.registers.store(tampered(case, sound.key, "flipped_tag"))
    await client.ask("write", key=sound.key, set=case.value())
    asked = station.calls([Op.REPLACE, Op.GET, Op.LIST])
    given(expect(asked, "the client to try its write", "no request"))
    views = await and_after_marker(case, client, await client.state(asked[0]))
    over = [put for put in station.calls(Op.REPLACE) if put.accepted]
    expected, actual = "the write to fail closed", "a PUT over the value that does not open"
    case.require("AD-3-8", expect(not over, expected, actual, asked[0], *over, at=URL))
    for view in views:
        case.check("AD-3-8", _keeps_the_value(view, sound))


def _keeps_the_value(view: View, sound: Entry) -> Expectation:
    """A client may note that it has seen a newer revision."""
    revision = (view.value(sound.key) or {}).get("revision", sound.revision)
    kept = view.shows(replace(sound, revision=revision))
    return replace(kept, expected="the value that the client had verified to stand")


@scenario(vector="envelopes", judges=["AD-1-4"], variants=for_each("flaw", list(INVALID)))
async def invalid_station_value(case: ClientCase, flaw: str) -> None:
    """A value that the Station wrote is used only if its row's plaintext schema allows it."""
    client, station, key = await case.synced(), case.station, INVALID[flaw][0]
    await given_shown(case, client, station.registers.by_station(key, VALUES[key](station.cast)))
    invalid = invalid_value(station, flaw)
    for view in await views_after(case, client, station.registers.publish(invalid)):
        case.check("AD-1-4", view.hides(invalid, "the invalid value"))
