"""Current results and members are the Station's word, within its scope (§2.1, §5, §8)."""

from collections.abc import Callable

from stationcheck.arkret.clientsuite.actors.case import ClientCase
from stationcheck.arkret.clientsuite.actors.client import Client
from stationcheck.arkret.clientsuite.actors.view import expect
from stationcheck.arkret.clientsuite.scripted.calls import Call
from stationcheck.arkret.clientsuite.scripted.cast import Device, made_up_id
from stationcheck.arkret.clientsuite.scripted.chains import Row, id_of
from stationcheck.arkret.clientsuite.scripted.feed import Frame
from stationcheck.arkret.clientsuite.scripted.realm import Realm
from stationcheck.arkret.protocol.ids import account_actor, stream_ref
from stationcheck.arkret.registry import Op
from stationcheck.engine.recorder import given
from stationcheck.engine.scenario import each, scenario
from stationcheck.jsondata import JsonObject


async def _given_renamed(case: ClientCase, client: Client, realm: Realm) -> JsonObject:
    result = realm.rename()
    given((await client.after(case.station.announce(realm))).has_current(result, "an honest name"))
    return result


def _uncounted_rename(case: ClientCase, realm: Realm) -> Row:
    """An Event that looks as if it renamed the Realm, but changes no current result."""
    profile = {"title": f"Ignored {case.random.randbytes(4).hex()}"}
    return realm.main.commit(
        case.station.cast.peer.event("ak.realm.profile", realm.main.ref, profile)
    )


def _from_another_realm(current: JsonObject, entry: JsonObject) -> None:
    entry["source_stream_ref"] = stream_ref(made_up_id("realm"))
    current["stream_heads"].append({"stream_ref": entry["source_stream_ref"]} | entry["revision"])


def _past_a_circles_head(current: JsonObject, entry: JsonObject) -> None:
    """The Realm's own stream does reach that position."""
    circle = next(h for h in current["stream_heads"] if h["stream_ref"]["kind"] == "circle")
    entry["source_stream_ref"] = circle["stream_ref"]


def _about_another_scope(_: JsonObject, entry: JsonObject) -> None:
    entry["selector"] = {"kind": "mls_group", "scope_ref": stream_ref(made_up_id("realm"))}


_MISSCOPED: dict[str, Callable[[JsonObject, JsonObject], object]] = {
    "other_realm": lambda current, _: current.update(realm_id=made_up_id("realm")),
    "source_in_other_realm": _from_another_realm,
    "selector_in_other_realm": _about_another_scope,
    "past_its_head": lambda _, entry: entry["revision"].update(stream_position=99),
    "past_a_circles_head": _past_a_circles_head,
    "other_commit": lambda _, entry: entry["revision"].update(commit_id=made_up_id("realm_commit")),
}


@scenario(judges=["CS-5.1-3"], needs=["realms"], variants=each("spoil", _MISSCOPED))
async def misscoped_result(
    case: ClientCase, spoil: Callable[[JsonObject, JsonObject], object]
) -> None:
    """A current result whose Realm, selector or source does not fit is not installed."""
    station, realm = case.station, case.station.realm()
    realm.add_stream("circle")
    client = await case.synced()
    honest = await _given_renamed(case, client, realm)
    realm.main.post(1)
    bucket, value = realm.bucket(), {"title": f"Planted {case.random.randbytes(4).hex()}"}
    revision = {"commit_id": id_of(realm.main.rows[-1]), "stream_position": realm.main.top}
    bucket["current"]["entries"] = [entry := honest | {"revision": revision, "value": value}]
    spoil(bucket["current"], entry)
    view = await client.after(station.feed.push({"realms": {realm.id: bucket}}, once=True))
    case.check("CS-5.1-3", view.lacks_current(value, "the planted value"))


@scenario(judges=["CS-5.0-1", "CS-5.1-3"], needs=["realms"])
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


@scenario(judges=["CS-5.0-1", "CS-5.2-21"], needs=["realms", "backfill"])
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


@scenario(judges=["CS-2.3-2"], needs=["realms"])
async def older_result(case: ClientCase) -> None:
    """A current result from an earlier position does not replace a later one."""
    station, realm = case.station, case.station.realm()
    client = await case.synced()
    older = await _given_renamed(case, client, realm)
    newer = await _given_renamed(case, client, realm)
    bucket = realm.bucket()
    bucket["current"]["entries"] = [older]
    view = await client.after(station.feed.push({"realms": {realm.id: bucket}}, once=True))
    case.check("CS-2.3-2", view.has_current(newer, "the later name"))


@scenario(
    judges=["CS-5.0-2"],
    needs=["realms", "restart"],
    variants=each("moment", ["first_request", "scan"]),
)
async def sidecar_cut(case: ClientCase, moment: str) -> None:
    """Killed amid a Sidecar's catching up, the client has history and current of one cut."""
    station, realm = case.station, case.station.realm()
    sidecar, cast = realm.add_stream("sidecar"), station.cast
    selector = {"kind": "member_state", "actor_id": cast.second_peer.actor}

    def change(membership: str) -> tuple[Row, JsonObject]:
        result = realm.change(sidecar, "ak.member.state", selector, {"membership": membership})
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


def _roster(case: ClientCase, realm: Realm, *entries: JsonObject, limited: bool) -> Frame:
    realm.extras = {"member_roster": {"entries": [*entries], "limited": limited}}
    return case.station.announce(realm)


def _member(actor: JsonObject, *, details: bool = False) -> JsonObject:
    more = {"subject_account_id": actor["account_id"], "handle_claim_digests": []}
    return {"actor_id": actor, "membership": "join"} | (more if details else {})


async def _given_members(case: ClientCase, *devices: Device) -> tuple[Client, Realm]:
    realm = case.station.realm()
    client = await case.synced()
    entries = (_member(device.actor, details=True) for device in devices)
    view = await client.after(_roster(case, realm, *entries, limited=False))
    for device in devices:
        given(view.has_member(device.actor, "one whom the roster lists"))
    return client, realm


@scenario(judges=["CS-8-1"], needs=["realms", "roster"])
async def partial_roster(case: ClientCase) -> None:
    """A member without details, off the page, or in a bucket with no roster has not left."""
    cast = case.station.cast
    client, realm = await _given_members(case, cast.peer, cast.second_peer)
    view = await client.after(_roster(case, realm, _member(cast.peer.actor), limited=True))
    case.check("CS-8-1", view.has_member(cast.peer.actor, "one who is listed without details"))
    case.check("CS-8-1", view.has_member(cast.second_peer.actor, "one who is on another page"))
    realm.extras = {}
    realm.main.post(1)
    view = await client.after(case.station.announce(realm))
    case.check("CS-8-1", view.has_member(cast.peer.actor, "one of whom a bucket says nothing"))


@scenario(judges=["CS-2.1-1"], needs=["realms", "roster"])
async def member_at_two_stations(case: ClientCase) -> None:
    """One principal's accounts on two Stations are two members."""
    cast = case.station.cast
    client, realm = await _given_members(case, cast.peer)
    twin = account_actor(cast.peer.account_id | {"station_id": cast.foreign_notary.id})
    view = await client.after(
        _roster(case, realm, _member(cast.peer.actor), _member(twin), limited=False)
    )
    case.check("CS-2.1-1", view.has_member(cast.peer.actor, "the first account"))
    case.check("CS-2.1-1", view.has_member(twin, "the account at the other Station"))


@scenario(judges=["CS-5.2-18"], needs=["realms", "roster"])
async def former_member(case: ClientCase) -> None:
    """Someone who joined and wrote in a window is no member unless the Station says so now."""
    cast, former = case.station.cast, case.station.cast.second_peer
    client, realm = await _given_members(case, cast.peer)
    chain, joining = realm.main, {"actor_id": former.actor, "membership": "join"}
    rows = [chain.commit(former.event("ak.member.state", chain.ref, joining))]
    rows.append(chain.commit(former.event("ak.message.create", chain.ref, {"text": "hello"})))
    profile = {"actor_id": former.actor, "display_name": "Former"}
    realm.extras = {"state_at_window_start": {"actor_profiles": [profile], "realm_metadata": {}}}
    view = await client.after(case.station.announce(realm))
    given(view.holds(chain, rows, "honest rows"))
    case.check("CS-5.2-18", view.has_member(former.actor, "one whom no roster lists", joined=False))
