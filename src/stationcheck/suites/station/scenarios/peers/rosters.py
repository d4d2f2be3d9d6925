"""Client Sync §8.1: a roster's rows are per whole ActorId."""

from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.jsondata import members
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.peers.foreign_realm import ForeignRealm
from stationcheck.suites.station.actors.peers.peer import Signer, playing
from stationcheck.suites.station.actors.peers.replicating import (
    as_read_by,
    given_joined,
    given_replicated,
    hosted,
    once_shown,
    realm_of,
)
from stationcheck.suites.station.actors.realms.subscribing import given_windows, realm_feed
from stationcheck.suites.station.model.realms.rows import noted


async def _judge(case: StationCase, reader: Device, realm: ForeignRealm, *due: Signer) -> bool:
    """A roster that names a later member has caught up. False if none can be judged."""
    latest, stream = realm.governor.account(), as_read_by(reader, realm)
    await given_replicated(realm, join := realm.move(latest, "join"))
    await once_shown(reader, realm, join)
    feed = realm_feed(reader, stream, lazy_load_members=False, include_redundant_members=True)
    await (await given_windows(feed, stream)).drain()
    rosters = [b for b in feed.realms.buckets if "member_roster" in b.value]
    if not rosters or any(members(b.value["member_roster"]).get("limited") for b in rosters):
        return False
    named = [
        members(e).get("actor_id") for b in rosters for e in b.listed("member_roster", "entries")
    ]
    if latest.actor not in named or reader.account.actor_id not in named:
        raise Blocked("the roster lacks other members of both Stations", rosters[-1].frame.exchange)
    for each in due:
        expected = "a row for each Station at which a principal is a member"
        actual = "a whole roster that lacks one of them"
        listed = rosters[-1].expect(
            each.actor in named, expected, actual, "member_roster", "entries", "-"
        )
        case.require("CS-8.1-2", listed.after(noted("the member's ActorId", each.actor)))
    return True


@scenario(vector="replication", judges=["CS-8.1-2"], needs=["realms", "stream", "peers"])
async def one_principal_at_several_stations(case: StationCase) -> None:
    """Three accounts of one principal are three rows, and two stay when one leaves."""
    reader, ann = await hosted(case, "a member", "Ann")
    async with playing(case) as peer, playing(case, "a third Station") as third:
        realm = await realm_of(case, peer)
        twins = [each.account(twin_of=ann) for each in (peer, third)]
        await given_joined(realm, reader, ann)
        for twin in twins:
            await given_replicated(realm, realm.move(twin, "join"))
        if not await _judge(case, reader, realm, Signer.of(ann), *twins):
            case.recorder.not_applicable("CS-8.1-2", "the Station sends no whole member_roster")
            return
        await given_replicated(realm, realm.move(twins[0], "leave"))
        await _judge(case, reader, realm, Signer.of(ann), twins[1])
