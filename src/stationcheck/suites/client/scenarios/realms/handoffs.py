"""A Realm changes its governing Station, and each term has its own signer (§5.1, §5.2)."""

from functools import partial

from stationcheck.arkret.editions import CLIENT_VERIFIES_GOVERNANCE
from stationcheck.arkret.protocol.signed_objects import COMMIT, SNAPSHOT
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.jsondata import JsonObject
from stationcheck.spec.editions import EVERY_EDITION
from stationcheck.suites.client.actors import flaws
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import (
    and_after_marker,
    given_followed,
    joined_late,
    new_value,
    refused_whole,
    view_after_first_sync,
    views_after,
)
from stationcheck.suites.client.actors.client import Client
from stationcheck.suites.client.actors.evidence import expect
from stationcheck.suites.client.actors.false_handoffs import FALSE_HANDOFFS, Transition
from stationcheck.suites.client.actors.scripted_station.cast import Cast, Signer
from stationcheck.suites.client.actors.scripted_station.chains import (
    Chain,
    Notarize,
    Row,
    id_of,
    position_of,
)
from stationcheck.suites.client.actors.scripted_station.handing_over import hand_over
from stationcheck.suites.client.actors.scripted_station.lies import Flaw
from stationcheck.suites.client.actors.scripted_station.realm import Realm
from stationcheck.suites.client.actors.scripted_station.registers import telling

_NEEDS = frozenset(["realms", "handoffs"])
_OF_A_BASIS = Demands(("CS-5.2-11", "CS-5.2-16"), _NEEDS, editions=CLIENT_VERIFIES_GOVERNANCE)


def _handed_over(case: ClientCase, *terms: int) -> Realm:
    """One to be joined late. For each number it has a handoff, and then so many rows."""
    realm = joined_late(case)
    for rows in terms:
        hand_over(realm)
        realm.main.post(rows)
    return realm


def _window_of(realm: Realm) -> list[Row]:
    return realm.main.rows[-realm.window_rows :]


@scenario(
    vector="handoffs",
    judges=["CS-5.2-11"],
    needs=_NEEDS,
    variants=for_each("terms", {"old_term": [2], "new_term": [5], "middle_term": [3, 1]}),
)
async def basis_of_a_term(case: ClientCase, terms: list[int]) -> None:
    """A basis that the Station of its own term has signed proves a window, across a handoff too."""
    plain, moved = joined_late(case), _handed_over(case, *terms)
    client = await case.synced()
    await _given_joined(case, client, plain)

    moved.joined = True
    *_, view = await views_after(case, client, case.station.announce(moved))
    what = "the rows of a window whose basis its own term's Station has signed"
    case.check("CS-5.2-11", view.holds(moved.main, _window_of(moved), what))


async def _given_joined(case: ClientCase, client: Client, realm: Realm) -> None:
    realm.joined = True
    *_, view = await views_after(case, client, case.station.announce(realm))
    given(view.holds(realm.main, _window_of(realm), "a window with a basis"))


async def _refuses_basis(case: ClientCase, client: Client, realm: Realm, told: JsonObject) -> None:
    station, rider = case.station, new_value(case)
    frame = station.feed.lie({"realms": {realm.id: told}} | telling(rider))
    await client.receive(frame)
    reads = station.calls([Op.AUTHORITY_BUNDLE, Op.SNAPSHOT_BY_REF], frame.call)
    at_first = set(station.reads.handed_out)
    views = await and_after_marker(case, client, await client.state(frame, *reads[-1:]))
    for view, handed_out in zip(views, (at_first, station.reads.handed_out), strict=True):
        # A client that has refused the frame may have recovered these rows by other means.
        recovered = handed_out if view.hides(rider, "") else set()
        rows = [row for row in told["committed_events"] if id_of(row) not in recovered]
        case.check("CS-5.2-11", view.lacks(rows, "the rows of a window whose basis is unproven"))
    case.check("CS-5.2-16", await refused_whole(case, client, frame, rider, views))


@scenario(
    vector="handoffs",
    judges=lambda **_: _OF_A_BASIS,
    variants={name: {"flaw": name, "terms": [5], "at": 0} for name in FALSE_HANDOFFS}
    | {
        "first_of_two": {"flaw": "release_with_wrong_key", "terms": [1, 5], "at": 0},
        "second_from_a_stranger": {"flaw": "from_a_stranger", "terms": [1, 5], "at": 1},
    },
)
async def false_handoff(case: ClientCase, flaw: str, terms: list[int], at: int) -> None:
    """A Station's basis counts only if a chain of sound handoffs leads to that Station."""
    cast = case.station.cast
    honest, lying = _handed_over(case, *terms), _handed_over(case, *terms)
    client = await case.synced()
    await _given_joined(case, client, honest)

    old, new = cast.governor(lying.id, at), cast.governor(lying.id, at + 1)
    lying.transitions[at] = FALSE_HANDOFFS[flaw](Transition(lying.transitions[at], old, new))
    lying.joined = True
    bucket = lying.bucket()
    basis = bucket["streams"][0]["window_start_basis"]
    case.station.plant(flaws.HANDOFFS[flaw], lying.transitions[at], lead=basis)
    await _refuses_basis(case, client, lying, bucket)


@scenario(
    vector="handoffs",
    judges=lambda **_: _OF_A_BASIS,
    variants={
        "old_station": {"signer": "old_station", "rows": 5},
        "new_station": {"signer": "new_station", "rows": 2},
    },
)
async def basis_by_the_other_station(case: ClientCase, signer: str, rows: int) -> None:
    """Neither Station of a handoff may sign a snapshot for the term of the other."""
    cast = case.station.cast
    honest, lying = _handed_over(case, rows), _handed_over(case, rows)
    client = await case.synced()
    await _given_joined(case, client, honest)

    lying.joined, honestly = True, lying.sign_snapshot
    wrong = cast.notary if signer == "old_station" else cast.foreign_notary
    lying.sign_snapshot = partial(wrong.sign, SNAPSHOT)
    bucket, lying.sign_snapshot = lying.bucket(), honestly
    basis = bucket["streams"][0]["window_start_basis"]
    case.station.plant(flaws.MISDATED[signer], lying.snapshots[basis["snapshot_ref"]], lead=basis)
    await _refuses_basis(case, client, lying, bucket)


@scenario(vector="handoffs", judges=lambda: _OF_A_BASIS)
async def basis_past_its_term(case: ClientCase) -> None:
    """The old Station's snapshot for its own term counts only up to the change Commit."""
    honest, lying = _handed_over(case, 7), _handed_over(case, 7)
    client = await case.synced()
    await _given_joined(case, client, honest)

    lying.joined, lying.claimed_term = True, 0
    bucket, lying.claimed_term = lying.bucket(), None
    basis = bucket["streams"][0]["window_start_basis"]
    snapshot = lying.snapshots[basis["snapshot_ref"]]
    case.station.plant(flaws.MISDATED["late_head"], snapshot, lead=basis)
    await _refuses_basis(case, client, lying, bucket)


def _signed_by(station: Signer, generation: int, authority_ref: str) -> Notarize:
    def notarize(_: Cast, body: JsonObject, event: JsonObject) -> Row:
        term = {"governance_generation": generation, "authority_ref": authority_ref}
        return {"commit": station.sign(COMMIT, body | term), "event": event}

    return notarize


async def _given_new_term(case: ClientCase, client: Client, realm: Realm, chain: Chain) -> None:
    """The client sees the change as it happens, and the new Station's first rows on that stream."""
    await given_followed(case, client, realm)
    hand_over(realm)
    rows = chain.post(2)
    *_, view = await views_after(case, client, case.station.announce(realm))
    given(view.holds(chain, rows, "the new Station's rows"))


async def _refuses_row(
    case: ClientCase,
    client: Client,
    realm: Realm,
    chain: Chain,
    forge: Notarize,
    flaw: Flaw,
    beside: JsonObject,
) -> None:
    rider = new_value(case)
    with chain.fork():
        case.station.plant(flaw, row := chain.commit(chain.message(), forge))
        frame = case.station.feed.lie(
            {"realms": beside | {realm.id: realm.bucket()}} | telling(rider)
        )
    views = await views_after(case, client, frame)
    for view in views:
        case.check("CS-5.1-5", view.lacks([row], "the row"))
    case.check("CS-5.2-16", await refused_whole(case, client, frame, rider, views))


def _of_a_row(how: str) -> Demands:
    """It takes no bundle to see that a stream goes back to an earlier term."""
    editions = EVERY_EDITION if how == "after_new_rows" else CLIENT_VERIFIES_GOVERNANCE
    return Demands(("CS-5.1-5", "CS-5.2-16"), _NEEDS, editions=editions)


@scenario(
    vector="handoffs",
    judges=_of_a_row,
    variants=for_each("how", ["after_new_rows", "after_the_change", "in_the_new_term"]),
)
async def old_station_signs_on(case: ClientCase, how: str) -> None:
    """What the old Station commits after its handoff is not kept, whichever term it names."""
    realm = case.station.realm()
    circle, old, genesis = realm.add_stream("circle"), realm.governor, realm.main.authority_ref
    client = await case.synced()
    await _given_new_term(case, client, realm, circle)

    chain = realm.main if how == "after_the_change" else circle
    term = (1, chain.authority_ref) if how == "in_the_new_term" else (0, genesis)
    forge = _signed_by(old, *term)
    await _refuses_row(case, client, realm, chain, forge, flaws.LATE_ROWS[how], beside={})


@scenario(
    vector="handoffs",
    judges=lambda: Demands(("CS-5.1-5",), _NEEDS, editions=CLIENT_VERIFIES_GOVERNANCE),
)
async def old_station_in_a_gap(case: ClientCase) -> None:
    """Nor is the old Station's late Commit kept when it comes by a scan."""
    realm = case.station.realm()
    old, genesis = realm.governor, realm.main.authority_ref
    client = await case.synced()
    await given_followed(case, client, realm)
    hand_over(realm)
    late = realm.main.commit(realm.main.message(), _signed_by(old, 0, genesis))
    case.station.plant(flaws.LATE_ROWS["after_the_change"], late)
    realm.main.post(2)
    realm.window_rows, realm.gives_basis = 1, False
    frame = case.station.feed.lie({"realms": {realm.id: realm.bucket()}})
    for view in await views_after(case, client, frame):
        case.check("CS-5.1-5", view.lacks([late], "the row"))


@scenario(
    vector="handoffs", judges=_of_a_row, variants=for_each("how", ["in_this_term", "in_that_term"])
)
async def station_of_another_realm(case: ClientCase, how: str) -> None:
    """A Station that has just been verified for one Realm cannot sign for the next."""
    # Theirs comes first in the frame, also where members are read in sorted order.
    theirs, ours = sorted((case.station.realm() for _ in range(2)), key=lambda realm: realm.id)
    client = await case.synced()
    await given_followed(case, client, ours)
    await _given_new_term(case, client, theirs, theirs.main)

    named = ours.main if how == "in_this_term" else theirs.main
    forge = _signed_by(theirs.governor, named.generation, named.authority_ref)
    with theirs.main.fork():
        theirs.main.post(1)
        beside = {theirs.id: theirs.bucket()}
    await _refuses_row(case, client, ours, ours.main, forge, flaws.LATE_ROWS[how], beside)


@scenario(
    vector="handoffs",
    judges=lambda: Demands(
        ("CS-5.1-5",), _NEEDS | {"backfill"}, editions=CLIENT_VERIFIES_GOVERNANCE
    ),
)
async def new_station_signs_the_past(case: ClientCase) -> None:
    """History is fetched through a handoff, and its old term counts only under the old Station."""
    realm = case.station.realm()
    honest, lying, genesis = realm.add_stream("circle"), realm.main, realm.main.authority_ref
    honest.post(2)
    true = lying.post(2)[0]
    hand_over(realm)
    for chain in (honest, lying):
        chain.post(5)
    with lying.fork(position := position_of(true)):
        forge = _signed_by(realm.governor, 0, genesis)
        forged = lying.commit(true["event"], forge, true["commit"]["committed_at"])
    lying.in_scans[position] = forged
    case.station.plant(flaws.EARLY_ROW, forged)

    client = await case.synced()
    await client.given("backfill", stream_ref=honest.ref)
    given((await client.state()).holds(honest, honest.rows, "the history of both terms"))
    await client.ask("backfill", stream_ref=lying.ref)
    given(expect(id_of(forged) in case.station.reads.handed_out, "a scan of the history", "none"))
    view = await client.state(case.station.calls(Op.SCAN)[-1])
    for each in await and_after_marker(case, client, view):
        case.check("CS-5.1-5", each.lacks([forged], "the row"))


@scenario(vector="handoffs", judges=["CS-13-2"], needs=_NEEDS)
async def first_sync_after_a_handoff(case: ClientCase) -> None:
    """A first sync follows each stream from the new Station's snapshot of the old one's heads."""
    realm = case.station.realm()
    realm.add_stream("circle").post(2)
    hand_over(realm)
    for chain in realm.chains:
        chain.post(3)
        chain.floor, chain.snapshot_lag = 1, 3
    realm.window_rows, realm.gives_basis = 1, False
    view = await view_after_first_sync(case)
    for chain in realm.chains:
        case.check("CS-13-2", view.holds(chain, chain.rows[-3:-1], "the new Station's first rows"))


@scenario(vector="handoffs", judges=["CS-5.2-26"], needs=_NEEDS)
async def basis_from_an_earlier_term(case: ClientCase) -> None:
    """The old Station's basis proves its window, and takes back nothing of the new term."""
    station, realm = case.station, case.station.realm()
    circle = realm.add_stream("circle")
    past = realm.start_group(circle)
    circle.post(3)
    realm.start_group(circle)
    hand_over(realm)
    rows, result = circle.post(2), realm.rename()
    realm.chains.remove(circle)  # the client may not see it yet
    client = await case.synced()
    verified = await given_followed(case, client, realm)
    given((await client.state()).has_current(result, "a result of the new term"))

    realm.chains.insert(0, circle)
    bucket = realm.bucket()
    del bucket["current"]  # which would put right whatever the basis has spoilt
    views = await views_after(case, client, station.feed.push({"realms": {realm.id: bucket}}))

    given(views[-1].holds(circle, rows, "a window with a basis"))
    for view in views:
        case.check("CS-5.2-26", view.lacks_current(past["value"], "the old term's state"))
        case.check("CS-5.2-26", view.has_current(result, "the new term's result"))
        case.check("CS-5.2-26", view.holds(realm.main, verified[realm.main], "the new term's rows"))
