"""Client Sync §5.2, §6 and §7: each stream is one chain, which a scan yields in bounded pages."""

from dataclasses import replace
from itertools import pairwise
from math import ceil

from stationcheck.arkret.registry import History
from stationcheck.engine.authoring.scenario import Demands, scenario
from stationcheck.engine.http.responses import LARGE_ANSWER_BYTES, Oversized
from stationcheck.engine.tasks.waiting import together
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation, first_broken, given
from stationcheck.suites.station.actors.awkward import post_long
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.realms.reads import (
    BACKWARD,
    FORWARD,
    MOST_ROWS,
    Direction,
    Page,
    history,
    rows_of,
    scan,
    walk,
)
from stationcheck.suites.station.actors.realms.streams import Message, shows
from stationcheck.suites.station.actors.realms.subscribing import (
    given_windows,
    heads_come,
    realm_feed,
)
from stationcheck.suites.station.actors.stream_monitors import MIB
from stationcheck.suites.station.model.realms.reads import lie_beyond, says_truncated, within_limit
from stationcheck.suites.station.model.realms.rows import Row, ascending, unbroken

_CLAUSE_OF = {FORWARD: "CS-5.2-20", BACKWARD: "CS-5.2-19"}
_LARGEST_TEXT = 1_000_000


def _says_when_cut(pages: list[Page], limit: int) -> Expectation:
    within = (within_limit(page, len(page.rows), limit) for page in pages)
    flagged = (says_truncated(page) for page, following in pairwise(pages) if following.rows)
    return first_broken((*within, *flagged))


def _each_once(pages: list[Page]) -> Expectation:
    """A bound is exclusive, so a page never repeats the one before."""
    return first_broken(
        row.misplaced(
            "only rows beyond the bound", f"position {row.position} again", earlier.rows[0]
        )
        for earlier, page in pairwise(pages)
        for row in page.rows
        if row.position in {each.position for each in earlier.rows}
    )


def _reaches(pages: list[Page], floor: int) -> Expectation:
    lowest = min(rows_of(pages), key=lambda row: row.position, default=None)
    expected = f"rows down to the reader's floor, position {floor}"
    if lowest is None:
        at = (pages[0].body, ("committed_events", "-"))
        return pages[0].expect(False, expected, "no rows at all", at)
    actual = f"position {lowest.position} as the lowest"
    return lowest.expect(lowest.position <= floor, expected, actual, "commit", "stream_position")


def _stated_floor(pages: list[Page]) -> int | None:
    stated = (page.floor.get("oldest_position") for page in pages)
    return next((position for position in stated if isinstance(position, int)), None)


@scenario(
    vector="realm_streams",
    judges=lambda direction, **_: Demands((_CLAUSE_OF[direction], "CS-7-2"), frozenset({"realms"})),
    variants={
        "forward": {"direction": FORWARD, "access": History.ALL},
        "backward": {"direction": BACKWARD, "access": History.ALL},
        "forward_since_join": {"direction": FORWARD, "access": History.SINCE_JOIN},
        "backward_since_join": {"direction": BACKWARD, "access": History.SINCE_JOIN},
    },
)
async def scan_in_pages(case: StationCase, direction: Direction, access: History) -> None:
    """Page after page, a scan yields all between the floor and the head, and says when it cut."""
    founder, member = await case.people("the founder", "a member")
    realm, clause = await case.realm(founder, history=access), _CLAUSE_OF[direction]
    earlier = await realm.post(2)
    await realm.join(member)
    readable = (earlier if access is History.ALL else []) + await realm.post(6)

    async def judge_walk(limit: int) -> int:
        pages = await walk(member, realm, direction, limit)
        case.require(clause, first_broken(page.accepted() for page in pages))
        rows, floor = rows_of(pages), 0 if access is History.ALL else _stated_floor(pages)
        case.require(clause, _each_once(pages))
        case.check("CS-7-2", _says_when_cut(pages, limit))
        case.require(clause, shows(rows, readable, pages[-1]) and unbroken(rows))
        if floor is not None:
            case.check(clause, _reaches(pages, floor))
        return len(rows)

    total = await judge_walk(MOST_ROWS)
    for limit in (total - 1, 3):
        await judge_walk(limit)
    for bound in (0, 1):
        page = await scan(member, realm, direction, bound, limit=2)
        beyond = lie_beyond(page.rows, bound, is_forward=direction == FORWARD)
        case.check(clause, page.accepted() and beyond)


@scenario(
    vector="realm_streams",
    judges=["CS-7-2"],
    may_fail=["CS-4.1-11", "CS-5.2-19", "CS-7-1"],
    needs=["realms", "circles", "stream"],
)
async def long_messages(case: StationCase) -> None:
    """More than 16 MiB of messages come in scan pages and frames that are bounded in bytes."""
    size = min(case.connection.limit("max_message_bytes"), _LARGEST_TEXT)
    count = ceil((LARGE_ANSWER_BYTES + MIB // 4) / size)
    if count > MOST_ROWS // 2:
        raise Blocked(f"messages of {size} bytes are too short to fill a page of the scan")
    founder = await case.device("the founder")
    realm = await case.realm(founder)
    circle, messages = await realm.circle("the Circle", founder), list[Message]()
    while len(messages) < count:
        messages += await post_long(circle, _LARGEST_TEXT // size, size)
    crowded_out = await post_long(realm, 1, size)

    given((await scan(founder, circle, limit=1)).accepted())
    try:
        pages = await walk(founder, circle)
        await scan(founder, circle, BACKWARD)
    except Oversized as whole:
        unbounded = Expectation(False, "a page bounded in bytes", "over 16 MiB", whole.evidence)
        case.require("CS-7-2", unbounded.at("/committed_events"))
    given(first_broken(page.accepted() for page in pages) and _each_once(pages))
    case.check("CS-7-2", _says_when_cut(pages, MOST_ROWS))
    case.check("CS-7-2", shows(rows_of(pages), messages, pages[-1]))
    feed = realm_feed(founder, realm)
    came = await heads_come(feed, [messages[-1], *crowded_out])
    # To call the Realm too large drops no tail in silence, but its cursor leads to no remainder.
    if not came and (declined := feed.realms.declined("limit_exceeded")):
        expected = "a page that fits, and a way to the rest"
        actual = "a Realm that is unavailable with limit_exceeded"
        case.check("CS-7-1", declined.expect(False, expected, actual, "unavailable"))
    else:
        case.check("CS-4.1-11", came)


def _in_order_of_posting(rows: list[Row], messages: list[Message]) -> Expectation:
    by_event = {row.event_id: row for row in rows}
    ordered = ascending([by_event[message.event_id] for message in messages])
    return ordered or replace(ordered, expected="one member's messages in the order of posting")


def _one_chain(rows: list[Row]) -> Expectation:
    """The ledger has compared each row's predecessor."""
    if start := rows[0].position:
        expected = "each stream's own chain to start at position 0"
        return rows[0].misplaced(expected, f"a first Commit at position {start}")
    return unbroken(rows)


@scenario(
    vector="realm_streams", judges=["CS-6-1", "CS-6-2"], needs=["realms", "circles", "stream"]
)
async def independent_chains(case: StationCase) -> None:
    """Written to at once, a Realm and its Circles each keep a chain of their own, from 0."""
    ann, bob = await case.people("Ann", "Bob")
    realm = await case.realm(ann, bob)
    streams = [realm, *[await realm.circle(f"Circle {n}", ann, bob) for n in "AB"]]
    for stream in streams:
        await stream.post()
        await stream.post(by=bob)
    batches = await together(stream.post(3, by) for by in (ann, bob) for stream in streams)

    for stream in streams:
        rows = await history(ann, stream)
        case.check("CS-6-2", _one_chain(rows))
        for batch in (each for each in batches if each[0].stream is stream):
            given(shows(rows, batch, rows[-1].reply))
            case.check("CS-6-1", _in_order_of_posting(rows, batch))
    await given_windows(realm_feed(bob, realm), *streams)
