"""Client Sync §5.2: a window above position 0 has a basis, or is a preview."""

from stationcheck.arkret.registry import History
from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation, first_broken, given
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.needs import BUCKETS, WITH_CIRCLES
from stationcheck.suites.station.actors.realms.checks import first_window
from stationcheck.suites.station.actors.realms.reads import given_snapshot, history
from stationcheck.suites.station.actors.realms.subscribing import (
    given_windows,
    realm_feed,
    rows_come,
)
from stationcheck.suites.station.model.realms.windows import Window


def _start_of(window: Window, due: int) -> None:
    """A shorter window than was asked for is valid, but shows nothing here."""
    if window.start != due:
        reason = f"the window starts at position {window.start}, and the case needs one at {due}"
        raise Blocked(reason, window.bucket.frame.exchange)


def _has_no_basis(window: Window, where: str) -> Expectation:
    return window.expect_start(not window.basis, f"no basis in a window that starts {where}")


@scenario(vector="realm_snapshots", judges=["CS-5.2-4"], needs=WITH_CIRCLES)
async def window_from_genesis(case: StationCase) -> None:
    """A window that starts at position 0 has no basis and is no preview, whatever its siblings."""
    founder = await case.device("the founder")
    realm = await case.realm(founder)
    circle = await realm.circle("the Circle", founder)
    length = len(await history(founder, circle))
    for _ in range(2):
        window, _feed = await first_window(founder, circle, length + 1)
        _start_of(window, 0)
        case.check("CS-5.2-4", _has_no_basis(window, "at position 0"))
        expected = "a window that starts at position 0 to be no preview"
        case.check(
            "CS-5.2-4", window.expect_member(not window.is_preview, expected, "preview_only")
        )
        await given_snapshot(founder, realm)
        await realm.post(3)


@scenario(
    vector="realm_snapshots",
    judges=lambda in_circle: Demands(
        ("CS-5.2-5",), frozenset(WITH_CIRCLES if in_circle else BUCKETS)
    ),
    variants=for_each("in_circle", {"realm": False, "circle": True}),
)
async def window_from_floor(case: StationCase, in_circle: bool) -> None:
    """A window that starts at a floor above 0 is a preview, though others hold snapshots there."""
    founder, member = await case.people("the founder", "a late member")
    early_members = [member] if in_circle else []
    realm = await case.realm(founder, *early_members, history=History.SINCE_JOIN)
    stream = await realm.circle("the Circle", founder) if in_circle else realm
    await stream.post(2)
    await given_snapshot(founder, realm)
    await stream.join(member)
    floor = (await history(member, stream))[0].position
    if not floor and in_circle:
        case.recorder.not_applicable("CS-5.2-5", "a late member reads a Circle from its start")
        return
    if not floor:
        raise Blocked("under since_join, a late member's floor is still 0")

    first, _ = await first_window(member, stream, 100)
    _start_of(first, floor)
    await given_snapshot(member, realm)
    await stream.post()
    again, _ = await first_window(member, stream, 100)
    for window in (each for each in (first, again) if each.start == floor):
        expected = "preview_only true in a window that starts at the reader's floor"
        case.check("CS-5.2-5", window.expect_member(window.is_preview, expected, "preview_only"))
        case.check("CS-5.2-5", _has_no_basis(window, "at the reader's floor"))


@scenario(
    vector="realm_snapshots", judges=["CS-5.2-2", "CS-5.2-12", "CS-5.2-13"], needs=WITH_CIRCLES
)
async def window_above_genesis(case: StationCase) -> None:
    """Limited or not, first or later, each stream's window has its own basis or is a preview."""
    founder = await case.device("the founder")
    realm = await case.realm(founder)
    circle = await realm.circle("the Circle", founder)
    await circle.post(3)
    await realm.post()
    await given_snapshot(founder, realm)
    # Two rows above the snapshot in one stream, and three in the other.
    await realm.post(2)
    await circle.post(3)

    feed = await given_windows(realm_feed(founder, realm, window_limit=2), realm, circle)
    first = [feed.realms.openings(stream)[0] for stream in (realm, circle)]
    given(feed.expect(all(window.start for window in first), "rows in each window", "none"))
    for window in first:
        either = window.is_preview or bool(window.basis)
        expected = "a window_start_basis or preview_only true, in a window above position 0"
        case.check("CS-5.2-12", window.expect_start(either, expected))
    for count in (1, 5):
        for stream in (realm, circle):
            given(await rows_come(feed, (await stream.post(count))[-1:]))
    from_one, _ = await first_window(founder, circle, len(await history(founder, circle)) - 1)

    windows = [each for s in (realm, circle) for each in feed.realms.openings(s) if each.start]
    windows += [from_one] if from_one.start else []
    case.check("CS-5.2-13", first_broken(each.is_anchored_or_preview() for each in windows))
    displayed = [each for each in windows if "state_at_window_start" in each.bucket.value]
    why = ", as the bucket's state_at_window_start is no basis"
    case.check("CS-5.2-2", first_broken(each.is_anchored_or_preview(why) for each in displayed))
    if not displayed:
        case.recorder.not_applicable("CS-5.2-2", "the Station sends no state_at_window_start")
