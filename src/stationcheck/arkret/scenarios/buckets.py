"""Client Sync §4 and §4.1: a bucket has a window for each stream, and discovery finds them all."""

from collections.abc import Callable

from stationcheck.arkret.actors.case import StationCase
from stationcheck.arkret.actors.devices import Device, given
from stationcheck.arkret.actors.feed import Feed
from stationcheck.arkret.actors.realms.buckets import Window
from stationcheck.arkret.actors.realms.reads import Discovered, discover, history, scan
from stationcheck.arkret.actors.realms.rows import first_broken, key_of, names_commit, names_head
from stationcheck.arkret.actors.realms.streams import Realm, Stream
from stationcheck.arkret.actors.realms.subscribing import (
    given_windows,
    realm_feed,
    rows_come,
    selection,
    windows_come,
)
from stationcheck.arkret.registry import History
from stationcheck.engine.recorder import Expectation
from stationcheck.engine.scenario import Demands, scenario
from stationcheck.engine.waiting import in_turns
from stationcheck.jsondata import elements, members

WITH_CIRCLES = ("realms", "circles", "stream")
BY_HOOK = {"circle": {"hook": "circles"}, "sidecar": {"hook": "sidecars"}}


def through_hook(*judges: str) -> Callable[..., Demands]:
    """For a scenario that runs once with a Circle and once with a Sidecar."""
    return lambda hook: Demands(judges, frozenset({"realms", "stream", hook}))


async def _heads_are_true(feed: Feed, reader: Device, streams: list[Stream]) -> Expectation:
    for stream in streams:
        window = feed.realms.of(stream)[-1]
        if not (
            true := names_head(await history(reader, stream), window.bucket.frame, window.value)
        ):
            return true
    return Expectation(True, "", "")


@scenario(judges=through_hook("CS-4-1", "CS-4-3"), variants=BY_HOOK)
async def window_for_each_stream(case: StationCase, hook: str) -> None:
    """Each visible stream has a window at its own head, and its rows lie in one flat list."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member)
    streams = [realm, await realm.private(hook, member)]
    await streams[1].post(2)

    feed = realm_feed(member, realm)
    case.require("CS-4-1", await windows_come(feed, streams))
    case.check("CS-4-1", await _heads_are_true(feed, member, streams))
    for stream in streams:
        case.require("CS-4-3", await rows_come(feed, await stream.post()))
        last = feed.realms.rows[-1].reply
        for window in (each for each in feed.realms.of(stream) if each.bucket.frame is last):
            case.check("CS-4-1", names_head(await history(member, stream), last, window.value))


@scenario(judges=["CS-4-2"], needs=WITH_CIRCLES)
async def boundaries_are_per_stream(case: StationCase) -> None:
    """A quiet stream's window stays as it was when a sibling outgrows its own."""
    founder = await case.device("the founder")
    realm = await case.realm(founder)
    quiet, busy = [await realm.circle(name, founder) for name in ("a quiet Circle", "a busy one")]
    await busy.post()
    limit = min(len(await history(founder, realm)) + 2, 30)

    async def window_of_quiet() -> Window:
        feed = realm_feed(founder, realm, window_limit=limit)
        return (await given_windows(feed, realm, quiet, busy)).realms.openings(quiet)[0]

    before = await window_of_quiet()
    await busy.post(limit + 2)
    after = await window_of_quiet()
    given(after.expect(before.start == after.start, "the quiet Circle's rows again", "others"))
    for name in ("limited", "preview_only"):
        was, now = bool(before.value.get(name)), bool(after.value.get(name))
        expected = f"{name} {was} still, whatever another stream holds".lower()
        case.check("CS-4-2", after.expect(was == now, expected, str(now).lower(), name))


def _lists(found: Discovered, streams: list[Stream]) -> Expectation:
    listed = {key_of(row) for _, row in found.rows}
    missing = [stream.name for stream in streams if stream.key not in listed]
    last = found.pages[-1]
    actual = f"{len(missing)} of {len(streams)} missing, such as {', '.join(missing[:2])}"
    return last.accepted() and last.expect(not missing, "every stream in the list", actual)


@scenario(judges=["CS-4.1-1"], needs=["realms", "circles"])
async def discovery_gives_anchors(case: StationCase) -> None:
    """In pages of any size, the list has each stream with the reader's own floor and its head."""
    founder, member = await case.people("the founder", "a late member")
    realm = await case.realm(founder, history=History.SINCE_JOIN)
    circle = await realm.circle("an older Circle", founder)
    await circle.post(2)
    await realm.join(member)
    await circle.join(member)
    streams = [realm, circle, await realm.circle("a newer Circle", member)]
    await realm.post()

    truths = [await history(member, stream) for stream in streams]
    for query in ({}, {"limit": 1}, {"limit": 2}):
        found = await discover(member, realm, **query)
        case.require("CS-4.1-1", _lists(found, streams))
        for stream, rows in zip(streams, truths, strict=True):
            for page, row in (pair for pair in found.rows if key_of(pair[1]) == stream.key):
                floor = members(row.get("readable_floor"))
                position, commit_id = floor.get("oldest_position"), floor.get("floor_commit_id")
                expected = f"a readable_floor at position {rows[0].position}"
                at = (row, ("readable_floor",))
                case.check(
                    "CS-4.1-1",
                    names_head(rows, page, row)
                    and page.expect(position == rows[0].position, expected, str(position), at)
                    and names_commit(rows, position, commit_id, page, floor),
                )


@scenario(judges=["CS-4.1-1"], may_fail=["CS-12.1-5"], needs=["realms", "circles"])
async def discovery_amid_change(case: StationCase) -> None:
    """Leaving a Circle between two pages hides no other stream. The cursor is the reader's own."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member)
    circles = [await realm.circle(f"Circle {name}", founder, member) for name in "AB"]
    first, *further = (await discover(member, realm, limit=1)).pages
    given(_lists(Discovered([first, *further]), [realm, *circles]))
    left = [circle for circle in circles if Discovered([first]).row_of(circle)]
    if not further or not left:
        case.recorder.not_applicable("CS-4.1-1", "the list has one page, or no Circle on its first")
        return

    onward = {"limit": 1, "cursor": first.body["next_cursor"]}
    case.check("CS-12.1-5", (await discover(founder, realm, **onward)).pages[0].refused())
    await left[0].leave(member)
    rest = await discover(member, realm, **onward)
    if rest.pages[0].is_refusal:  # §11.1 lets a change of visibility end the cursor
        rest = await discover(member, realm, limit=1)
    case.check("CS-4.1-1", _lists(Discovered([first, *rest.pages]), [realm, *circles]))


@scenario(judges=["CS-4.1-13", "CS-4.1-15"], needs=WITH_CIRCLES)
async def streams_come_and_go(case: StationCase) -> None:
    """A Circle is no stream until its first Commit. It is then found, and lost again on leaving."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member)
    given(_lists(await discover(founder, realm), [realm]))
    await given_windows(selection(founder, realm), realm)

    circle = await realm.circle("the new Circle")
    feed = await (await given_windows(realm_feed(founder, realm), realm)).drain()
    chain = (await scan(founder, circle)).rows
    entries = [(window.bucket.frame, window.value) for window in feed.realms.of(circle)]
    listed = (await discover(founder, realm)).row_of(circle)
    expected = "no entry for a container that has no Commit"
    shown = [*entries, *filter(None, [listed])]
    case.check(
        "CS-4.1-15", first_broken(r.expect(bool(chain), expected, "one", (e, ())) for r, e in shown)
    )

    await circle.join(founder)
    given(_lists(await discover(member, realm), [realm]))
    await circle.join(member)
    for reader in (founder, member):
        case.require("CS-4.1-13", _lists(await discover(reader, realm), [circle]))
    await circle.leave(member)
    found = await discover(member, realm)
    given(_lists(found, [realm]))
    expected = "the Circle to be gone from the list of who left it"
    case.check("CS-4.1-13", found.pages[-1].expect(not found.row_of(circle), expected, "it there"))


async def many_circles(realm: Realm, member: Device, count: int) -> list[Stream]:
    return await in_turns(realm.circle(f"Circle {n + 1}", member) for n in range(count))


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
        case.check("CS-4.1-1", _lists(await discover(member, realm, **query), [realm, *streams]))
    beyond = selection(member, realm, *dropped)
    case.require("CS-4.1-12", await windows_come(beyond, dropped))
    case.check("CS-4.1-12", await rows_come(beyond, await dropped[-1].post()))
