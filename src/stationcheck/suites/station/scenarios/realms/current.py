"""Client Sync §5.1, §12.3.3 and §13: rows, current results and snapshots all fit one chain."""

import secrets

from stationcheck.arkret.protocol.encoding import timestamp
from stationcheck.arkret.protocol.signed_objects import ASSERTION, SNAPSHOT
from stationcheck.arkret.registry import History
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation, first_broken, given
from stationcheck.jsondata import JsonObject, members, same_json, show_json
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.needs import WITH_CIRCLES
from stationcheck.suites.station.actors.realms.reads import (
    Snapshot,
    authority_bundle,
    given_snapshot,
    history,
    snapshot,
)
from stationcheck.suites.station.actors.realms.streams import Realm, Stream, shows
from stationcheck.suites.station.actors.realms.subscribing import given_windows, realm_feed
from stationcheck.suites.station.model.contrast import contrasting
from stationcheck.suites.station.model.realms.rows import (
    Row,
    expect_member,
    key_of,
    names_commit,
    stated,
)
from stationcheck.suites.station.model.replies import Reply

Shown = list[tuple[Reply, JsonObject]]


@scenario(vector="realm_snapshots", judges=["CS-5.1-4"], needs=["realms", "stream"])
async def same_rows_everywhere(case: StationCase) -> None:
    """A window and a scan show one and the same row: a signed Commit, and the Event it names."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member)
    messages = [*await realm.post(), *await realm.post(by=member)]

    scanned = await history(member, realm)
    case.require("CS-5.1-4", shows(scanned, messages, scanned[-1].reply))
    feed = await given_windows(realm_feed(member, realm), realm)
    given(feed.expect(bool(feed.realms.rows), "rows in the window", "none"))
    by_position = {row.position: row for row in scanned}
    for row in feed.realms.rows:
        twin = by_position.get(row.position)
        case.check("CS-5.1-4", _is_twin(row, twin, scanned[-1]))


def _is_twin(row: Row, twin: Row | None, newest: Row) -> Expectation:
    expected = "in a window the very row that a scan shows at its position"
    if twin is None:
        return row.misplaced(expected, "a row at a position where the scan has none", newest)
    same = same_json(twin.value, row.value)
    alike = twin.precedes(row.expect(same, expected, "a row that differs from it"))
    return alike or contrasting(alike, twin.value, row.value)


def _in_snapshot(head: Snapshot) -> Shown:
    return [(head, members(result)) for result in head.results]


def _in_buckets(feed: Feed) -> Shown:
    buckets = feed.realms.buckets
    return [
        (b.frame, members(result)) for b in buckets for result in b.listed("current", "entries")
    ]


async def _results(reader: Device, realm: Realm, circle: Stream) -> Shown:
    feed = await given_windows(realm_feed(reader, realm, lazy_load_members=False), realm, circle)
    return _in_snapshot(await given_snapshot(reader, realm)) + _in_buckets(feed)


def _cites_a_commit(reply: Reply, result: JsonObject, truths: dict[str, list[Row]]) -> Expectation:
    revision, source = members(result.get("revision")), key_of(result, "source_stream_ref")
    if source not in truths:
        at = (result, ("source_stream_ref",))
        return reply.expect(False, "one of the Realm's streams as the source", source, at)
    return names_commit(truths[source], reply, revision)


def _is_membership(result: JsonObject, member: Device) -> bool:
    due = {"kind": "member_state", "actor_id": member.account.actor_id}
    return due.items() <= members(result.get("selector")).items()


def _membership_cites(shown: Shown, member: Device, realm: Realm, change: Row) -> Expectation:
    expected = f"the Commit that last changed the membership, at position {change.position}"
    return first_broken(
        change.precedes(reply.expect(held, expected, stated(result, name), (result, (name,))))
        for reply, result in shown
        if _is_membership(result, member)
        for name, held in (
            ("source_stream_ref", key_of(result, "source_stream_ref") == realm.key),
            ("revision", members(result.get("revision")).get("commit_id") == change.id),
        )
    )


@scenario(vector="realm_snapshots", judges=["CS-5.1-1", "CS-5.1-2"], needs=WITH_CIRCLES)
async def current_cites_its_source(case: StationCase) -> None:
    """A current result cites the Commit that last changed it, in the stream where that lies."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder)
    circle = await realm.circle("the Circle", founder)
    shape = case.registry.clause_shape("current_result")

    for change in (realm.join, realm.leave, realm.join):
        event_id = await change(member)
        await realm.post()
        await circle.post()
        shown = await _results(founder, realm, circle)
        for reply, result in shown:
            violation = shape.violation(result)
            at = (result, violation.path if violation else ())
            whole = reply.expect(not violation, "a whole current result", str(violation), at)
            case.require("CS-5.1-1", whole)
        if change == realm.join and not any(_is_membership(result, member) for _, result in shown):
            raise Blocked("no current result has a member_state selector for the new member")

        truths = {stream.key: await history(founder, stream) for stream in (realm, circle)}
        case.check("CS-5.1-2", first_broken(_cites_a_commit(*each, truths) for each in shown))
        row = next((row for row in truths[realm.key] if row.event_id == event_id), None)
        if row is None:
            raise Blocked("a scan does not show the Event that the adapter named for a membership")
        case.check("CS-5.1-2", _membership_cites(shown, member, realm, row))


@scenario(vector="realm_snapshots", judges=["CS-5.1-2"], needs=["realms"])
async def current_under_the_floor(case: StationCase) -> None:
    """A result has the same source for a late member as for the founder, though under its floor."""
    founder, member = await case.people("the founder", "a late member")
    realm = await case.realm(founder, history=History.SINCE_JOIN)
    await realm.post()
    await realm.join(member)
    theirs, ours = [_in_snapshot(await given_snapshot(each, realm)) for each in (founder, member)]
    twins = [
        (reply, result, other)
        for reply, result in ours
        for _, other in theirs
        if all(result.get(name) == other.get(name) for name in ("selector", "value"))
    ]
    given(Expectation(bool(twins), "results that both readers are shown", "none"))
    for reply, result, other in twins:
        same = _states(reply, result, {"revision": other.get("revision")}, "the founder is shown")
        case.check("CS-5.1-2", same.after(theirs[0][0].exchange))


def _states(reply: Reply, holder: JsonObject, due: JsonObject, source: str) -> Expectation:
    return first_broken(
        reply.expect(
            same_json(holder.get(name), value),
            f"the {name} that {source}, {show_json(value)}",
            stated(holder, name),
            (holder, (name,)),
        )
        for name, value in due.items()
    )


def _head_of(stream: Stream, rows: list[Row]) -> JsonObject:
    head = rows[-1]
    return {"stream_ref": stream.ref, "stream_position": head.position, "commit_id": head.id}


async def _asserts_authority_anew(case: StationCase, realm: Realm) -> Expectation:
    rows, nonce = await history(realm.host, realm), secrets.token_urlsafe(32)
    asked_at = timestamp(case.wire.link.now_ms())
    reply = await authority_bundle(realm, nonce)
    bundle, assertion = reply.body, members(reply.body.get("current_assertion"))
    facts = {
        "realm_id": realm.id,
        "current_service_id": case.connection.description["service_id"],
        "current_generation": rows[-1].commit.get("governance_generation"),
        "realm_stream_head": _head_of(realm, rows),
    }
    genesis = {"genesis_commit": rows[0].commit, "genesis_event": rows[0].event}
    expires_at = str(assertion.get("expires_at"))
    return (
        reply.accepted()
        and expect_member(reply, bool(assertion), "a signed assertion", "current_assertion")
        and _states(reply, assertion, {"nonce": nonce}, "the request gave")
        and _states(reply, assertion, facts, "the Realm has now")
        and _states(reply, bundle, facts | genesis, "the Realm has now")
        and case.wire.ledger.signed(ASSERTION, assertion, reply)
        and reply.expect(
            expires_at[:1].isdigit() and expires_at > asked_at,
            "an assertion that has not expired",
            stated(assertion, "expires_at"),
            (assertion, ("expires_at",)),
        )
    )


@scenario(vector="realm_snapshots", judges=["CS-13-1"], needs=["realms", "circles"])
async def initial_sync(case: StationCase) -> None:
    """The governing Station asserts its authority under each nonce, and signs its snapshots."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member)
    streams = [realm, await realm.circle("the Circle", founder, member)]

    for _ in range(2):
        for _ in range(2):
            case.check("CS-13-1", await _asserts_authority_anew(case, realm))
        head = await snapshot(member, realm)
        case.require("CS-13-1", head.accepted())
        case.check("CS-13-1", case.wire.ledger.signed(SNAPSHOT, head.body, head))
        case.check("CS-13-1", _states(head, head.body, {"realm_id": realm.id}, "was asked for"))
        for stream in streams:
            # A snapshot may lag, since the reader goes on with each stream's tail.
            at, rows = head.head_of(stream), await history(member, stream)
            heads = (head.body, ("visible_stream_heads", "-"))
            has_head = head.expect(bool(at), f"a head for {stream.name}", "none for it", heads)
            case.check("CS-13-1", has_head and names_commit(rows, head, at))
            await stream.post()
