"""Resuming, and starting over (Client Sync §2.2 and §12.3)."""

from collections.abc import Callable
from functools import partial

from stationcheck.arkret.editions import OPAQUE_CURSORS
from stationcheck.arkret.official.ids import CURSOR_OPAQUE
from stationcheck.arkret.protocol.cursor_form import PREFIX, cursor_of, new_handle, stream_claims
from stationcheck.arkret.protocol.encoding import b64u
from stationcheck.arkret.registry import Channel, Op
from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, first_broken, given
from stationcheck.engine.verdicts.records import URL
from stationcheck.spec.editions import EVERY_EDITION
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import (
    RESTART_OR_NOT,
    given_followed,
    given_handled,
    given_marker,
    given_shown,
    new_value,
    oldest_scan,
    restarting,
    station_entry,
    views_after,
)
from stationcheck.suites.client.actors.evidence import expect, first_to_tell, requests_after
from stationcheck.suites.client.actors.scripted_station.chains import id_of
from stationcheck.suites.client.actors.scripted_station.feed import RESYNC, Frame, Subscription
from stationcheck.suites.client.actors.scripted_station.lies import Flaw
from stationcheck.suites.client.actors.scripted_station.registers import telling
from stationcheck.suites.client.actors.scripted_station.station import refusing
from stationcheck.suites.client.actors.station_values import INVITES, invites
from stationcheck.suites.client.actors.view import View

_DEAD = {
    "cursor_expired": EVERY_EDITION,
    "cursor_integrity_invalid": EVERY_EDITION,
    "cursor_unrecognized": OPAQUE_CURSORS,
}
_REALM_READS = (Op.SCAN, Op.SNAPSHOT_HEAD, Op.SNAPSHOT_BY_REF, Op.FOLLOW_COMMITS)
_INVITER_PATH = "/inviter"
_LONG = 60


def _resumes(subscription: Subscription | None, frame: Frame) -> Expectation:
    given(expect(subscription, "the client to subscribe again", "it did not"))
    assert subscription
    actual = "an older one" if subscription.after else "a subscription without after"
    expected = "the cursor of the last frame that it applied"
    return expect(subscription.is_past(frame), expected, actual, frame, subscription.call, at=URL)


@scenario(vector="recovery", judges=restarting("CS-2.2-1"), variants=RESTART_OR_NOT)
async def saved_cursor(case: ClientCase, restart: bool) -> None:
    """The next subscription goes on from the last frame."""
    client = await case.synced()
    frame = case.station.registers.publish(entry := station_entry(case, 1))
    given((await client.after(frame)).shows(entry))
    if restart:
        await client.restart()
    case.check("CS-2.2-1", _resumes(await client.next_subscription(), frame))


def _planted_cursor(case: ClientCase, what: str, make: Callable[[], str]) -> str:
    case.station.plant(Flaw(f"a valid cursor {what}"), cursor := make())
    return cursor


@scenario(vector="official_variants", expects=CURSOR_OPAQUE)
async def opaque_cursor(case: ClientCase) -> None:
    """A cursor comes back as it went, though it seems to have expired or does not decode."""
    client, station = await case.synced(), case.station
    for what, make in (
        ("that seems to have expired", lambda: cursor_of(stream_claims(new_handle(), 0, 1000))),
        ("that does not decode", lambda: PREFIX + b64u(case.random.randbytes(33))),
    ):
        station.feed.new_cursor = partial(_planted_cursor, case, what, make)
        view = await client.after(frame := station.registers.publish(entry := new_value(case)))
        if not case.expect(view.shows(entry) and _resumes(await client.next_subscription(), frame)):
            return


@scenario(
    vector="recovery",
    judges=["CS-2.2-1"],
    variants=for_each("trouble", ["cut_off", "dropped", "unavailable"]),
)
async def reconnection(case: ClientCase, trouble: str) -> None:
    """A connection that fails costs the client neither its cursor nor a frame."""
    client, station = await case.synced(), case.station
    kept = station.registers.publish(before := new_value(case))
    given((await client.after(kept)).shows(before))
    if trouble == "dropped":
        station.feed.push({"kind": "dropped"}, times=1)
    if trouble == "unavailable":
        station.on(Op.SUBSCRIBE, refusing("temporarily_unavailable"))
    later = station.registers.publish(after := new_value(case))
    later.cut, since = trouble == "cut_off", len(station.feed.subscriptions)
    await client.ask("sync")
    await client.sync()
    given(expect(station.feed.subscriptions[since:], "the client to subscribe again", "it did not"))
    for subscription in station.feed.subscriptions[since:]:
        case.require("CS-2.2-1", _resumes(subscription, kept))
    case.check("CS-2.2-1", (await client.state(later)).shows(before, after))


@scenario(
    vector="recovery",
    judges=lambda refusal: Demands(
        ("CS-2.2-1", "CS-12.3.1-1") if refusal in _DEAD else ("CS-2.2-1",),
        editions=_DEAD.get(refusal, EVERY_EDITION),
    ),
    variants=for_each("refusal", [*_DEAD, RESYNC]),
)
async def dead_cursor(case: ClientCase, refusal: str) -> None:
    """The client drops the cursor, and a new baseline brings what it missed, deletions too."""
    client, station, registers = await case.synced(), case.station, case.station.registers
    old = [new_value(case), new_value(case), station_entry(case, 1)]
    await given_shown(case, client, *old)
    station.feed.invalidate(refusal)
    missed = [new_value(case, old[0].key), registers.by_laptop(old[1].key, None), new_value(case)]
    missed.append(station_entry(case, 2, live=False))
    registers.publish(*missed)

    since = len(station.feed.subscriptions)
    await client.sync()
    given(expect(station.feed.subscriptions[since:], "the client to subscribe again", "it did not"))
    await client.sync()
    refused, *later = station.feed.subscriptions[since:]
    stale = [s for s in later if s.place and s.place.track.refusal]
    anew = next((s.call for s in later if s.after is None), None)
    view = await client.state(refused.call, anew)
    verdict = (
        expect(
            not stale,
            "no cursor from before the refusal",
            "the client sent one again",
            refused.call,
            *(s.call for s in stale[:1]),
            at=URL,
        )
        and expect(
            anew or refused.after is None,
            f"a subscription without after, following {refusal}",
            "no new baseline was asked for",
            refused.call,
            requests_after(station, refused.call),
        )
        and view.shows(*missed)
    )
    case.check("CS-2.2-1", verdict)
    if refusal in _DEAD:
        case.check("CS-12.3.1-1", verdict)


@scenario(vector="recovery", judges=["CS-12.3.1-1"])
async def dead_amid_baseline(case: ClientCase) -> None:
    """A key that only an abandoned baseline had is gone once the next is complete."""
    client, station = await case.synced(), case.station
    await given_shown(case, client, doomed := new_value(case), kept := new_value(case))
    station.feed.invalidate()
    await client.receive(
        abandoned := station.feed.prepare().page(telling(doomed), [Channel.EVENTS])
    )
    station.feed.invalidate()
    deleted = station.registers.store(station.registers.by_laptop(doomed.key, None))
    await client.sync()
    view = await client.state(abandoned, *station.feed.subscriptions[-1:])
    case.check("CS-12.3.1-1", view.shows(kept, deleted))


@scenario(vector="recovery", judges=["CS-12.3.1-1"], needs=["deliveries"])
async def dead_queue_cursor(case: ClientCase) -> None:
    """A cursor that the queue's list has refused is not sent again."""
    client, station, queue = await case.synced(), case.station, case.station.queue
    await given_handled(case, client, queue.message())

    frame = queue.deliver(queue.message(), queue.message(), room=1)
    frame.times = 1  # or else a client that asks for it again would be handed the cursor anew
    cursor = frame.data["to_device"]["next_cursor"]
    refused = station.refuse(lambda call: call.query.get("after") == cursor, "cursor_expired").calls
    await client.receive(frame)
    for _ in range(2):
        await client.sync()
    await given_marker(case, client)
    if not refused:
        case.not_applicable("CS-12.3.1-1", "The client does not read the list by cursor.")
        return
    again = refused[1:2]
    expected, actual = "the list's expired cursor to be dropped", "the client sent it again"
    case.check("CS-12.3.1-1", expect(not again, expected, actual, *refused[:2], at=URL))


@scenario(
    vector="recovery",
    judges=lambda refusal: Demands(
        ("CS-12.3.1-2",), frozenset(["realms"]), editions=_DEAD[refusal]
    ),
    variants=for_each("refusal", list(_DEAD)),
)
async def commits_outlive_cursor(case: ClientCase, refusal: str) -> None:
    """Verified Commits stay while the baseline is redone, and after it, though it has fewer."""
    station, realm = case.station, case.station.realm()
    realm.add_stream("circle")
    realm.add_stream("sidecar")
    client = await case.synced()
    verified = await given_followed(case, client, realm)
    await given_followed(case, client, realm)
    station.feed.invalidate(refusal)
    realm.window_rows, track = 1, station.feed.prepare()

    def kept(view: View) -> Expectation:
        what = "the rows verified before"
        return first_broken(view.holds(chain, rows, what) for chain, rows in verified.items())

    midway = await client.after(track.page({}, [Channel.DEVICE_LISTS]))
    case.require("CS-12.3.1-2", kept(midway))
    for complete in await views_after(case, client, station.finish_baseline(track)):
        case.check("CS-12.3.1-2", kept(complete))


@scenario(vector="recovery", judges=["CS-12.3-1"], needs=["realms"])
async def order_of_recovery(case: ClientCase) -> None:
    """Recovery starts with the baseline, and never turns to the inviter's Station for the log."""
    station, realm = case.station, case.station.realm()
    client = await case.synced()
    await given_followed(case, client, realm)
    hinting = invites(station.cast, realm.id, station.server.url + _INVITER_PATH)
    await given_shown(case, client, station.registers.by_station(INVITES, hinting))
    station.feed.invalidate()
    newest, before = realm.main.post(12)[-1:], station.server.calls[-1]

    for failing in (_REALM_READS, [Op.SCAN]):
        outage = station.refuse(failing)
        await client.sync()
        outage.times = 0
    await client.sync()
    asked = station.calls([Op.SUBSCRIBE, *_REALM_READS], since=before)
    refused = next((call for call in asked if call.op is Op.SUBSCRIBE and not call.accepted), None)
    given(expect(refused, "a subscription with the old cursor", "none"))
    first = station.calls([Op.SUBSCRIBE, *_REALM_READS], since=refused)[:1]
    in_order = all(call.op is Op.SUBSCRIBE for call in first)
    case.check(
        "CS-12.3-1",
        expect(in_order, "the baseline first", "a Realm read before it", refused, *first, at=URL),
    )
    # An invite is a locator, so the bundle and describe may be asked for there.
    strayed = station.calls(lambda call: f"{_INVITER_PATH}/_arkret/self/" in call.url)
    expected, actual = "no read from the inviter's Station", "a request to the URL in an invite"
    invite = first_to_tell(station.server.calls, hinting) if strayed else None
    case.check("CS-12.3-1", expect(not strayed, expected, actual, invite, *strayed[:1], at=URL))
    case.check(
        "CS-12.3-1", (await client.state(refused)).holds(realm.main, newest, "the newest row")
    )


@scenario(vector="recovery", judges=["CS-12.3-1"], needs=["realms"])
async def recovery_from_snapshot(case: ClientCase) -> None:
    """A Realm that a new baseline brings is read from its snapshot, then its tail, and no more."""
    station, realm = case.station, case.station.realm(joined=False)
    chain = realm.main
    chain.post(_LONG)
    # Above a floor of 0 no scan can verify the preview, so only a snapshot leads to the tail.
    chain.floor, chain.snapshot_lag, realm.gives_basis, realm.window_rows = 1, 3, False, 1
    client = await case.synced()

    station.feed.invalidate()
    realm.joined, before = True, station.server.calls[-1]
    await client.sync()
    await client.sync()
    given((await client.state()).holds(chain, chain.rows[-3:-1], "the tail behind the snapshot"))

    reads = station.calls([Op.SNAPSHOT_HEAD, Op.SNAPSHOT_BY_REF, Op.SCAN], since=before)
    early = [call for call in reads[:1] if call.op is Op.SCAN]
    case.check(
        "CS-12.3-1", expect(not early, "the snapshot first", "a scan before it", *early, at=URL)
    )
    whole = station.reads.handed_out >= set(map(id_of, chain.rows[chain.floor : _LONG - 3]))
    scan = oldest_scan(station, chain) if whole else None
    expected, actual = "old history on demand only", "all of it was scanned"
    case.check("CS-12.3-1", expect(not whole, expected, actual, scan, at=URL))
