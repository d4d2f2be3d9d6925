"""The account stream, followed for its Realm buckets."""

from collections.abc import Sequence
from contextlib import suppress

from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.polling import Refused
from stationcheck.suites.station.actors.realms.reads import BACKWARD, scan
from stationcheck.suites.station.actors.realms.streams import Message, Stream, absent_from
from stationcheck.suites.station.actors.stream_monitors import MIB

_BUDGET_BYTES = 48 * MIB


def realm_feed(reader: Device, *realms: Stream, **conditions: object) -> Feed:
    realm_ids = list(dict.fromkeys(stream.realm_id for stream in realms))
    return Feed(reader, chosen={"realm_ids": realm_ids} | conditions, budget=_BUDGET_BYTES)


def selection(reader: Device, *streams: Stream, **conditions: object) -> Feed:
    refs: list[JsonObject] = [stream.ref for stream in streams]
    return realm_feed(reader, *streams, stream_refs=refs, **conditions)


async def windows_come(feed: Feed, streams: Sequence[Stream]) -> Expectation:
    """Reads until each stream's window is complete, or nothing more comes.

    A Realm may be unavailable only for a moment, so it reads on after such a bucket.
    """
    try:
        await feed.arrives("the windows", lambda: all(map(feed.realms.is_complete, streams)))
    except Refused as refusal:
        return refusal.instead_of("the subscription to be served")
    missing = [stream.name for stream in streams if not feed.realms.of(stream)]
    expected = "a window for each stream"
    actual = f"none for {', '.join(missing[:3])}"
    if missing and feed.realms.unavailable:
        bucket = feed.realms.unavailable[-1]
        at = (bucket.value, ("unavailable",))
        return bucket.frame.expect(False, expected, f"an unavailable Realm, and {actual}", at)
    return feed.expect(not missing, expected, actual)


async def given_windows(feed: Feed, *streams: Stream) -> Feed:
    given(await windows_come(feed, streams))
    return feed


async def given_windows_or_unavailable(feed: Feed, *streams: Stream) -> Feed:
    """For a filter that is only a means to tempt a Station, which may decline to serve it."""
    came = await windows_come(feed, streams)
    if not came and not feed.realms.unavailable:
        given(came)
    return feed


async def rows_come(feed: Feed, messages: Sequence[Message]) -> Expectation:
    where = ", ".join(dict.fromkeys(message.stream.name for message in messages))
    what = f"the newest Commits of {where}"
    try:
        return await feed.arrives(what, lambda: not absent_from(feed.realms.rows, messages))
    except Refused as refusal:
        return refusal.instead_of(what)


async def all_it_is_shown(feed: Feed) -> Feed:
    """For a subscription that the Station may as well refuse."""
    with suppress(Refused):
        await (await feed.baseline()).drain()
    return feed


async def heads_come(feed: Feed, newest: Sequence[Message]) -> Expectation:
    """Each stream's newest message, or a window at it that leaves it to a scan by `limited`."""
    heads = [(await scan(each.stream.host, each.stream, BACKWARD, limit=1)).rows for each in newest]
    ids = {str(row.id) for rows in heads for row in rows}

    def missing() -> list[str]:
        return [
            message.stream.name
            for message in absent_from(feed.realms.rows, newest)
            if not any(w.is_limited and w.head in ids for w in feed.realms.of(message.stream))
        ]

    what = "the newest Commit of each stream"
    try:
        await feed.arrives(what, lambda: not missing())
    except Refused as refusal:
        return refusal.instead_of(what)
    return feed.expect(not missing(), what, f"no word of that of {', '.join(missing())}")
