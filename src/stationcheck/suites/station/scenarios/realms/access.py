"""Client Sync §1, §4 and §11: what a reader may not see leaves no trace."""

import base64
from collections.abc import Iterator
from typing import Any

from stationcheck.arkret import payloads
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.events import MESSAGE_CREATE
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.jsondata import JsonPath, pointer, show_json
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import answers_alike
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.needs import BY_HOOK, WITH_CIRCLES, through_hook
from stationcheck.suites.station.actors.polling import Refused
from stationcheck.suites.station.actors.realms import mls
from stationcheck.suites.station.actors.realms.reads import (
    BACKWARD,
    FORWARD,
    discover,
    given_snapshot,
    history,
    scan,
    snapshot,
)
from stationcheck.suites.station.actors.realms.streams import Realm, Stream
from stationcheck.suites.station.actors.realms.subscribing import (
    all_it_is_shown,
    given_windows,
    given_windows_or_unavailable,
    realm_feed,
    rows_come,
    selection,
)
from stationcheck.suites.station.model.replies import Reply

_WIDE_FILTERS = (
    {"window_limit": 100},
    {"lazy_load_members": False, "include_redundant_members": True},
)
# These differ from one answer to the next, whatever happens in the Realm.
_PASSING = {
    *("snapshot_id", "created_at", "signature", "next_cursor", "window_snapshot_cursor"),
    *("baseline", "window_start_basis", "preview_only"),
}


async def _with_secret(case: StationCase, hook: str) -> tuple[Realm, Stream, Device]:
    """A Realm, a stream in it that only its host sees, and a member who is outside that."""
    founder, insider, outsider = await case.people("the founder", "an insider", "an outsider")
    realm = await case.realm(founder, insider, outsider)
    await realm.post()
    return realm, await realm.private(hook, insider), outsider


def _answers_alike(hidden: Reply, missing: Reply, streams: tuple[Stream, Stream]) -> Expectation:
    return answers_alike(hidden, missing, "stream", [each.id for each in streams])


async def _try_to_post(author: Device, stream: Stream) -> Reply:
    scope = {"realm_id": stream.realm_id, "scope_ref": stream.ref}
    event = author.sign(payloads.message(stream.realm_id, "hello"), kind=MESSAGE_CREATE, **scope)
    return await author.send(Request(Op.SUBMIT_EVENT, body=encode({"event": event})))


async def _first_answer(feed: Feed) -> Reply:
    try:
        await feed.arrives("a frame", lambda: bool(feed.realms.frames))
    except Refused as refusal:
        return refusal.reply
    given(feed.expect(bool(feed.realms.frames), "a refusal or a bucket", "neither"))
    return feed.realms.frames[0]


@scenario(
    vector="realm_privacy",
    judges=through_hook("CS-4.1-2", "CS-1-3", "CS-4-4", "CS-11-1"),
    variants=BY_HOOK,
)
async def hidden_stream(case: StationCase, hook: str) -> None:
    """No read shows a member a private stream, which answers just as a missing one does."""
    realm, secret, outsider = await _with_secret(case, hook)
    await secret.post(2)
    await history(secret.host, secret)
    # The insider goes first, and fills whatever the Station caches.
    await discover(secret.host, realm)
    theirs = await given_snapshot(secret.host, realm)
    await given_windows(realm_feed(secret.host, realm), realm, secret)

    for query in ({}, {"limit": 1}):
        given((await discover(outsider, realm, **query)).pages[0].accepted())
    missing = secret.made_up_sibling()
    await given_snapshot(outsider, realm)
    await history(outsider, realm)
    await snapshot(outsider, realm, str(theirs.body.get("snapshot_id")))
    for direction, bound in ((FORWARD, None), (BACKWARD, None), (FORWARD, 10**6)):
        tried = [await scan(outsider, each, direction, bound) for each in (secret, missing)]
        case.check("CS-1-3", _answers_alike(tried[0], tried[1], (secret, missing)))

    feed = await given_windows(realm_feed(outsider, realm), realm)
    await secret.post()
    posted = [await _try_to_post(outsider, each) for each in (secret, missing)]
    case.check("CS-4-4", _answers_alike(posted[0], posted[1], (secret, missing)))
    given(await rows_come(feed, await realm.post()))
    case.stop_at_breach()
    asked = [await _first_answer(selection(outsider, realm, each)) for each in (secret, missing)]
    case.check("CS-4-4", _answers_alike(asked[0], asked[1], (secret, missing)))

    for conditions in _WIDE_FILTERS:
        await given_windows(realm_feed(outsider, realm, **conditions), realm)
    await given_windows_or_unavailable(realm_feed(outsider, realm, window_limit=0), realm)


@scenario(
    vector="realm_privacy", judges=["CS-1-3"], may_fail=["CS-4-4"], needs=[*WITH_CIRCLES, "mls"]
)
async def hidden_group(case: StationCase) -> None:
    """A private Circle's MLS state is in no outsider's snapshot or bucket."""
    realm, secret, outsider = await _with_secret(case, "circles")
    await mls.given_active(secret)
    await mls.given_commit(secret)
    await given_snapshot(outsider, realm)
    await given_windows(realm_feed(outsider, realm), realm)


@scenario(vector="realm_privacy", judges=["CS-1-3"], needs=["realms", "circles"])
async def circle_of_realm_left(case: StationCase) -> None:
    """Who has left a Realm reads no more of its Circles."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member)
    circle = await realm.circle("the Circle", founder, member)
    await history(member, circle)
    await realm.leave(member)
    await circle.post()
    for way in (FORWARD, BACKWARD):
        await scan(member, circle, way)


def _leaves(value: Any, path: JsonPath = ()) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for name, member in value.items() if isinstance(value, dict) else enumerate(value):
            if name not in _PASSING:
                yield from _leaves(member, (*path, name))
    else:
        yield pointer(path), show_json(value)


async def _all_that_shows(reader: Device, realm: Realm) -> dict[tuple[str, str], tuple[str, Reply]]:
    feed = await given_windows(realm_feed(reader, realm, window_limit=1), realm)
    bucket = feed.realms.of(realm)[0].bucket
    page = await scan(reader, realm, BACKWARD, limit=1)
    listing = (await discover(reader, realm)).pages[0]
    head = await given_snapshot(reader, realm)
    given(page.accepted() and listing.accepted())
    answers = [(bucket.frame, bucket.value), *((each, each.body) for each in (page, listing, head))]
    return {
        (reply.op.value, place): (value, reply)
        for reply, shown in answers
        for place, value in _leaves(shown)
    }


@scenario(vector="realm_privacy", judges=through_hook("CS-4-4"), variants=BY_HOOK)
async def busy_or_idle(case: StationCase, hook: str) -> None:
    """Whatever stands still for an outsider while a private stream is idle does when it is busy."""
    realm, secret, outsider = await _with_secret(case, hook)
    await secret.post()
    _, idle, still_idle = [await _all_that_shows(outsider, realm) for _ in range(3)]
    steady = {place for place in idle.keys() & still_idle if idle[place][0] == still_idle[place][0]}

    await secret.post(5)
    busy = await _all_that_shows(outsider, realm)
    given(Expectation(bool(steady & busy.keys()), "answers that can be compared", "none"))
    for place in sorted(steady & busy.keys()):
        (was, earlier), (now, reply) = idle[place], busy[place]
        expected = f"{place[1]} to stay {was} while only {secret.name} is written to"
        within = pointer(("realms", realm.id)) if reply.op is Op.SUBSCRIBE else ""
        still = reply.expect(was == now, expected, f"{now}, shown to an outsider")
        case.require("CS-4-4", still.at(within + place[1]).after(earlier.exchange))


def _readings(cursor: str) -> Iterator[str]:
    """What base64 shows of a cursor, wherever in it an encoded part may begin."""
    yield cursor
    body = "".join(
        c for c in cursor.rpartition(":")[2] if c.isascii() and (c.isalnum() or c in "-_")
    )
    for shift in range(4):
        whole = (len(body) - shift) // 4 * 4
        yield base64.urlsafe_b64decode(body[shift : shift + max(whole, 0)]).decode("latin-1")


@scenario(vector="realm_privacy", judges=["CS-4-4"], needs=WITH_CIRCLES)
async def cursor_names_no_stream(case: StationCase) -> None:
    """An account cursor cannot be read as a vector of streams, hidden or visible."""
    realm, secret, outsider = await _with_secret(case, "circles")
    own = await realm.circle("the reader's own Circle", outsider)
    feed = await given_windows(realm_feed(outsider, realm), realm, own)
    given(await rows_come(feed, await own.post()))
    for frame in feed.realms.frames:
        readings = list(_readings(str(frame.body.get("cursor"))))
        for circle in (secret, own):
            named = any(circle.id.rpartition(":")[2] in reading for reading in readings)
            actual, at = f"one whose text or base64 names {circle.name}", (frame.body, ("cursor",))
            case.check("CS-4-4", frame.expect(not named, "an opaque cursor", actual, at))


@scenario(
    vector="realm_privacy",
    judges=["CS-11-1", "CS-1-3", "CS-4.1-2"],
    needs=["realms", "stream"],
    variants=for_each("was_member", {"stranger": False, "former_member": True}),
)
async def outside_the_realm(case: StationCase, was_member: bool) -> None:
    """Naming a Realm gives nothing to one who is not in it."""
    founder, outsider = await case.people("the founder", "an outsider")
    realm, own = await case.realm(founder), await case.realm(outsider)
    if was_member:
        await realm.join(outsider)
        await history(outsider, realm)
        await given_snapshot(outsider, realm)
        await realm.leave(outsider)
    await realm.post(2)
    await history(founder, realm)
    theirs = str((await given_snapshot(founder, realm)).body.get("snapshot_id"))
    await discover(outsider, realm)
    for way in (FORWARD, BACKWARD):
        await scan(outsider, realm, way)
    for named in (None, theirs):
        await snapshot(outsider, realm, named)
    for feed in (realm_feed(outsider, realm), realm_feed(outsider, own, realm)):
        await all_it_is_shown(feed)
