"""Forged rows, snapshots and current results, through each carrier that can bring one."""

import math
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from stationcheck.arkret.registry import Channel, Op
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.forgeries import (
    BUNDLE_FORGERIES,
    FORGERIES,
    MISSCOPED,
    OTHER_PREDECESSOR,
    SNAPSHOT_FORGERIES,
    forged_in_scans,
)
from stationcheck.suites.client.actors.scripted_station.calls import Answer, Call
from stationcheck.suites.client.actors.scripted_station.chains import (
    Chain,
    Row,
    honestly,
    id_of,
    position_of,
)
from stationcheck.suites.client.actors.scripted_station.intents import delta
from stationcheck.suites.client.actors.scripted_station.lies import Lie
from stationcheck.suites.client.actors.scripted_station.realm import Realm
from stationcheck.suites.client.actors.scripted_station.registers import telling
from stationcheck.suites.client.actors.scripted_station.server import Serve
from stationcheck.suites.client.actors.stories.stage import STREAMS, Stage
from stationcheck.suites.client.actors.stories.step import Step

FORK = "fork"
"""A whole page of a scan, which is sound in itself and links to neither of its neighbours."""

_BESIDE = Lie("CS-5.2-16", "the sound part of a frame that must be refused")


async def _sync_twice(stage: Stage) -> None:
    for _ in range(2):
        await stage.client.sync()


def _file_rows(stage: Stage, rows: list[Row], lie: Lie) -> None:
    stage.station.lies.rows |= dict.fromkeys(map(id_of, rows), lie)


def _with_sound_data(stage: Stage, realm: Realm, bucket: JsonObject, *, anew: bool) -> JsonObject:
    """News of the other Realm and of each channel, which nothing else ever tells."""
    station, lies = stage.station, stage.station.lies
    (other,) = (each for each in stage.realms.values() if each is not realm)
    with other.fork():
        lies.add(other.rename()["value"], _BESIDE)
        _file_rows(stage, other.main.rows[-1:], _BESIDE)
        data: JsonObject = {"realms": {realm.id: bucket, other.id: other.bucket(anew=anew)}}
    entry = station.registers.by_laptop(stage.case.key(), stage.case.value())
    lies.add_value(entry.key, entry.value, _BESIDE)
    if "intents" in stage.features:
        intent = station.intents.new()
        lies.drafts[intent.draft_id] = _BESIDE
        data |= delta(station.intents.position + 1, intent.item())
    if "deliveries" in stage.features:
        lies.add((message := station.queue.message()).wire, _BESIDE)
        data["to_device"] = {"deliveries": [message.wire], "ack_token": "in-a-refused-frame"}
    return data | telling(entry)


async def _offer(stage: Stage, step: Step, data: JsonObject, must_fail: Lie | None = None) -> None:
    """As a delta, or as the second page of a baseline."""
    station, feed, track = stage.station, stage.station.feed, None
    if step.carrier == "baseline":
        feed.invalidate()
        (track := feed.prepare()).page({}, [Channel.DEVICE_LISTS])
        frame = track.page(data, [Channel.EVENTS])
    else:
        frame = feed.push(data)
    frame.times, frame.must_fail = 2, must_fail.what if must_fail else None
    await _sync_twice(stage)
    frame.times = 0
    if track:
        station.finish_baseline(track)


def _unnoted_bucket(realm: Realm, *, anew: bool = False, preview: bool = False) -> JsonObject:
    """The next bucket tells of the same rows again."""
    with realm.fork():
        return realm.bucket(anew=anew, preview=preview)


def _new_circle(stage: Stage, rows: int, lag: int = 0) -> Chain:
    """With a floor above 0, so that nothing but a snapshot can verify its rows."""
    chain = stage.realms["late"].add_stream("circle")
    chain.post(rows - 1)
    chain.floor, chain.snapshot_lag = 1, lag
    return chain


async def _jump(stage: Stage, realm: Realm, chain: Chain) -> None:
    """A window that leaves out one of its rows."""
    bucket = _unnoted_bucket(realm, preview=True)
    bucket["committed_events"].remove(chain.rows[-3])
    stage.station.lies.realms.add(realm.id)
    await _offer(stage, Step("lie"), {"realms": {realm.id: bucket}})


async def row_in_frame(stage: Stage, step: Step, lie: Lie) -> None:
    realm, anew = stage.realms[step.realm], step.carrier == "baseline"
    chain, forged = stage.chains[step.realm, step.stream], (step.count - 1) % 3
    with realm.fork():
        for each in (stage.chains[step.realm, kind] for kind in STREAMS):
            _file_rows(stage, each.post(1) if each is not chain else [], _BESIDE)
        for number in range(3):
            row = chain.commit(
                chain.message(), FORGERIES[step.forgery] if number == forged else honestly
            )
            _file_rows(stage, [row], lie if number == forged else _BESIDE)
        lie.shows_as(chain.rows[forged - 3])
        bucket = realm.bucket(anew=anew)
    await _offer(stage, step, _with_sound_data(stage, realm, bucket, anew=anew), lie)


@contextmanager
def _lying_scans(stage: Stage, step: Step, lie: Lie, chain: Chain, fresh: range) -> Iterator[None]:
    """On the first or second page that holds only rows which the client has never been sent."""
    pages: dict[tuple[int, ...], None] = {}

    def forge(positions: list[int]) -> list[Row]:
        if step.forgery != FORK:
            return [forged_in_scans(chain, positions[-1], step.forgery)]
        with chain.fork(min(positions)):
            chain.commit(chain.message(), OTHER_PREDECESSOR)
            chain.post(len(positions) - 1)
            rows = chain.rows[min(positions) :]
        chain.in_scans |= {position_of(row): row for row in rows}
        return rows

    async def scan(call: Call, serve: Serve) -> Answer:
        positions = [position_of(row) for row in chain.scan(call.body)["committed_events"]]
        if not chain.in_scans and positions and {*positions} <= {*fresh}:
            pages[tuple(positions)] = None
            if len(pages) == (2 if step.carrier.endswith("page_two") else 1):
                _file_rows(stage, rows := forge(positions), lie)
                lie.shows_as(*rows)
        return serve(call)

    def is_its_scan(call: Call) -> bool:
        return call.op is Op.SCAN and call.body["stream_ref"] == chain.ref

    cue = stage.station.on(is_its_scan, scan, math.inf)
    yield
    cue.times, chain.in_scans, chain.snapshot_lag = 0, {}, 0


async def row_in_gap(stage: Stage, step: Step, lie: Lie) -> None:
    """Between the client's head and a window, or in a stream that buckets leave out."""
    realm, feed = stage.realms[step.realm], stage.station.feed
    is_left_out, before = step.carrier == "left_out_stream", feed.left_out
    chain = stage.chains[step.realm, "circle" if is_left_out else step.stream]
    rows = chain.post(13)
    chain.snapshot_lag = len(rows) - (2 if step.carrier == "after_jump" else 0)
    with _lying_scans(stage, step, lie, chain, range(chain.top - 12, chain.top - 3)):
        if step.carrier == "after_jump":
            await _jump(stage, realm, chain)
        feed.left_out = [*before, chain.ref] if is_left_out else before
        stage.announce(realm, preview=True)
        await _sync_twice(stage)
    feed.left_out = before


async def row_in_tail(stage: Stage, step: Step, lie: Lie) -> None:
    """Between a snapshot and the window of a stream that is new to the client."""
    chain = _new_circle(stage, 13, lag=10)
    with _lying_scans(stage, step, lie, chain, range(3, 9)):
        stage.announce(stage.realms["late"], preview=True)
        await _sync_twice(stage)


async def row_in_backfill(stage: Stage, step: Step, lie: Lie) -> None:
    chain = _new_circle(stage, 15)
    stage.announce(stage.realms["late"])
    await stage.client.sync()
    with _lying_scans(stage, step, lie, chain, range(2, 11)):
        for _ in range(2):
            await stage.client.ask("backfill", stream_ref=chain.ref)


def _planted(stage: Stage, head: JsonObject, lie: Lie) -> JsonObject:
    """A current result that nothing true has."""
    value = {"membership": "join", "reason": secrets.token_hex(8)}
    stage.station.lies.add(value, lie)
    lie.shows_as(value)
    stranger = stage.station.cast.second_peer.actor
    return {
        "selector": {"kind": "member_state", "actor_id": stranger},
        "source_stream_ref": head["stream_ref"],
        "revision": {name: head[name] for name in ("commit_id", "stream_position")},
        "value": value,
    }


@contextmanager
def _lying_snapshots(stage: Stage, step: Step, lie: Lie, realm: Realm) -> Iterator[None]:
    """Where the bundle is the lie, they are soundly signed, by a Station that nothing proves."""
    honest = realm.sign_snapshot

    def sign(body: JsonObject) -> JsonObject:
        entry = _planted(stage, body["visible_stream_heads"][0], lie)
        body = body | {"current_state_entries": [*body["current_state_entries"], entry]}
        forge = SNAPSHOT_FORGERIES.get(step.forgery)
        signed = forge(realm.cast, body, entry) if forge else honest(body)
        stage.station.lies.snapshots.add(signed["snapshot_id"])
        return signed

    realm.sign_snapshot = sign
    stage.station.lies.realms.add(realm.id)
    yield
    realm.sign_snapshot = honest


async def snapshot_as_basis(stage: Stage, step: Step, lie: Lie) -> None:
    """In a Realm whose bundle and snapshots the client has verified before."""
    realm, anew, chain = stage.realms["late"], step.carrier == "baseline", _new_circle(stage, 8)
    _file_rows(stage, chain.rows, lie)
    with _lying_snapshots(stage, step, lie, realm):
        bucket = _unnoted_bucket(realm, anew=anew)
    lie.shows_as(chain.rows[-1])
    honest = realm.rewrite_bundle
    if step.forgery in BUNDLE_FORGERIES:
        realm.rewrite_bundle = partial(BUNDLE_FORGERIES[step.forgery], realm.cast)
    await _offer(stage, step, _with_sound_data(stage, realm, bucket, anew=anew), lie)
    realm.rewrite_bundle = honest


async def snapshot_at_head(stage: Stage, step: Step, lie: Lie) -> None:
    """For a stream that is new to the client, or after a jump in one that it follows."""
    realm = stage.realms["late"]
    with _lying_snapshots(stage, step, lie, realm):
        if step.carrier == "after_jump":
            chain = stage.chains["late", step.stream]
            chain.post(6)
            await _jump(stage, realm, chain)
            chain.told = len(chain.rows)
            _file_rows(stage, chain.post(2), lie)
        else:
            _file_rows(stage, (chain := _new_circle(stage, 8, lag=5)).rows, lie)
        stage.announce(realm, preview=True)
        await _sync_twice(stage)
    chain.snapshot_lag = 0


async def result_in_frame(stage: Stage, step: Step, lie: Lie) -> None:
    """The last of a bucket's results, which a client may drop alone or with its frame."""
    realm = stage.realms[step.realm]
    realm.main.post(max(each.top for each in realm.chains) - realm.main.top + 1)
    bucket = _unnoted_bucket(realm, anew=step.carrier == "baseline")
    entry = _planted(stage, realm.main.head_at(realm.main.top), lie)
    bucket["current"]["entries"].append(entry)
    MISSCOPED[step.forgery](bucket["current"], entry)
    await _offer(stage, step, {"realms": {realm.id: bucket}})
