"""Client Sync §5.2: a window above position 0 has a basis that can be verified, or is a preview."""

from stationcheck.arkret.actors.case import StationCase
from stationcheck.arkret.actors.devices import Device, given
from stationcheck.arkret.actors.feed import Feed, Refused
from stationcheck.arkret.actors.realms.buckets import Window
from stationcheck.arkret.actors.realms.reads import Snapshot, given_snapshot, history, snapshot
from stationcheck.arkret.actors.realms.rows import Row, first_broken, key_of, names_commit
from stationcheck.arkret.actors.realms.streams import Realm, Stream, untold
from stationcheck.arkret.actors.realms.subscribing import given_windows, realm_feed, rows_come
from stationcheck.arkret.protocol.signed_objects import SNAPSHOT
from stationcheck.arkret.registry import History
from stationcheck.arkret.scenarios.buckets import WITH_CIRCLES
from stationcheck.engine.endings import Blocked
from stationcheck.engine.recorder import Expectation
from stationcheck.engine.scenario import scenario
from stationcheck.jsondata import elements, members, same_json

_BUCKETS = ("realms", "stream")
_NO_BASIS = "the Station gives previews and no basis, as it may"
_MARGIN_MS = 120_000


async def _window(reader: Device, stream: Stream, limit: int) -> tuple[Window, Feed]:
    feed = await given_windows(realm_feed(reader, stream, window_limit=limit), stream)
    return feed.realms.openings(stream)[0], feed


def _start_of(window: Window, due: int) -> None:
    """A shorter window than was asked for is lawful, but shows nothing here."""
    if window.start != due:
        reason = f"the window starts at position {window.start}, and the case needs one at {due}"
        raise Blocked(reason, window.bucket.frame.exchange)


def _has_no_basis(window: Window, why: str) -> Expectation:
    return window.expect(not window.basis, f"no basis {why}", "one", "window_start_basis")


def _is_vouched_for(window: Window) -> Expectation:
    """Whether the basis holds is judged where it is fetched."""
    anchored = window.start is not None and window.basis.get("anchor_position") == window.start - 1
    expected = f"preview_only true, or a basis anchored just below position {window.start}"
    actual = "a basis anchored elsewhere" if window.basis else "neither"
    return window.expect(window.is_preview or anchored, expected, actual, "preview_only")


@scenario(judges=["CS-5.2-4"], needs=WITH_CIRCLES)
async def window_from_genesis(case: StationCase) -> None:
    """A window that starts at position 0 has no basis and is no preview, whatever its siblings."""
    founder = await case.device("the founder")
    realm = await case.realm(founder)
    circle = await realm.circle("the Circle", founder)
    length = len(await history(founder, circle))
    for _ in range(2):
        window, _feed = await _window(founder, circle, length + 1)
        _start_of(window, 0)
        case.check("CS-5.2-4", _has_no_basis(window, "at position 0"))
        expected = "no preview at position 0"
        case.check(
            "CS-5.2-4", window.expect(not window.is_preview, expected, "one", "preview_only")
        )
        await given_snapshot(founder, realm)
        await realm.post(3)


@scenario(judges=["CS-5.2-5"], needs=_BUCKETS)
async def window_from_floor(case: StationCase) -> None:
    """A window that starts at a floor above 0 is a preview, though others hold snapshots there."""
    founder, member = await case.people("the founder", "a late member")
    realm = await case.realm(founder, history=History.SINCE_JOIN)
    await realm.post(2)
    await given_snapshot(founder, realm)
    await realm.join(member)
    floor = (await history(member, realm))[0].position
    if not floor:
        raise Blocked("under since_join, a late member's floor is still 0")

    first, _ = await _window(member, realm, 100)
    _start_of(first, floor)
    await given_snapshot(member, realm)
    await realm.post()
    again, _ = await _window(member, realm, 100)
    for window in (each for each in (first, again) if each.start == floor):
        expected = "preview_only true at the floor"
        case.check("CS-5.2-5", window.expect(window.is_preview, expected, "none", "preview_only"))
        case.check("CS-5.2-5", _has_no_basis(window, "at the floor"))


@scenario(judges=["CS-5.2-2", "CS-5.2-12", "CS-5.2-13"], needs=WITH_CIRCLES)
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
        expected = "a window_start_basis or preview_only true"
        case.check("CS-5.2-12", window.expect(either, expected, "neither", "preview_only"))
    for stream in (realm, circle):
        given(await rows_come(feed, await stream.post()))

    windows = [each for s in (realm, circle) for each in feed.realms.openings(s) if each.start]
    case.check("CS-5.2-13", first_broken(map(_is_vouched_for, windows)))
    displayed = [each for each in windows if "state_at_window_start" in each.bucket.value]
    case.check("CS-5.2-2", first_broken(map(_is_vouched_for, displayed)))
    if not displayed:
        case.recorder.not_applicable("CS-5.2-2", "the Station sends no state_at_window_start")


async def _window_above(reader: Device, stream: Stream) -> tuple[Window, Feed]:
    """Starts just above the stream's present head, where a Station is likeliest to give a basis."""
    anchor = (await history(reader, stream))[-1].position
    await stream.post(2)
    return await _window(reader, stream, (await history(reader, stream))[-1].position - anchor)


async def _cited(reader: Device, realm: Realm, window: Window) -> Snapshot:
    return await snapshot(reader, realm, str(window.basis.get("snapshot_ref")))


def _is_the_original(case: StationCase, fetched: Snapshot, window: Window) -> Expectation:
    ref, named = window.basis.get("snapshot_ref"), fetched.body.get("snapshot_id")
    return (
        fetched.expect(fetched.ok, "the snapshot that the window's basis names")
        and fetched.expect(
            named == ref, f"snapshot {ref}", str(named), (fetched.body, ("snapshot_id",))
        )
        and case.wire.ledger.signed(SNAPSHOT, fetched.body, fetched)
    ).after(window.bucket.frame.exchange)


def _binds(window: Window, stream: Stream, truth: list[Row], cited: Snapshot) -> Expectation:
    basis, frame, head = window.basis, window.bucket.frame, cited.head_of(stream)
    anchor = basis.get("anchor_position")
    below = truth[-1].position if window.start is None else window.start - 1
    return names_commit(
        truth, anchor, basis.get("anchor_commit_ref"), frame, basis
    ) and first_broken(
        frame.expect(
            same_json(basis.get(name), due),
            f"{name} {due}, {why}",
            str(basis.get(name)),
            (basis, (name,)),
        )
        for name, due, why in (
            ("anchor_position", below, "just below the window"),
            ("anchor_position", head.get("stream_position"), "the snapshot's head"),
            ("anchor_commit_ref", head.get("commit_id"), "the snapshot's head"),
            ("governance_generation", cited.body.get("governance_generation"), "the snapshot's"),
        )
    )


def _dependencies_hold(window: Window, truths: dict[str, list[Row]]) -> Expectation:
    frame = window.bucket.frame
    for ref in map(members, elements(window.basis.get("accepted_dependency_refs"))):
        due = (ref.get("stream_position"), ref.get("commit_id"), ref.get("event_id"))
        rows = truths.get(key_of(ref))  # it may lie in a stream that we do not read
        if rows and due not in [(row.position, row.id, row.event_id) for row in rows]:
            return frame.expect(False, "a dependency on an accepted Commit", "none such", (ref, ()))
    return frame.expect(True, "", "")


@scenario(judges=["CS-5.2-3", "CS-5.2-7"], needs=WITH_CIRCLES)
async def basis_can_be_verified(case: StationCase) -> None:
    """A basis names the prefix below its window, and a snapshot that outlasts the moving head."""
    phone, laptop = await case.devices("phone", "laptop")
    realm = await case.realm(phone)
    circle = await realm.circle("the Circle", phone)
    await circle.post()
    await realm.post()

    offered = False
    for stream in (realm, circle):
        issued = await given_snapshot(phone, realm)
        window, _ = await _window_above(phone, stream)
        if not window.basis:
            continue
        offered = True
        truths = {each.key: await history(phone, each) for each in (realm, circle)}
        for _ in range(3):
            await stream.post()
            await given_snapshot(phone, realm)
        for reader in (phone, laptop):
            cited = await _cited(reader, realm, window)
            case.require("CS-5.2-7", _is_the_original(case, cited, window))
            if issued.body.get("snapshot_id") == cited.body["snapshot_id"]:
                same = same_json(issued.body, cited.body)
                case.check("CS-5.2-7", cited.expect(same, "the object as it was issued", "another"))
        case.check("CS-5.2-3", _binds(window, stream, truths[stream.key], cited))
        case.check("CS-5.2-3", _dependencies_hold(window, truths))
    for clause in () if offered else ("CS-5.2-3", "CS-5.2-7"):
        case.recorder.not_applicable(clause, _NO_BASIS)


@scenario(judges=["CS-5.2-6"], needs=_BUCKETS)
async def basis_is_the_readers_own(case: StationCase) -> None:
    """A late member's basis is a snapshot issued to that member, and not under its floor."""
    founder, member = await case.people("the founder", "a late member")
    realm = await case.realm(founder, history=History.SINCE_JOIN)
    await realm.join(member)
    await realm.post(2)
    floor, offered = (await history(member, realm))[0].position, False

    for holders in ([founder], [member, founder]):
        issued = [await given_snapshot(holder, realm) for holder in holders]
        window, _ = await _window_above(member, realm)
        if not window.basis:
            continue
        offered = True
        foreign = window.basis.get("snapshot_ref") == issued[-1].body.get("snapshot_id")
        expected = "a snapshot that was issued to the reader"
        at = ("window_start_basis", "snapshot_ref")
        case.require("CS-5.2-6", window.expect(not foreign, expected, "the founder's", *at))
        cited = await _cited(member, realm, window)
        given(cited.accepted())
        head = cited.head_of(realm).get("stream_position")
        above = isinstance(head, int) and head >= floor
        case.check("CS-5.2-6", cited.expect(above, f"a head at {floor} or above", str(head)))
    if not offered:
        case.recorder.not_applicable("CS-5.2-6", _NO_BASIS)


@scenario(judges=["CS-5.2-10"], may_fail=["CS-1-3"], needs=WITH_CIRCLES)
async def basis_no_longer_disclosable(case: StationCase) -> None:
    """A snapshot that shows a Circle which the reader has left is no basis, unless it is served."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member)
    circle = await realm.circle("the Circle", founder, member)
    await realm.post()
    await given_snapshot(member, realm)
    control, _ = await _window_above(member, realm)
    if control.basis:
        given((await _cited(member, realm, control)).accepted())

    await given_snapshot(member, realm)
    await circle.leave(member)
    later = await circle.post()
    window, _ = await _window_above(member, realm)
    if not window.basis:
        expected = "preview_only true, for want of a basis"
        held = window.is_preview or not window.start
        case.check("CS-5.2-10", window.expect(held, expected, "none", "preview_only"))
        return
    cited = await _cited(member, realm, window)
    expected = "a preview with no basis, or a basis that the reader can fetch"
    case.check("CS-5.2-10", cited.expect(cited.ok, expected).after(window.bucket.frame.exchange))
    case.check("CS-1-3", untold(later[0].traces, [cited], "the Circle since the reader left"))


@scenario(judges=["CS-5.2-8"], needs=[*_BUCKETS, "clock"])
async def basis_lasts_as_its_cursor(case: StationCase) -> None:
    """A basis can be fetched until its cursor expires, though the snapshot itself is older."""
    lifetime = case.connection.limit("cursor_ttl_ms")
    founder = await case.device("the founder")
    aged, fresh = await case.realm(founder), await case.realm(founder)
    anchor = (await history(founder, aged))[-1].position
    await given_snapshot(founder, aged)
    await aged.post(2)

    founder = await case.after_clock_jump(lifetime // 2, founder)
    await given_snapshot(founder, fresh)
    length = (await history(founder, aged))[-1].position - anchor
    opened = [
        (aged, *await _window(founder, aged, length)),
        (fresh, *await _window_above(founder, fresh)),
    ]
    based = [(realm, window, feed) for realm, window, feed in opened if window.basis]
    if not based:
        case.recorder.not_applicable("CS-5.2-8", _NO_BASIS)
        return
    for realm, window, _ in based:
        given(_is_the_original(case, await _cited(founder, realm, window), window))

    founder = await case.after_clock_jump(max(lifetime - _MARGIN_MS, lifetime // 2), founder)
    await given_snapshot(founder, fresh)
    for realm, window, feed in based:
        kept = _is_the_original(case, await _cited(founder, realm, window), window)
        if not kept:
            await _given_resumable(feed.fork(founder))
        case.check("CS-5.2-8", kept)


async def _given_resumable(feed: Feed) -> None:
    try:
        await feed.drain()
    except Refused as refusal:
        reason = f"the cursor did not last for limits.cursor_ttl_ms: {refusal.summary}"
        raise Blocked(reason, refusal.reply.exchange) from None
