"""Objects that are soundly signed, and do not prove what they are offered for."""

from collections.abc import Callable

from stationcheck.arkret.protocol.ids import stream_ref
from stationcheck.arkret.protocol.signed_objects import COMMIT
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.client.actors.forgeries import FORGERIES, asserted
from stationcheck.suites.client.actors.scripted_station.cast import made_up_id
from stationcheck.suites.client.actors.scripted_station.chains import Chain
from stationcheck.suites.client.actors.scripted_station.lies import Lie
from stationcheck.suites.client.actors.scripted_station.realm import Realm
from stationcheck.suites.client.actors.stories.offers import (
    file_rows,
    new_circle,
    offer,
    unnoted_bucket,
    with_sound_data,
)
from stationcheck.suites.client.actors.stories.stage import Stage
from stationcheck.suites.client.actors.stories.step import Step

Heads = dict[Chain, int]


def _lagging(stage: Stage, chain: Chain, heads: Heads) -> JsonObject:
    return stage.realms["late"].snapshot(heads | {chain: heads[chain] - 2})


def _without_it(stage: Stage, chain: Chain, heads: Heads) -> JsonObject:
    return stage.realms["late"].snapshot({each: heads[each] for each in heads if each is not chain})


UNVOUCHED: dict[str, Callable[[Stage, Chain, Heads], JsonObject]] = {
    "earlier_head": _lagging,
    "stream_left_out": _without_it,
}
"""Each gives a true snapshot that vouches for every window of a bucket but that stream's."""


async def unvouched(stage: Stage, step: Step, lie: Lie) -> None:
    """The last of two new streams names the snapshot that has just verified the first."""
    realm, anew = stage.realms["late"], step.carrier == "baseline"
    chain = max((new_circle(stage, 8) for _ in range(2)), key=lambda each: show_json(each.ref))
    bucket = unnoted_bucket(realm, anew=anew)
    windows = zip(realm.chains, bucket["streams"], strict=True)
    bases = {each: w["window_start_basis"] for each, w in windows if "window_start_basis" in w}
    heads = {each: basis["anchor_position"] for each, basis in bases.items()}
    snapshot = UNVOUCHED[step.forgery](stage, chain, heads)
    for basis in bases.values():
        basis["snapshot_ref"] = snapshot["snapshot_id"]
    file_rows(stage, chain.rows, lie)
    lie.shows_as(chain.rows[-1])
    stage.station.plant(lie.flaw, snapshot, lead=chain.rows[-1])
    stage.station.lies.realms.add(realm.id)
    await offer(stage, step, with_sound_data(stage, realm, bucket, anew=anew), lie)


def _own_genesis(realm: Realm) -> JsonObject:
    """Of another Realm, which that Station does govern."""
    genesis = Realm(realm.cast).main.rows[0]
    body = {n: v for n, v in genesis["commit"].items() if n not in ("commit_id", "signature")}
    commit = realm.cast.foreign_notary.sign(COMMIT, body)
    return {"genesis_event": genesis["event"], "genesis_commit": commit}


USURPERS: dict[str, Callable[[Realm], JsonObject]] = {
    "no_handoff": lambda _: {},
    "other_genesis": _own_genesis,
}
"""Each gives what a usurper changes in the history that a bundle tells."""


async def usurped(stage: Stage, step: Step, lie: Lie) -> None:
    """Another Station signs a whole stream, and a fresh bundle in which it governs the Realm."""
    realm, anew = stage.realms[step.realm], step.carrier == "baseline"
    usurper, honest = realm.cast.foreign_notary, realm.rewrite_bundle
    chain = Chain(realm.cast, stream_ref(realm.id, made_up_id("circle")), realm.main.authority_ref)
    for _ in range(2):
        chain.commit(chain.message(), FORGERIES["other_station"])
    claim, history = {"current_service_id": usurper.id}, USURPERS[step.forgery](realm)

    def rewrite(bundle: JsonObject) -> JsonObject:
        route = {"current_route_record": usurper.log.route_record}
        return asserted(realm.cast, bundle, usurper, **claim) | claim | history | route

    window = chain.anchor | {"limited": False, "window_limit": 20, "complete": True}
    bucket = {"streams": [window], "committed_events": chain.rows}
    file_rows(stage, chain.rows, lie)
    lie.shows_as(chain.rows[-1])
    stage.station.lies.realms.add(realm.id)
    stage.station.plant(lie.flaw, lead=chain.rows[-1])
    realm.rewrite_bundle = stage.station.planting(lie.flaw, rewrite)
    await offer(stage, step, with_sound_data(stage, realm, bucket, anew=anew), lie)
    realm.rewrite_bundle = honest


async def forked(stage: Stage, step: Step, lie: Lie) -> None:
    """A window that the true Station has signed, of another past than the client holds."""
    realm, chain = stage.realms[step.realm], stage.chains[step.realm, step.stream]
    anew, told = step.carrier == "baseline", chain.told
    with chain.fork(len(chain.rows) - 1):
        file_rows(stage, rows := chain.post(3), lie)
        chain.told = told - 1 if step.forgery == "overlapping" else told
        window_rows, realm.window_rows = realm.window_rows, len(chain.rows) - chain.told
        bucket = unnoted_bucket(realm, anew=anew, preview=True)
    realm.window_rows = window_rows
    lie.shows_as(rows[-1])
    stage.station.plant(lie.flaw, *rows)
    stage.station.lies.realms.add(realm.id)
    del bucket["current"]
    await offer(stage, step, {"realms": {realm.id: bucket}})
