"""Client Sync §2.3 and §7: baselines and deltas come in bounded pages of one frozen window.

A limit is tested by bringing enough data to cross it. The monitors measure every frame and round,
and a case passes the limit once all of that data has come.
"""

from collections.abc import Mapping, Sequence

from stationcheck.arkret.registry import Channel, KeyRow, Verb
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.tasks.waiting import in_turns
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import Observation
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import TWO_PAGES, many_keys
from stationcheck.suites.station.actors.drafts import (
    Proposal,
    given_consumed,
    given_proposed,
    propose,
)
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.needs import DRAFTS
from stationcheck.suites.station.actors.stream_monitors import MAX_ITEMS, MAX_ROUND_FRAMES, MIB
from stationcheck.suites.station.model.frames import LISTS
from stationcheck.suites.station.model.values import State

# As base64 this is 960,000 bytes: under an Event's 1 MiB, and 18 of them are over 16 MiB.
_LARGE_TEXT_BYTES, _LARGE_COUNT = 720_000, 18


@scenario(vector="account_stream", judges=["CS-2.3-3"], needs=["stream"])
async def five_channels(case: StationCase) -> None:
    """A baseline completes the five channels and names no other, even where they are empty."""
    phone = await case.device()
    feed = await Feed(phone).baseline()
    case.check(
        "CS-2.3-3",
        feed.expect(
            feed.completed == set(Channel),
            "five channels",
            "fewer",
            "/baseline/completed_channels/-",
        ),
    )
    # No clause says what device_lists holds, so its delta is only shown to the monitors.
    await case.connection.create_device(phone.account.id)
    await feed.drain()


def _has_value(feed: Feed, state: State) -> bool:
    """The model compares the Event itself. A key without a value may never have been shown."""
    item = feed.latest(Channel.EVENTS, state.key)
    return bool(item and item.order == state.revision) if state.live else not item or item.removes


def _all_of(feed: Feed, what: str, channel: Channel, present: Mapping[str, bool]) -> Expectation:
    """`present` is by key, or by the id of a proposal."""
    missing = [name for name, is_there in present.items() if not is_there]
    expected, actual = f"all {len(present)} {what}", f"{len(present) - len(missing)} of them"
    named = (Observation("the first that is missing", name) for name in missing[:1])
    return feed.expect(not missing, expected, actual, channel).after(*named)


def _all_values(feed: Feed, states: Sequence[State], what: str = "values") -> Expectation:
    present = {state.key: _has_value(feed, state) for state in states}
    missing = next((state for state in states if not present[state.key]), None)
    written = feed.device.evidence_of(missing) if missing else []
    return _all_of(feed, what, Channel.EVENTS, present).after(*written)


def _all_intents(feed: Feed, proposals: Sequence[Proposal], what: str = "intents") -> Expectation:
    present = {each.event["event_id"]: bool(each.seen_in(feed)) for each in proposals}
    return _all_of(feed, what, Channel.INTENTS, present)


async def _values_arrive(feed: Feed, states: Sequence[State], what: str) -> Expectation:
    await feed.arrives(what, lambda: all(_has_value(feed, each) for each in states))
    return _all_values(feed, states, what)


def _is_paged(feed: Feed, channel: Channel) -> Expectation:
    expected = f"{TWO_PAGES} items to take several frames"
    return feed.expect(feed.frames > 1, expected, "all in one", LISTS[channel])


@scenario(vector="whole_world", judges=["CS-2.3-5"], needs=["stream"], alone=True)
async def write_at_the_cut(case: StationCase) -> None:
    """A write that is the Station's very last before a baseline is in it, or in the next delta."""
    phone = await case.device()
    state = await phone.given_value(case.ordinary_key())
    for verb in (Verb.PUT, Verb.DELETE, Verb.PUT):
        state = await phone.given_accepted(verb, state)
        await Feed(phone).catches_up()


@scenario(vector="account_stream", judges=["CS-2.3-4", "CS-2.3-5", "CS-7-1"], needs=["stream"])
async def frozen_baseline(case: StationCase, row: KeyRow) -> None:
    """Writes between two pages of a baseline change neither its snapshot nor its completeness."""
    phone = await case.device()
    await case.given_working(phone, Verb.PUT, Verb.DELETE)
    states = {state.key: state for state in await many_keys(case, phone, row, TWO_PAGES)}
    feed = Feed(phone)
    await feed.first_page(Channel.EVENTS)

    sent = [key for key in states if feed.history(Channel.EVENTS, key)]
    unsent = [key for key in states if key not in sent]
    touched = dict(zip(sent[:2] + unsent[:2], (Verb.DELETE, Verb.PUT) * 2, strict=False))
    touched[case.fresh_key(row)] = Verb.PUT
    untouched = [state for key, state in states.items() if key not in touched]
    for key, verb in touched.items():
        states[key] = await phone.given_accepted(verb, states.get(key, State(key)))

    await feed.baseline(exactly=True)
    case.require("CS-2.3-5", _all_values(feed, untouched, "values by completion"))
    case.check("CS-2.3-4", _is_paged(feed, Channel.EVENTS))
    changed = [states[key] for key in touched]
    case.check("CS-7-1", await _values_arrive(feed, changed, "writes that were made between pages"))


@scenario(vector="account_stream", judges=["CS-2.3-7", "CS-7-1"], needs=["stream"])
async def long_catch_up(case: StationCase, row: KeyRow) -> None:
    """More writes than sixteen full frames can hold all arrive, by delta and by baseline."""
    phone = await case.device()
    following = await Feed(phone, budget=24 * MIB).baseline()
    states = await many_keys(case, phone, row, MAX_ROUND_FRAMES * MAX_ITEMS + 1)

    await following.arrives("every write", lambda: len(following.of(Channel.EVENTS)) >= len(states))
    for feed in (following, await Feed(phone, budget=24 * MIB).baseline()):
        complete = _all_values(feed, states)
        if feed is following:
            case.require("CS-7-1", complete)
        given(complete)
        case.check("CS-2.3-7", complete)


async def _both_ways(following: Feed, proposals: Sequence[Proposal], budget: int) -> list[Feed]:
    """The same intents as deltas and as a baseline."""
    await following.arrives("every intent", lambda: all(p.seen_in(following) for p in proposals))
    return [following, await Feed(following.device, budget=budget).baseline()]


@scenario(
    vector="draft_pending_intent",
    judges=["CS-2.3-8", "CS-2.3-10", "CS-3.3-5", "CS-3.3-7"],
    needs=DRAFTS,
)
async def many_intents(case: StationCase) -> None:
    """More than a hundred intents come in pages, and the channel completes on the last."""
    phone = await case.device()
    agent = await case.agent(phone.account)
    following = await Feed(phone).baseline()
    proposals = await in_turns(given_proposed(agent, [phone]) for _ in range(TWO_PAGES))

    for feed in await _both_ways(following, proposals, 4 * MIB):
        complete = _all_intents(feed, proposals)
        if feed is following:
            case.check("CS-3.3-7", complete)
        case.require("CS-2.3-10", complete)
        case.check("CS-2.3-8", complete)
        case.check("CS-3.3-5", complete)


@scenario(
    vector="draft_pending_intent",
    judges=["CS-2.3-4", "CS-3.3-4"],
    may_fail=["CS-3.3-7", "CS-7-1"],
    needs=DRAFTS,
)
async def frozen_intents(case: StationCase) -> None:
    """Proposals and consumptions between two pages neither skip an intent nor repeat one."""
    phone = await case.device()
    agent = await case.agent(phone.account)
    proposals = await in_turns(given_proposed(agent, [phone]) for _ in range(TWO_PAGES))
    quiet = await Feed(phone).baseline()
    given(_all_intents(quiet, proposals))
    feed = Feed(phone)
    await feed.first_page(Channel.INTENTS)

    # More leave the first page than enter it, whether a Station sorts by age, by id or by state.
    sent = [p for p in proposals if p.seen_in(feed)]
    consumed = sent[:3] + [p for p in proposals if p not in sent][:1]
    drafts = [(await given_consumed(phone, proposal)).outcome for proposal in consumed]
    added = [await given_proposed(agent, [phone], draft_id=name) for name in ("0", "zzz")]

    await feed.baseline(exactly=True)
    case.require("CS-3.3-4", _all_intents(feed, proposals, "intents by completion"))
    for item in feed.repeated:
        is_other, first = item.channel != Channel.INTENTS, feed.history(item.channel, item.key)[0]
        once = item.expect(
            is_other, "each intent once in a baseline", "one twice", cause=[first.exchange]
        )
        case.require("CS-3.3-4", once)
    final = [(p, "consumed") for p in consumed] + [(p, "available") for p in added]
    await feed.arrives("every change", lambda: all(p.state_in(feed) == s for p, s in final))
    present = {p.event["event_id"]: p.state_in(feed) == state for p, state in final}
    case.require(
        "CS-3.3-7", _all_of(feed, "changes that were made between pages", Channel.INTENTS, present)
    )
    case.check(
        "CS-7-1", await _values_arrive(feed, drafts, "drafts that were written between pages")
    )
    case.check("CS-2.3-4", _is_paged(feed, Channel.INTENTS))


@scenario(vector="draft_pending_intent", judges=["CS-2.3-6", "CS-2.3-7", "CS-2.3-10"], needs=DRAFTS)
async def large_intents(case: StationCase) -> None:
    """More than 16 MiB of intents come in several frames and rounds, each of them whole."""
    phone = await case.device()
    agent = await case.agent(phone.account)
    following = await Feed(phone, budget=40 * MIB).baseline()
    small = await given_proposed(agent, [phone])
    given(small.is_whole_in(await Feed(phone).baseline()))
    proposals = await in_turns(
        (given_proposed(agent, [phone], text_bytes=_LARGE_TEXT_BYTES) for _ in range(_LARGE_COUNT)),
        at_once=4,
    )

    for feed in await _both_ways(following, proposals, 40 * MIB):
        for proposal in proposals:
            whole = proposal.is_whole_in(feed)
            case.require("CS-2.3-10", whole)
            case.check("CS-2.3-6", whole)
            case.check("CS-2.3-7", whole)


@scenario(vector="draft_pending_intent", judges=["CS-2.3-9"], may_fail=["CS-2.3-10"], needs=DRAFTS)
async def oversized_intent(case: StationCase) -> None:
    """A proposal too large for one item is refused. It is neither served whole nor cut to fit."""
    phone = await case.device()
    agent = await case.agent(phone.account)
    fitting = await given_proposed(agent, [phone])
    oversized = propose(agent, [phone], text_bytes=MIB * 3 // 4 + 1024)
    reply = await agent.send(oversized.request)

    feed = await Feed(phone).baseline()
    given(fitting.is_whole_in(feed))
    case.check("CS-2.3-9", reply.accepted_or_refused())
    if reply.ok:
        case.check("CS-2.3-10", oversized.is_whole_in(feed))
