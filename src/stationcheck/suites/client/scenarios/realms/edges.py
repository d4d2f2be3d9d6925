"""What official vectors demand of previews and of rows, beyond our chapters."""

from stationcheck.arkret import payloads
from stationcheck.arkret.official.ids import VIEW_INTEGRITY, WINDOW_BASIS
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import and_after_marker, given_followed, views_after
from stationcheck.suites.client.actors.evidence import expect
from stationcheck.suites.client.actors.scripted_station.lies import Flaw

_VECTOR = "official_variants"


@scenario(
    vector=_VECTOR,
    expects=WINDOW_BASIS,
    needs=["realms"],
    variants={
        "sidecar_at_its_floor": {"kind": "sidecar", "skipped": 0, "limited": False},
        "circle_without_basis": {"kind": "circle", "skipped": 2, "limited": True},
        "beside_a_display": {"kind": "circle", "skipped": 2, "limited": True, "displays": True},
        "not_limited": {"kind": "circle", "skipped": 2, "limited": False},
    },
)
async def preview_among_others(
    case: ClientCase, kind: str, skipped: int, limited: bool, displays: bool = False
) -> None:
    """One stream's window has no basis. It stays a preview, and its siblings' windows count."""
    station, realm = case.station, case.station.realm()
    client = await case.synced()
    await given_followed(case, client, realm)
    bare, based = realm.add_stream(kind), realm.add_stream("circle")
    for chain in (bare, based):
        chain.post(1 + skipped + realm.window_rows)
    bare.floor, based.floor, following = 2, 1, realm.main.post(1)
    if displays:
        realm.extras = {"state_at_window_start": {"actor_profiles": [], "realm_metadata": {}}}
    bucket = realm.bucket()
    (window,) = (each for each in bucket["streams"] if each["stream_ref"] == bare.ref)
    window.pop("window_start_basis", None)
    window |= {"preview_only": True, "limited": limited}

    for view in await views_after(case, client, station.feed.push({"realms": {realm.id: bucket}})):
        case.expect(view.lacks(bare.rows, "the preview's rows"))
        case.expect(view.holds(realm.main, following, "a window that follows the verified head"))
        case.expect(view.holds(based, based.rows[-realm.window_rows :], "a window with a basis"))


@scenario(vector=_VECTOR, expects=WINDOW_BASIS, needs=["realms", "backfill"])
async def scan_from_genesis(case: ClientCase) -> None:
    """A scan of the whole chain may lift a preview, and builds no current result from it."""
    station, realm = case.station, case.station.realm(joined=False)
    chain, profile = realm.main, payloads.realm_profile("Never current")
    chain.commit(station.cast.peer.event("ak.realm.profile", chain.ref, profile))
    chain.post(6)
    client = await case.synced()
    realm.joined, realm.gives_basis = True, False
    await client.receive(told := station.announce(realm))
    await client.ask("backfill", stream_ref=chain.ref)
    given(expect(scans := station.calls(Op.SCAN), "a scan for backfill", "none"))
    for view in await and_after_marker(case, client, await client.state(told, scans[-1])):
        case.expect(view.lacks_current(profile, "a scanned Event's payload"))


_OBSOLETE: dict[str, tuple[JsonObject, Flaw]] = {
    "stub": (
        {"event_stub": {"locked": True}},
        Flaw("a row with an event_stub in place of its Event", "event_stub"),
    ),
    "redacted": (
        {"event_disclosure": {"status": "redacted"}},
        Flaw("a row whose Event is redacted, not withheld", "event_disclosure/status"),
    ),
}


@scenario(
    vector=_VECTOR, expects=VIEW_INTEGRITY, needs=["realms"], variants=for_each("shape", _OBSOLETE)
)
async def obsolete_row(case: ClientCase, shape: tuple[JsonObject, Flaw]) -> None:
    """A row that has neither its Event nor the withheld marker links nothing to what follows."""
    station, realm = case.station, case.station.realm()
    client, chain = await case.synced(), realm.main
    await given_followed(case, client, realm)
    with realm.fork():
        rows = chain.post(2)
        in_its_place, flaw = shape
        chain.rows[-2] = {"commit": rows[0]["commit"]} | in_its_place
        station.plant(flaw, chain.rows[-2])
        frame = station.feed.lie({"realms": {realm.id: realm.bucket()}})
    for view in await views_after(case, client, frame):
        case.expect(view.lacks(rows, "the rows of a window with such a shape"))
