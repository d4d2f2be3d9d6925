"""Client Sync §1 and §12.3.3: a late member has a floor, and reads nothing below it."""

from contextlib import suppress

from stationcheck.arkret.registry import History
from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, first_broken, given
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.polling import Refused
from stationcheck.suites.station.actors.realms.commit_feed import CommitFeed
from stationcheck.suites.station.actors.realms.reads import (
    BACKWARD,
    FORWARD,
    Page,
    given_snapshot,
    history,
    rows_of,
    scan,
    walk,
)
from stationcheck.suites.station.actors.realms.streams import Realm, Stream
from stationcheck.suites.station.actors.realms.subscribing import given_windows, realm_feed
from stationcheck.suites.station.model.realms.rows import Row, expect_member, names_commit, stated


def _states_floor(page: Page, floor: int, truth: list[Row]) -> Expectation:
    is_true = page.floor.get("oldest_position") == floor
    expected = f"a readable_floor at position {floor}, where the rows end"
    at = ("readable_floor", "oldest_position") if page.floor else ("readable_floor",)
    return expect_member(page, is_true, expected, *at) and names_commit(
        truth, page, page.floor, "oldest_position", "floor_commit_id"
    )


async def _judge_floor(case: StationCase, reader: Device, realm: Realm, stream: Stream) -> int:
    truth = await history(stream.host, stream)
    pages = [await scan(reader, stream), await scan(reader, stream, BACKWARD, limit=1)]
    pages += await walk(reader, stream, BACKWARD, trusting=True)
    given(first_broken(page.accepted() for page in pages))
    given(pages[0].expect(bool(pages[0].rows), "rows", "none"))
    floor = min(row.position for row in rows_of(pages))
    # It is due on a page that touches it, and must be true on any other.
    for page in pages:
        if page.floor or floor in [row.position for row in page.rows]:
            case.require("CS-12.3.3-2", _states_floor(page, floor, truth))

    head = await given_snapshot(reader, realm)
    # A floor at the stream's start restricts nothing, so it may go without saying.
    told = head.floor_of(stream)
    expected = f"oldest_position {floor} for {stream.name}, as the scan gives"
    unsaid = (head.body, ("retention_and_history_floor", "stream_floors", "-"))
    same = head.expect(
        told.get("oldest_position", 0) == floor,
        expected,
        stated(told, "oldest_position") if told else "a snapshot with no floor for that stream",
        (told, ("oldest_position",)) if told else unsaid,
    )
    case.check("CS-12.3.3-3", same.after(pages[0].exchange))
    return floor


@scenario(
    vector="realm_streams",
    judges=lambda how: Demands(
        ("CS-12.3.3-2", "CS-12.3.3-3", "CS-1-3"),
        frozenset({"realms", "stream", "circles"} if how == "circle" else {"realms", "stream"}),
        may_fail=("CS-11-1", "CS-2-1"),
    ),
    variants=for_each("how", ("joined", "rejoined", "circle")),
)
async def readable_floor(case: StationCase, how: str) -> None:
    """A late member's floor is a Commit of the chain, the same everywhere, with nothing below."""
    founder, member = await case.people("the founder", "a late member")
    realm = await case.realm(founder, history=History.SINCE_JOIN)
    stream: Stream = realm
    following = None
    if how != "joined":
        await realm.join(member)
        await history(member, realm)
    if how == "rejoined":
        await realm.leave(member)
    if how == "circle":
        stream = await realm.circle("the Circle", founder)
        following = await CommitFeed(member, realm).start()
    await stream.post(4)
    await stream.join(member)
    await stream.post(3)

    await _judge_floor(case, founder, realm, stream)
    floor = await _judge_floor(case, member, realm, stream)
    for way in (FORWARD, BACKWARD):
        for bound in {None, 0, *(max(floor + step, 0) for step in (-2, 0, 1))}:
            await scan(member, stream, way, bound)
    await given_windows(realm_feed(member, realm, window_limit=100), stream)
    if following:
        with suppress(Refused):  # a new stream may call for a new cursor
            await following.pass_marker()
            await following.pass_marker()
