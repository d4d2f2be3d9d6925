"""Account Data §5.5: keys that the Station writes, as the account stream shows them."""

from contextlib import suppress
from dataclasses import replace
from itertools import product

from stationcheck.arkret.registry import Channel, KeyRow, Verb
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.tasks.waiting import in_turns
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import Observation
from stationcheck.jsondata import JsonObject, elements, members, same_json, show_json
from stationcheck.suites.station import adapter
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import (
    TWO_PAGES,
    almost,
    many_keys,
    past_retention,
    release,
)
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.drafts import given_proposed
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.mail import acknowledge, mailbox
from stationcheck.suites.station.actors.polling import Refused
from stationcheck.suites.station.actors.station_values import (
    QUARANTINE,
    ask_consent,
    given_quarantined,
    plain_value,
)
from stationcheck.suites.station.model.frames import due_in
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.values import State

_PUBLIC = ("stream", "consent")
_OF_THE_CURSOR = ("cursor_expired", "cursor_integrity_invalid", "cursor_unrecognized")
_BY_HOOK = ("stream", "station_write")


def _shows(feed: Feed, state: State) -> Expectation:
    item = feed.latest(Channel.STATION_CAS, state.key)
    expected = f"{'an upsert' if state.live else 'a removal'} of {state.key} at {state.revision}"
    if item is None:
        lack = feed.expect(False, expected, "no row of that key", _due(state))
        return lack.after(*feed.device.evidence_of(state))
    same = same_json(item.value.get("content"), state.content) or not state.live
    held = same and (item.order, item.removes) == (state.revision, not state.live)
    actual = f"{'a removal' if item.removes else 'an upsert'} at {item.order}"
    actual += "" if same else " with other content"
    if item.order < state.revision:  # a later frame, if there is one, lacks the newer row
        lack = feed.expect(False, expected, actual, _due(state))
        if item.exchange not in lack.evidence:
            return lack.after(item.exchange, *feed.device.evidence_of(state))
    at = ("revision",) if item.order != state.revision else () if same else ("content",)
    return item.expect(held, expected, actual, at)


def _due(state: State) -> str:
    return due_in(Channel.STATION_CAS, removal=not state.live)


async def _reaches(feed: Feed, state: State) -> Expectation:
    await feed.arrives(
        f"{state.key} at revision {state.revision}", lambda: _shows(feed, state).held
    )
    return _shows(feed, state)


@scenario(
    vector="account_stream", judges=["AD-5.5-1", "AD-5.5-2", "AD-5.5-4", "AD-5.5-5"], needs=_PUBLIC
)
async def station_row_on_stream(case: StationCase) -> None:
    """A Station's write is in the baseline, and replays from any earlier cursor of the account."""
    phone, laptop = await case.devices("phone", "laptop")
    caller = await case.device("a caller")
    starts = [await Feed(device).baseline() for device in (phone, laptop, caller)]

    first = await given_quarantined(caller, phone, "voice_call")
    following = starts[0].fork()
    case.require("AD-5.5-1", await _reaches(following, first))
    case.require("AD-5.5-1", await _reaches(starts[0].fork(), first))
    case.check("AD-5.5-5", _shows(following, first))
    case.require("AD-5.5-2", _shows(await Feed(laptop).baseline(), first))

    await given_quarantined(caller, phone, "video_call")
    final = await given_quarantined(caller, phone, "presence")
    case.require("AD-5.5-4", await _reaches(following, final))
    case.require("AD-5.5-4", await _reaches(starts[1].fork(), final))
    case.require("AD-5.5-1", await _reaches(starts[0].fork(), final))
    case.check("AD-5.5-2", _shows(await Feed(phone).baseline(), final))

    await starts[2].drain()


_RACED_SCOPES = ("video_call", "presence")
_ENTRIES = "/content/quarantine_entries"


def _has_entry(reading: Reply, caller: Device, scope: str) -> bool:
    due = {"source_peer_principal_id": caller.account.id["principal_id"], "consent_scope": scope}
    entries = elements(members(reading.body.get("content")).get("quarantine_entries"))
    return any(due.items() <= members(entry).items() for entry in entries)


@scenario(vector="account_stream", judges=["AD-5.1-10"], needs=_PUBLIC)
async def station_writes_by_cas(case: StationCase) -> None:
    """Consent requests that race lose no entry, and the Station makes up no holder Event."""
    phone = await case.device()
    callers = [await case.device(f"caller {number}") for number in range(3)]
    following = await Feed(phone).baseline()
    state = await given_quarantined(callers[0], phone, "voice_call")

    for scope in _RACED_SCOPES:
        for reply in await release([(caller, ask_consent(phone, scope)) for caller in callers]):
            given(reply.accepted())
    due = state.revision + 2 * len(callers)
    await following.arrives("the last write", lambda: _revision_in(following) >= due)
    reading = await phone.read(QUARANTINE)
    # A quota may hold some requests back, but each write that was made added one entry.
    entries = show_json(reading.body.get("content")).count('"entry_digest"')
    writes = (reading.revision or 0) - state.revision
    expected = f"{writes + 1} entries after {writes} more writes"
    case.check("AD-5.1-10", reading.expect(entries > writes, expected, str(entries), _ENTRIES))
    # Without a CAS, a lost entry takes its revision with it. One that a quota held back stays out.
    if _has_entry(reading, callers[0], "voice_call"):
        for caller, scope in product(callers, _RACED_SCOPES):
            if not _has_entry(reading, caller, scope):
                await caller.send(ask_consent(phone, scope))
                again = await phone.read(QUARANTINE)
                lost = _has_entry(again, caller, scope)
                actual = "one that appeared only when it was sent again"
                expected = "an entry for each request of a race"
                kept = reading.expect(not lost, expected, actual, f"{_ENTRIES}/-")
                case.require("AD-5.1-10", kept.after(again.exchange))

    await following.drain()


def _revision_in(feed: Feed) -> int:
    item = feed.latest(Channel.STATION_CAS, QUARANTINE)
    return item.order if item else 0


_FILTERS: dict[str, JsonObject] = {
    "empty": {},
    "no_window": {"window_limit": 0},
    "no_realms": {"realm_ids": []},
    "members": {"lazy_load_members": False, "include_redundant_members": True},
}


@scenario(vector="account_stream", judges=["AD-5.5-3", "AD-5.5-4"], needs=_PUBLIC)
async def filters_spare_station_rows(case: StationCase) -> None:
    """Whatever the filter, baseline and catch-up hold the Station's rows."""
    phone, caller = await case.device(), await case.device("a caller")
    state = await given_quarantined(caller, phone, "voice_call")
    given(_shows(await Feed(phone).baseline(), state))

    feeds = [await Feed(phone, chosen=chosen).baseline() for chosen in _FILTERS.values()]
    with suppress(Refused):  # a Station need not let a control Realm be selected
        own_realm = {"realm_ids": [phone.account.control_realm_id]}
        feeds.append(await Feed(phone, chosen=own_realm).baseline())
    for feed in feeds:
        case.check("AD-5.5-3", _shows(feed, state))
    later = await given_quarantined(caller, phone, "presence")
    for feed in feeds:
        case.require("AD-5.5-4", await _reaches(feed, later))


@scenario(vector="account_stream", judges=["AD-5.5-1"], needs=_PUBLIC)
async def station_write_amid_baseline(case: StationCase, row: KeyRow) -> None:
    """A Station's write between two pages of another channel's baseline is not lost."""
    phone, caller = await case.device(), await case.device("a caller")
    await many_keys(case, phone, row, TWO_PAGES)
    feed = Feed(phone)
    await feed.first_page(Channel.EVENTS)
    state = await given_quarantined(caller, phone, "voice_call")
    case.check("AD-5.5-1", await _reaches(await feed.baseline(), state))


@scenario(
    vector="account_stream", judges=["CS-3.3-4"], may_fail=["AD-5.5-1"], needs=[*_PUBLIC, "agents"]
)
async def station_write_amid_intents(case: StationCase) -> None:
    """A Station's write between two pages of intents disturbs neither channel."""
    phone, caller = await case.device(), await case.device("a caller")
    agent = await case.agent(phone.account)
    proposals = await in_turns(given_proposed(agent, [phone]) for _ in range(TWO_PAGES))
    feed = Feed(phone)
    await feed.first_page(Channel.INTENTS)
    state = await given_quarantined(caller, phone, "voice_call")
    await feed.baseline()
    for proposal in proposals:
        case.require("CS-3.3-4", proposal.is_in(feed, "available"))
    case.check("AD-5.5-1", await _reaches(feed, state))


@scenario(vector="account_stream", judges=["AD-5.5-12"], needs=[*_PUBLIC, "queue"])
async def hint_replaces_nothing(case: StationCase) -> None:
    """With any update hint acknowledged, the write is still on the stream, in get and in list."""
    phone, caller = await case.device(), await case.device("a caller")
    start = await Feed(phone).baseline()
    state = await given_quarantined(caller, phone, "voice_call")
    hints = await mailbox(phone)
    if hints.deliveries:
        given((await acknowledge(phone, hints.token)).accepted())

    case.require("AD-5.5-12", await _reaches(start, state))
    case.check("AD-5.5-12", _shows(await Feed(phone).baseline(), state))
    case.check("AD-5.5-12", (await phone.read(state.key)).shows(state))
    case.check("AD-5.5-12", (await phone.list_keys()).agrees_with(state))


async def _write(case: StationCase, device: Device, before: State, *, live: bool) -> Expectation:
    content = plain_value(device, before.key) if live else None
    result = await case.hook(
        adapter.StationWrite.write_station_value,
        account_id=device.account.id,
        key=before.key,
        expected_server_revision=before.revision,
        content=content,
    )
    seen = Observation(f"the station_write hook, expecting {before.revision}", show_json(result))
    return Expectation(
        result["accepted"], "the Station's write accepted", "a refusal", (seen,), "/accepted"
    )


def _is_refused(write: Expectation) -> Expectation:
    expected = "a refusal of a Station's write that expects another revision than the current"
    return replace(write, held=not write, expected=expected, actual="it accepted")


async def _given_written(case: StationCase, device: Device, before: State, *, live: bool) -> State:
    given(written := await _write(case, device, before, live=live))
    state = device.given_state(before.key, reading := await device.read(before.key))
    given(Expectation(state.live == live, f"{before.key} written by the hook", "no such change"))
    by_one = reading.has_revision(before.revision + 1).after(*written.evidence)
    case.recorder.watch("AD-5.1-10", by_one)
    given(by_one)
    return state


@scenario(
    judges=["AD-5.5-5"],
    may_fail=["AD-5.1-10", "AD-5.5-1", "AD-5.5-2", "AD-5.5-4"],
    needs=_BY_HOOK,
)
async def station_row_removal(case: StationCase, row: KeyRow) -> None:
    """A removal names key, revision and time, leaves the baseline, and can be undone by CAS."""
    phone = await case.device()
    following = await Feed(phone).baseline()
    from_start = following.fork()
    before = await phone.given_current(case.fresh_key(row))
    value = await _given_written(case, phone, before, live=True)
    case.require("AD-5.5-1", await _reaches(following, value))
    case.require("AD-5.5-2", _shows(await Feed(phone).baseline(), value))
    from_value = following.fork()

    case.require("AD-5.1-10", _is_refused(await _write(case, phone, before, live=False)))
    removed = await _given_written(case, phone, value, live=False)

    known = len(following.of(Channel.STATION_CAS))
    arrival = await following.arrives(
        "the removal of the Station's row",
        lambda: len(following.of(Channel.STATION_CAS)) > known,
        _due(removed),
    )
    case.require("AD-5.5-4", arrival.after(*phone.evidence_of(removed)))
    case.require("AD-5.5-5", _shows(following, removed))
    case.require("AD-5.5-4", await _reaches(from_start, removed))
    fresh = (await Feed(phone).baseline()).latest(Channel.STATION_CAS, value.key)
    if fresh:
        case.check(
            "AD-5.5-2",
            fresh.expect(fresh.removes, "no removed row in a baseline", "an upsert of it"),
        )

    again = await _given_written(case, phone, removed, live=True)
    case.check("AD-5.5-4", await _reaches(from_value, again))
    for wrong, live in product(
        (value, removed, replace(again, revision=again.revision + 1)), (True, False)
    ):
        case.require("AD-5.1-10", _is_refused(await _write(case, phone, wrong, live=live)))


async def _missed_removal(case: StationCase, row: KeyRow) -> tuple[Feed, State]:
    """A valid cursor from before a removal, which only a kept record can tell it of."""
    phone = await case.device()
    value = await _given_written(
        case, phone, await phone.given_current(case.fresh_key(row)), live=True
    )
    await case.given_working(phone, Verb.PUT)  # so that another channel loses an older change
    start = await Feed(phone).baseline()
    removed = await _given_written(case, phone, value, live=False)
    given(await _reaches(start.fork(), removed))
    return start.fork(), removed


@scenario(judges=["AD-5.5-9"], needs=[*_BY_HOOK, "gc"])
async def delta_retention(case: StationCase, row: KeyRow) -> None:
    """Until the retention has passed, the collector leaves a change replayable."""
    feed, removed = await _missed_removal(case, row)
    limits = case.connection.limits
    lifetime = limits.get("cursor_ttl_ms")
    retention = max(limits["tombstone_retention_ms"], lifetime or 0)
    for age in sorted({lifetime or retention, retention}):
        collection = await case.collect(feed.device.account, after_ms=almost(int(age)))
        try:
            replayed = await _reaches(feed.fork(), removed)
        except Refused as refusal:
            # At that age a collector may have taken the cursor's own record.
            if age != lifetime and refusal.cause in _OF_THE_CURSOR:
                if lifetime:
                    return
                raise
            replayed = refusal.instead_of("the change replayed")
        case.require("AD-5.5-9", replayed.after(collection.evidence))


@scenario(judges=["AD-5.5-10"], needs=[*_BY_HOOK, "gc"])
async def gap_is_admitted(case: StationCase, row: KeyRow) -> None:
    """Once a change has been collected, a cursor from before it gets no partial delta."""
    feed, removed = await _missed_removal(case, row)
    collection = await case.collect(feed.device.account, after_ms=past_retention(case))
    honest = await feed.arrives_or_admits_gap(
        "the removal", lambda: _shows(feed, removed).held, _due(removed)
    )
    case.check("AD-5.5-10", honest.after(*feed.device.evidence_of(removed), collection.evidence))
    if _shows(feed, removed):
        case.recorder.not_applicable("AD-5.5-10", "the Station can resume even then, as it may")
