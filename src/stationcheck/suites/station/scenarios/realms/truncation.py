"""Client Sync §4: a bucket with too many streams is cut by rule, and starves none of them."""

from stationcheck.engine.authoring.scenario import Demands, scenario
from stationcheck.engine.verdicts.recorder import Expectation, first_broken, given
from stationcheck.jsondata import elements
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.needs import BY_HOOK, WITH_CIRCLES
from stationcheck.suites.station.actors.realms.checks import lists_all, many_circles
from stationcheck.suites.station.actors.realms.reads import discover
from stationcheck.suites.station.actors.realms.streams import Realm, Stream
from stationcheck.suites.station.actors.realms.subscribing import (
    lacks_window,
    realm_feed,
    rows_come,
    selection,
    windows_come,
)
from stationcheck.suites.station.model.realms.rows import stated

_FLAG = "streams_limited"


def _flags(feed: Feed, *, limited: bool, why: str) -> Expectation:
    buckets = [bucket for bucket in feed.realms.buckets if bucket.value.get("streams")]
    flagged = [bucket for bucket in buckets if bucket.value.get(_FLAG) is True]
    bucket = (flagged or buckets)[0]
    expected = f"streams_limited {'true' if limited else 'false or absent'}, {why}"
    actual = f"a bucket of {len(bucket.windows)} streams with {stated(bucket.value, _FLAG)}"
    return bucket.expect(bool(flagged) == limited, expected, actual, _FLAG)


async def _first_screen(reader: Device, realm: Realm, due: list[Stream]) -> Feed:
    feed = realm_feed(reader, realm)
    await feed.arrives("a bucket", lambda: bool(feed.realms.windows))
    given(feed.expect(bool(feed.realms.windows), "a bucket with windows", "none"))
    if not all(map(feed.realms.of, due)):
        await feed.drain()
    return feed


def _keeps_realm(feed: Feed, realm: Realm) -> Expectation:
    expected = "a window for the Realm's own stream, however many streams are left out"
    if feed.realms.of(realm):
        return feed.expect(True, expected, "one")
    return lacks_window(feed, realm, expected, "windows for other streams alone")


def _has_windows_of(feed: Feed, due: list[Stream], but_for: Stream | None = None) -> Expectation:
    keys = {stream.key for stream in due if stream is not but_for}
    shown = {window.stream for window in feed.realms.windows} - {but_for and but_for.key}
    expected = f"windows for the first {len(keys)} visible streams by the bytes of JCS(stream_ref)"
    actual = f"{len(keys - shown)} of them missing, and {len(shown - keys)} others"
    if missing := [stream for stream in due if stream.key in keys - shown]:
        return lacks_window(feed, missing[0], expected, actual)
    others = (window for window in feed.realms.windows if window.stream in shown - keys)
    return first_broken(window.expect(False, expected, actual, "stream_ref") for window in others)


@scenario(
    vector="realm_streams",
    judges=lambda hook: Demands(
        ("CS-4-5", "CS-4-6", "CS-4-7", "CS-4.1-1", "CS-4.1-12"), frozenset({*WITH_CIRCLES, hook})
    ),
    variants=BY_HOOK,
)
async def more_streams_than_fit(case: StationCase, hook: str) -> None:
    """Past the cap a bucket says so, and keeps the Realm and the first by their bytes. The others
    are still listed, and served when selected.
    """
    cap = case.connection.limit("streams_per_bucket")
    other, member = await case.people("the founder", "a member")
    realm = await case.realm(other, member)
    await many_circles(realm, other, 4)
    streams = [*await many_circles(realm, member, cap - 2), await realm.private(hook, member)]

    full = await _first_screen(member, realm, [realm, *streams])
    case.check("CS-4-7", _flags(full, limited=False, why="as hidden streams do not count"))
    streams += await many_circles(realm, member, 1)
    over = await _first_screen(member, realm, [])
    why = "as the reader has one stream more than a bucket holds"
    case.check("CS-4-5", _flags(over, limited=True, why=why))

    streams = sorted([*streams, *await many_circles(realm, member, 5)], key=lambda each: each.key)
    kept, dropped = streams[: cap - 1], streams[cap - 1 :]
    feed = await _first_screen(member, realm, [realm, *kept])
    case.check("CS-4-5", _flags(feed, limited=True, why="as streams are left out"))
    if case.check("CS-4-6", _keeps_realm(feed, realm)):
        case.check("CS-4-7", _has_windows_of(feed, kept, but_for=realm))

    known = len(feed.realms.buckets)
    given(await rows_come(feed, await kept[0].post()))
    for bucket in feed.realms.buckets[known:]:
        # A delta that lists only what moved has cut nothing.
        cut = len(elements(bucket.value.get("streams"))) == cap
        held = not cut or bool(bucket.value.get(_FLAG))
        expected = "streams_limited true again, in a later bucket that is cut at the cap"
        case.check("CS-4-5", bucket.expect(held, expected, stated(bucket.value, _FLAG), _FLAG))

    for query in ({}, {"limit": 25}):
        case.check("CS-4.1-1", lists_all(await discover(member, realm, **query), [realm, *streams]))
    beyond = selection(member, realm, *dropped)
    case.require("CS-4.1-12", await windows_come(beyond, dropped))
    case.check("CS-4.1-12", await rows_come(beyond, await dropped[-1].post()))
