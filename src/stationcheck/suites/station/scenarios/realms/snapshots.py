"""Client Sync §5.2: a basis names the very prefix below its window, and can be fetched."""

from itertools import product

from stationcheck.arkret.protocol.signed_objects import SNAPSHOT
from stationcheck.arkret.registry import History
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation, first_broken, given
from stationcheck.engine.verdicts.records import Observation
from stationcheck.jsondata import elements, members, same_json, show_json
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.needs import BUCKETS, WITH_CIRCLES
from stationcheck.suites.station.actors.polling import Refused
from stationcheck.suites.station.actors.realms.checks import first_window, naming, window_above
from stationcheck.suites.station.actors.realms.reads import (
    Snapshot,
    given_snapshot,
    history,
    snapshot,
)
from stationcheck.suites.station.actors.realms.streams import Realm, Stream
from stationcheck.suites.station.actors.realms.subscribing import given_windows, realm_feed
from stationcheck.suites.station.model.realms.rows import (
    Row,
    expect_member,
    key_of,
    names_commit,
    stated,
)
from stationcheck.suites.station.model.realms.snapshots import is_as_issued
from stationcheck.suites.station.model.realms.windows import Window

_NO_BASIS = "the Station gives previews and no basis, as it may"
_MARGIN_MS = 120_000
_LATER_SNAPSHOTS = 20
_MAY_BE_LEFT_OUT = ("circle", "sidecar", "message_revision")  # by the chapter on snapshots


async def _cited(reader: Device, realm: Realm, window: Window) -> Snapshot:
    return await snapshot(reader, realm, str(window.basis.get("snapshot_ref")))


def _is_the_original(case: StationCase, fetched: Snapshot, window: Window) -> Expectation:
    ref, named = window.basis.get("snapshot_ref"), fetched.body.get("snapshot_id")
    return (
        fetched.expect(fetched.ok, "the snapshot that the window's basis names")
        and expect_member(fetched, named == ref, f"the snapshot named, {ref}", "snapshot_id")
        and case.wire.ledger.signed(SNAPSHOT, fetched.body, fetched)
    ).after(window.bucket.frame.exchange)


def _binds(window: Window, stream: Stream, truth: list[Row], cited: Snapshot) -> Expectation:
    basis, frame, head = window.basis, window.bucket.frame, cited.head_of(stream)
    below = truth[-1].position if window.start is None else window.start - 1
    return names_commit(
        truth, frame, basis, "anchor_position", "anchor_commit_ref"
    ) and first_broken(
        frame.expect(
            same_json(basis.get(name), due),
            f"{name} {due}, {why}",
            stated(basis, name),
            (basis, (name,)),
        ).after(cited.exchange)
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
            expected = "each of accepted_dependency_refs to name an accepted Commit"
            actual = "one that matches no row of its stream"
            return rows[-1].precedes(frame.expect(False, expected, actual, (ref, ())))
    return frame.expect(True, "", "")


async def _basis_at_once(
    case: StationCase, realm: Realm, stream: Stream
) -> tuple[Window, Snapshot]:
    """What a basis binds can still be judged where the Station has let an older one go."""
    await given_snapshot(realm.host, realm)
    window, _ = await window_above(realm.host, stream)
    if not window.basis:
        case.recorder.end("CS-5.2-7")
    cited = await _cited(realm.host, realm, window)
    case.require("CS-5.2-7", _is_the_original(case, cited, window))
    return window, cited


@scenario(vector="realm_snapshots", judges=["CS-5.2-3", "CS-5.2-7"], needs=WITH_CIRCLES)
async def basis_can_be_verified(case: StationCase) -> None:
    """A basis names the prefix below its window, and a snapshot that outlasts the moving head."""
    phone, laptop = await case.devices("phone", "laptop")
    realm = await case.realm(phone, leaver := await case.device("a leaver"))
    circle = await realm.circle("the Circle", phone)
    await circle.post()
    await realm.post()

    offered = False
    for stream in (realm, circle):
        issued = await given_snapshot(phone, realm)
        window, _ = await window_above(phone, stream)
        if not window.basis:
            continue
        offered = True
        truths = {each.key: await history(phone, each) for each in (realm, circle)}
        if stream is realm:
            await realm.leave(leaver)
        for _ in range(_LATER_SNAPSHOTS):
            await stream.post()
            await given_snapshot(phone, realm)
        for reader in (phone, laptop):
            cited = await _cited(reader, realm, window)
            if not case.check("CS-5.2-7", _is_the_original(case, cited, window)):
                window, cited = await _basis_at_once(case, realm, stream)
                truths = {each.key: await history(phone, each) for each in (realm, circle)}
                break
            if issued.body.get("snapshot_id") == cited.body["snapshot_id"]:
                case.check("CS-5.2-7", is_as_issued(cited, issued))
        case.check("CS-5.2-3", _binds(window, stream, truths[stream.key], cited))
        case.check("CS-5.2-3", _dependencies_hold(window, truths))
    if not offered:
        for clause in ("CS-5.2-3", "CS-5.2-7"):
            case.recorder.not_applicable(clause, _NO_BASIS)


def _holds_state_at_anchor(cited: Snapshot, joined: str, truth: list[Row]) -> Expectation:
    """The membership that held at the anchor, and nothing from later."""
    revisions = [
        (result, members(result.get("revision")).get("stream_position"))
        for result in map(members, cited.results)
        if key_of(result, "source_stream_ref") == truth[0].stream
    ]
    anchor = max(row.position for row in truth)
    join = next((row.position for row in truth if row.event_id == joined), None)
    for result, position in revisions:
        if isinstance(position, int) and position > anchor:
            expected = f"the state as of the anchor, position {anchor}"
            at = (result, ("revision", "stream_position"))
            return cited.expect(False, expected, f"a result from position {position}", at)
    kept = join in [position for _, position in revisions]
    expected = f"the membership from position {join}, which held at the anchor"
    entries = (cited.body, ("current_state_entries", "-"))
    return cited.expect(kept, expected, "a snapshot with no result from that Commit", entries)


@scenario(vector="realm_snapshots", judges=["CS-5.2-3"], needs=WITH_CIRCLES)
async def basis_across_a_change(case: StationCase) -> None:
    """Whatever basis is offered, unasked or beside an older snapshot, holds its anchor's state."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder)
    circle = await realm.circle("the Circle", founder)
    joined = await realm.join(member)
    listed = await given_snapshot(founder, realm)
    await circle.post(5)
    await realm.post(3)
    await realm.leave(member)

    feed = await given_windows(realm_feed(founder, realm, window_limit=2), realm, circle)
    based = [(s, w) for s in (realm, circle) for w in feed.realms.openings(s) if w.basis]
    if not based:
        case.recorder.not_applicable("CS-5.2-3", _NO_BASIS)
    for stream, window in based:
        cited, truth = await _cited(founder, realm, window), await history(founder, stream)
        given(cited.accepted())
        case.require("CS-5.2-3", _binds(window, stream, truth, cited))
        prefix = [row for row in truth if row.position <= window.basis["anchor_position"]]
        # Only if the Station's snapshots list memberships, and this one lies within the prefix.
        if (
            stream is realm
            and len(prefix) < len(truth)
            and _holds_state_at_anchor(listed, joined, prefix)
        ):
            case.check("CS-5.2-3", _holds_state_at_anchor(cited, joined, prefix))


@scenario(vector="realm_snapshots", judges=["CS-5.2-8"], needs=[*BUCKETS, "restart"])
async def basis_outlives_restart(case: StationCase) -> None:
    """As long as its cursor outlives a restart, so does a basis."""
    founder = await case.device("the founder")
    realm = await case.realm(founder)
    await given_snapshot(founder, realm)
    window, feed = await window_above(founder, realm)
    if not window.basis:
        case.recorder.not_applicable("CS-5.2-8", _NO_BASIS)
        return
    given(_is_the_original(case, await _cited(founder, realm, window), window))

    await case.restart()
    kept = _is_the_original(case, await _cited(founder, realm, window), window)
    if not kept:
        await _given_resumable(feed)
    case.check("CS-5.2-8", naming("a cursor that has outlived a restart", kept))


def _reaches_floor(cited: Snapshot, stream: Stream, floor: int) -> Expectation:
    head = cited.head_of(stream)
    expected = f"a basis whose head is at the reader's floor, position {floor}, or above"
    if not head:
        heads = (cited.body, ("visible_stream_heads", "-"))
        return cited.expect(False, expected, "no head for the window's stream", heads)
    above = isinstance(position := head.get("stream_position"), int) and position >= floor
    at = (head, ("stream_position",))
    return cited.expect(above, expected, stated(head, "stream_position"), at)


@scenario(vector="realm_snapshots", judges=["CS-5.2-6"], needs=BUCKETS)
async def basis_is_the_readers_own(case: StationCase) -> None:
    """A late member's basis is a snapshot issued to that member, and not under its floor."""
    founder, member = await case.people("the founder", "a late member")
    realm = await case.realm(founder, history=History.SINCE_JOIN)
    await realm.join(member)
    await realm.post(2)
    floor, offered = (await history(member, realm))[0].position, False

    for holders in ([founder], [member, founder]):
        issued = [await given_snapshot(holder, realm) for holder in holders]
        window, _ = await window_above(member, realm)
        if not window.basis:
            continue
        offered = True
        cited = await _cited(member, realm, window)
        foreign = window.basis.get("snapshot_ref") == issued[-1].body.get("snapshot_id") or (
            not cited.ok and (await _cited(founder, realm, window)).ok
        )
        expected = "a snapshot that was issued to the reader"
        at = ("window_start_basis", "snapshot_ref")
        own = window.expect(not foreign, expected, "one that was issued to the founder", *at)
        case.require("CS-5.2-6", own.after(issued[-1].exchange))
        given(cited.accepted())
        case.check("CS-5.2-6", _reaches_floor(cited, realm, floor))
    if not offered:
        case.recorder.not_applicable("CS-5.2-6", _NO_BASIS)


@scenario(vector="realm_snapshots", judges=["CS-5.2-10"], may_fail=["CS-1-3"], needs=WITH_CIRCLES)
async def basis_no_longer_disclosable(case: StationCase) -> None:
    """A snapshot that shows a Circle which the reader has left is no basis, unless it is served."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member)
    circle = await realm.circle("the Circle", founder, member)
    await realm.post()
    await given_snapshot(member, realm)
    control, _ = await window_above(member, realm)
    if control.basis:
        given((await _cited(member, realm, control)).accepted())

    await given_snapshot(member, realm)
    await circle.leave(member)
    await circle.post()
    window, _ = await window_above(member, realm)
    if not window.basis:
        expected = "preview_only true, for want of a basis"
        held = window.is_preview or not window.start
        case.check("CS-5.2-10", window.expect_member(held, expected, "preview_only"))
        return
    cited = await _cited(member, realm, window)
    expected = "a preview with no basis, or a basis that the reader can fetch"
    case.check("CS-5.2-10", cited.expect(cited.ok, expected).after(window.bucket.frame.exchange))


@scenario(vector="realm_snapshots", judges=["CS-5.2-8"], needs=[*BUCKETS, "clock"])
async def basis_lasts_as_its_cursor(case: StationCase) -> None:
    """A basis can be fetched until its cursor expires, though the snapshot itself is older."""
    lifetime = case.connection.limit("cursor_ttl_ms")
    founder = await case.device("the founder")
    aged, fresh = await case.realm(founder), await case.realm(founder)
    anchor = (await history(founder, aged))[-1].position
    await given_snapshot(founder, aged)
    await aged.post(2)
    length = (await history(founder, aged))[-1].position - anchor
    await first_window(founder, aged, length)  # a basis of its own is issued only when cited

    await case.advance_clock(lifetime // 2)
    await given_snapshot(founder, fresh)
    opened = [
        (aged, *await first_window(founder, aged, length)),
        (fresh, *await window_above(founder, fresh)),
    ]
    based = [(realm, window, feed) for realm, window, feed in opened if window.basis]
    if not based:
        case.recorder.not_applicable("CS-5.2-8", _NO_BASIS)
        return
    for realm, window, _ in based:
        given(_is_the_original(case, await _cited(founder, realm, window), window))

    await case.advance_clock(max(lifetime - _MARGIN_MS, lifetime // 2))
    await given_snapshot(founder, fresh)
    for realm, window, feed in based:
        kept = _is_the_original(case, await _cited(founder, realm, window), window)
        if not kept:
            await _given_resumable(feed.fork(founder))
        case.check("CS-5.2-8", naming("a cursor that has not yet expired", kept))


def _own_selectors(held: Snapshot, stream: Stream) -> set[str]:
    results = (each for each in map(members, held.results))
    own = (each for each in results if key_of(each, "source_stream_ref") == stream.key)
    selectors = (members(each.get("selector")) for each in own)
    return {show_json(each) for each in selectors if each.get("kind") not in _MAY_BE_LEFT_OUT}


@scenario(vector="realm_snapshots", judges=["CS-5.2-22", "CS-5.2-23"], needs=WITH_CIRCLES)
async def basis_is_a_snapshot_of_its_own(case: StationCase) -> None:
    """Each reader's basis is signed for that reader and stream, with all the stream's selectors."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member)
    circle, offered = await realm.circle("the Circle", founder, member), False
    for reader, stream in product((founder, member), (realm, circle)):
        whole = await given_snapshot(reader, realm)
        window, _ = await window_above(reader, stream)
        if not window.basis:
            continue
        offered, cited = True, await _cited(reader, realm, window)  # the model judges its binding
        given(cited.accepted())
        if whole.head_of(stream) == cited.head_of(stream):
            missing = _own_selectors(whole, stream) - _own_selectors(cited, stream)
            expected = "each selector that the whole snapshot has of the stream, at the same head"
            at = (cited.body, ("current_state_entries", "-"))
            complete = cited.expect(not missing, expected, f"{len(missing)} missing", at)
            named = [Observation("a selector that is missing", min(missing))] if missing else []
            case.check("CS-5.2-23", complete.after(whole.exchange, *named))
        else:
            case.recorder.not_applicable("CS-5.2-23", "no whole snapshot was at a basis's anchor")
    for clause in () if offered else ("CS-5.2-22", "CS-5.2-23"):
        case.recorder.not_applicable(clause, _NO_BASIS)


@scenario(vector="realm_snapshots", judges=["CS-5.2-24"], needs=WITH_CIRCLES)
async def basis_follows_its_own_access(case: StationCase) -> None:
    """A basis is refused once its reader has lost its stream, and not for losing another."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member)
    kept, lost = [await realm.circle(name, founder, member) for name in ("a Circle", "another")]
    windows = {}
    for stream in (realm, kept, lost):
        await given_snapshot(member, realm)
        windows[stream.key], _ = await window_above(member, stream)
    based = [stream for stream in (realm, kept, lost) if windows[stream.key].basis]
    texts = {}
    for stream in based:
        given((cited := await _cited(member, realm, windows[stream.key])).accepted())
        texts[stream.key] = show_json(cited.body)
    if not based:
        case.recorder.not_applicable("CS-5.2-24", _NO_BASIS)

    await lost.leave(member)

    for stream in based:
        again = await _cited(member, realm, windows[stream.key])
        if stream is lost:
            expected = "a refusal of the basis of a stream that the reader has left"
            case.check("CS-5.2-24", again.expect(not again.ok, expected))
        elif lost.id not in texts[stream.key]:
            expected = "the basis, as its reader has lost nothing that it holds"
            case.check("CS-5.2-24", again.expect(again.ok, expected))
        else:
            shown = again.expect(not again.ok, "no basis with a Circle that the reader has left")
            case.check("CS-5.2-24", shown)


async def _given_resumable(feed: Feed) -> None:
    try:
        await feed.drain()
    except Refused as refusal:
        reason = f"the cursor did not last for limits.cursor_ttl_ms: {refusal.summary}"
        raise Blocked(reason, refusal.reply.exchange) from None
