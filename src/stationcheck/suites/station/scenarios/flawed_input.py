"""Other chapters say how a flawed request is answered. These say that no reader gets the flaw."""

from dataclasses import replace

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.events import DRAFT_PROPOSE
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.http.transcript import narrate
from stationcheck.jsondata import parse_json
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.drafts import given_proposed, propose
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.mail import batch, given_sent, letter, mailbox
from stationcheck.suites.station.actors.needs import DRAFTS, MLS
from stationcheck.suites.station.actors.realms import mls
from stationcheck.suites.station.actors.realms.checks import naming
from stationcheck.suites.station.actors.realms.reads import history


@scenario(vector="whole_world", judges=["CS-3.3-9"], may_fail=["CS-2.3-9"], needs=DRAFTS)
async def flawed_proposals(case: StationCase) -> None:
    """A proposal without a whole handoff never becomes a live intent."""
    phone = await case.device()
    agent = await case.agent(phone.account)
    for lacking in ("recipients", "ciphertext", "enc"):
        proposal = propose(agent, [phone])
        handoff = proposal.payload["content_handoff"]
        kept = {name: v for name, v in handoff["recipients"][0].items() if name != lacking}
        handoff = handoff | {"recipients": [] if lacking == "recipients" else [kept]}
        event = agent.sign(proposal.payload | {"content_handoff": handoff}, kind=DRAFT_PROPOSE)
        narrate(agent.name, f"proposes a draft whose handoff has no {lacking}")
        await agent.send(replace(proposal, event=event).request)
    sound = await given_proposed(agent, [phone])
    case.check("CS-3.3-9", sound.is_whole_in(await Feed(phone).catches_up()))


@scenario(vector="whole_world", judges=["CS-10-1"], needs=["queue"])
async def flawed_messages(case: StationCase) -> None:
    """A sender cannot choose whom its message is shown to come from, or to be for."""
    phone, sender, other = await case.people("phone", "a sender", "a bystander")
    for claim in (
        {"sender_account_id": other.account.id, "sender_device_id": other.id},
        {"sender_id": case.connection.description["service_id"]},
        {"recipient_account_id": other.account.id, "recipient_device_id": other.id},
    ):
        request = batch(letter(phone))
        body = parse_json(request.body)
        body["messages"][phone.caller.account][phone.id] |= claim
        narrate(sender.name, f"sends a message with a false {' and '.join(claim)}")
        await sender.send(replace(request, body=encode(body)))
    await given_sent(sender, phone)
    await mailbox(phone)


@scenario(vector="whole_world", judges=["CS-10-2"], may_fail=["CS-6-2"], needs=[*MLS, "queue"])
async def flawed_submissions(case: StationCase) -> None:
    """No Event is served with a predecessor, and no Welcome to an endpoint it does not name."""
    founder = await case.device("the founder")
    phone, laptop = await case.devices("a newcomer", "its laptop")
    realm = await case.realm(founder)
    plain, head = await mls.message(realm, encrypted=False), (await history(founder, realm))[-1]
    narrate(founder.name, "submits an Event that has a previous_commit_ref")
    await plain.with_members(previous_commit_ref=head.id).send()
    await mls.given_active(realm)
    await realm.join(phone)
    commit = await mls.commit(realm, phone)
    elsewhere = commit.welcomes[0].value["recipient_endpoint"] | {"device_id": laptop.id}
    narrate(founder.name, f"submits a Commit that adds {phone.name}, with a Welcome for its laptop")
    outcome = await commit.with_welcome(laptop, recipient_endpoint=elsewhere).send()
    empty = (await mailbox(phone)).holds([]).after(outcome.exchange)
    case.check("CS-10-2", naming("a Welcome that names another device", empty))
