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
from stationcheck.jsondata import JsonObject, JsonPath, members, same_json, show_json
from stationcheck.suites.station.actors.contrast import ABSENT, contrasting
from stationcheck.suites.station.actors.devices import Device, HpkeKey, Write, ensure_valid
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.frames import INTENT_KEY, Item, intent_key
from stationcheck.suites.station.actors.link import Request

SOURCE = "source_pending_event_id"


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
    def traces(self) -> list[str]:
        """Texts that occur nowhere but in this proposal and its intent."""
        recipients = self.payload["content_handoff"]["recipients"]
        secret_parts = [r[name][:64] for r in recipients for name in ("enc", "ciphertext")]
        return [self.payload["draft_id"], self.payload["content_digest"], *secret_parts]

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
        item, actual = self.seen_in(feed), f"it {self.state_in(feed)}"
        return (item or feed).expect(self.state_in(feed) == state, f"the intent {state}", actual)

    def is_whole_in(self, feed: Feed) -> Expectation:
        """Available, with all that was proposed."""
        wanted = self.payload | {"schema": "ak.schema.agent_draft_pending_intent.v1"}
        return self.is_in(feed, "available") and self.shows_in(feed, wanted)

    def keeps_identity_in(self, feed: Feed, **more: Any) -> Expectation:
        """All that a terminal intent retains."""
        names = (*INTENT_KEY, "content_digest", "created_at", "expires_at")
        return self.shows_in(feed, {name: self.payload[name] for name in names} | more)

    def shows_in(self, feed: Feed, wanted: JsonObject) -> Expectation:
        """`...` stands for any text. The source Event's id and digest are always wanted."""
        item = self.seen_in(feed)
        if item is None:
            return feed.expect(False, "the intent", "none with its key")
        # Upstream has two digests by this name: of the Event's content, and of all of it.
        digests = [self.event["producer_proof"]["event_digest"], digest(encode(self.event))]
        shown = item.value.get("canonical_event_digest")
        source = {
            "accepted_event_id": self.event["event_id"],
            "canonical_event_digest": shown if shown in digests else digests[0],
        }
        return _shows(item, wanted | source, item.value, ())


def _shows(item: Item, wanted: JsonObject, shown: JsonObject, path: JsonPath) -> Expectation:
    for name, value in wanted.items():
        found, at = shown.get(name), (*path, name)
        label = ".".join(map(str, at))
        if name == "consumption":
            if not isinstance(found, dict):
                return item.expect(False, f"{label}, as an object", "none", at)
            if not (inner := _shows(item, value, found, at)):
                return inner
        elif value is ...:
            if not isinstance(found, str):
                return item.expect(False, label, "none", at)
        elif isinstance(value, dict) and not same_json(found, value):
            broken = item.expect(False, f"{label} in full", "another" if name in shown else "none")
            return contrasting(broken, value, shown.get(name, ABSENT), at)
        elif not same_json(shown.get(name, ABSENT), value):
            actual = show_json(found) if name in shown else "none"
            return item.expect(False, f"{label} {show_json(value)}", actual, at)
    return item.expect(True, "", "")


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
    plaintext = handoff.plaintext_of(payload, content)
    sealed = [
        _seal(payload, plaintext, device, agent.random.randbytes(32)) for device in recipients
    ]
    handed = payload | {"content_handoff": {"scheme": handoff.SCHEME, "recipients": sealed}}
    ensure_valid(agent.wire.link.registry.propose_payload, handed)
    return Proposal(agent.sign(handed, kind=DRAFT_PROPOSE), content)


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
    try:
        recipients = value["content_handoff"]["recipients"]
        (mine,) = (r for r in recipients if r["recipient_device_id"] == device.id)
        bound, private = handoff.context(value, mine), _hpke_key(device).private
        enc, ciphertext = from_b64u(mine["enc"]), from_b64u(mine["ciphertext"])
        content = members(decode(handoff.unseal(private, enc, bound, bound, ciphertext))).get(
            "content"
        )
    except (KeyError, TypeError, ValueError) as error:
        return intent.expect(False, expected, f"{type(error).__name__}: {error}")
    genuine = content == proposal.content and digest(encode(content)) == value["content_digest"]
    return intent.expect(genuine, expected, "other content than was proposed")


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
    return {
        "account_data_set_event_id": write.event["event_id"],
        "account_data_key": write.key,
        "accepted_revision": 1,
        "consumed_at": ...,
    }
