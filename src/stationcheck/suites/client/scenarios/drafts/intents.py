"""The channel of pending intents (Client Sync §3.3)."""

from stationcheck.arkret.registry import Channel
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import (
    and_after_marker,
    new_value,
    restarting,
    views_after,
)
from stationcheck.suites.client.actors.client import Client
from stationcheck.suites.client.actors.scripted_station.feed import RESYNC, Track, new_cursor
from stationcheck.suites.client.actors.scripted_station.intents import Intent, delta, page
from stationcheck.suites.client.actors.scripted_station.lies import Flaw
from stationcheck.suites.client.actors.scripted_station.queue import sent_by
from stationcheck.suites.client.actors.scripted_station.registers import Entry

_CHANNEL = [Channel.INTENTS]


async def _given_available(case: ClientCase, client: Client) -> Intent:
    intent = case.station.intents.new()
    given(
        (await client.after(case.station.intents.publish(intent))).has_intent(intent, "available")
    )
    return intent


async def _draft_amid_baseline(case: ClientCase, client: Client) -> tuple[Intent, Track, Entry]:
    """An available intent, a new baseline that is half sent, and a draft that is not stored yet."""
    station = case.station
    intent = await _given_available(case, client)
    station.feed.invalidate()
    track = station.feed.prepare()
    await client.receive(track.page(page(station.intents.position, last=False), _CHANNEL))
    draft = station.registers.by_laptop(
        intent.key, case.value(), source=intent.common["accepted_event_id"]
    )
    return intent, track, draft


def _ended(state: str) -> tuple[str, ...]:
    """A driver need not list terminal intents."""
    return ("gone",) if state == "removed" else (state, "gone")


@scenario(
    vector="intents",
    judges=restarting("CS-3.3-15", needs=["intents"]),
    variants={
        state: {"state": state, "restart": False} for state in ("consumed", "expired", "removed")
    }
    | {"removed_and_restarted": {"state": "removed", "restart": True}},
)
async def no_resurrection(case: ClientCase, state: str, restart: bool) -> None:
    """An older available upsert revives nothing, and is no account data."""
    client, station = await case.synced(), case.station
    intent = await _given_available(case, client)
    position = station.intents.position
    if state == "removed":
        station.intents.publish(intent, "expired")
    ending = station.intents.publish(intent, state)
    case.require("CS-3.3-15", (await client.after(ending)).has_intent(intent, *_ended(state)))
    if restart:
        await client.restart()
    older = delta(position, intent.item())
    flaw = Flaw(f"an older, available upsert of an intent that is {state}", "projection_position")
    station.plant(flaw, *older.values())
    view = await client.after(station.feed.lie(older), ending)
    for each in await and_after_marker(case, client, view):
        case.check("CS-3.3-15", each.has_intent(intent, *_ended(state)))
    keys = [*view.state["account_data"]]
    expected, actual = "no account data from an intent", f"the key {', '.join(keys)}"
    shown = view.in_value(keys[0] if keys else intent.key)
    case.check("CS-3.3-15", view.expect(not keys, expected, actual, shown))


@scenario(vector="intents", judges=["CS-3.3-15", "CS-2.3-2"], needs=["intents"])
async def ended_before_its_page(case: ClientCase) -> None:
    """Intents that end or begin amid the baseline are not undone by its older pages."""
    station, intents = case.station, case.station.intents
    first, consumed, removed, newcomer = (intents.new() for _ in range(4))
    frozen, cut = [intents.store(each) for each in (first, consumed, removed)], intents.position
    track = station.feed.prepare()
    opening = track.page(page(cut, frozen[0], last=False), _CHANNEL)
    client = await case.start()
    await client.receive(opening)
    ending = intents.publish(consumed, "consumed")
    intents.store(removed, "expired")
    intents.publish(removed, "removed")
    await client.receive(intents.publish(newcomer))
    last = track.page(page(cut, *frozen[1:], offset=1, last=True), (), completes=_CHANNEL)
    station.finish_baseline(track)
    view = await client.after(last, ending)
    given(view.has_intent(first, "available"))
    case.check("CS-3.3-15", view.has_intent(consumed, *_ended("consumed")))
    case.check("CS-3.3-15", view.has_intent(removed, "gone"))
    case.check("CS-2.3-2", view.has_intent(newcomer, "available"))


@scenario(vector="baselines", judges=["CS-2.3-1"], needs=["intents"])
async def paged_intents(case: ClientCase) -> None:
    """An intent that is on the next page has not been removed."""
    client, station = await case.synced(), case.station
    early, late = [await _given_available(case, client) for _ in range(2)]
    station.feed.invalidate()
    track, cut = station.feed.prepare(), station.intents.position
    first = track.page(page(cut, early.item(), last=False), _CHANNEL, completes=[Channel.EVENTS])
    case.require("CS-2.3-1", (await client.after(first)).has_intent(late, "available"))
    last = track.page(page(cut, late.item(), offset=1, last=True), (), completes=_CHANNEL)
    station.finish_baseline(track)
    for view in await views_after(case, client, last, first):
        case.check(
            "CS-2.3-1", view.has_intent(early, "available") and view.has_intent(late, "available")
        )


@scenario(
    vector="intents",
    judges=["CS-3.3-8"],
    needs=["intents"],
    variants=for_each("reset", [RESYNC, "cursor_expired", "new_snapshot"]),
)
async def abandoned_pages(case: ClientCase, reset: str) -> None:
    """When a baseline starts over, its pages count from 0 and the old ones count no more."""
    client, station, intents = await case.synced(), case.station, case.station.intents
    dropped, kept = await _given_available(case, client), await _given_available(case, client)
    station.feed.invalidate()
    track = station.feed.prepare()
    abandoned = track.page(
        page(intents.position, dropped.item(), kept.item(), last=False), _CHANNEL
    )
    await client.receive(abandoned)

    if reset == "new_snapshot":
        track.snapshot_cursor = new_cursor()
    else:
        station.feed.invalidate(reset)
        track = station.feed.prepare()
    intents.store(dropped, "expired")
    intents.store(dropped, "removed")
    newcomer = intents.new()
    item, cut = intents.store(newcomer), intents.position
    first = track.page(page(cut, item, last=False), _CHANNEL)
    track.page(page(cut, kept.item(), offset=1, last=True), (), completes=_CHANNEL)
    station.finish_baseline(track)
    await client.sync()
    await client.sync()
    view = await client.state(abandoned, first)
    case.check("CS-3.3-8", view.has_intent(newcomer, "available"))
    case.check("CS-3.3-8", view.has_intent(kept, "available"))
    case.check("CS-3.3-8", view.has_intent(dropped, "gone"))


@scenario(vector="intents", judges=["CS-3.3-8"], needs=["intents"])
async def no_inference(case: ClientCase) -> None:
    """While the channel's baseline is redone, a draft's key says nothing of its intent."""
    client, station = await case.synced(), case.station
    intent, track, draft = await _draft_amid_baseline(case, client)
    hint = station.registers.publish(draft, other := new_value(case))
    view = await client.after(station.finish_baseline(track), hint)
    given(view.shows(other))
    case.check("CS-3.3-8", view.has_intent(intent, "available"))


@scenario(vector="intents", judges=["CS-3.3-8"], needs=["intents", "deliveries"])
async def no_inference_from_hint(case: ClientCase) -> None:
    """Nor does a to-device hint about a draft's key say anything of its intent."""
    client, station = await case.synced(), case.station
    intent, track, draft = await _draft_amid_baseline(case, client)
    update = station.registers.store(draft).row | {"operation": "put"}
    sender = sent_by(station.cast.laptop)
    hint = station.queue.message(sender, kind="ak.account_data.update", content=update)
    told = station.queue.deliver(hint)
    view = await client.after(station.finish_baseline(track), told)
    given(view.ran(hint, 1, "the hint"))
    case.check("CS-3.3-8", view.has_intent(intent, "available"))
