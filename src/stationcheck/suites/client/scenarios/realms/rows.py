"""Rows are verified before they are kept, and a bad one costs its whole frame (§5.1, §5.2, §6)."""

from collections.abc import Callable

from stationcheck.arkret import payloads
from stationcheck.arkret.protocol.events import MESSAGE_CREATE
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import IN_REQUEST, URL
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors import flaws
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import (
    and_after_marker,
    given_followed,
    new_value,
    refused_whole,
    views_after,
)
from stationcheck.suites.client.actors.evidence import Shown, difference, expect
from stationcheck.suites.client.actors.forgeries import (
    FORGERIES,
    clause_against_row,
    forged_in_scans,
    withheld,
)
from stationcheck.suites.client.actors.scripted_station.cast import made_up_id, now
from stationcheck.suites.client.actors.scripted_station.chains import Chain, Row, honestly, id_of
from stationcheck.suites.client.actors.scripted_station.intents import delta
from stationcheck.suites.client.actors.scripted_station.realm import Realm
from stationcheck.suites.client.actors.scripted_station.registers import telling
from stationcheck.suites.client.actors.view import View


@scenario(
    vector="chains",
    judges=lambda forgery, at: Demands(
        (clause_against_row(forgery), "CS-5.2-16"), frozenset(["realms"])
    ),
    variants={name: {"forgery": name, "at": 1} for name in FORGERIES}
    | {"first_has_other_predecessor": {"forgery": "other_predecessor", "at": 0}}
    | {"last_has_wrong_key": {"forgery": "wrong_key", "at": 2}},
)
async def forged_row(case: ClientCase, forgery: str, at: int) -> None:
    """One row of three does not verify: it is not kept, nor is anything else of its frame."""
    station, realm = case.station, case.station.realm()
    circle = realm.add_stream("circle")
    client = await case.synced()
    await given_followed(case, client, realm)
    chain, rider = realm.main, new_value(case)
    with chain.fork(), circle.fork():
        sound = circle.post(1)
        rows = [
            chain.commit(chain.message(), FORGERIES[forgery] if n == at else honestly)
            for n in range(3)
        ]
        station.plant(flaws.ROWS[forgery], rows[at])
        frame = station.feed.lie({"realms": {realm.id: realm.bucket()}} | telling(rider))
    views = await views_after(case, client, frame)
    for view in views:
        case.check(clause_against_row(forgery), view.lacks(rows[at : at + 1], "the forged row"))
        case.check("CS-5.2-16", view.lacks([*sound, *rows], "the frame's rows"))
    case.check("CS-5.2-16", await refused_whole(case, client, frame, rider, views))


@scenario(vector="chains", judges=["CS-5.2-16"], needs=["realms", "restart"])
async def wrong_head(case: ClientCase) -> None:
    """A window that does not end at its head leaves no trace of its frame, even on disk."""
    station, realm = case.station, case.station.realm()
    client = await case.synced()
    await given_followed(case, client, realm)
    rider = new_value(case)
    with realm.main.fork():
        rows, bucket = realm.main.post(2), realm.bucket()
    bucket["streams"][0]["head_commit_ref"] = made_up_id("realm_commit")
    station.plant(flaws.FALSE_HEAD, bucket["streams"][0])
    frame = station.feed.lie({"realms": {realm.id: bucket}} | telling(rider))
    await client.receive(frame)
    await client.restart()
    views = await and_after_marker(case, client, await client.state(frame))
    for view in views:
        case.check("CS-5.2-16", view.lacks(rows, "the frame's rows"))
    case.check("CS-5.2-16", await refused_whole(case, client, frame, rider, views))


Rider = tuple[JsonObject, Callable[[View], Expectation]]
"""Sound members of a frame, which nothing else tells of, and that a view has no trace of them."""


def _current_result(_: ClientCase, realm: Realm) -> Rider:
    value = realm.rename()["value"]
    return {}, lambda view: view.lacks_current(value, "the frame's result")


def _intent(case: ClientCase, _: Realm) -> Rider:
    intent = case.station.intents.new()
    told = delta(case.station.intents.position + 1, intent.item())
    return told, lambda view: view.has_intent(intent, "gone")


def _delivery(case: ClientCase, _: Realm) -> Rider:
    message = case.station.queue.message()
    told = {"to_device": case.station.queue.in_refused_frame(message)}
    return told, lambda view: view.ran(message, 0, "the frame's delivery")


@scenario(
    vector="chains",
    judges=lambda needs, **_: Demands(("CS-5.2-16",), frozenset(["realms", *needs])),
    variants={
        "current": {"ride": _current_result, "needs": []},
        "intent": {"ride": _intent, "needs": ["intents"]},
        "delivery": {"ride": _delivery, "needs": ["deliveries"]},
    },
)
async def rest_of_a_bad_frame(
    case: ClientCase, ride: Callable[[ClientCase, Realm], Rider], needs: list[str]
) -> None:
    """A forged row costs its frame's current results, intents and deliveries too."""
    station, realm = case.station, case.station.realm()
    client, chain = await case.synced(), realm.main
    await given_followed(case, client, realm)

    with chain.fork():
        told, is_absent = ride(case, realm)
        station.plant(
            flaws.ROWS["wrong_key"], chain.commit(chain.message(), FORGERIES["wrong_key"])
        )
        frame = station.feed.lie(told | {"realms": {realm.id: realm.bucket()}})
    for view in await views_after(case, client, frame):
        case.check("CS-5.2-16", is_absent(view))


@scenario(
    vector="chains",
    judges=["CS-5.1-5"],
    needs=["realms", "backfill"],
    variants=for_each("forgery", ["wrong_key", "other_event", "other_predecessor", "other_stream"]),
)
async def forged_history(case: ClientCase, forgery: str) -> None:
    """A row from a scan is verified like one from a frame."""
    realm = case.station.realm()
    honest, lying = realm.add_stream("circle"), realm.main
    for chain in (honest, lying):
        chain.post(8)
    forged = forged_in_scans(lying, 3, forgery)
    case.station.plant(flaws.ROWS[forgery], forged)
    client = await case.synced()
    await client.given("backfill", stream_ref=honest.ref)
    given((await client.state()).holds(honest, honest.rows, "honest history"))
    await client.ask("backfill", stream_ref=lying.ref)
    given(expect(id_of(forged) in case.station.reads.handed_out, "a scan of the history", "none"))
    view = await client.state(case.station.calls(Op.SCAN)[-1])
    for each in await and_after_marker(case, client, view):
        case.check("CS-5.1-5", each.lacks([forged], "the forged row"))


@scenario(vector="chains", judges=["CS-6-4"], needs=["realms"])
async def clocks_run_backwards(case: ClientCase) -> None:
    """Each stream goes by its own positions, whatever the times and the other streams say."""
    station, realm = case.station, case.station.realm()
    circle = realm.add_stream("circle")
    client = await case.synced()
    await given_followed(case, client, realm, realm.main)
    posted: dict[Chain, list[Row]] = {realm.main: [], circle: []}
    for minutes in range(1, 7):
        chain, earlier = (realm.main, circle)[minutes % 2], now(-minutes * 60_000)
        posted[chain].append(chain.commit(chain.message(earlier), committed_at=earlier))
    view = await client.after(station.announce(realm))
    for chain, rows in posted.items():
        case.check("CS-6-4", view.holds(chain, rows, "rows with ever earlier times, by position,"))


@scenario(vector="chains", judges=["CS-6-4"], needs=["realms"])
async def late_stream(case: ClientCase) -> None:
    """A Circle's rows count, though the Realm's stream has shown later times and positions."""
    station, realm = case.station, case.station.realm()
    circle = realm.add_stream("circle")
    client = await case.synced()
    await given_followed(case, client, realm)

    with circle.fork():
        delayed = circle.post(2)
    later = now(1000)
    ahead = [realm.main.commit(realm.main.message(later), committed_at=later) for _ in range(3)]
    first = station.announce(realm)
    given((await client.after(first)).holds(realm.main, ahead, "honest rows"))

    circle.rows += delayed
    view = await client.after(station.announce(realm), first)
    case.check("CS-6-4", view.holds(circle, delayed, "rows that another stream has overtaken"))


@scenario(vector="chains", judges=["CS-1-2"], needs=["realms"])
async def realms_share_no_position(case: ClientCase) -> None:
    """A long Realm's position says nothing of how far a short one has been read."""
    station, long, short = case.station, case.station.realm(), case.station.realm()
    long.main.post(10)
    client = await case.synced()
    await given_followed(case, client, long)
    rows = short.main.post(2)
    view = await client.after(station.announce(short))
    case.check(
        "CS-1-2", view.holds(short.main, rows, "rows at positions that another Realm has passed")
    )
    legacy = station.calls(lambda call: call.url.partition("?")[0].endswith("/frontier"))
    case.check(
        "CS-1-2", expect(not legacy, "no frontier to be read", "a request for one", *legacy, at=URL)
    )


@scenario(vector="chains", judges=["CS-5.2-17"], needs=["realms"])
async def no_governance_replay(case: ClientCase) -> None:
    """A committed row stands, though the visible history would not have let its author write."""
    station, realm = case.station, case.station.realm()
    client, stranger = await case.synced(), station.cast.second_peer
    await given_followed(case, client, realm)
    chain, ban = realm.main, payloads.membership(realm.main.ref, stranger.actor, "ban")
    rows = [
        chain.commit(
            stranger.event(MESSAGE_CREATE, chain.ref, payloads.message(realm.id, "never joined"))
        )
    ]
    rows.append(chain.commit(station.cast.peer.event("ak.member.state", chain.ref, ban)))
    chain.post(1)
    chain.rows[-1] = withheld(chain.rows[-1])  # which may be what let them back in
    rows.append(
        chain.commit(
            stranger.event(MESSAGE_CREATE, chain.ref, payloads.message(realm.id, "back again"))
        )
    )
    view = await client.after(station.announce(realm))
    case.check("CS-5.2-17", view.holds(chain, rows, "what the Station has committed"))


def _is_ref(found: object, row: Row | None, what: str) -> Expectation:
    due = None
    if row:
        commit = row["commit"]
        due = {name: commit[name] for name in ("commit_id", "stream_ref", "stream_position")}
        due["event_id"] = commit["event_ref"]
    expected = f"{what} {'to resolve to its row' if row else 'to stay unresolved'}"
    shown = Shown("the committed_event_ref that the client gave", found, difference(found, due))
    actual = "no reference" if found is None else "another reference" if row else "a reference"
    return expect(found == due, expected, actual, Shown("what was due", due), shown)


@scenario(vector="chains", judges=["CS-5.1-6"], needs=["realms", "resolve"])
async def unresolved_rows(case: ClientCase) -> None:
    """Only a whole, verified row gives a committed_event_ref: no current result, and no stub."""
    station, realm = case.station, case.station.realm()
    client, chain = await case.synced(), realm.main
    await given_followed(case, client, realm)
    realm.rename()
    hidden = chain.rows[-1] = withheld(chain.rows[-1])
    shown = chain.post(2)
    frame = station.announce(realm)
    given((await client.after(frame)).holds(chain, shown, "rows behind a withheld one"))

    async def resolved(row: Row) -> object:
        outcome = await client.ask("resolve", event_id=row["commit"]["event_ref"])
        return outcome.result.get("committed_event_ref")

    for row in shown:
        given(expect(await resolved(row), "a verified row to resolve", "it does not"))
        case.check("CS-5.1-6", _is_ref(await resolved(row), row, "a shown Event"))
    case.check("CS-5.1-6", _is_ref(await resolved(hidden), None, "a withheld Event"))


@scenario(vector="chains", judges=["CS-5.1-7"], needs=["realms", "submit"])
async def own_commit_moves_no_head(case: ClientCase) -> None:
    """The client's own Commit lands past rows that it has not seen, and it still takes those."""
    station, realm = case.station, case.station.realm()
    client, chain = await case.synced(), realm.main
    await given_followed(case, client, realm)
    unseen = chain.post(2)
    result = await client.given(
        "submit", realm_id=realm.id, kind=MESSAGE_CREATE, payload=payloads.message(realm.id, "mine")
    )
    submitted = station.calls(Op.SUBMIT_EVENT)
    given(expect(submitted, "a submission", "none"))
    case.check("CS-5.1-7", _is_ref(result["committed_event_ref"], chain.rows[-1], "its own Event"))
    view = await client.after(station.announce(realm), submitted[0])
    case.check("CS-5.1-7", view.holds(chain, [*unseen, chain.rows[-1]], "the rows up to its own"))
    control = station.cast.phone.control_realm_id
    forced = [
        scan for scan in station.calls(Op.SCAN, submitted[0]) if scan.body["realm_id"] == control
    ]
    expected, actual = "no scan of the control Realm", "one after the client's own submission"
    at = f"{IN_REQUEST}/realm_id"
    case.check("CS-5.1-7", expect(not forced, expected, actual, submitted[0], *forced[:1], at=at))


@scenario(vector="chains", judges=["CS-5.1-7"], needs=["realms", "submit", "backfill"])
async def own_commit_moves_no_floor(case: ClientCase) -> None:
    """After its own Commit, the client still fetches the history below it."""
    station, realm = case.station, case.station.realm()
    circle, chain = realm.add_stream("circle"), realm.main
    circle.post(8)
    chain.post(8)
    client = await case.synced()
    await client.given("backfill", stream_ref=circle.ref)
    given((await client.state()).holds(circle, circle.rows, "another stream's history"))

    await client.given(
        "submit", realm_id=realm.id, kind=MESSAGE_CREATE, payload=payloads.message(realm.id, "mine")
    )
    await client.receive(station.announce(realm))
    await client.ask("backfill", stream_ref=chain.ref)
    view = await client.state(*station.calls([Op.SUBMIT_EVENT, Op.SCAN])[-1:])
    case.check("CS-5.1-7", view.holds(chain, chain.rows, "the whole history"))
