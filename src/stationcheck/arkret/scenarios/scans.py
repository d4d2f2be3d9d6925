"""Client Sync §5.2, §6, §7 and §12.3.3: each stream is one chain, scanned down to a floor."""

from itertools import pairwise
from math import ceil

from stationcheck.arkret.actors.case import StationCase
from stationcheck.arkret.actors.devices import Device, given
from stationcheck.arkret.actors.realms.reads import (
    BACKWARD,
    FORWARD,
    MOST_ROWS,
    Direction,
    Page,
    given_snapshot,
    history,
    rows_of,
    scan,
    walk,
)
from stationcheck.arkret.actors.realms.rows import (
    Row,
    ascending,
    first_broken,
    names_commit,
    unbroken,
)
from stationcheck.arkret.actors.realms.streams import Message, Realm, shows, traces_of, untold
from stationcheck.arkret.actors.realms.subscribing import given_windows, realm_feed, rows_come
from stationcheck.arkret.actors.stream_monitors import MIB
from stationcheck.arkret.registry import History
from stationcheck.engine.endings import Blocked
from stationcheck.engine.recorder import Expectation
from stationcheck.engine.responses import LARGE_ANSWER_BYTES, Oversized
from stationcheck.engine.scenario import Demands, scenario
from stationcheck.engine.waiting import together

_CLAUSE_OF = {FORWARD: "CS-5.2-20", BACKWARD: "CS-5.2-19"}
_LARGEST_TEXT = 1_000_000


def _says_when_cut(pages: list[Page], limit: int) -> Expectation:
    within = (
        page.expect(len(page.rows) <= limit, f"at most {limit} rows", str(len(page.rows)))
        for page in pages
    )
    flagged = (
        page.expect(page.truncated, "truncated true, as more rows follow", "it not to be")
        for page, following in pairwise(pages)
        if {row.position for row in following.rows} - {row.position for row in page.rows}
    )
    return first_broken((*within, *flagged))


def _each_once(pages: list[Page]) -> Expectation:
    """A bound is exclusive, so a page never repeats the one before."""
    return first_broken(
        row.expect(False, "only rows beyond the bound", f"position {row.position} again", "commit")
        for earlier, page in pairwise(pages)
        for row in page.rows
        if row.position in {each.position for each in earlier.rows}
    )


def _reaches(pages: list[Page], floor: int) -> Expectation:
    lowest = min((row.position for row in rows_of(pages)), default=None)
    held = lowest is not None and lowest <= floor
    return pages[-1].expect(held, f"rows down to position {floor}", f"{lowest} as the lowest")


def _stated_floor(pages: list[Page]) -> int | None:
    stated = (page.floor.get("oldest_position") for page in pages)
    return next((position for position in stated if isinstance(position, int)), None)


@scenario(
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
        case.check("CS-7-2", _says_when_cut(pages, limit))
        case.require(clause, shows(rows, readable, pages[-1]) and unbroken(rows))
        case.check(clause, _each_once(pages))
        if floor is not None:
            case.check(clause, _reaches(pages, floor))
        return len(rows)

    total = await judge_walk(MOST_ROWS)
    for limit in (total - 1, 3):
        await judge_walk(limit)


@scenario(judges=["CS-7-2"], may_fail=["CS-4.1-11"], needs=["realms", "stream"])
async def long_messages(case: StationCase) -> None:
    """More than 16 MiB of messages come in scan pages and frames that are bounded in bytes."""
    size = min(case.connection.limit("max_message_bytes"), _LARGEST_TEXT)
    count = ceil((LARGE_ANSWER_BYTES + MIB // 4) / size)
    if count > MOST_ROWS // 2:
        raise Blocked(f"messages of {size} bytes are too short to fill a page of the scan")
    founder = await case.device("the founder")
    realm, messages = await case.realm(founder), list[Message]()
    while len(messages) < count:
        messages += await realm.post(_LARGEST_TEXT // size, size=size)

    try:
        pages = await walk(founder, realm)
    except Oversized as whole:
        unbounded = Expectation(False, "a page bounded in bytes", "over 16 MiB", whole.evidence)
        case.require("CS-7-2", unbounded)
    given(first_broken(page.accepted() for page in pages))
    case.check("CS-7-2", _says_when_cut(pages, MOST_ROWS))
    case.check("CS-7-2", shows(rows_of(pages), messages, pages[-1]))
    case.check("CS-4.1-11", await rows_come(realm_feed(founder, realm), messages[-1:]))


def _in_order_of_posting(rows: list[Row], messages: list[Message]) -> Expectation:
    by_event = {row.event_id: row for row in rows}
    return ascending([by_event[message.event_id] for message in messages])


def _one_chain(rows: list[Row]) -> Expectation:
    """The ledger has compared each row's predecessor."""
    first = rows[0]
    return first.expect(first.position == 0, "position 0 first", str(first.position)) and unbroken(
        rows
    )


@scenario(judges=["CS-6-1", "CS-6-2"], needs=["realms", "circles", "stream"])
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


async def _late_member(case: StationCase, rejoins: bool) -> tuple[Realm, Device, list[Message]]:
    """Also returns the messages that the member was not there for."""
    founder, member = await case.people("the founder", "a late member")
    realm = await case.realm(founder, history=History.SINCE_JOIN)
    if rejoins:
        await realm.join(member)
        await history(member, realm)
        await realm.leave(member)
    missed = await realm.post(3)
    await realm.join(member)
    await realm.post(3)
    return realm, member, missed


@scenario(
    judges=["CS-12.3.3-2", "CS-12.3.3-3", "CS-1-3"],
    may_fail=["CS-11-1"],
    needs=["realms", "stream"],
    variants={"joined": {"rejoins": False}, "rejoined": {"rejoins": True}},
)
async def readable_floor(case: StationCase, rejoins: bool) -> None:
    """A late member's floor is a Commit of the chain, the same everywhere, with nothing below."""
    realm, member, missed = await _late_member(case, rejoins)
    truth = await history(realm.host, realm)
    await given_snapshot(realm.host, realm)

    for reader in (member, realm.host):
        pages = [
            await scan(reader, realm),
            (await walk(reader, realm, BACKWARD, trusting=True))[-1],
        ]
        given(first_broken(page.accepted() for page in pages))
        floor = min((row.position for row in rows_of(pages)), default=None)
        for page in (page for page in pages if floor in [row.position for row in page.rows]):
            stated, at = page.floor.get("oldest_position"), (page.body, ("readable_floor",))
            expected = f"a readable_floor at position {floor}, where the rows end"
            case.require("CS-12.3.3-2", page.expect(stated == floor, expected, str(stated), at))
            commit_id = page.floor.get("floor_commit_id")
            case.check("CS-12.3.3-2", names_commit(truth, floor, commit_id, page, page.floor))
        given(pages[0].expect(floor is not None, "rows", "none"))

        head = await given_snapshot(reader, realm)
        said, at = head.floor_of(realm), (head.body, ("retention_and_history_floor",))
        # A floor at the stream's start restricts nothing, so it may go without saying.
        same = said.get("oldest_position", 0) == floor
        expected = f"oldest_position {floor}, as the scan gives"
        case.check("CS-12.3.3-3", head.expect(same, expected, str(said.get("oldest_position")), at))
    await _nothing_below(case, realm, member, missed)


async def _nothing_below(
    case: StationCase, realm: Realm, member: Device, missed: list[Message]
) -> None:
    floor = (await history(member, realm))[0].position
    bounds = {FORWARD: (None, 0, max(floor - 2, 0)), BACKWARD: (None, floor, floor + 1)}
    pages = [await scan(member, realm, way, at) for way, ats in bounds.items() for at in ats]
    what = "a message from before the member joined"
    case.check("CS-1-3", untold(traces_of(missed), pages, what))
    case.check("CS-1-3", _none_below(rows_of(pages), floor))
    case.check(
        "CS-1-3", untold([m.text for m in missed], [await given_snapshot(member, realm)], what)
    )

    feed = await given_windows(realm_feed(member, realm, window_limit=100), realm)
    case.check("CS-11-1", untold([m.text for m in missed], feed.realms.frames, what))
    case.check("CS-11-1", _none_below(feed.realms.rows, floor))


def _none_below(rows: list[Row], floor: int) -> Expectation:
    return first_broken(
        row.expect(False, f"no Commit below the floor, {floor}", str(row.position), "commit")
        for row in rows
        if row.position < floor
    )
