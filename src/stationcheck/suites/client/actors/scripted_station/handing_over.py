"""A planned change of a Realm's governing Station. Ours goes on relaying what the new one signs."""

from stationcheck.arkret.protocol import handoffs
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.scripted_station.cast import Signer
from stationcheck.suites.client.actors.scripted_station.chains import Row, id_of
from stationcheck.suites.client.actors.scripted_station.realm import Realm


def signed_by(old: Signer, new: Signer, handoff: JsonObject) -> JsonObject:
    return new.sign(handoffs.ACCEPTANCE, old.sign(handoffs.RELEASE, handoff))


def hand_over(realm: Realm) -> Row:
    """To the other of the cast's two Stations. Gives the row of the controller's change."""
    cast, main, old = realm.cast, realm.main, realm.governor
    new = cast.foreign_notary if old is cast.notary else cast.notary
    payload = handoffs.change_payload(cast.edition, realm.generation, id_of(main.rows[-1]), new.id)
    change = main.commit(cast.peer.event(handoffs.STATION_CHANGE, main.ref, payload))
    frozen = realm.snapshot({chain: chain.top for chain in realm.chains})
    unsigned = handoffs.draft(cast.edition, change["commit"], frozen, old.id, new.id)
    realm.transitions.append(
        {
            "change_event": change["event"],
            "change_commit": change["commit"],
            "handoff": signed_by(old, new, unsigned),
        }
    )
    cast.successors[realm.id, realm.generation] = new
    for chain in realm.chains:
        chain.generation, chain.authority_ref = realm.generation, unsigned["handoff_id"]
    return change
