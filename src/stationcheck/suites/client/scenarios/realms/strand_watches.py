"""A Sidecar goes on, whatever becomes of an ordinary Strand's watch (Client Sync §5)."""

from stationcheck.arkret.other_chapters import READ_STRAND_WATCH
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import new_value
from stationcheck.suites.client.actors.evidence import expect, requests_after
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.cast import made_up_id


@scenario(
    vector="strand_watches",
    judges=["CS-5.0-3"],
    needs=["realms", "strand_watches"],
    variants=for_each("code", {"outage": "temporarily_unavailable", "hidden": "not_found"}),
)
async def sidecar_after_failed_watch(case: ClientCase, code: str) -> None:
    """A Sidecar that is behind catches up, though the read of a Strand's watch has failed."""
    station, realm = case.station, case.station.realm()
    sidecar = realm.add_stream("sidecar")

    def never_written(call: Call) -> JsonObject:
        named = {name: members(call.body).get(name) for name in ("strand_id", "watcher_actor_id")}
        return case.edition.spell({"governance_generation": realm.generation}) | {
            "status": "never_written",
            "realm_id": realm.id,
            "stream_head": realm.main.head_at(realm.main.top),
            "selector": named | {"kind": "strand_watch"},
        }

    station.offer(READ_STRAND_WATCH, never_written)
    client = await case.synced()

    async def resumes_after_watch(*, by_scan: bool = False) -> Expectation:
        """`by_scan`: neither a basis nor the newest snapshot leads past the gap."""
        newest = (rows := sidecar.post(realm.window_rows + 1))[-1]
        realm.gives_basis, sidecar.snapshot_lag = not by_scan, len(rows) if by_scan else 0
        frame, last = station.announce(realm), station.server.calls[-1]
        await client.ask("strand_watch", realm_id=realm.id, strand_id=made_up_id("strand"))
        reads = station.calls(READ_STRAND_WATCH, since=last)
        given(expect(reads, "a read of the watch", "none", requests_after(station, last)))
        await client.receive(frame)
        # A client that only backs off shows no marker, and is not blamed.
        await client.receive(station.registers.publish(marker := new_value(case)))
        view = await client.state(reads[-1], frame)
        given(view.shows(marker))
        return view.holds(sidecar, [newest], "the newest row")

    for _ in range(2):  # a client that stalls of itself after one delta is not blamed here
        given(await resumes_after_watch())
    given(expect(not client.has_refused, "the client to take a sound watch", "a refusal"))
    # A client may leave such a window a preview. One that scans must go on doing so.
    if not (scans := await resumes_after_watch(by_scan=True)):
        given(await resumes_after_watch())
    station.refuse(READ_STRAND_WATCH, code)
    case.require("CS-5.0-3", await resumes_after_watch())
    if scans:
        case.check("CS-5.0-3", await resumes_after_watch(by_scan=True))
