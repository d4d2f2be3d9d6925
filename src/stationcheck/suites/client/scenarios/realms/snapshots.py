"""A window's basis, and the bundle behind it (Client Sync §5.2)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import inf
from urllib.parse import unquote

from stationcheck.arkret.editions import CLIENT_VERIFIES_GOVERNANCE, HISTORY_SNAPSHOTS
from stationcheck.arkret.protocol.signed_objects import SNAPSHOT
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
    views_after,
    was_requested,
)
from stationcheck.suites.client.actors.forgeries import ABOUT_GOVERNANCE, BUNDLE_FORGERIES, forger
from stationcheck.suites.client.actors.scripted_station.calls import Answer, Call, Refusal
from stationcheck.suites.client.actors.scripted_station.cast import Signer, made_up_id, now
from stationcheck.suites.client.actors.scripted_station.chains import id_of
from stationcheck.suites.client.actors.scripted_station.realm import Realm
from stationcheck.suites.client.actors.scripted_station.registers import telling
from stationcheck.suites.client.actors.scripted_station.server import Serve
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation


@dataclass
class Basis:
    """One that is about to be told, to be changed in place."""

    station: ScriptedStation
    realm: Realm
    told: JsonObject

    @property
    def snapshot(self) -> JsonObject:
        return self.realm.snapshots[self.told["snapshot_ref"]]

    def body(self, **changes: object) -> JsonObject:
        unsigned = {n: v for n, v in self.snapshot.items() if n not in ("snapshot_id", "signature")}
        return unsigned | {"created_at": now(-1000)} | changes

    def sign_anew(self, signer: Signer | None = None, **changes: object) -> None:
        signed = (signer or self.realm.cast.notary).sign(SNAPSHOT, self.body(**changes))
        self.told["snapshot_ref"] = self.realm.keep(signed)["snapshot_id"]

    def tell(self, **changes: object) -> None:
        self.told.update(self.realm.cast.edition.spell(changes))

    def serve(self, snapshot: JsonObject) -> None:
        self.realm.snapshots[self.told["snapshot_ref"]] = snapshot

    def withhold(self, code: str) -> None:
        async def refuse(_call: Call, _serve: Serve) -> Answer:
            raise Refusal(code)

        self.station.on(lambda call: self.told["snapshot_ref"] in unquote(call.url), refuse, inf)

    def with_head(self, **changes: object) -> None:
        self.sign_anew(visible_stream_heads=[self.snapshot["visible_stream_heads"][0] | changes])

    def forge_bundle(self, forgery: str) -> None:
        forge = partial(BUNDLE_FORGERIES[forgery], self.realm.cast)
        self.realm.rewrite_bundle = self.station.planting(flaws.BUNDLES[forgery], forge)

    def plant(self, lie: str) -> None:
        if lie in flaws.BASES:
            self.station.plant(flaws.BASES[lie], self.told)
        elif lie in flaws.BUNDLES:
            self.station.plant(flaws.BUNDLES[lie], lead=self.told)
        else:
            self.station.plant(flaws.SNAPSHOTS[lie], self.snapshot, lead=self.told)


def _unlinked(basis: Basis) -> None:
    basis.told["anchor_commit_ref"] = made_up_id("realm_commit")
    basis.with_head(commit_id=basis.told["anchor_commit_ref"])
    if signed := basis.snapshot.get("history_basis"):
        basis.sign_anew(
            history_basis=signed | {"anchor_commit_ref": basis.told["anchor_commit_ref"]}
        )


def _of_a_later_term(basis: Basis) -> None:
    basis.tell(governance_generation=1)
    basis.sign_anew(governance_generation=1)


def _floor_past_head(basis: Basis) -> None:
    floors = [{"stream_ref": basis.realm.main.ref, "oldest_position": basis.realm.main.top}]
    retention = basis.snapshot["retention_and_history_floor"] | {"stream_floors": floors}
    basis.sign_anew(retention_and_history_floor=retention)


def _row_past_head(basis: Basis) -> None:
    chain, (entry,) = basis.realm.main, basis.snapshot["current_state_entries"]
    revision = {"commit_id": id_of(chain.rows[-1]), "stream_position": chain.top}
    basis.sign_anew(current_state_entries=[entry | {"revision": revision}])


def _altered(basis: Basis) -> None:
    basis.serve(basis.snapshot | {"current_state_entries": []})


Lie = Callable[[Basis], object]

_NOT_TO_BE_HAD: dict[str, Lie] = {
    "unavailable": lambda b: b.told.update(snapshot_ref=made_up_id("realm_snapshot")),
    "forbidden": lambda b: b.withhold("capability_denied"),
    "outage": lambda b: b.withhold("temporarily_unavailable"),
}
_LIES: dict[str, Lie] = {
    "wrong_key": lambda b: b.sign_anew(forger(b.realm.cast)),
    "other_station": lambda b: b.sign_anew(b.realm.cast.foreign_notary),
    "altered": _altered,
    "other_snapshot": lambda b: b.serve(b.realm.cast.notary.sign(SNAPSHOT, b.body())),
    "other_realm": lambda b: b.sign_anew(realm_id=made_up_id("realm")),
    "basis_of_other_term": lambda b: b.tell(governance_generation=1),
    "both_of_other_term": _of_a_later_term,
    "other_head": lambda b: b.with_head(commit_id=made_up_id("realm_commit")),
    "unlinked_tail": _unlinked,
    "floor_past_head": _floor_past_head,
    "row_past_head": _row_past_head,
    **{name: partial(Basis.forge_bundle, forgery=name) for name in BUNDLE_FORGERIES},
    **_NOT_TO_BE_HAD,
}
_EDITIONS = {
    **dict.fromkeys(ABOUT_GOVERNANCE, CLIENT_VERIFIES_GOVERNANCE),
    **dict.fromkeys(("forbidden", "outage"), HISTORY_SNAPSHOTS),
}


def _clauses(lie: str) -> Demands:
    """A snapshot that cannot be had has not failed verification."""
    editions = _EDITIONS.get(lie, EVERY_EDITION)
    return Demands(("CS-5.2-11", _for_the_frame(lie)), frozenset(["realms"]), editions=editions)


def _for_the_frame(lie: str) -> str:
    return "CS-5.2-27" if lie in _NOT_TO_BE_HAD else "CS-5.2-16"


@scenario(vector="windows", judges=_clauses, variants=for_each("lie", list(_LIES)))
async def false_basis(case: ClientCase, lie: str) -> None:
    """A window counts once its very snapshot has verified. If that fails, so does the frame."""
    station, honest, lying = case.station, joined_late(case), joined_late(case)
    client = await case.synced()
    honest.joined = True
    told = station.announce(honest)
    given(
        (await client.after(told)).holds(
            honest.main, honest.main.rows[-4:], "a window with a basis"
        )
    )
    bundle = {Op.AUTHORITY_BUNDLE: "a bundle"} if case.edition in CLIENT_VERIFIES_GOVERNANCE else {}
    for op, what in ({Op.SNAPSHOT_BY_REF: "its snapshot"} | bundle).items():
        case.require(
            "CS-5.2-11", was_requested(station, op, told, f"{what} to be fetched for a basis")
        )

    lying.joined, rider = True, new_value(case)
    bucket = lying.bucket()
    _LIES[lie](basis := Basis(station, lying, bucket["streams"][0]["window_start_basis"]))
    basis.plant(lie)
    frame = station.feed.lie({"realms": {lying.id: bucket}} | telling(rider))
    await client.receive(frame)
    reads = station.calls(
        [Op.AUTHORITY_BUNDLE] if "bundle" in lie else [Op.SNAPSHOT_BY_REF], frame.call
    )
    at_first = set(station.reads.handed_out)
    views = await and_after_marker(case, client, await client.state(frame, *reads[-1:]))
    what = "the rows of a window whose basis does not verify"
    for view, handed_out in zip(views, (at_first, station.reads.handed_out), strict=True):
        # A client that has refused the frame may have recovered these rows by other means.
        recovered = handed_out if view.hides(rider, "") else set()
        rows = [row for row in bucket["committed_events"] if id_of(row) not in recovered]
        case.check("CS-5.2-11", view.lacks(rows, what))
    case.check(_for_the_frame(lie), await refused_whole(case, client, frame, rider, views))


@scenario(vector="windows", judges=["CS-5.2-26"], needs=["realms"])
async def basis_is_no_current_state(case: ClientCase) -> None:
    """A new stream's basis brings its past, and leaves every current result as it was."""
    station, realm = case.station, case.station.realm()
    known = realm.add_stream("circle")
    results = [realm.rename(), realm.start_group(known)]
    client = await case.synced()
    verified = await given_followed(case, client, realm)
    for result in results:
        given((await client.state()).has_current(result, "an honest result"))

    circle = realm.add_stream("circle")
    past = realm.start_group(circle)
    circle.post(3)
    realm.start_group(circle)
    rows = circle.post(2)
    bucket = realm.bucket()
    del bucket["current"]  # which would put right whatever the basis has spoilt
    views = await views_after(case, client, station.feed.push({"realms": {realm.id: bucket}}))

    given(views[-1].holds(circle, rows, "a window with a basis"))
    for view in views:
        case.check("CS-5.2-26", view.lacks_current(past["value"], "the state at a window's anchor"))
        for result in results:
            case.check("CS-5.2-26", view.has_current(result, "a result that the basis lacks"))
        for chain, earlier in verified.items():
            case.check("CS-5.2-26", view.holds(chain, earlier, "the rows verified before"))
