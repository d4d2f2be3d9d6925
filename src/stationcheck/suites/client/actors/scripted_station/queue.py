"""The client's recipient queue, and what its ACKs have covered."""

import secrets
from dataclasses import dataclass

from stationcheck.arkret.protocol.encoding import HOUR_MS, b64u
from stationcheck.arkret.protocol.ids import new_id, stream_ref
from stationcheck.arkret.protocol.signed_objects import WELCOME
from stationcheck.engine.verdicts.records import IN_REQUEST
from stationcheck.jsondata import JsonObject, pointer, present
from stationcheck.spec.editions import Edition
from stationcheck.suites.client.actors.scripted_station import narration
from stationcheck.suites.client.actors.scripted_station.calls import Call, Refusal
from stationcheck.suites.client.actors.scripted_station.cast import (
    Cast,
    Device,
    Signer,
    made_up_id,
    now,
)
from stationcheck.suites.client.actors.scripted_station.feed import Feed, Frame, new_cursor

_PAGE = 2


@dataclass(frozen=True, eq=False)
class Delivery:
    kind: str
    id: str
    wire: JsonObject
    edition: Edition

    @classmethod
    def of(cls, edition: Edition, kind: str, body: JsonObject) -> "Delivery":
        name = body["welcome_id" if kind == "mls_welcome" else "device_message_id"]
        return cls(kind, name, {"delivery_kind": kind, kind: body}, edition)

    @property
    def body(self) -> JsonObject:
        return dict(self.wire[self.kind])

    def changed(self, **changes: object) -> "Delivery":
        """None leaves a member out."""
        return Delivery.of(
            self.edition, self.kind, present(**self.edition.spell(self.body | changes))
        )


def sent_by(device: Device) -> JsonObject:
    return {"sender_account_id": device.account_id, "sender_device_id": device.id}


def sent_by_agent(agent: Signer) -> JsonObject:
    """Under a key authorization of its own."""
    return {
        "sender_agent_id": agent.id,
        "sender_agent_verification_method": agent.method,
        "sender_agent_key_authorize_event_id": made_up_id("event"),
    }


class Queue:
    def __init__(self, cast: Cast, feed: Feed) -> None:
        self._cast, self._feed = cast, feed
        self._waiting: dict[int, Delivery] = {}
        self._last_position = 0
        self._streamed = 0
        """The last position that a frame has carried. No later frame leaves one out."""
        self._positions: dict[str, int] = {}
        """Of ACK tokens and of the list's cursors."""
        self.acks: dict[Delivery, Call] = {}
        """The first ACK that covered each."""
        self.losses = self.lost_on_page = 0
        """Which of the list's next pages says `lost`, from 1."""
        self.lost_in_baseline = False
        self.in_ack = IN_REQUEST + pointer((cast.edition.name("ack_token"),))
        """The place in an ACK that says what it covers."""

    def message(self, sender: JsonObject | None = None, **changes: object) -> Delivery:
        phone = self._cast.phone
        body = {
            "device_message_id": new_id("device_message"),
            "kind": "ak.mls.application",
            "recipient_account_id": phone.account_id,
            "recipient_device_id": phone.id,
            "sent_at": now(),
            "expires_at": now(HOUR_MS),
            "content": {"ciphertext": secrets.token_urlsafe(12)},
        }
        sender = sent_by(self._cast.peer) if sender is None else sender
        return Delivery.of(self._cast.edition, "device_message", body | sender | changes)

    def welcome(self, like: Delivery | None = None, **changes: object) -> Delivery:
        realm_id, phone = made_up_id("realm"), self._cast.phone
        body = {
            "welcome_id": new_id("mls_welcome_delivery"),
            "realm_id": realm_id,
            "effective_scope": stream_ref(realm_id),
            "commit_event_ref": made_up_id("event"),
            "recipient_actor_id": phone.actor,
            "recipient_endpoint": {"kind": "device", "device_id": phone.id},
            "keypackage_claim_ref": new_id("keypackage_claim"),
            "ciphertext_b64": b64u(secrets.token_bytes(48)),
        }
        body = {name: like.edition.get(like.body, name) for name in body} if like else body
        return Delivery.of(
            self._cast.edition, "mls_welcome", self._cast.peer.signer.sign(WELCOME, body | changes)
        )

    def in_refused_frame(self, delivery: Delivery) -> JsonObject:
        """As `to_device`. It is not in the queue, and its token is none of ours."""
        page = {"deliveries": [delivery.wire], "ack_token": "in-a-refused-frame"}
        return self._cast.edition.spell(page)

    def add(self, *deliveries: Delivery) -> None:
        """Without a word on the stream. One that comes again takes a new position."""
        for delivery in deliveries:
            self._last_position += 1
            self._waiting[self._last_position] = delivery

    def deliver(self, *deliveries: Delivery, lost: bool = False, room: int | None = None) -> Frame:
        """What the frame has no `room` for is left to the list, or to the next such frame."""
        self.add(*deliveries)
        if lost:
            self.lose()
        page, self._streamed = self._in_frame(self._streamed, room)
        return self._feed.push({"to_device": page | ({"lost": True} if lost else {})})

    def lose(self, on_page: int = 1) -> None:
        narration.tell("loses deliveries, and will say so with lost")
        self.losses, self.lost_on_page = self.losses + 1, on_page

    def remind(self) -> Frame:
        """Of all that has no ACK yet."""
        self._streamed = 0
        return self.deliver()

    def withdraw(self, delivery: Delivery) -> None:
        self._waiting = {at: own for at, own in self._waiting.items() if own is not delivery}

    @property
    def waiting(self) -> list[Delivery]:
        return list(self._waiting.values())

    def in_baseline(self) -> JsonObject:
        page, end = self._in_frame(0, _PAGE)
        if "limited" in page:
            self._streamed = min(self._streamed, end)
        lost, self.lost_in_baseline = {"lost": True} if self.lost_in_baseline else {}, False
        return page | lost

    def list_deliveries(self, call: Call) -> JsonObject:
        after = self._positions.get(call.query["after"]) if "after" in call.query else 0
        if after is None:
            raise Refusal("cursor_integrity_invalid")
        page, end = self._page(after, 1 if call.query.get("limit") == "1" else _PAGE)
        lost = {"lost": True} if self.lost_on_page == 1 else {}
        self.lost_on_page = max(0, self.lost_on_page - 1)
        return page | lost | {"has_more": self._has_more(end), "next_cursor": self._cursor(end)}

    def _in_frame(self, after: int, room: int | None) -> tuple[JsonObject, int]:
        page, end = self._page(after, room)
        if self._has_more(end):
            page |= {"limited": True, "next_cursor": self._cursor(end)}
        return page, end

    def _page(self, after: int, room: int | None) -> tuple[JsonObject, int]:
        """With the position at which it ends."""
        positions = [at for at in self._waiting if at > after][:room]
        if not positions:
            return {"deliveries": []}, after
        self._positions[token := secrets.token_urlsafe(16)] = positions[-1]
        deliveries = [self._waiting[at].wire for at in positions]
        return self._cast.edition.spell({"deliveries": deliveries, "ack_token": token}), positions[
            -1
        ]

    def _has_more(self, end: int) -> bool:
        return any(at > end for at in self._waiting)

    def _cursor(self, position: int) -> str:
        self._positions[cursor := new_cursor()] = position
        return cursor

    def acknowledge(self, call: Call) -> JsonObject:
        position = self._positions.get(self._cast.edition.get(call.body, "ack_token"))
        if position is None:
            raise Refusal("param_invalid", reason_code="invalid_ack_token")
        covered = [at for at in self._waiting if at <= position]
        for at in covered:
            self.acks.setdefault(self._waiting.pop(at), call)
        return {"pruned_count": len(covered)}
