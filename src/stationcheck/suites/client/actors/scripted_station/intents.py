"""An Agent's pending intents, in each shape that their channel gives them."""

import secrets
from dataclasses import dataclass
from itertools import pairwise

from stationcheck.arkret.protocol import handoff
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.data_keys import draft_key
from stationcheck.arkret.protocol.encoding import HOUR_MS, digest
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.scripted_station.cast import Cast, Signer, made_up_id, now
from stationcheck.suites.client.actors.scripted_station.feed import Feed, Frame

MEMBER = "agent_draft_pending_intents"

_KEY = ("controller_account_id", "agent_id", "draft_id")
_KEPT_IN_REMOVAL = ("accepted_event_id", "canonical_event_digest", "content_digest", "expires_at")

IntentKey = tuple[str, str]
"""The Agent, and the draft's id."""


def key_of(item: JsonObject) -> IntentKey:
    named = item["value"].get("key", item["value"])
    return named["agent_id"], named["draft_id"]


def state_of(item: JsonObject) -> str:
    return "removed" if item["action"] == "remove" else str(item["value"]["state"])


@dataclass(frozen=True)
class Intent:
    common: JsonObject
    content_handoff: JsonObject

    @property
    def draft_id(self) -> str:
        return str(self.common["draft_id"])

    @property
    def key(self) -> str:
        """Of the draft that it can become."""
        return draft_key(self.common["agent_id"], self.draft_id)

    def item(self, state: str = "available") -> JsonObject:
        """The state is available, consumed, expired or removed."""
        consumption = {
            "account_data_set_event_id": made_up_id("event"),
            "account_data_key": self.key,
            "accepted_revision": 1,
            "consumed_at": now(),
        }
        expired = {"state": "expired", "expired_at": now()}
        if state == "removed":
            key = {name: self.common[name] for name in _KEY}
            kept = {name: self.common[name] for name in _KEPT_IN_REMOVAL}
            return {"action": "remove", "value": kept | expired | {"key": key, "removed_at": now()}}
        own: dict[str, JsonObject] = {
            "available": {"state": state, "content_handoff": self.content_handoff},
            "consumed": {"state": state, "consumption": consumption},
            "expired": expired,
        }
        return {"action": "upsert", "value": self.common | own[state]}


def delta(position: int, *items: JsonObject) -> JsonObject:
    return {MEMBER: {"mode": "delta", "projection_position": position, "items": [*items]}}


def page(cut: int, *items: JsonObject, offset: int = 0, last: bool) -> JsonObject:
    container = {
        "mode": "baseline",
        "snapshot_cut_position": cut,
        "page_offset": offset,
        "next_page_offset": None if last else offset + len(items),
        "items": [*items],
    }
    return {MEMBER: container}


class Intents:
    def __init__(self, cast: Cast, feed: Feed) -> None:
        self._cast, self._feed = cast, feed
        self.items: dict[IntentKey, JsonObject] = {}
        self.position = 0

    def new(self, agent: Signer | None = None, draft_id: str | None = None) -> Intent:
        cast, content = self._cast, {"text": secrets.token_hex(8)}
        proposal = {
            "controller_account_id": cast.phone.account_id,
            "agent_id": (agent or cast.agent).id,
            "draft_id": draft_id or f"draft-{secrets.token_hex(6)}",
            "proposed_action": "ak.message.create",
            "target": {"kind": "realm", "realm_id": cast.phone.control_realm_id},
            "content_digest": digest(encode(content)),
            "created_at": now(),
            "expires_at": now(HOUR_MS),
        }
        public = handoff.public_key(cast.hpke_private_key)
        named = {
            "recipient_device_id": cast.phone.id,
            "recipient_hpke_key_digest": handoff.key_digest(public),
        }
        plaintext = handoff.plaintext_of(proposal, content)
        sealed = handoff.sealed_for(named, public, proposal, plaintext, secrets.token_bytes(32))
        source = {
            "schema": "ak.schema.agent_draft_pending_intent.v1",
            "accepted_event_id": made_up_id("event"),
            "canonical_event_digest": digest(encode(proposal)),
        }
        return Intent(proposal | source, {"scheme": handoff.SCHEME, "recipients": [sealed]})

    def store(self, intent: Intent, state: str = "available") -> JsonObject:
        """Without a word on the stream. Returns the item."""
        self.position += 1
        item = intent.item(state)
        self.items[key_of(item)] = item
        return item

    def publish(self, intent: Intent, state: str = "available") -> Frame:
        item = self.store(intent, state)
        return self._feed.push(delta(self.position, item))

    @property
    def removed(self) -> frozenset[IntentKey]:
        return frozenset(key for key, item in self.items.items() if item["action"] == "remove")

    def baseline(self, pages: int) -> list[JsonObject]:
        """A page that would be empty is left out, unless it is the last."""
        kept = [item for item in self.items.values() if item["action"] == "upsert"]
        ends = [len(kept) * number // pages for number in range(pages + 1)]
        return [
            page(self.position, *kept[start:end], offset=start, last=number == pages)
            if end > start or number == pages
            else {}
            for number, (start, end) in enumerate(pairwise(ends), 1)
        ]
