"""An Agent's proposals, and what a controller's device should see and do with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from stationcheck.arkret.protocol import handoff
from stationcheck.arkret.protocol.canonical import decode, encode
from stationcheck.arkret.protocol.data_keys import draft_key
from stationcheck.arkret.protocol.encoding import HOUR_MS, digest, from_b64u, timestamp
from stationcheck.arkret.protocol.events import DRAFT_PROPOSE
from stationcheck.arkret.registry import Channel, Op, Verb
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import Observation
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.station.actors.devices import Device, HpkeKey, Write, ensure_valid
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.model.account_data import intent_values
from stationcheck.suites.station.model.account_data.writes import SOURCE
from stationcheck.suites.station.model.frames import Item, intent_key

WRONG_KIND = "unsupported_event_kind"
"""A refusal, though its status is 501."""
NO_SHARED_SUBMIT = "the Station has no operation that takes shared Events"


@dataclass(frozen=True)
class Proposal:
    event: JsonObject
    content: JsonObject

    @property
    def payload(self) -> JsonObject:
        return dict(self.event["payload"])

    @property
    def key(self) -> str:
        """The account-data key of the draft that it can become."""
        return draft_key(self.payload["agent_id"], self.payload["draft_id"])

    @property
    def request(self) -> Request:
        return Request(Op.SUBMIT_PRIVATE_EVENT, body=encode({"event": self.event}))

    @property
    def observation(self) -> Observation:
        return Observation("the Event that proposed the intent", self.event["event_id"])

    def seen_in(self, feed: Feed) -> Item | None:
        return feed.latest(Channel.INTENTS, intent_key(self.payload))

    def state_in(self, feed: Feed) -> str:
        item = self.seen_in(feed)
        return (
            "absent"
            if item is None
            else "removed"
            if item.removes
            else str(item.value.get("state"))
        )

    def is_in(self, feed: Feed, state: str) -> Expectation:
        item, found = self.seen_in(feed), self.state_in(feed)
        expected, actual = f"the intent {state}", f"it {found}"
        if item:
            at = () if item.removes else ("state",)
            return item.expect(found == state, expected, actual, at, [self.observation])
        return feed.expect(found == state, expected, actual, Channel.INTENTS).after(
            self.observation
        )

    async def reaches(self, feed: Feed, state: str) -> Expectation:
        what = f"the intent {state}"
        arrival = await feed.arrives(what, lambda: self.state_in(feed) == state, Channel.INTENTS)
        told = feed.history(Channel.INTENTS, intent_key(self.payload))
        if not arrival and (undone := [i for i in told if i.value.get("state") == state]):
            return self.is_in(feed, state).after(undone[-1].exchange)
        return arrival.after(self.observation)

    def is_whole_in(self, feed: Feed) -> Expectation:
        item = self.seen_in(feed)
        available = self.is_in(feed, "available")
        return available and intent_values.is_whole(item, self.event) if item else available

    def shows_in(self, feed: Feed, wanted: JsonObject) -> Expectation:
        """`...` stands for any text."""
        if item := self.seen_in(feed):
            return intent_values.shows(item, self.event, wanted)
        absent = feed.expect(False, "the intent", "none with its key", Channel.INTENTS)
        return absent.after(self.observation)


def propose(
    agent: Device,
    recipients: Sequence[Device],
    *,
    draft_id: str | None = None,
    age_ms: int = 0,
    lifetime_ms: int = HOUR_MS,
    text_bytes: int = 24,
    realm_id: str | None = None,
) -> Proposal:
    """Seals a draft for each recipient device, and signs the proposal."""
    now, controller = agent.wire.link.now_ms(), recipients[0].account
    content = {"text": agent.random.randbytes(12).hex().ljust(text_bytes, ".")}
    payload = {
        "draft_id": draft_id or f"draft-{agent.random.randbytes(8).hex()}",
        "agent_id": agent.account.id["principal_id"],
        "content_digest": digest(encode(content)),
        "created_at": timestamp(now - age_ms),
        "expires_at": timestamp(now + lifetime_ms),
        "controller_account_id": controller.id,
        "proposed_action": "ak.message.create",
        "target": {"kind": "realm", "realm_id": realm_id or controller.control_realm_id},
    }
    handed = payload | {"content_handoff": sealed_handoff(agent, payload, content, recipients)}
    ensure_valid(agent.wire.link.registry.propose_payload, handed)
    return Proposal(agent.sign(handed, kind=DRAFT_PROPOSE), content)


def sealed_handoff(
    sender: Device, payload: JsonObject, content: JsonObject, recipients: Sequence[Device]
) -> JsonObject:
    plaintext = handoff.plaintext_of(payload, content)
    sealed = [_seal(payload, plaintext, each, sender.random.randbytes(32)) for each in recipients]
    return {"scheme": handoff.SCHEME, "recipients": sealed}


def _seal(payload: JsonObject, plaintext: bytes, device: Device, ephemeral: bytes) -> JsonObject:
    key = _hpke_key(device)
    recipient = {"recipient_device_id": device.id, "recipient_hpke_key_digest": key.digest}
    public = handoff.public_key(key.private)
    return handoff.sealed_for(recipient, public, payload, plaintext, ephemeral)


def _hpke_key(device: Device) -> HpkeKey:
    if device.hpke_key is None:
        raise Blocked("drafts take an hpke_private_key from the adapter call create_device")
    return device.hpke_key


def opens(device: Device, intent: Item, proposal: Proposal) -> Expectation:
    """From the intent and its own key alone, the device gets the content that was proposed."""
    value, expected = intent.value, f"a handoff that {device.name} can open"
    at = ("content_handoff", "recipients")
    try:
        recipients = value["content_handoff"]["recipients"]
        (mine,) = (r for r in recipients if r["recipient_device_id"] == device.id)
        bound, private = handoff.context(value, mine), _hpke_key(device).private
        enc, ciphertext = from_b64u(mine["enc"]), from_b64u(mine["ciphertext"])
        content = members(decode(handoff.unseal(private, enc, bound, bound, ciphertext))).get(
            "content"
        )
    except (KeyError, TypeError, ValueError) as error:
        return intent.expect(False, expected, f"{type(error).__name__}: {error}", at)
    genuine = content == proposal.content and digest(encode(content)) == value["content_digest"]
    return intent.expect(genuine, expected, "other content than was proposed", at)


async def given_proposed(agent: Device, recipients: Sequence[Device], **how: Any) -> Proposal:
    proposal = propose(agent, recipients, **how)
    given((await agent.send(proposal.request)).accepted())
    return proposal


def consuming(device: Device, proposal: Proposal, key: str | None = None, **changes: Any) -> Write:
    """The draft's first write, which names the proposal as its source."""
    key = key or proposal.key
    draft = proposal.content | {SOURCE: proposal.event["event_id"], "workflow_state": "proposed"}
    changes = {SOURCE: proposal.event["event_id"]} | changes
    return device.prepare(Verb.PUT, key, 0, device.seal(key, draft), changes)


async def given_consumed(device: Device, proposal: Proposal) -> Write:
    write = consuming(device, proposal)
    given((await device.send(write)).accepted())
    return write


def consumption(write: Write) -> JsonObject:
    return intent_values.consumption(write.event["event_id"], write.key)


def writes_in(feed: Feed) -> list[Item]:
    """The changes of intents and of account data that it has been told of."""
    return [i for i in feed.changes.values() if i.channel in (Channel.INTENTS, Channel.EVENTS)]
