"""The client's recipient queue, and what its ACKs have covered."""

import secrets
from dataclasses import dataclass

from stationcheck.arkret.protocol.encoding import HOUR_MS, b64u
from stationcheck.arkret.protocol.ids import stream_ref
from stationcheck.arkret.protocol.signed_objects import WELCOME
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.scripted_station.calls import Call, Refusal
from stationcheck.suites.client.actors.scripted_station.cast import (
    Cast,
    Device,
    allocated_id,
    made_up_id,
    now,
)
from stationcheck.suites.client.actors.scripted_station.feed import Feed, Frame, new_cursor


@dataclass(frozen=True, eq=False)
class Delivery:
    kind: str
    id: str
    wire: JsonObject

    @classmethod
    def of(cls, kind: str, body: JsonObject) -> "Delivery":
        name = body["welcome_id" if kind == "mls_welcome" else "device_message_id"]
        return cls(kind, name, {"delivery_kind": kind, kind: body})

    @property
    def body(self) -> JsonObject:
        return dict(self.wire[self.kind])


def sent_by(device: Device) -> JsonObject:
    return {"sender_account_id": device.account_id, "sender_device_id": device.id}


class Queue:
    def __init__(self, cast: Cast, feed: Feed) -> None:
        self._cast, self._feed = cast, feed
        self._waiting: dict[int, Delivery] = {}
        self._last_position = 0
        self._positions: dict[str, int] = {}
        """Of ACK tokens and of the list's cursors."""
        self.acks: dict[Delivery, Call] = {}
        """The first ACK that covered each."""
        self.lost = False
        """Whether the list's next page says so."""

    def message(self, sender: JsonObject | None = None, **changes: object) -> Delivery:
        phone = self._cast.phone
        body = {
            "device_message_id": allocated_id("device_message"),
            "kind": "ak.mls.application",
            "recipient_account_id": phone.account_id,
            "recipient_device_id": phone.id,
            "sent_at": now(),
            "expires_at": now(HOUR_MS),
            "content": {"ciphertext": secrets.token_urlsafe(12)},
        }
        sender = sent_by(self._cast.peer) if sender is None else sender
        return Delivery.of("device_message", body | sender | changes)

    def welcome(self, like: Delivery | None = None, **changes: object) -> Delivery:
        realm_id, phone = made_up_id("realm"), self._cast.phone
        body = {
            "welcome_id": allocated_id("mls_welcome_delivery"),
            "realm_id": realm_id,
            "effective_scope": stream_ref(realm_id),
            "commit_event_ref": made_up_id("event"),
            "recipient_actor_id": phone.actor,
            "recipient_endpoint": {"kind": "device", "device_id": phone.id},
            "keypackage_claim_ref": allocated_id("keypackage_claim"),
            "ciphertext_b64": b64u(secrets.token_bytes(48)),
        }
        body = {name: like.body[name] for name in body} if like else body
        return Delivery.of("mls_welcome", self._cast.peer.signer.sign(WELCOME, body | changes))

    def deliver(self, *deliveries: Delivery, lost: bool = False) -> Frame:
        """One that comes again takes a new position, as after a retry within the Station."""
        before, self.lost = self._last_position, self.lost or lost
        for delivery in deliveries:
            self._last_position += 1
            self._waiting[self._last_position] = delivery
        return self._feed.push({"to_device": self.page(before) | ({"lost": True} if lost else {})})

    def deliver_in_part(self, first: Delivery, rest: Delivery) -> Frame:
        """The frame has room for the first, and points to the list for the rest."""
        frame = self.deliver(first)
        self._positions[cursor := new_cursor()] = self._last_position
        frame.data["to_device"] |= {"limited": True, "next_cursor": cursor}
        self._last_position += 1
        self._waiting[self._last_position] = rest
        return frame

    def withdraw(self, delivery: Delivery) -> None:
        self._waiting = {at: own for at, own in self._waiting.items() if own is not delivery}

    def page(self, after: int = 0) -> JsonObject:
        deliveries = [own.wire for at, own in self._waiting.items() if at > after]
        if not deliveries:
            return {"deliveries": []}
        self._positions[token := secrets.token_urlsafe(16)] = self._last_position
        return {"deliveries": deliveries, "ack_token": token}

    def list_deliveries(self, call: Call) -> JsonObject:
        after = self._positions.get(call.query["after"]) if "after" in call.query else 0
        if after is None:
            raise Refusal("cursor_integrity_invalid")
        self._positions[cursor := new_cursor()] = self._last_position
        lost, self.lost = {"lost": True} if self.lost else {}, False
        return self.page(after) | lost | {"has_more": False, "next_cursor": cursor}

    def acknowledge(self, call: Call) -> JsonObject:
        position = self._positions.get(call.body["ack_token"])
        if position is None:
            raise Refusal("param_invalid", reason_code="invalid_ack_token")
        covered = [at for at in self._waiting if at <= position]
        for at in covered:
            self.acks.setdefault(self._waiting.pop(at), call)
        return {"pruned_count": len(covered)}
