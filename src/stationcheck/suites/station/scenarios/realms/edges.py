"""What official vectors demand of windows, bases and the stream list, beyond our chapters."""

from stationcheck.arkret.official.ids import (
    NO_STARVATION,
    VIEW_INTEGRITY,
    WINDOW_BASIS,
    ZERO_WINDOW,
)
from stationcheck.arkret.protocol.cursor_form import LONGEST_TTL_MS
from stationcheck.arkret.registry import History, Op
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.jsondata import same_json
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.needs import BUCKETS
from stationcheck.suites.station.actors.realms.checks import first_window, lists_all, window_above
from stationcheck.suites.station.actors.realms.reads import (
    Discovered,
    discover,
    given_snapshot,
    history,
    snapshot,
)
from stationcheck.suites.station.actors.realms.streams import Realm
from stationcheck.suites.station.actors.realms.subscribing import realm_feed, windows_come
from stationcheck.suites.station.model.contrast import contrasting
from stationcheck.suites.station.model.realms.rows import names_head
from stationcheck.suites.station.model.realms.windows import Window

_VECTOR = "official_variants"


async def _empty_window(case: StationCase) -> Window | None:
    """Of a stream that has history. None, with the breach noted, if there is no such window."""
    founder = await case.device("the founder")
    realm = await case.realm(founder)
    await realm.post(2)
    truth, feed = await history(founder, realm), realm_feed(founder, realm, window_limit=0)
    await first_window(founder, realm, 1)
    if not case.expect(await windows_come(feed, [realm])):
        return None
    window = feed.realms.of(realm)[-1]
    case.expect(names_head(truth, window.bucket.frame, window.value))
    filled = next((bucket for bucket in feed.realms.buckets if bucket.rows), window.bucket)
    count, expected = len(feed.realms.rows), "no rows under window_limit 0"
    is_empty = filled.expect(not count, expected, f"{count} rows", "committed_events")
    return window if case.expect(is_empty) else None


@scenario(vector=_VECTOR, expects=ZERO_WINDOW, needs=BUCKETS)
async def zero_window(case: StationCase) -> None:
    """window_limit 0 gives the stream's head and a context, and no row."""
    if window := await _empty_window(case):
        has_context = window.is_preview or bool(window.basis)
        expected = "a basis, or preview_only true, under window_limit 0"
        case.expect(window.expect_start(has_context, expected))


@scenario(vector=_VECTOR, expects=ZERO_WINDOW, needs=BUCKETS)
async def zero_window_is_complete(case: StationCase) -> None:
    """A window of no rows is complete, and still says that there is history to read."""
    if window := await _empty_window(case):
        for name in ("complete", "limited"):
            expected = f"{name} true under window_limit 0, in a stream that has history"
            case.expect(window.expect_member(window.value.get(name) is True, expected, name))


@scenario(vector=_VECTOR, expects=ZERO_WINDOW, needs=BUCKETS)
async def limited_above_a_floor(case: StationCase) -> None:
    """History under a late member's floor neither sets `limited` nor clears it."""
    founder, member = await case.people("the founder", "a late member")
    realm = await case.realm(founder, history=History.SINCE_JOIN)
    await realm.post(2)
    await realm.join(member)
    await realm.post(2)
    rows = await history(member, realm)
    given(rows[0].expect(rows[0].position > 0, "a floor above 0", "0", "commit"))
    starts = []
    for limit in (len(rows) + 5, len(rows), 1):
        window, _ = await first_window(member, realm, limit)
        starts.append(window.begins)
        is_due = window.begins > rows[0].position
        flag, where = ("true", "above") if is_due else ("false", "at")
        expected = f"limited {flag} in a window that starts {where} the reader's floor"
        case.expect(window.expect_member(window.is_limited == is_due, expected, "limited"))
    if rows[0].position not in starts:
        case.recorder.expect_nothing("no window of the Station's reaches down to the floor")


async def _based_window(case: StationCase) -> tuple[Realm, Window] | None:
    founder = await case.device("the founder")
    realm = await case.realm(founder)
    await given_snapshot(founder, realm)
    window, _ = await window_above(founder, realm)
    if not window.basis:
        case.recorder.expect_nothing("the Station gives previews and no basis, as it may")
    return (realm, window) if window.basis else None


@scenario(vector=_VECTOR, expects=WINDOW_BASIS, needs=BUCKETS)
async def verified_window_start(case: StationCase) -> None:
    """A window of the Realm stream that has a basis is no preview."""
    if based := await _based_window(case):
        _, window = based
        expected = "a window that has a basis to be no preview"
        case.expect(window.expect_member(not window.is_preview, expected, "preview_only"))


@scenario(vector=_VECTOR, expects=WINDOW_BASIS, needs=[*BUCKETS, "gc"])
async def basis_after_its_cursor(case: StationCase) -> None:
    """A basis that has been collected after its cursor is realm_state_snapshot_unavailable."""
    if not (based := await _based_window(case)):
        return
    (realm, window), founder = based, based[0].host
    name = window.basis.get("snapshot_ref")
    given((await snapshot(founder, realm, str(name))).accepted())
    await case.collect(founder.account, after_ms=4 * LONGEST_TTL_MS)
    if (reply := await snapshot(founder, realm, str(name))).ok:
        case.recorder.expect_nothing("the Station keeps a basis beyond its cursor, as it may")
    else:
        code = "realm_state_snapshot_unavailable"
        case.expect(reply.expect(reply.code == code, f"{code} for a basis that has been collected"))


@scenario(vector=_VECTOR, expects=NO_STARVATION, needs=["realms", "circles"])
async def leaving_before_its_page(case: StationCase) -> None:
    """A Circle that the reader leaves between two pages of the stream list is on no later one."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member)
    circles = [await realm.circle(f"Circle {name}", founder, member) for name in "AB"]
    given(lists_all(await discover(member, realm), [realm, *circles]))
    first = await member.send(Request(Op.LIST_STREAMS, realm.id, query={"limit": 1}))
    given(first.accepted())
    later = [circle for circle in circles if not Discovered([first]).row_of(circle)]
    if not later or "next_cursor" not in first.body:
        case.recorder.expect_nothing("the list has no Circle beyond its first page")
        return
    await later[-1].leave(member)
    rest = await discover(member, realm, limit=1, cursor=first.body["next_cursor"])
    if rest.pages[0].is_refusal:  # §11.1 lets a change of visibility end the cursor
        rest = await discover(member, realm, limit=1)
    page, row = rest.row_of(later[-1]) or (rest.pages[-1], None)
    expected = "no entry for a Circle that the reader left after the first page"
    case.expect(page.accepted() and page.expect(not row, expected, "it still listed", (row, ())))


@scenario(vector=_VECTOR, expects=VIEW_INTEGRITY, needs=["realms", "circles"])
async def withheld_marker(case: StationCase) -> None:
    """A row without its Event has its Commit, the withheld marker, and nothing else."""
    founder, outsider = await case.people("the founder", "an outsider")
    realm = await case.realm(founder, outsider)
    await realm.circle("the private Circle", founder)
    await realm.post()
    withheld = [row for row in await history(outsider, realm) if not row.event]
    for row in withheld:
        due = {"commit": row.commit, "event_disclosure": {"status": "withheld"}}
        expected = "a withheld row of its commit and event_disclosure.status alone"
        closed = row.expect(same_json(row.value, due), expected, "a row of another shape")
        case.expect(closed or contrasting(closed, due, row.value))
    if not withheld:
        case.recorder.expect_nothing("the Station hid no Commit of the Realm stream")
