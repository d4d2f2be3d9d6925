"""Client Sync §4: a bucket with too many streams is cut by rule, and starves none of them."""

from stationcheck.engine.authoring.scenario import Demands, scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.jsondata import elements
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.needs import BY_HOOK, WITH_CIRCLES
from stationcheck.suites.station.actors.realms.checks import lists_all, many_circles
from stationcheck.suites.station.actors.realms.reads import discover
from stationcheck.suites.station.actors.realms.streams import Realm, Stream
from stationcheck.suites.station.actors.realms.subscribing import (
    realm_feed,
    rows_come,
    selection,
    windows_come,
)


def _flags(feed: Feed, *, limited: bool, why: str) -> Expectation:
    buckets = [bucket for bucket in feed.realms.buckets if bucket.value.get("streams")]
    flagged = [bucket for bucket in buckets if bucket.value.get("streams_limited") is True]
    bucket = (flagged or buckets)[0]
    expected, actual = f"streams_limited {str(limited).lower()}, {why}", str(bool(flagged)).lower()
    at = (bucket.value, ("streams_limited",))
    return bucket.frame.expect(bool(flagged) == limited, expected, actual, at)


async def _first_screen(reader: Device, realm: Realm, due: list[Stream]) -> Feed:
    feed = realm_feed(reader, realm)
    await feed.arrives("a bucket", lambda: bool(feed.realms.windows))
    given(feed.expect(bool(feed.realms.windows), "a bucket with windows", "none"))
    if not all(map(feed.realms.of, due)):
        await feed.drain()
    return feed


def _has_windows_of(feed: Feed, due: list[Stream], but_for: Stream | None = None) -> Expectation:
    keys = {stream.key for stream in due if stream is not but_for}
    shown = {window.stream for window in feed.realms.windows} - {but_for and but_for.key}
    expected = f"windows for the first {len(keys)} visible streams by the bytes of JCS(stream_ref)"
    actual = f"{len(keys - shown)} of them missing, and {len(shown - keys)} others"
    return feed.realms.windows[0].bucket.frame.expect(shown == keys, expected, actual)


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
    case.check(
        "CS-4-5", _flags(await _first_screen(member, realm, []), limited=True, why="at one over")
    )

    streams = sorted([*streams, *await many_circles(realm, member, 5)], key=lambda each: each.key)
    kept, dropped = streams[: cap - 1], streams[cap - 1 :]
    feed = await _first_screen(member, realm, [realm, *kept])
    case.check("CS-4-5", _flags(feed, limited=True, why="as streams are left out"))
    frame = feed.realms.windows[0].bucket.frame
    if case.check("CS-4-6", frame.expect(bool(feed.realms.of(realm)), "the Realm stream", "none")):
        case.check("CS-4-7", _has_windows_of(feed, kept, but_for=realm))

    known = len(feed.realms.buckets)
    given(await rows_come(feed, await kept[0].post()))
    for bucket in feed.realms.buckets[known:]:
        # A delta that lists only what moved has cut nothing.
        cut = len(elements(bucket.value.get("streams"))) == cap
        held, at = not cut or bucket.value.get("streams_limited"), (bucket.value, ("streams",))
        case.check("CS-4-5", bucket.frame.expect(bool(held), "streams_limited again", "none", at))

    for query in ({}, {"limit": 25}):
        case.check("CS-4.1-1", lists_all(await discover(member, realm, **query), [realm, *streams]))
    beyond = selection(member, realm, *dropped)
    case.require("CS-4.1-12", await windows_come(beyond, dropped))
    case.check("CS-4.1-12", await rows_come(beyond, await dropped[-1].post()))
