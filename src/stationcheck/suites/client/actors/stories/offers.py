"""How a lie about a Realm is offered: twice, and with sound data beside it."""

from stationcheck.arkret.registry import Channel
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.evidence import Shown, expect
from stationcheck.suites.client.actors.scripted_station.cast import Device, new_did
from stationcheck.suites.client.actors.scripted_station.chains import (
    Chain,
    Row,
    id_of,
)
from stationcheck.suites.client.actors.scripted_station.intents import delta
from stationcheck.suites.client.actors.scripted_station.lies import Flaw, Lie
from stationcheck.suites.client.actors.scripted_station.realm import Realm
from stationcheck.suites.client.actors.scripted_station.registers import telling
from stationcheck.suites.client.actors.station_values import INVITES
from stationcheck.suites.client.actors.stories.stage import Stage
from stationcheck.suites.client.actors.stories.step import Step

AFTER_RESTART = "after_restart"
BESIDE = Lie("CS-5.2-16", Flaw("the sound part of a frame that must be refused"))


async def sync_twice(stage: Stage, *, anew: bool = False) -> bool:
    """Whether the client refused anything."""
    refusals = []
    for _ in range(2):
        if anew:
            stage.station.feed.invalidate()
        refusals.append((await stage.client.sync()).refused)
    return any(each is not None for each in refusals)


def file_rows(stage: Stage, rows: list[Row], lie: Lie) -> None:
    stage.station.lies.rows |= dict.fromkeys(map(id_of, rows), lie)


def with_sound_data(stage: Stage, realm: Realm, bucket: JsonObject, *, anew: bool) -> JsonObject:
    """News of the other Realm and of each channel, which nothing else ever tells."""
    station, lies = stage.station, stage.station.lies
    (other,) = (each for each in stage.realms.values() if each is not realm)
    with other.fork():
        lies.add(other.rename()["value"], BESIDE)
        file_rows(stage, other.main.rows[-1:], BESIDE)
        data: JsonObject = {"realms": {realm.id: bucket, other.id: other.bucket(anew=anew)}}
        if "notifications" in stage.features:
            item = station.mention(other, other.main.rows[-1]["event"])
            lies.notifications[item["id"]] = BESIDE
            data["notifications"] = {"items": [item]}
    if "roster" in stage.features:
        lies.add(stranger := Device.of(new_did(), station.cast.notary).actor, BESIDE)
        roster = {"entries": [{"actor_id": stranger, "membership": "join"}], "limited": True}
        data["realms"][other.id] |= {"member_roster": roster}
    entries = [stage.next_entry(key) for key in (stage.case.key(), INVITES)]
    for entry in entries:
        lies.add_value(entry.key, entry.value, BESIDE)
    if "intents" in stage.features:
        intent = station.intents.new()
        lies.drafts[intent.draft_id] = BESIDE
        data |= delta(station.intents.position + 1, intent.item())
    if "deliveries" in stage.features:
        lies.add((message := station.queue.message()).wire, BESIDE)
        data["to_device"] = station.queue.in_refused_frame(message)
    return data | telling(*entries)


async def offer(stage: Stage, step: Step, data: JsonObject, must_fail: Lie | None = None) -> None:
    """As a delta, or as the second page of a baseline."""
    station, feed, track = stage.station, stage.station.feed, None
    if step.carrier == AFTER_RESTART:
        await stage.client.restart()
    if step.carrier == "baseline":
        feed.invalidate()
        (track := feed.prepare()).page({}, [Channel.DEVICE_LISTS])
        frame = track.page(data, [Channel.EVENTS])
    else:
        frame = feed.push(data)
    frame.times, frame.must_fail = 2, must_fail.what if must_fail else None
    await sync_twice(stage)
    frame.times = 0
    if track:
        station.finish_baseline(track)


async def leave_unresolved(stage: Stage, event_id: str, lie: Lie) -> None:
    if "resolve" in stage.features:
        ref = (await stage.client.ask("resolve", event_id=event_id)).result.get(
            "committed_event_ref"
        )
        stage.client.world.note([(lie.clause, gives_no_reference(ref, lie))])


def gives_no_reference(ref: object, lie: Lie) -> Expectation:
    shown = Shown("the client's answer", {"committed_event_ref": ref}, ("committed_event_ref",))
    return expect(not ref, f"no reference from {lie.what}", "the client gave one", shown)


def unnoted_bucket(realm: Realm, *, anew: bool = False, preview: bool = False) -> JsonObject:
    """The next bucket tells of the same rows again."""
    with realm.fork():
        return realm.bucket(anew=anew, preview=preview)


def new_circle(stage: Stage, rows: int, lag: int = 0) -> Chain:
    """With a floor above 0, so that nothing but a snapshot can verify its rows."""
    chain = stage.realms["late"].add_stream("circle")
    chain.post(rows - 1)
    chain.floor, chain.snapshot_lag = 1, lag
    return chain
