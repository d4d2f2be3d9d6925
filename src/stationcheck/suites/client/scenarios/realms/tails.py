"""Gaps, floors and streams for which a bucket has no room (§2.2, §4, §12.3.3, §13)."""

from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import IN_REQUEST, URL
from stationcheck.suites.client.actors import flaws
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import (
    and_after_marker,
    given_followed,
    given_handled,
    joined_late,
    new_value,
    oldest_scan,
    sync_until_acknowledged,
    view_after_first_sync,
    was_requested,
)
from stationcheck.suites.client.actors.evidence import expect
from stationcheck.suites.client.actors.forgeries import forged_in_scans, refetched_after_a_jump
from stationcheck.suites.client.actors.scripted_station.cast import made_up_id
from stationcheck.suites.client.actors.scripted_station.chains import id_of
from stationcheck.suites.client.actors.scripted_station.feed import Frame
from stationcheck.suites.client.actors.scripted_station.lies import Flaw
from stationcheck.suites.client.actors.scripted_station.realm import Realm

_LONG = 60


@scenario(
    vector="tails",
    judges=["CS-2.2-2"],
    needs=["realms"],
    variants=for_each("basis", {"with_basis": True, "as_preview": False}),
)
async def missing_tail(case: ClientCase, basis: bool) -> None:
    """A gap in one stream is fixed there, and resets neither the others nor the account."""
    station, realm = case.station, case.station.realm()
    circle = realm.add_stream("circle")
    client = await case.synced()
    before = (await given_followed(case, client, realm))[realm.main]
    circle.post(9)
    realm.gives_basis = basis
    await client.receive(gapped := station.announce(realm))
    await client.sync()
    realm.gives_basis, later = True, circle.post(1)
    view = await client.after(station.announce(realm), gapped)
    case.check("CS-2.2-2", view.holds(circle, later, "a row after the gap"))
    case.check("CS-2.2-2", view.holds(realm.main, before, "the rows of the stream that had no gap"))

    for call in station.calls([Op.SUBSCRIBE, Op.SCAN], since=gapped.call):
        if call.op is Op.SUBSCRIBE:
            resets = "after" not in call.query and "stream_refs" not in call.query.get("filter", "")
            case.check(
                "CS-2.2-2",
                expect(
                    not resets,
                    "the account cursor to be kept",
                    "a new baseline",
                    gapped,
                    call,
                    at=URL,
                ),
            )
        elif call.body["stream_ref"] == realm.main.ref:
            reread = id_of(before[0]).encode() in call.answer
            case.check(
                "CS-2.2-2",
                expect(
                    not reread,
                    "the other stream to be left alone",
                    "it is scanned anew",
                    gapped,
                    call,
                    at=f"{IN_REQUEST}/stream_ref",
                ),
            )


@scenario(vector="tails", judges=["CS-2.2-2"], needs=["realms", "deliveries"])
async def gap_spares_deliveries(case: ClientCase) -> None:
    """What the client had handled and ACKed before a gap in a stream stays handled after it."""
    station, realm, queue = case.station, case.station.realm(), case.station.queue
    client = await case.synced()
    await given_followed(case, client, realm)
    await given_handled(case, client, done := queue.message())
    await sync_until_acknowledged(case, client, done)

    async def comes_again(*cited: Frame) -> Expectation:
        view = await client.after(queue.deliver(done, marker := queue.message()), *cited)
        given(view.ran(marker, 1, "a new message"))
        await sync_until_acknowledged(case, client, marker)
        return view.ran(done, 1, "a delivery that came again")

    given(await comes_again())
    realm.main.post(9)
    await client.receive(gapped := station.announce(realm))
    await client.sync()
    case.check("CS-2.2-2", await comes_again(gapped))


@scenario(vector="tails", judges=["CS-4-8"], needs=["realms"])
async def limited_streams(case: ClientCase) -> None:
    """Streams that a bucket leaves out are kept, found and followed."""
    station, realm = case.station, case.station.realm()
    known = realm.add_stream("circle")
    client = await case.synced()
    before = (await given_followed(case, client, realm))[known]
    newcomer = realm.add_stream("sidecar")
    station.feed.left_out = [known.ref, newcomer.ref]
    missed = known.post(2)
    await client.receive(first := station.announce(realm))
    await client.sync()
    view = await client.state(first)
    case.check(
        "CS-4-8", view.holds(known, [*before, *missed], "old and new rows of a stream left out")
    )
    found, streams = view.timeline(newcomer) is not None, view.in_timeline(newcomer.ref)
    expected = "a new stream that buckets leave out to be found"
    case.require("CS-4-8", view.expect(found, expected, "the client does not list it", streams))
    realm.main.post(1)
    later = newcomer.post(2)
    await client.receive(second := station.announce(realm))
    await client.sync()
    case.check("CS-4-8", (await client.state(second)).holds(newcomer, later, "its later rows"))


@scenario(
    vector="tails",
    judges=["CS-12.3.3-1"],
    needs=["realms"],
    variants=for_each("where", ["in_the_window", "before_the_window"]),
)
async def unexplained_jump(case: ClientCase, where: str) -> None:
    """At a position that nobody accounts for, the stream stops and the snapshot is fetched anew."""
    station, realm = case.station, case.station.realm()
    client, chain = await case.synced(), realm.main
    await given_followed(case, client, realm)
    rows = chain.post(4)
    chain.in_scans[chain.top - 2], chain.snapshot_lag = None, len(rows)
    realm.gives_basis, realm.window_rows = False, 4 if where == "in_the_window" else 2
    bucket = realm.bucket()
    bucket["committed_events"] = [row for row in bucket["committed_events"] if row is not rows[1]]
    station.plant(flaws.JUMP, rows[2])
    frame = station.feed.push({"realms": {realm.id: bucket}})
    await client.receive(frame)
    await client.sync()
    view = await client.state(frame)
    if not view.holds(chain, rows, "the rows"):  # which a new baseline may have brought whole
        case.check("CS-12.3.3-1", view.lacks(rows[2:], "the rows past the jump"))
    for op, what in refetched_after_a_jump(case.edition).items():
        case.check("CS-12.3.3-1", was_requested(station, op, frame, f"{what} to be fetched anew"))


@scenario(vector="tails", judges=["CS-12.3.3-1"], needs=["realms", "backfill"])
async def floor_is_no_gap(case: ClientCase) -> None:
    """History ends at the floor, and the stream goes on."""
    station, realm = case.station, joined_late(case)
    realm.joined, chain = True, realm.main
    client = await case.synced()
    await given_followed(case, client, realm)
    await client.ask("backfill", stream_ref=chain.ref)
    chain.post(1)
    view = await client.after(station.announce(realm), *station.calls(Op.SCAN)[-1:])
    case.check("CS-12.3.3-1", view.holds(chain, chain.rows[chain.floor :], "all from the floor up"))


@scenario(vector="tails", judges=["CS-12.3.3-1"], needs=["realms", "backfill"])
async def floor_off_the_chain(case: ClientCase) -> None:
    """A floor that names another Commit than the chain has there is no verified lower bound."""
    honest, lying = joined_late(case), joined_late(case)
    honest.joined = lying.joined = True
    client, chain = await case.synced(), lying.main
    await client.given("backfill", stream_ref=honest.main.ref)
    given(
        (await client.state()).holds(honest.main, honest.main.rows[honest.main.floor :], "history")
    )
    chain.floor_lie = {"floor_commit_id": made_up_id("realm_commit")}
    flaw = Flaw("a readable_floor that names another Commit than its row", "floor_commit_id")
    case.station.plant(flaw, chain.readable_floor)
    before = case.station.server.calls[-1]
    outcome = await client.ask("backfill", stream_ref=chain.ref)
    asked = case.station.calls([Op.SCAN, Op.LIST_STREAMS], since=before)
    given(expect(asked, "a read of the floor for backfill", "none"))
    view = await client.state(asked[-1])
    taken = outcome.refused is None and view.holds(chain, [chain.rows[chain.floor]], "")
    expected, actual = "backfill to notice the floor", "it took the row there, and refused nothing"
    shown = view.in_timeline(chain.ref, id_of(chain.rows[chain.floor]))
    case.check("CS-12.3.3-1", view.expect(not taken, expected, actual, shown))


def _behind_its_snapshot(case: ClientCase) -> Realm:
    """Its streams differ in length, and its first windows show only a preview of one row."""
    realm = case.station.realm()
    circle, sidecar = realm.add_stream("circle"), realm.add_stream("sidecar")
    for chain, length, lag in ((realm.main, 9, 3), (circle, 5, 4), (sidecar, 7, 2)):
        chain.post(length)
        chain.floor, chain.snapshot_lag = 1, lag
    realm.gives_basis, realm.window_rows = False, 1
    return realm


@scenario(vector="tails", judges=["CS-13-2"], needs=["realms"])
async def initial_tails(case: ClientCase) -> None:
    """A first sync follows the Realm, a Circle and a Sidecar each from its own snapshot head."""
    realm, station = _behind_its_snapshot(case), case.station
    private = station.registers.store(new_value(case))
    view = await view_after_first_sync(case)
    for chain in realm.chains:
        tail = chain.rows[-chain.snapshot_lag : -1]
        case.check("CS-13-2", view.holds(chain, tail, "the tail behind the snapshot"))
    result, *_ = realm.newest_snapshot()["current_state_entries"]
    case.check("CS-13-2", view.has_current(result, "the Realm's name") and view.shows(private))


@scenario(vector="tails", judges=["CS-13-2"], needs=["deliveries"])
async def initial_deliveries(case: ClientCase) -> None:
    """A message that was queued before the first sync is handled, like one that comes later."""
    queue = case.station.queue
    queue.deliver(waiting := queue.message())
    client = await case.synced()
    await given_handled(case, client, queue.message())
    view = await client.state(case.station.feed.subscriptions[0])
    case.check("CS-13-2", view.ran(waiting, 1, "the message in the baseline"))


@scenario(vector="tails", judges=["CS-12.3.3-1"], needs=["realms"])
async def tail_off_its_snapshot(case: ClientCase) -> None:
    """A tail that does not link to the snapshot's head is not taken."""
    station, honest, lying = case.station, _behind_its_snapshot(case), _behind_its_snapshot(case)
    lying.joined, chain = False, lying.main
    forged = forged_in_scans(chain, len(chain.rows) - chain.snapshot_lag, "other_predecessor")
    chain.in_scans |= dict.fromkeys((chain.top - 1, chain.top))
    client = await case.synced()
    await client.sync()
    given((await client.state()).holds(honest.main, honest.main.rows[-3:-1], "an honest tail"))
    lying.joined = True
    station.plant(flaws.ROWS["other_predecessor"], forged)
    await client.receive(frame := station.announce(lying))
    await client.sync()
    given(expect(id_of(forged) in station.reads.handed_out, "a scan of the tail", "none"))
    view = await client.state(frame, station.calls(Op.SCAN)[-1])
    for each in await and_after_marker(case, client, view):
        case.check("CS-12.3.3-1", each.lacks([forged], "a row that does not follow the snapshot"))


@scenario(vector="tails", judges=["CS-13.1-1"], needs=["realms"])
async def first_screen(case: ClientCase) -> None:
    """A first sync shows a Realm without its old history, its whole roster or another Realm."""
    station, realm = case.station, case.station.realm()
    station.realm(joined=False)
    realm.main.post(_LONG)
    member = {"actor_id": station.cast.peer.actor, "membership": "join"}
    realm.extras = {"member_roster": {"entries": [member], "limited": True}}
    client = await case.start()
    await client.sync()
    given(expect(station.feed.subscriptions, "the client to subscribe", "it did not"))
    later = realm.main.post(1)
    station.announce(realm)
    await client.sync()
    view = await client.state(station.feed.subscriptions[0].call)
    case.check("CS-13.1-1", view.holds(realm.main, later, "the target's newest row"))
    whole = station.reads.handed_out >= set(map(id_of, realm.main.rows[:_LONG]))
    scan = oldest_scan(station, realm.main) if whole else None
    case.check(
        "CS-13.1-1",
        expect(not whole, "old history on demand only", "all of it was scanned", scan, at=URL),
    )
