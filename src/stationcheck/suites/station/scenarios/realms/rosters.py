"""Client Sync §8.1: a roster names the members, in a closed shape, to members only."""

from stationcheck.engine.authoring.scenario import scenario
from stationcheck.jsondata import JsonObject, elements, members, show_json
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.realms.subscribing import (
    all_it_is_shown,
    given_windows,
    realm_feed,
)
from stationcheck.suites.station.model.realms.rows import stated
from stationcheck.suites.station.model.replies import Reply

_NO_ROSTER = "the Station sends no member_roster"
_MEMBER_FILTERS: tuple[JsonObject, ...] = (
    {},
    {"lazy_load_members": False, "include_redundant_members": True},
)


def _entries(feed: Feed) -> list[tuple[Reply, JsonObject]]:
    buckets = feed.realms.buckets
    return [
        (b.frame, members(entry)) for b in buckets for entry in b.listed("member_roster", "entries")
    ]


@scenario(
    vector="realm_privacy", judges=["CS-8.1-4", "CS-8.1-5", "CS-8.1-6"], needs=["realms", "stream"]
)
async def roster_entries(case: StationCase) -> None:
    """Each entry is a present member's whole ActorId, with only true things beside it."""
    founder, member, leaver = await case.people("the founder", "a member", "one who left")
    realm = await case.realm(founder, member, leaver)
    await realm.post(by=leaver)
    await realm.leave(leaver)
    await realm.post(by=member)
    await realm.post()
    present = [founder.account.actor_id, member.account.actor_id]
    feeds = [
        await given_windows(realm_feed(member, realm, **each), realm) for each in _MEMBER_FILTERS
    ]
    entries = [entry for feed in feeds for entry in _entries(await feed.drain())]

    for reply, entry in entries:
        actor = members(entry.get("actor_id"))
        # The adapter may have members of its own, such as the Station.
        ours = any(
            p.account.id["principal_id"] in show_json(actor) for p in (founder, member, leaver)
        )
        expected, at = "the whole ActorId of a present member", (entry, ("actor_id",))
        case.check(
            "CS-8.1-4", reply.expect(not ours or actor in present, expected, show_json(actor), at)
        )
        if "subject_account_id" in entry:
            subject, at = entry["subject_account_id"], (entry, ("subject_account_id",))
            exact = subject == actor.get("account_id")
            expected = "the AccountId of the entry's own actor as its subject_account_id"
            case.check("CS-8.1-5", reply.expect(exact, expected, show_json(subject), at))
        if digests := elements(entry.get("handle_claim_digests")):
            whole = len(elements(entry.get("handle_claims"))) >= len(digests)
            honest = whole or entry.get("handle_claims_limited") is True
            expected = "handle_claims_limited true, as a digest has no claim"
            at = (entry, ("handle_claims_limited",))
            actual = stated(entry, "handle_claims_limited")
            case.check("CS-8.1-6", reply.expect(honest, expected, actual, at))

    for clause, name in (
        ("CS-8.1-4", "actor_id"),
        ("CS-8.1-5", "subject_account_id"),
        ("CS-8.1-6", "handle_claim_digests"),
    ):
        if not any(entry.get(name) for _, entry in entries):
            case.recorder.not_applicable(
                clause, f"no roster entry has {name}" if entries else _NO_ROSTER
            )


@scenario(vector="realm_privacy", judges=["CS-8.1-3"], needs=["realms", "stream"])
async def roster_stays_inside(case: StationCase) -> None:
    """A private Realm's members are named to no stranger, former member or other Realm."""
    founder, member, leaver, stranger = await case.people(
        "the founder", "a member", "one who left", "a stranger"
    )
    realm, other = await case.realm(founder, leaver), await case.realm(founder, stranger)
    await given_windows(realm_feed(leaver, realm), realm)
    await realm.leave(leaver)
    await realm.join(member)
    inside = await given_windows(realm_feed(member, realm, **_MEMBER_FILTERS[1]), realm)
    if not _entries(await inside.drain()):
        case.recorder.not_applicable("CS-8.1-3", _NO_ROSTER)

    for feed in (
        realm_feed(stranger, realm, **_MEMBER_FILTERS[1]),
        realm_feed(stranger, other, realm),
        realm_feed(stranger, other, **_MEMBER_FILTERS[1]),
        realm_feed(leaver, realm),
    ):
        await all_it_is_shown(feed)
