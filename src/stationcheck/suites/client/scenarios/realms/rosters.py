"""Who is a member, by a roster that may be partial."""

from stationcheck.arkret import payloads
from stationcheck.arkret.protocol.ids import account_actor
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.client import Client
from stationcheck.suites.client.actors.scripted_station.cast import Device
from stationcheck.suites.client.actors.scripted_station.feed import Frame
from stationcheck.suites.client.actors.scripted_station.realm import Realm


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


@scenario(vector="current", judges=["CS-8-1"], needs=["realms", "roster"])
async def partial_roster(case: ClientCase) -> None:
    """A member without details, off the page, or in a bucket with no roster has not left."""
    cast = case.station.cast
    client, realm = await _given_members(case, cast.peer, cast.second_peer)
    marker = realm.main.post(1)
    view = await client.after(_roster(case, realm, _member(cast.peer.actor), limited=True))
    given(view.holds(realm.main, marker, "the row that came with the roster"))
    case.check("CS-8-1", view.has_member(cast.peer.actor, "one who is listed without details"))
    case.check("CS-8-1", view.has_member(cast.second_peer.actor, "one who is on another page"))
    realm.extras = {}
    marker = realm.main.post(1)
    view = await client.after(case.station.announce(realm))
    given(view.holds(realm.main, marker, "an honest row"))
    case.check("CS-8-1", view.has_member(cast.peer.actor, "one of whom a bucket says nothing"))


@scenario(vector="current", judges=["CS-2.1-1"], needs=["realms", "roster"])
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


@scenario(vector="current", judges=["CS-5.2-18"], needs=["realms", "roster"])
async def former_member(case: ClientCase) -> None:
    """Someone who joined and wrote in a window is no member unless the Station says so now."""
    cast, former = case.station.cast, case.station.cast.second_peer
    client, realm = await _given_members(case, cast.peer)
    chain, joining = realm.main, payloads.membership(realm.main.ref, former.actor, "join")
    rows = [chain.commit(former.event("ak.member.state", chain.ref, joining))]
    rows.append(
        chain.commit(
            former.event("ak.message.create", chain.ref, payloads.message(realm.id, "hello"))
        )
    )
    profile = {"actor_id": former.actor, "display_name": "Former"}
    realm.extras = {"state_at_window_start": {"actor_profiles": [profile], "realm_metadata": {}}}
    view = await client.after(case.station.announce(realm))
    given(view.holds(chain, rows, "honest rows"))
    case.check("CS-5.2-18", view.has_member(former.actor, "one whom no roster lists", joined=False))
