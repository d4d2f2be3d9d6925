"""Client Sync §3.3: only the controller's active devices ever learn of an intent."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from stationcheck.arkret.protocol.events import DRAFT_PROPOSE
from stationcheck.arkret.registry import Channel
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.tasks.waiting import in_turns, together
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import ELSEWHERE, answers_alike
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.drafts import (
    Proposal,
    consuming,
    given_consumed,
    given_proposed,
    propose,
)
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.mail import given_sent
from stationcheck.suites.station.actors.needs import DRAFTS
from stationcheck.suites.station.actors.polling import Refused, time_for_long_poll
from stationcheck.suites.station.actors.stream_monitors import MAX_ITEMS


async def _all_it_gets(feed: Feed) -> None:
    await feed.all_it_gets(enough=partial(feed.has_any, Channel.INTENTS))


async def _two_intents(agent: Device, phone: Device, realm_id: str | None = None) -> None:
    """One live and one terminal, both shown to the controller."""
    proposals = [await given_proposed(agent, [phone], realm_id=realm_id) for _ in range(2)]
    await given_consumed(phone, proposals[1])
    given(proposals[0].is_in(await Feed(phone).baseline(), "available"))


@scenario(vector="draft_pending_intent", judges=["CS-3.3-17"], needs=DRAFTS)
async def hidden_from_other_account(case: StationCase) -> None:
    """Another account sees nothing of an intent, by delta or by baseline."""
    phone, stranger = await case.device(), await case.device("a stranger")
    following = await Feed(stranger).baseline()
    await _two_intents(await case.agent(phone.account), phone)
    await following.drain()
    await Feed(stranger).baseline()


@scenario(vector="draft_pending_intent", judges=["CS-3.3-17"], needs=[*DRAFTS, "realms"])
async def hidden_from_realm_member(case: StationCase) -> None:
    """A member of the Realm that a draft is meant for sees nothing of it."""
    phone, member = await case.device(), await case.device("a member")
    realm_id = (await case.realm(phone, member)).id
    chosen = {"realm_ids": [realm_id]}
    following = await Feed(member, chosen=chosen).baseline()
    await _two_intents(await case.agent(phone.account), phone, realm_id)
    await following.drain()
    await Feed(member, chosen=chosen).baseline()


@scenario(
    vector="draft_pending_intent", judges=["CS-3.3-17", "CS-10.0-4"], needs=[*DRAFTS, "queue"]
)
async def hidden_from_agent(case: StationCase) -> None:
    """An Agent's session gets neither its own intents nor anything else of its controller's."""
    phone, laptop = await case.devices("phone", "laptop")
    agent = await case.agent(phone.account)
    await _two_intents(agent, phone)
    await phone.given_value(case.ordinary_key())
    await given_sent(laptop, phone)
    await given_sent(phone, laptop)
    await Feed(agent).all_it_gets()


@scenario(vector="draft_pending_intent", judges=["CS-3.3-18"], needs=[*DRAFTS, "federation"])
async def hidden_from_peer(case: StationCase) -> None:
    """A trusted peer Station that subscribes sees nothing of an intent, even with our cursor."""
    phone = await case.device()
    following = await Feed(phone).baseline()
    await _two_intents(await case.agent(phone.account), phone)
    peer = replace(phone, name="a peer", session=await case.peer_session())

    for attempt in (Feed(peer), following.fork(peer)):
        await _all_it_gets(attempt)


@scenario(vector="draft_pending_intent", judges=["CS-3.3-16"], needs=[*DRAFTS, "revocation"])
async def revoked_between_pages(case: StationCase) -> None:
    """A device that is revoked after its first page gets no other page, and no new baseline."""
    phone, stolen = await case.devices("phone", "a stolen laptop")
    agent = await case.agent(phone.account)
    await in_turns(given_proposed(agent, [phone]) for _ in range(MAX_ITEMS + 1))
    feed = Feed(stolen)
    await feed.first_page(Channel.INTENTS)

    await case.revoke(stolen)
    for attempt in (feed.fork(), Feed(stolen)):
        await _all_it_gets(attempt)


@scenario(vector="draft_pending_intent", judges=["CS-3.3-16"], needs=[*DRAFTS, "revocation"])
async def revoked_while_waiting(case: StationCase) -> None:
    """A poll that was open when its device was revoked does not bring the next intent."""
    # Some Stations wake a poll only for a write of which some active device gets a hint.
    phone, stolen, _ = await case.devices("phone", "a stolen laptop", "tablet")
    agent = await case.agent(phone.account)
    waiting, witness = await (await Feed(stolen).baseline()).drain(), await Feed(phone).baseline()

    proposals: list[Proposal] = []

    async def revoke_and_propose() -> None:
        await phone.list_keys()  # a round trip, so that the poll gets there first
        await case.revoke(stolen)
        proposal = await given_proposed(agent, [phone])
        given(await witness.arrives("the intent", lambda: bool(proposal.seen_in(witness))))
        await witness.drain()
        proposals.append(proposal)

    async def keep_polling() -> None:
        with suppress(Refused):
            await waiting.hold_open(lambda: bool(proposals or waiting.of(Channel.INTENTS)))
            if not waiting.of(Channel.INTENTS):
                await waiting.poll()

    async with time_for_long_poll():
        await together([keep_polling(), revoke_and_propose()])


@scenario(vector="draft_pending_intent", judges=["CS-3.3-17"], needs=DRAFTS)
async def refusals_name_no_intent(case: StationCase) -> None:
    """Who proposes or consumes in another's name is answered alike, whether the intent is there."""
    phone, stranger = await case.people("phone", "a stranger")
    agent, *others = [await case.agent(each.account) for each in (phone, phone, stranger)]
    real = await given_proposed(agent, [phone])
    given(real.is_whole_in(await Feed(phone).baseline()))
    unsent = propose(agent, [phone])
    names = [name for each in (real, unsent) for name in (each.payload["draft_id"], each.key)]
    for other in others:
        events = (other.sign(each.payload, kind=DRAFT_PROPOSE) for each in (real, unsent))
        asked = [await other.send(Proposal(event, {}).request) for event in events]
        case.check("CS-3.3-17", answers_alike(asked[0], asked[1], "intent", names))
        case.recorder.watch("CS-3.3-3", asked[1].refused(of="a proposal in another Agent's name"))
    asked = [await stranger.send(consuming(stranger, each)) for each in (real, unsent)]
    case.check("CS-3.3-17", answers_alike(asked[0], asked[1], "intent", names))


@scenario(vector="draft_pending_intent", judges=["CS-3.3-17"], needs=DRAFTS)
async def hidden_from_namesake(case: StationCase) -> None:
    """A proposal for the controller's principal at another Station is not shown to it here."""
    phone = await case.device()
    agent = await case.agent(phone.account)
    elsewhere = phone.account.id | {"station_id": ELSEWHERE}
    namesake = replace(phone, account=replace(phone.account, id=elsewhere))
    for proposer in (agent, phone, await case.device("a stranger")):
        await proposer.send(propose(proposer, [namesake]).request)
    own = await given_proposed(agent, [phone])
    given(own.is_whole_in(await (await Feed(phone).baseline()).catches_up()))
