"""Client Sync §4.1: `stream_refs` selects exactly its streams, under a cursor of its own."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from http import HTTPStatus

from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation, first_broken, given
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed, subscription_refused
from stationcheck.suites.station.actors.needs import WITH_CIRCLES
from stationcheck.suites.station.actors.polling import Refused
from stationcheck.suites.station.actors.realms.buckets import each_stream_once
from stationcheck.suites.station.actors.realms.checks import many_circles, naming
from stationcheck.suites.station.actors.realms.reads import history
from stationcheck.suites.station.actors.realms.streams import Realm, Stream
from stationcheck.suites.station.actors.realms.subscribing import (
    all_it_is_shown,
    given_windows,
    heads_come,
    realm_feed,
    rows_come,
    selection,
    windows_come,
)
from stationcheck.suites.station.model.realms.buckets import outside_selection
from stationcheck.suites.station.model.realms.rows import gaps, unbroken

_MOST_SELECTED = 64
_TOO_LONG = (
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.REQUEST_URI_TOO_LONG,
    HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE,
)


async def _two_circles(case: StationCase) -> tuple[Device, Realm, Stream, Stream]:
    """The first sorts before the second."""
    member = await case.device("a member")
    realm = await case.realm(member)
    first, second = sorted(await many_circles(realm, member, 2), key=lambda circle: circle.key)
    await first.post()
    await second.post()
    return member, realm, first, second


def _only(feed: Feed, *selected: Stream) -> Expectation:
    keys = {stream.key for stream in selected}
    expected, actual = "only the streams that are selected", "a row of another stream"
    windows = (outside_selection(w) for w in feed.realms.windows if w.stream not in keys)
    rows = (
        row.expect(False, expected, actual, "commit", "stream_ref")
        for row in feed.realms.rows
        if row.stream not in keys
    )
    return first_broken((*windows, *rows))


@scenario(vector="realm_streams", judges=["CS-4.1-6", "CS-4.1-7"], needs=WITH_CIRCLES)
async def selection_is_the_window(case: StationCase) -> None:
    """A selection without the Realm stream brings its own streams, and uses up no other's tail."""
    member, realm, first, second = await _two_circles(case)
    await given_windows(selection(member, realm, first), realm, first)
    feed = selection(member, second)
    case.require("CS-4.1-6", await windows_come(feed, [second]))

    unselected = [*await first.post(), *await realm.post()]
    given(await rows_come(feed, await second.post()))
    case.check("CS-4.1-7", _only(await feed.drain(), second))
    case.check("CS-4.1-7", await rows_come(selection(member, realm, first), unselected))

    beside = realm_feed(member, realm, await case.realm(member), stream_refs=[realm.ref])
    case.check("CS-4.1-7", _only(await all_it_is_shown(beside), realm))


@scenario(vector="realm_streams", judges=["CS-4.1-9"], needs=WITH_CIRCLES)
async def selections_resume_apart(case: StationCase) -> None:
    """Two selections that share a stream take turns, and each resumes where it had stopped."""
    member, realm, first, second = await _two_circles(case)
    ours = await given_windows(selection(member, realm, first), realm, first)
    given(await rows_come(ours, await first.post()))
    theirs = await given_windows(selection(member, realm, second), realm, second)

    for _ in range(2):
        shared, own, other = await realm.post(), await first.post(), await second.post()
        for feed, due in ((theirs, shared + other), (ours, shared + own)):
            case.require("CS-4.1-9", await rows_come(feed, due))


@scenario(vector="realm_streams", judges=["CS-4.1-8"], needs=WITH_CIRCLES)
async def cursor_of_other_selection(case: StationCase) -> None:
    """A selection's cursor is refused under a wider, narrower or other selection, or under none."""
    member, realm, first, second = await _two_circles(case)
    issued = await given_windows(selection(member, realm, first), realm, first)
    cursor = issued.cursor
    given(await rows_come(issued, [*await first.post(), *await realm.post()]))

    for under, other in (
        ("another", selection(member, realm, second)),
        ("a narrower one", selection(member, realm)),
        ("a wider one", selection(member, realm, first, second)),
        ("none", realm_feed(member, realm)),
    ):
        await given_windows(other.fork(), realm)
        other.cursor = cursor
        what = f"the cursor of one selection of streams under {under}"
        case.check("CS-4.1-8", naming(what, await subscription_refused(other)))


@scenario(vector="realm_streams", judges=["CS-4.1-4"], needs=WITH_CIRCLES)
async def stream_selected_twice(case: StationCase) -> None:
    """A stream that is named twice is refused, or served once."""
    member, realm, first, _ = await _two_circles(case)
    await given_windows(selection(member, realm, first), realm, first)
    feed = await all_it_is_shown(selection(member, first, realm, first))
    what = "stream_refs that name a stream twice"
    case.check("CS-4.1-4", naming(what, each_stream_once(feed.realms.windows)))


@scenario(vector="realm_streams", judges=["CS-4.1-5"], needs=WITH_CIRCLES)
async def selection_out_of_bounds(case: StationCase) -> None:
    """A hidden stream is not served, nor one of the reader's own in a Realm that is not listed."""
    member, other = await case.people("a member", "another member")
    realm, unlisted = await case.realm(other, member), await case.realm(member)
    hidden, elsewhere = await realm.circle("a Circle", other), await unlisted.circle("one", member)
    for stream in (hidden, unlisted, elsewhere):
        await stream.post()
    await given_windows(selection(member, realm), realm)

    misfiled = elsewhere.ref | {"realm_id": realm.id}
    for what, ref in (
        ("a Circle that the reader is not in", hidden.ref),
        ("a Realm that realm_ids does not list", unlisted.ref),
        ("a Circle of a Realm that realm_ids does not list", elsewhere.ref),
        ("another Realm's Circle under this Realm's id", misfiled),
    ):
        feed = await all_it_is_shown(realm_feed(member, realm, stream_refs=[realm.ref, ref]))
        if not (only := _only(feed, realm)):
            expected = f"nothing of {what}, though stream_refs names it"
            only = replace(only, expected=expected, actual="that stream served")
        case.check("CS-4.1-5", only)


@scenario(vector="realm_streams", judges=["CS-4.1-3"], needs=WITH_CIRCLES)
async def sixty_four_selected(case: StationCase) -> None:
    """A selection of 64 streams is served whole. One of 65 is refused, the Realm's counting too."""
    member = await case.device("a member")
    realm = await case.realm(member)
    streams = [realm, *await many_circles(realm, member, _MOST_SELECTED)]
    await given_windows(selection(member, *streams[:2]), *streams[:2])

    try:
        await selection(member, *streams[:-1]).poll(leave=lambda: True)
    except Refused as refusal:
        if refusal.reply.status in _TOO_LONG or refusal.cause is None:
            reason = f"a request line of 14 kB, which 64 stream_refs take, gets {refusal.summary}"
            raise Blocked(reason, refusal.reply.exchange) from None
    case.require("CS-4.1-3", await windows_come(selection(member, *streams[:-1]), streams[:-1]))
    case.require("CS-4.1-3", await windows_come(selection(member, *streams[1:]), streams[1:]))
    refused = await subscription_refused(selection(member, *streams))
    case.check("CS-4.1-3", naming("65 stream_refs, which is one too many", refused))


def _gaps_are_admitted(feed: Feed, stream: Stream) -> Expectation:
    """A Station may pass over rows for the reader to scan, if the window after them says so."""
    windows = [each for each in feed.realms.of(stream) if each.is_limited or each.basis]
    admitted = {each.start if each.rows else each.value.get("next_position") for each in windows}
    rows = [row for row in feed.realms.rows if row.stream == stream.key]
    return first_broken(
        above.misplaced(
            "the rows in between, or a window that is limited",
            f"position {above.position} next after {below.position}",
            below,
        )
        for below, above in gaps(rows)
        if above.position not in admitted and not feed.dropped
    )


@scenario(vector="realm_streams", judges=["CS-4.1-11"], needs=WITH_CIRCLES)
async def busy_stream_starves_none(case: StationCase) -> None:
    """After bursts that outgrow a window or a bucket, in one stream or in all, each head comes."""
    member = await case.device("a member")
    realm = await case.realm(member)
    circles = sorted(await many_circles(realm, member, 5), key=lambda circle: circle.key)
    streams = [*circles, realm]
    feed = await given_windows(selection(member, *streams), *streams)
    given(await rows_come(feed, [(await stream.post())[0] for stream in streams]))

    for bursts in ((23, 2, 1, 1, 1, 1), (103, 1, 1, 1, 1, 2), (20,) * 6):
        newest = [(await s.post(n))[-1] for s, n in zip(streams, bursts, strict=True)]
        case.require("CS-4.1-11", await heads_come(feed, newest))
        case.require("CS-4.1-11", await rows_come(feed, await streams[0].post()))
        case.check("CS-4.1-11", first_broken(_gaps_are_admitted(feed, each) for each in streams))


_DISPLAY_FILTERS: tuple[JsonObject, ...] = (
    {},
    {"lazy_load_members": True, "include_redundant_members": False},
    {"lazy_load_members": False},
    *({name: ["ak.message.create"]} for name in ("event_kinds", "kinds", "types")),
    {"not_event_kinds": ["ak.member.state"]},
)


@scenario(vector="realm_streams", judges=["CS-4.1-14"], needs=["realms", "stream"])
async def no_filter_cuts_the_chain(case: StationCase) -> None:
    """Events of every kind come as one chain. A filter by kind is refused, or ignored."""
    founder, visitor = await case.people("the founder", "a visitor")
    realm = await case.realm(founder)
    await realm.post()
    await realm.join(visitor)
    await realm.post(by=visitor)
    await realm.leave(visitor)
    newest = await realm.post()
    given(unbroken(await history(founder, realm)))
    given(await rows_come(realm_feed(founder, realm), newest))

    for conditions in _DISPLAY_FILTERS:
        feed = realm_feed(founder, realm, **conditions)
        with suppress(Refused):
            await feed.arrives("the window", partial(feed.realms.is_complete, realm))
        what = f"a filter with {' and '.join(conditions) or 'realm_ids alone'}"
        case.check("CS-4.1-14", naming(what, unbroken(feed.realms.rows)))
