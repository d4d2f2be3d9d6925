"""The account stream, followed for its Realm buckets."""

from collections.abc import Sequence
from contextlib import suppress

from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.polling import Refused
from stationcheck.suites.station.actors.realms.reads import BACKWARD, scan
from stationcheck.suites.station.actors.realms.streams import (
    Message,
    Stream,
    absent_from,
    counted,
    is_not_withheld,
)
from stationcheck.suites.station.actors.stream_monitors import MIB
from stationcheck.suites.station.model.realms.rows import noted
from stationcheck.suites.station.model.realms.windows import end_of_list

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
    missing = [stream for stream in streams if not feed.realms.of(stream)]
    expected = "a window for each stream"
    actual = f"none for {', '.join(stream.name for stream in missing[:3])}"
    if not missing:
        return feed.expect(True, expected, actual)
    if feed.realms.unavailable:
        actual = f"an unavailable Realm, and {actual}"
        return feed.realms.unavailable[-1].expect(False, expected, actual, "unavailable")
    return lacks_window(feed, missing[0], expected, actual)


def lacks_window(feed: Feed, stream: Stream, expected: str, actual: str) -> Expectation:
    own = (bucket for bucket in feed.realms.buckets if bucket.realm_id == stream.realm_id)
    frame = next((bucket.frame for bucket in own), feed.realms.last_delta)
    short = (frame or feed).expect(False, expected, actual)
    due = noted(f"the stream_ref of {stream.name}, which has no window", stream.ref)
    return short.at(end_of_list(stream.realm_id, "streams")).after(due)


def lacks_message(
    feed: Feed, message: Message, known: int, expected: str, actual: str
) -> Expectation:
    """Cites the Realm's last bucket after the `known` ones, or else the last delta."""
    realm_id = message.stream.realm_id
    own = (each for each in reversed(feed.realms.buckets[known:]) if each.realm_id == realm_id)
    frame = next((bucket.frame for bucket in own), feed.realms.last_delta)
    short = (frame or feed).expect(False, expected, actual).after(message.missed)
    place = end_of_list(realm_id, "committed_events")
    return is_not_withheld(feed.realms.rows, message) and short.at(place)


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
    what, known = f"the newest Commits of {where}", len(feed.realms.buckets)
    try:
        came = await feed.arrives(what, lambda: not absent_from(feed.realms.rows, messages))
    except Refused as refusal:
        return refusal.instead_of(what)
    if came:
        return came
    missing = absent_from(feed.realms.rows, messages)
    actual = f"later writes of account data, but {counted(missing)}"
    return lacks_message(feed, missing[0], known, came.expected, actual)


async def all_it_is_shown(feed: Feed) -> Feed:
    """For a subscription that the Station may as well refuse."""
    with suppress(Refused):
        await (await feed.baseline()).drain()
    return feed


async def heads_come(feed: Feed, newest: Sequence[Message]) -> Expectation:
    """Each stream's newest message, or a window at it that leaves it to a scan by `limited`."""
    heads = [(await scan(each.stream.host, each.stream, BACKWARD, limit=1)).rows for each in newest]
    ids = {str(row.id) for rows in heads for row in rows}

    def missing() -> list[Message]:
        return [
            message
            for message in absent_from(feed.realms.rows, newest)
            if not any(w.is_limited and w.head in ids for w in feed.realms.of(message.stream))
        ]

    what, known = "the newest Commit of each stream", len(feed.realms.buckets)
    try:
        await feed.arrives(what, lambda: not missing())
    except Refused as refusal:
        return refusal.instead_of(what)
    if not (starved := missing()):
        return feed.expect(True, what, "each")
    names = ", ".join(message.stream.name for message in starved)
    actual = f"neither its row nor a limited window at it for {names}"
    return lacks_message(feed, starved[0], known, what, actual)
