"""Client Sync §10.2, §11.1 and §12.1: on Realm streams too, a cursor holds only in its scope."""

import asyncio
from contextlib import suppress

from stationcheck.arkret.registry import History, Verb
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.tasks.waiting import together
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import URL
from stationcheck.jsondata import show_json
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.cursors import (
    PAST_LONGEST_TTL_MS,
    given_queue_cursor,
    tamperings,
    working_cursor,
)
from stationcheck.suites.station.actors.feed import Feed, subscription_refused
from stationcheck.suites.station.actors.mail import list_page
from stationcheck.suites.station.actors.needs import WITH_CIRCLES
from stationcheck.suites.station.actors.polling import Refused, time_for_long_poll
from stationcheck.suites.station.actors.realms.checks import naming
from stationcheck.suites.station.actors.realms.commit_feed import CommitFeed
from stationcheck.suites.station.actors.realms.reads import discover
from stationcheck.suites.station.actors.realms.streams import Realm
from stationcheck.suites.station.actors.realms.subscribing import (
    given_windows,
    realm_feed,
    rows_come,
    selection,
)
from stationcheck.suites.station.model.values import State

_OF_QUEUE = "a cursor of the delivery queue"
_COMMIT_ID = "a Commit's id in place of a cursor"
_TAMPERED = "a cursor that was tampered with"


@scenario(
    vector="realm_streams",
    judges=["CS-10.2-1"],
    may_fail=["CS-11.1-1", "CS-12-1", "CS-12.1-2", "CS-12.1-4", "CS-12.1-5", "CS-12.1-6"],
    needs=[*WITH_CIRCLES, "queue"],
)
async def cursors_on_realm_surfaces(case: StationCase) -> None:
    """A queue cursor resumes no Realm stream. Nor does any other that was not issued for it."""
    phone, laptop = await case.devices("phone", "laptop")
    member = await case.device("another member")
    realm, second = await case.realm(phone, member), await case.realm(phone)
    await realm.circle("a Circle", phone)
    queue_cursor, _ = await given_queue_cursor(phone, laptop)
    account_feed = await given_windows(realm_feed(phone, realm), realm)
    feed = await CommitFeed(phone, realm).start()
    cursor = str(feed.cursor)
    given(await feed.brings([]))

    commit_id, tampered = feed.rows[-1].id, tamperings(cursor)[4]
    for clause, what, reader, realms, misused in (
        ("CS-10.2-1", _OF_QUEUE, phone, [realm], queue_cursor),
        ("CS-11.1-1", "a cursor that was issued for fewer Realms", phone, [realm, second], cursor),
        ("CS-12-1", _COMMIT_ID, phone, [realm], commit_id),
        ("CS-12.1-2", "the cursor of another device of the account", laptop, [realm], cursor),
        ("CS-12.1-4", _TAMPERED, phone, [realm], tampered),
        ("CS-12.1-5", "another account's cursor", member, [realm], cursor),
        ("CS-12.1-6", "a cursor of the account stream", phone, [realm], account_feed.cursor),
    ):
        misuse = CommitFeed(reader, *realms, cursor=misused)
        case.check(clause, naming(what, await misuse.is_refused()))
    refused = await subscription_refused(Feed(phone, commit_id))
    case.check("CS-12-1", naming(_COMMIT_ID, refused))
    # A Station that never pages its list need not look at a cursor.
    first, *further = (await discover(phone, realm, limit=1)).pages
    if further:
        tampered = tamperings(first.body["next_cursor"])[4]
        for clause, what, misused in (
            ("CS-10.2-1", _OF_QUEUE, queue_cursor),
            ("CS-12.1-4", _TAMPERED, tampered),
        ):
            listed = await discover(phone, realm, limit=1, cursor=misused)
            case.check(clause, naming(what, listed.pages[0].refused()))


async def _asks_for_new_cursor(feed: Feed, realm: Realm) -> Expectation:
    def told() -> bool:
        voided = (show_json(frame.part("realm_invalidations")) for frame in feed.realms.frames)
        return bool(feed.realms.unavailable) or any(realm.id in each for each in voided)

    expected = "a refusal, or word to start over"
    try:
        await feed.arrives(expected, told)
    except Refused as refusal:
        return refusal.reply.expect(refusal.reply.ok or refusal.reply.is_refusal, expected)
    first = feed.realms.frames[0] if feed.realms.frames else feed
    return first.expect(told(), expected, "deltas that go on from the old cursor").at(URL)


@scenario(
    vector="realm_streams",
    judges=["CS-11.1-2"],
    may_fail=["CS-11-1"],
    needs=WITH_CIRCLES,
    variants=for_each("rejoins", {"circle_left": False, "floor_raised": True}),
)
async def cursor_of_old_scope(case: StationCase, rejoins: bool) -> None:
    """Once a stream in its scope is lost, or has a new floor, a cursor does not go on."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member, history=History.SINCE_JOIN)
    changed = realm if rejoins else await realm.circle("the Circle", founder, member)
    await changed.post()
    feeds = [
        realm_feed(member, realm),
        selection(member, *{s.key: s for s in (realm, changed)}.values()),
    ]
    for feed in feeds:
        await given_windows(feed, realm, changed)
    following = await CommitFeed(member, realm).start()
    control = await changed.post()
    given(await following.brings(control))
    for feed in feeds:
        given(await rows_come(feed, control))
    following, feeds = following.fork(), [feed.fork() for feed in feeds]

    await changed.leave(member)
    await changed.post(2)
    if rejoins:
        await changed.join(member)
    await realm.post()
    change = "left the Realm and came back to a higher floor" if rejoins else "left a Circle"
    what = f"a cursor from before its reader {change}"
    for feed in feeds:
        case.check("CS-11.1-2", naming(what, await _asks_for_new_cursor(feed, realm)))
    case.check("CS-11.1-2", naming(what, await following.is_refused()))


@scenario(vector="realm_streams", judges=["CS-11-1"], needs=WITH_CIRCLES)
async def removed_while_waiting(case: StationCase) -> None:
    """Polls that were open when their reader left a Circle do not bring its next message."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member)
    circle = await realm.circle("the Circle", founder, member)
    await circle.post()
    feed = await (await given_windows(realm_feed(member, realm), realm, circle)).drain()
    following = await CommitFeed(member, realm).start()
    witness = await given_windows(realm_feed(founder, realm), circle)

    posted = asyncio.Event()

    async def leave_and_post() -> None:
        await member.list_keys()  # a round trip, so that the polls get there first
        await circle.leave(member)
        given(await rows_come(witness, await circle.post()))
        await witness.drain()
        posted.set()
        # News for each poll that is still open.
        await realm.post()
        await member.given_accepted(Verb.PUT, State(case.ordinary_key()))

    async def follow_account() -> None:
        with suppress(Refused):
            await feed.hold_open(posted.is_set)
            await feed.drain()

    async def follow_commits() -> None:
        with suppress(Refused):
            await following.until("the end of an open poll", posted.is_set)
            for _ in range(2):
                await following.try_marker()

    async with time_for_long_poll():
        await together([follow_account(), follow_commits(), leave_and_post()])


@scenario(vector="realm_streams", judges=["CS-12.1-3"], needs=["realms", "clock"])
async def week_old_commit_cursor(case: StationCase) -> None:
    """A cursor of the committed-event subscription expires too, within a stream cursor's week."""
    member = await case.device("a member")
    realm = await case.realm(member)
    if "circles" in case.connection.hooks:  # so that the stream list has a second page
        await realm.circle("a Circle", member)
    feed = await CommitFeed(member, realm).start()
    given(await feed.brings([]))
    await realm.post()
    listed = (await discover(member, realm, limit=1)).pages[0].body

    await case.advance_clock(PAST_LONGEST_TTL_MS)
    if "next_cursor" in listed:
        await discover(member, realm, limit=1, cursor=listed["next_cursor"])
    await CommitFeed(member, realm).start()
    refused = await CommitFeed(member, realm, cursor=feed.cursor).is_refused()
    case.check("CS-12.1-3", naming("a cursor that is over a week old", refused))


@scenario(vector="realm_streams", judges=["CS-12.1-1"], needs=["stream", "second_station"])
async def cursor_of_other_station(case: StationCase) -> None:
    """A cursor that another Station issued to the same principal and device is refused."""
    phone = await case.device()
    twin = await case.twin(phone)
    await working_cursor(case, phone)
    foreign, _ = await working_cursor(case, twin)
    what = "a cursor that another Station issued"
    case.check("CS-12.1-1", naming(what, await subscription_refused(Feed(phone, foreign))))
    if await case.readable("queue"):
        with suppress(Blocked):  # no text says that a device can write to itself
            await given_queue_cursor(phone, phone)
            foreign, _ = await given_queue_cursor(twin, twin)
            reply, _ = await list_page(phone, after=foreign)
            case.check("CS-12.1-1", naming(what, reply.refused()))
