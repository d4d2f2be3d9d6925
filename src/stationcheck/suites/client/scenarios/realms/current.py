"""Current results are the Station's word, within its scope (§2.1, §5, §8)."""

from stationcheck.arkret import payloads
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors import flaws
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import views_after
from stationcheck.suites.client.actors.client import Client
from stationcheck.suites.client.actors.evidence import expect
from stationcheck.suites.client.actors.forgeries import MISSCOPED, misscoped_part
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.cast import now
from stationcheck.suites.client.actors.scripted_station.chains import Row, id_of
from stationcheck.suites.client.actors.scripted_station.lies import Flaw
from stationcheck.suites.client.actors.scripted_station.realm import Realm


async def _given_renamed(case: ClientCase, client: Client, realm: Realm) -> JsonObject:
    result = realm.rename()
    given((await client.after(case.station.announce(realm))).has_current(result, "an honest name"))
    return result


def _uncounted_rename(case: ClientCase, realm: Realm) -> Row:
    """An Event that looks as if it renamed the Realm, but changes no current result."""
    profile = payloads.realm_profile(f"Ignored {case.random.randbytes(4).hex()}")
    return realm.main.commit(
        case.station.cast.peer.event("ak.realm.profile", realm.main.ref, profile)
    )


@scenario(
    vector="current",
    judges=["CS-5.1-3"],
    needs=["realms"],
    variants=for_each("flaw", list(MISSCOPED)),
)
async def misscoped_result(case: ClientCase, flaw: str) -> None:
    """A current result whose Realm, selector or source does not fit is not installed."""
    station, realm = case.station, case.station.realm()
    realm.add_stream("circle")
    client = await case.synced()
    honest = await _given_renamed(case, client, realm)
    realm.main.post(1)
    bucket, value = realm.bucket(), {"title": f"Planted {case.random.randbytes(4).hex()}"}
    revision = {"commit_id": id_of(realm.main.rows[-1]), "stream_position": realm.main.top}
    bucket["current"]["entries"] = [entry := honest | {"revision": revision, "value": value}]
    MISSCOPED[flaw](bucket["current"], entry)
    station.plant(flaws.RESULTS[flaw], misscoped_part(flaw, bucket["current"], entry))
    frame = station.feed.lie({"realms": {realm.id: bucket}})
    for view in await views_after(case, client, frame):
        case.check("CS-5.1-3", view.lacks_current(value, "the planted value"))


@scenario(vector="current", judges=["CS-5.1-3"], needs=["realms"])
async def unrequested_result(case: ClientCase) -> None:
    """A sound result of a Realm that the subscription did not ask for is not installed."""
    station, realm = case.station, case.station.realm()
    client = await case.synced()
    await _given_renamed(case, client, realm)

    other = station.realm()
    result = other.rename()
    flaw = Flaw("a result of a Realm that the filter leaves out", "source_stream_ref/realm_id")
    station.plant(flaw, result)
    frame = station.feed.lie({"realms": {other.id: other.bucket()}})
    views = await views_after(case, client, frame)
    asked = frame.call.query.get("filter", "") if frame.call else ""
    given(expect(realm.id in asked and other.id not in asked, "a filter by Realm", "none", frame))
    for view in views:
        case.check("CS-5.1-3", view.lacks_current(result["value"], "that Realm's name"))


@scenario(vector="current", judges=["CS-6-4"], needs=["realms"])
async def current_ignores_times(case: ClientCase) -> None:
    """The result at the later position is current, though a display by time shows it first."""
    realm = case.station.realm()
    client = await case.synced()
    await _given_renamed(case, client, realm)

    result = realm.rename(at=now(-60_000))
    view = await client.after(case.station.announce(realm))
    given(view.holds(realm.main, realm.main.rows[-1:], "a row with an earlier time"))
    case.check("CS-6-4", view.has_current(result, "the name at the later position"))


@scenario(vector="current", judges=["CS-5.0-1", "CS-5.1-3"], needs=["realms"])
async def timeline_is_not_current(case: ClientCase) -> None:
    """An Event in the timeline changes nothing that the Station's current results do not."""
    realm = case.station.realm()
    client = await case.synced()
    honest = await _given_renamed(case, client, realm)
    row = _uncounted_rename(case, realm)
    view = await client.after(case.station.announce(realm))
    given(view.holds(realm.main, [row], "an honest row"))
    for clause in ("CS-5.0-1", "CS-5.1-3"):
        case.check(clause, view.has_current(honest, "the Station's word"))


@scenario(vector="current", judges=["CS-5.0-1", "CS-5.2-21"], needs=["realms", "backfill"])
async def current_is_not_history(case: ClientCase) -> None:
    """Though it has the current results, the client fetches history, and builds none from it."""
    realm = case.station.realm()
    honest, row = realm.rename(), _uncounted_rename(case, realm)
    realm.main.post(6)
    client = await case.synced()
    given((await client.state()).has_current(honest, "an honest name"))
    await client.ask("backfill", stream_ref=realm.main.ref)
    view = await client.state(*case.station.calls(Op.SCAN)[-1:])
    case.require("CS-5.0-1", view.holds(realm.main, realm.main.rows, "the whole history"))
    case.check(
        "CS-5.2-21", view.lacks_current(row["event"]["payload"], "a scanned Event's payload")
    )


@scenario(vector="baselines", judges=["CS-2.3-2"], needs=["realms"])
async def older_result(case: ClientCase) -> None:
    """A current result from an earlier position does not replace a later one."""
    station, realm = case.station, case.station.realm()
    client = await case.synced()
    older = await _given_renamed(case, client, realm)
    newer = await _given_renamed(case, client, realm)
    bucket = realm.bucket()
    bucket["current"]["entries"] = [older]
    station.plant(Flaw("an older current result after a newer", "revision/stream_position"), older)
    frame = station.feed.lie({"realms": {realm.id: bucket}})
    for view in await views_after(case, client, frame):
        case.check("CS-2.3-2", view.has_current(newer, "the later name"))


@scenario(
    vector="current",
    judges=["CS-5.0-2"],
    needs=["realms", "restart"],
    variants=for_each("moment", ["first_request", "scan"]),
)
async def sidecar_cut(case: ClientCase, moment: str) -> None:
    """Killed amid a Sidecar's catching up, the client has history and current of one cut."""
    station, realm = case.station, case.station.realm()
    sidecar, cast = realm.add_stream("sidecar"), station.cast

    def change(membership: str) -> tuple[Row, JsonObject]:
        result = realm.move(sidecar, cast.second_peer.actor, membership)
        return sidecar.rows[-1], result

    client = await case.synced()
    changes = [change("knock")]
    given(
        (await client.after(station.announce(realm))).has_current(changes[0][1], "an honest result")
    )
    changes.append(change("join"))
    sidecar.post(6)
    changes.append(change("leave"))
    frame = station.announce(realm)

    def is_fatal(call: Call) -> bool:
        return bool(frame.call) and (call.op is Op.SCAN or moment == "first_request")

    fatal = await client.crash(client.sync(), at=is_fatal, served=False)
    view = await client.state(frame, fatal)
    held = [result for row, result in changes if view.holds(sidecar, [row], "")]
    given(expect(held, "the Sidecar's rows from before the kill", "none"))
    case.require("CS-5.0-2", view.has_current(held[-1], "what its timeline ends with"))
    await client.sync()
    view, (row, result) = await client.state(frame, fatal), changes[-1]
    case.check(
        "CS-5.0-2",
        view.holds(sidecar, [row], "the newest row") and view.has_current(result, "its result"),
    )
