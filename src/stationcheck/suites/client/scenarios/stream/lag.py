"""A Station that is behind the client's cursor (Client Sync §12.3.2)."""

import math

from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.engine.verdicts.records import IN_REQUEST, URL
from stationcheck.jsondata import innermost, pointer, show_json
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import (
    given_followed,
    given_handled,
    given_shown,
    lag,
    new_value,
)
from stationcheck.suites.client.actors.conversation import Outcome
from stationcheck.suites.client.actors.evidence import expect, requests_after
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.lies import Flaw

_LONG_LAG = 12


@scenario(vector="recovery", judges=["CS-12.3.2-1"])
async def stale_revision(case: ClientCase) -> None:
    """After revision_stale the client goes on from the continuation, and skips nothing."""
    client, station = await case.synced(), case.station
    await given_shown(case, client, before := new_value(case))
    lagging = lag(case, 2)
    later = station.registers.publish(after := new_value(case))
    await client.sync()
    given(expect(lagging.calls, "a subscription with a cursor", "none"))
    await client.sync()
    refused = lagging.calls[0]
    following = station.calls(Op.SUBSCRIBE, since=refused)
    went_on = following and following[0].query.get("after") == refused.query["after"]
    actual = "another cursor, or none" if following else "no further subscription"
    expected = "the continuation_cursor of revision_stale, as the next after"
    then = following[0] if following else requests_after(station, refused)
    case.require("CS-12.3.2-1", expect(went_on, expected, actual, refused, then, at=URL))
    anew = [call for call in following if "after" not in call.query]
    expected, actual = "the cursor to be kept after revision_stale", "a subscription without after"
    case.require("CS-12.3.2-1", expect(not anew, expected, actual, refused, *anew[:1], at=URL))
    case.check("CS-12.3.2-1", (await client.state(refused, later)).shows(before, after))


@scenario(
    vector="recovery",
    judges=["CS-12.3.2-4"],
    variants=for_each(
        "code", {"other_cursor": "revision_stale", "other_conflict": "failed_precondition"}
    ),
)
async def false_continuation(case: ClientCase, code: str) -> None:
    """A 409 that names a later cursor does not make the client skip what lies before that."""
    client, station = await case.synced(), case.station
    await given_shown(case, client, new_value(case))
    station.registers.publish(new_value(case))
    ahead: list[str] = []

    def at_the_end(call: Call) -> str:
        ahead.append(station.feed.cursor_past_all(call))
        station.plant(Flaw(f"a {code} whose continuation_cursor skips a frame"), ahead[-1])
        return ahead[-1]

    lying = lag(case, 2, code, at_the_end)
    for _ in range(2):
        await client.sync()
    given(expect(lying.calls, "a subscription with a cursor", "none"))
    taken = station.calls(lambda call: call.query.get("after") in ahead)
    expected = "no use of a continuation that is not the client's own cursor"
    actual = "the client subscribed with it"
    case.check("CS-12.3.2-4", expect(not taken, expected, actual, *taken[:1], at=URL))


@scenario(vector="recovery", judges=["CS-12.3.2-5"])
async def lasting_lag(case: ClientCase) -> None:
    """However long the Station is behind, the client reports that, and gives up nothing."""
    station, realm = case.station, case.station.realm() if "realms" in case.features else None
    client = await case.synced()
    await given_shown(case, client, before := new_value(case))
    verified = await given_followed(case, client, realm) if realm else {}
    if "deliveries" in case.features:
        await given_handled(case, client, station.queue.message())
        station.queue.add(station.queue.message())
    lagging = lag(case, math.inf)
    outcomes: list[Outcome] = []

    while len(lagging.calls) < _LONG_LAG and len(outcomes) < _LONG_LAG:
        outcomes.append(await client.ask("sync"))
    given(expect(lagging.calls, "a subscription with a cursor", "none"))
    if "restart" in case.features:
        await client.restart()
    lagging.times, refused = 0, lagging.calls[0]
    later = station.registers.publish(after := new_value(case))
    for _ in range(2):
        await client.sync()

    cursor, since = refused.query["after"], station.calls(lambda _: True, since=refused)
    first_served = next((c for c in since if c.op is Op.SUBSCRIBE and c.accepted), None)
    for call in (*lagging.calls, *filter(None, [first_served])):
        same = all(call.query.get(name) == refused.query.get(name) for name in ("after", "filter"))
        expected = "the same cursor and filter until the Station has caught up"
        actual = "a subscription with another after or filter, or with none"
        case.require("CS-12.3.2-5", expect(same, expected, actual, refused, call, at=URL))
    scans = [call for call in since if call.op is Op.SCAN and cursor.encode() in call.data]
    path = innermost(scans[0].body, lambda value: cursor in show_json(value)) if scans else ()
    expected, actual = "no scan with the account stream's cursor", "a scan whose body has it"
    at = IN_REQUEST + pointer(path)
    case.check("CS-12.3.2-5", expect(not scans, expected, actual, refused, *scans[:1], at=at))
    view = await client.state(refused, later)
    case.check("CS-12.3.2-5", view.shows(before, after))
    for chain, rows in verified.items():
        case.check("CS-12.3.2-5", view.holds(chain, rows, "the rows verified before"))
