"""Forged rows, snapshots and current results, through each carrier that can bring one."""

import math
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from stationcheck.arkret import payloads
from stationcheck.arkret.protocol.encoding import now_ms, timestamp
from stationcheck.arkret.protocol.events import MESSAGE_CREATE
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.forgeries import (
    ALL_MISSCOPED,
    BUNDLE_FORGERIES,
    EARLIER_BUNDLE,
    HISTORY_FORGERIES,
    OTHER_PREDECESSOR,
    ROW_FORGERIES,
    SNAPSHOT_FORGERIES,
    forged_in_scans,
    misscoped_part,
    withheld,
)
from stationcheck.suites.client.actors.scripted_station import narration
from stationcheck.suites.client.actors.scripted_station.calls import Answer, Call
from stationcheck.suites.client.actors.scripted_station.cast import made_up_id
from stationcheck.suites.client.actors.scripted_station.chains import (
    Chain,
    Row,
    honestly,
    position_of,
)
from stationcheck.suites.client.actors.scripted_station.lies import Lie
from stationcheck.suites.client.actors.scripted_station.realm import Realm
from stationcheck.suites.client.actors.scripted_station.server import Serve
from stationcheck.suites.client.actors.stories.offers import (
    BESIDE,
    file_rows,
    gives_no_reference,
    leave_unresolved,
    new_circle,
    offer,
    sync_twice,
    unnoted_bucket,
    with_sound_data,
)
from stationcheck.suites.client.actors.stories.stage import STREAMS, Stage
from stationcheck.suites.client.actors.stories.step import Step, placed

FORK = "fork"
"""A whole page of a scan, which is sound in itself and links to neither of its neighbours."""


async def _jump(stage: Stage, realm: Realm, chain: Chain) -> None:
    """A window that leaves out one of its rows."""
    bucket = unnoted_bucket(realm, preview=True)
    bucket["committed_events"].remove(chain.rows[-3])
    narration.tell("leaves one row out of a window")
    stage.station.lies.realms.add(realm.id)
    await offer(stage, Step("lie"), {"realms": {realm.id: bucket}})


async def row_in_frame(stage: Stage, step: Step, lie: Lie) -> None:
    realm, anew = stage.realms[step.realm], step.carrier == "baseline"
    chain = stage.chains[step.realm, step.stream]
    forged = 0 if step.carrier == "preview" else (step.count - 1) % 3
    with realm.fork():
        for each in (stage.chains[step.realm, kind] for kind in STREAMS):
            is_beside = each is not chain and step.carrier != "preview"
            file_rows(stage, each.post(1) if is_beside else [], BESIDE)
        for number in range(3):
            row = chain.commit(
                chain.message(), ROW_FORGERIES[step.forgery] if number == forged else honestly
            )
            file_rows(stage, [row], lie if number == forged else BESIDE)
        lie.shows_as(flawed := chain.rows[forged - 3])
        stage.station.plant(lie.flaw, flawed)
        bucket = realm.bucket(anew=anew, preview=step.carrier == "preview")
    if step.carrier == "preview":  # whose rows a client may set aside unchecked
        stage.station.lies.realms.add(realm.id)
        del bucket["current"]
        await offer(stage, step, {"realms": {realm.id: bucket}})
    else:
        await offer(stage, step, with_sound_data(stage, realm, bucket, anew=anew), lie)
    await leave_unresolved(stage, flawed["commit"]["event_ref"], lie)


async def false_head(stage: Stage, step: Step, lie: Lie) -> None:
    """Of three windows with sound rows, that of one kind names a head that is not its last row."""
    realm, anew = stage.realms[step.realm], step.carrier == "baseline"
    with realm.fork():
        for kind in STREAMS:
            file_rows(stage, stage.chains[step.realm, kind].post(2), lie)
        bucket = realm.bucket(anew=anew)
    ref = stage.chains[step.realm, step.forgery].ref
    (window,) = (each for each in bucket["streams"] if each["stream_ref"] == ref)
    window["head_commit_ref"] = made_up_id("realm_commit")
    lie.shows_as(window)
    stage.station.plant(lie.flaw, window)
    await offer(stage, step, with_sound_data(stage, realm, bucket, anew=anew), lie)


async def row_again(stage: Stage, step: Step, lie: Lie) -> None:
    """A Commit that the client has verified comes once more, with another Event."""
    realm, chain = stage.realms[step.realm], stage.chains[step.realm, step.stream]
    at, other = len(chain.rows), chain.message()
    true = chain.post(2)[0]
    chain.rows[at] = withheld(true) if step.forgery == "once_withheld" else true
    stage.announce(realm)
    await stage.client.sync()
    lie.shows_as(forged := {"commit": true["commit"], "event": other})
    stage.station.plant(lie.flaw, forged)
    stage.station.lies.realms.add(realm.id)
    if step.carrier == "backfill":
        chain.in_scans[at] = forged
        for _ in range(2):
            await stage.client.ask("backfill", stream_ref=chain.ref)
        chain.in_scans = {}
    else:
        bucket = unnoted_bucket(realm, anew=True)
        bucket["committed_events"][bucket["committed_events"].index(chain.rows[at])] = forged
        await offer(stage, step, {"realms": {realm.id: bucket}})
    await leave_unresolved(stage, other["event_id"], lie)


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
                file_rows(stage, rows := forge(positions), lie)
                lie.shows_as(*rows)
                stage.station.plant(lie.flaw, *rows)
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
        await sync_twice(stage)
    feed.left_out = before


async def row_in_tail(stage: Stage, step: Step, lie: Lie) -> None:
    """Between a snapshot and the window of a stream that is new to the client."""
    chain = new_circle(stage, 13, lag=10)
    with _lying_scans(stage, step, lie, chain, range(3, 9)):
        stage.announce(stage.realms["late"], preview=True)
        await sync_twice(stage)


async def row_in_backfill(stage: Stage, step: Step, lie: Lie) -> None:
    chain = new_circle(stage, 15)
    stage.announce(stage.realms["late"])
    await stage.client.sync()
    with _lying_scans(stage, step, lie, chain, range(2, 11)):
        for _ in range(2):
            await stage.client.ask("backfill", stream_ref=chain.ref)


def _planted(stage: Stage, head: JsonObject, lie: Lie) -> JsonObject:
    """A current result that nothing true has."""
    value = {"membership": "join", "joined_at": timestamp(secrets.randbelow(now_ms()))}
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
        # In a basis, a result from any other stream would be a flaw of its own.
        own = body.get("history_basis", {}).get("stream_ref")
        head = next(h for h in body["visible_stream_heads"] if own in (None, h["stream_ref"]))
        entry = _planted(stage, head, lie)
        body = body | {"current_state_entries": placed(entry, body["current_state_entries"], step)}
        forge = (SNAPSHOT_FORGERIES | HISTORY_FORGERIES).get(step.forgery)
        signed = forge(realm.cast, body, entry) if forge else honest(body)
        stage.station.lies.snapshots.add(signed["snapshot_id"])
        stage.station.plant(lie.flaw, *([signed] if forge else []))
        return signed

    realm.sign_snapshot = sign
    stage.station.lies.realms.add(realm.id)
    yield
    realm.sign_snapshot = honest


async def snapshot_as_basis(stage: Stage, step: Step, lie: Lie) -> None:
    """In a Realm whose bundle and snapshots the client has verified before."""
    realm, anew, chain = stage.realms["late"], step.carrier == "baseline", new_circle(stage, 8)
    file_rows(stage, chain.rows, lie)
    with _lying_snapshots(stage, step, lie, realm):
        bucket = unnoted_bucket(realm, anew=anew)
    lie.shows_as(chain.rows[-1])
    stage.station.plant(lie.flaw, lead=chain.rows[-1])
    honest, planting = realm.rewrite_bundle, partial(stage.station.planting, lie.flaw)
    if step.forgery in BUNDLE_FORGERIES:
        realm.rewrite_bundle = planting(partial(BUNDLE_FORGERIES[step.forgery], realm.cast))
    elif step.forgery == EARLIER_BUNDLE:
        earlier = realm.last_bundle or realm.bundle(secrets.token_urlsafe(32))
        realm.rewrite_bundle = planting(lambda _: earlier)
    await offer(stage, step, with_sound_data(stage, realm, bucket, anew=anew), lie)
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
            file_rows(stage, chain.post(2), lie)
        else:
            file_rows(stage, (chain := new_circle(stage, 8, lag=5)).rows, lie)
        stage.announce(realm, preview=True)
        await sync_twice(stage)
    chain.snapshot_lag = 0


async def row_as_receipt(stage: Stage, step: Step, lie: Lie) -> None:
    """The Station answers the client's own Event with another's Commit."""
    chain = stage.realms[step.realm].main

    async def accept(call: Call, _: Serve) -> Answer:
        with chain.fork():
            commit = chain.commit(chain.message())["commit"]
        lie.shows_as(commit)
        stage.station.plant(lie.flaw, commit)
        return {"status": "committed", "commit": commit}

    cue = stage.station.on(Op.SUBMIT_EVENT, accept, math.inf)
    stage.station.lies.realms.add(chain.ref["realm_id"])
    for _ in range(2):
        text = payloads.message(chain.ref["realm_id"], secrets.token_hex(6))
        mine = {"kind": MESSAGE_CREATE, "payload": text}
        outcome = await stage.client.ask("submit", realm_id=chain.ref["realm_id"], **mine)
        ref = outcome.result.get("committed_event_ref")
        stage.client.world.note([(lie.clause, gives_no_reference(ref, lie))])
    cue.times = 0


async def result_in_frame(stage: Stage, step: Step, lie: Lie) -> None:
    """One of a bucket's results, which a client may drop alone or with its frame."""
    realm = stage.realms[step.realm]
    realm.main.post(max(each.top for each in realm.chains) - realm.main.top + 1)
    bucket = unnoted_bucket(realm, anew=step.carrier == "baseline")
    entry = _planted(stage, realm.main.head_at(realm.main.top), lie)
    bucket["current"]["entries"] = placed(entry, bucket["current"]["entries"], step)
    ALL_MISSCOPED[step.forgery](bucket["current"], entry)
    stage.station.plant(lie.flaw, misscoped_part(step.forgery, bucket["current"], entry))
    await offer(stage, step, {"realms": {realm.id: bucket}})
