"""Client Sync §3.3: what the pending-intent channel shows through an intent's life."""

from stationcheck.arkret.protocol.encoding import HOUR_MS
from stationcheck.arkret.registry import Channel
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import (
    almost,
    past_retention,
    refused_without_effect,
    short_lived,
    until_past,
)
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.drafts import (
    Proposal,
    consuming,
    consumption,
    given_consumed,
    given_proposed,
    opens,
    propose,
)
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.forgeries import EVENT
from stationcheck.suites.station.actors.mail import mailbox
from stationcheck.suites.station.actors.needs import DRAFTS
from stationcheck.suites.station.model.account_data.writes import SOURCE
from stationcheck.suites.station.model.frames import INTENT_KEY, POSITION, intent_key
from stationcheck.suites.station.model.values import State


@scenario(vector="draft_pending_intent", judges=["CS-3.3-9", "CS-3.3-16"], needs=DRAFTS)
async def live_intent(case: StationCase) -> None:
    """Each active device gets the whole intent, by delta and by baseline, and opens its handoff."""
    phone, laptop = await case.devices("phone", "laptop")
    following = await Feed(phone).baseline()
    proposal = await given_proposed(await case.agent(phone.account), [phone, laptop])

    given(await following.arrives("the intent", lambda: bool(proposal.seen_in(following))))
    for feed in (following, await Feed(laptop).baseline()):
        intent = proposal.seen_in(feed)
        shown = feed.expect(bool(intent), "the intent on an active device", "none", Channel.INTENTS)
        case.require("CS-3.3-16", shown.after(proposal.observation))
        case.require("CS-3.3-9", proposal.is_whole_in(feed))
        assert intent
        case.check("CS-3.3-9", opens(feed.device, intent, proposal))
        surplus = sorted(intent.value.keys() - proposal.payload.keys() - _ADDED_BY_STATION)
        expected = "an intent with only the members of its schema"
        case.check(
            "CS-3.3-9", intent.expect(not surplus, expected, f"also {surplus}", tuple(surplus[:1]))
        )


_ADDED_BY_STATION = {"schema", "state", "accepted_event_id", "canonical_event_digest"}


@scenario(vector="draft_pending_intent", judges=["CS-3.3-2", "AD-1-11"], needs=[*DRAFTS, "queue"])
async def forbidden_carriers(case: StationCase) -> None:
    """An intent is in no account-data value, Event, Station row, notification or delivery."""
    phone, laptop = await case.devices("phone", "laptop")
    following = await Feed(phone).baseline()
    agent = await case.agent(phone.account)
    consumed, proposal = [await given_proposed(agent, [phone, laptop]) for _ in range(2)]

    await phone.given_shown(State(case.ordinary_key()))
    case.require("AD-1-11", (await phone.read(proposal.key)).shows(State(proposal.key)))
    await phone.list_keys()
    await given_consumed(phone, consumed)

    for feed in (following, await Feed(laptop).baseline()):
        given(await proposal.reaches(feed, "available"))
        await feed.drain()
        await mailbox(feed.device)


@scenario(vector="draft_pending_intent", judges=["CS-3.3-3"], needs=DRAFTS)
async def intent_key_is_exact(case: StationCase) -> None:
    """Controller, Agent and draft id make an item's key: each once, and no two alike merge."""
    phone = await case.device()
    agents = [await case.agent(phone.account) for _ in range(2)]
    first = await given_proposed(agents[0], [phone], draft_id="note")
    following = await Feed(phone).baseline()
    given(first.is_whole_in(following))

    others = [
        propose(agents[1], [phone], draft_id="note"),
        propose(agents[0], [phone], draft_id="NOTE"),
    ]
    for agent, proposal in zip(reversed(agents), others, strict=True):
        reply = await agent.send(proposal.request)
        case.require(
            "CS-3.3-3", reply.accepted("a proposal with another Agent or draft id than the first")
        )
    # Neither a replay nor a rival of the same key may add an item or change the first.
    await agents[0].send(first.request)
    rival = await agents[0].send(propose(agents[0], [phone], draft_id="note").request)
    case.check("CS-3.3-3", rival.refused(of="a second proposal with the same Agent and draft id"))

    feed = await Feed(phone).baseline()
    for proposal in (first, *others):
        case.check("CS-3.3-3", proposal.is_whole_in(feed))
    items = [each for each in (*feed.items, *feed.repeated) if each.channel == Channel.INTENTS]
    expected, actual = "3 intents in a baseline, each once", str(len(items))
    if len(items) > 3:
        keys = {intent_key(each.payload) for each in (first, *others)}
        surplus = next((each for each in items if each.key not in keys), items[-1])
        case.check("CS-3.3-3", surplus.expect(False, expected, actual))
    else:
        case.check("CS-3.3-3", feed.expect(len(items) == 3, expected, actual, Channel.INTENTS))


@scenario(
    vector="draft_pending_intent",
    judges=["CS-3.3-10", "CS-3.3-11"],
    may_fail=["CS-3.3-13"],
    needs=DRAFTS,
)
async def consumed_intent(case: StationCase) -> None:
    """Once consumed, an intent keeps its identity, names its consumer, and loses its ciphertext."""
    phone, laptop = await case.devices("phone", "laptop")
    proposal = await given_proposed(await case.agent(phone.account), [phone, laptop])
    following = await Feed(laptop).baseline()
    given(proposal.is_in(following, "available"))
    write = await given_consumed(phone, proposal)

    given(await following.arrives("a change", lambda: proposal.state_in(following) != "available"))
    await following.drain()
    item = proposal.seen_in(following)
    assert item
    expected = "a consumed intent kept for its retention"
    case.require("CS-3.3-13", item.expect(not item.removes, expected, "its removal"))
    for feed in (following, await Feed(phone).baseline()):
        wanted = {"state": "consumed", "consumption": consumption(write)}
        case.require("CS-3.3-11", proposal.shows_in(feed, wanted))


@scenario(
    vector="draft_pending_intent",
    judges=["AD-1-8", "CS-3.3-10", "CS-3.3-12"],
    may_fail=["CS-3.3-11"],
    needs=DRAFTS,
)
async def expired_intent(case: StationCase) -> None:
    """An intent past its expires_at makes no draft and shows as expired, unless consumed."""
    phone = await case.device()
    agent = await case.agent(phone.account)
    await given_consumed(phone, await given_proposed(agent, [phone]))
    following = await Feed(phone).baseline()

    async def two_proposals(lifetime_ms: int) -> tuple[Proposal, Proposal] | None:
        used, left = (propose(agent, [phone], lifetime_ms=lifetime_ms) for _ in range(2))
        steps = (
            (agent, left.request),
            (agent, used.request),
            (phone, consuming(phone, used).request),
        )
        for sender, request in steps:
            if not (await sender.send(request)).ok:
                return None
        return used, left

    used, left = await short_lived(two_proposals)
    await phone.given_shown(State(left.key))
    await until_past(case, left.payload["expires_at"])
    late = await phone.send(consuming(phone, left))
    flaw, at = "a draft whose source has expired", f"{EVENT}/payload/{SOURCE}"
    case.require("AD-1-8", await refused_without_effect(late, phone, State(left.key), flaw, at))

    # The text does not say how soon a Station must notice, so no marker can prove it late.
    ended = ("absent", "available")
    await following.wait_for("the intent to expire", lambda: left.state_in(following) not in ended)
    for feed in (await following.drain(), await Feed(phone).baseline()):
        case.require("CS-3.3-12", left.is_in(feed, "expired"))
        case.check("CS-3.3-11", used.is_in(feed, "consumed"))


@scenario(vector="draft_pending_intent", judges=["CS-3.3-6", "CS-3.3-7"], needs=DRAFTS)
async def intent_catch_up(case: StationCase) -> None:
    """From any earlier cursor, a device gets each intent's final state, and none revives."""
    phone, laptop = await case.devices("phone", "laptop")
    agent = await case.agent(phone.account)
    old = await given_proposed(agent, [phone, laptop])
    following = await Feed(laptop).baseline()
    given(old.is_in(following, "available"))
    from_start = following.fork()

    brief = await given_proposed(agent, [phone, laptop])
    case.require("CS-3.3-7", await brief.reaches(following, "available"))
    from_middle = following.fork()
    lasting = await given_proposed(agent, [phone, laptop])
    for proposal in (brief, old):
        await given_consumed(phone, proposal)
    await agent.send(brief.request)  # a late retry of the proposal

    final = ((old, "consumed"), (brief, "consumed"), (lasting, "available"))
    for feed in (following, from_middle, from_start):
        for proposal, state in final:
            case.require("CS-3.3-7", await proposal.reaches(feed, state))
    await following.drain()
    for proposal, state in final:
        case.require("CS-3.3-7", proposal.is_in(following, state))

    # The newest cursor covers the channel's position: it brings what is new, further on.
    onward = following.fork()
    newest = await given_proposed(agent, [phone, laptop])
    case.require("CS-3.3-7", await newest.reaches(onward, "available"))
    before, after = (max(f.of(Channel.INTENTS), key=lambda i: i.order) for f in (following, onward))
    expected, actual = (
        f"a projection_position above {before.order} for a later intent",
        str(after.order),
    )
    further = after.reply.expect(after.order > before.order, expected, actual, POSITION)
    case.check("CS-3.3-6", further.after(before.exchange))


@scenario(
    vector="draft_pending_intent",
    judges=["CS-3.3-13", "CS-3.3-14"],
    may_fail=["CS-3.3-3", "CS-3.3-7"],
    needs=[*DRAFTS, "gc"],
)
async def intent_removal(case: StationCase) -> None:
    """A terminal intent is removed only after its retention, in full words, and stays removed."""
    retention = case.connection.limit("intent_retention_ms")
    phone = await case.device()
    agent = await case.agent(phone.account)
    # Retention starts when an intent ends, however long ago it was written.
    proposal = propose(agent, [phone], age_ms=24 * HOUR_MS)
    if not (await agent.send(proposal.request)).ok:
        proposal = await given_proposed(agent, [phone])
    write = await given_consumed(phone, proposal)
    feed = await Feed(phone).baseline()
    asleep = feed.fork()
    given(proposal.is_in(feed, "consumed"))

    early = await case.collect(phone.account, after_ms=almost(retention))
    for reader in (await feed.drain(), await Feed(phone).baseline()):
        case.require("CS-3.3-13", proposal.is_in(reader, "consumed").after(early.evidence))

    await case.collect(phone.account, after_ms=2 * retention)
    if proposal.state_in(await Feed(phone).baseline()) == "consumed":
        case.recorder.not_applicable("CS-3.3-14", "the Station keeps terminal intents, as it may")
        return
    what = "the removal of a collected intent"
    arrival = await feed.arrives(what, lambda: _changed_again(feed, proposal), Channel.INTENTS)
    case.require("CS-3.3-7", arrival.after(proposal.observation))
    payload = proposal.payload
    wanted = {name: payload[name] for name in ("content_digest", "expires_at")} | {
        "key": {name: payload[name] for name in INTENT_KEY},
        "state": "consumed",
        "consumption": consumption(write),
        "removed_at": ...,
    }
    case.require("CS-3.3-14", proposal.is_in(feed, "removed") and proposal.shows_in(feed, wanted))
    await _stays_removed(case, agent, feed, proposal)

    await case.collect(phone.account, after_ms=past_retention(case) + retention)
    honest = await asleep.arrives_or_admits_gap(
        what, lambda: proposal.state_in(asleep) == "removed", Channel.INTENTS
    )
    case.check("CS-3.3-7", honest.after(proposal.observation))


def _changed_again(feed: Feed, proposal: Proposal) -> bool:
    """Also true of a removal that lacks its key, which is a fault of its own."""
    history = feed.history(Channel.INTENTS, intent_key(proposal.payload))
    return len(history) > 1 or any(item.removes for item in feed.of(Channel.INTENTS))


async def _stays_removed(case: StationCase, agent: Device, feed: Feed, proposal: Proposal) -> None:
    await agent.send(proposal.request)
    await agent.send(propose(agent, [feed.device], draft_id=proposal.payload["draft_id"]).request)
    case.check("CS-3.3-3", proposal.is_in(await feed.drain(), "removed"))
