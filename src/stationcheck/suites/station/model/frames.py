"""One line of the account stream, read without trusting its shape."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from stationcheck.arkret.registry import Channel
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Evidence, Exchange
from stationcheck.jsondata import JsonObject, JsonPath, elements, members, show_json
from stationcheck.suites.station.model.realms.windows import Bucket
from stationcheck.suites.station.model.replies import Reply, is_revision

TO_DEVICE = "to_device"
TERMINAL_KINDS = ("dropped", "resync_required", "unauthorized")
INTENT_KEY = ("controller_account_id", "agent_id", "draft_id")
POSITION = f"/{Channel.INTENTS}/projection_position"
LISTS: dict[str, str] = {
    Channel.EVENTS: "/account_data/events",
    Channel.STATION_CAS: "/account_data/station_cas/upserts",
    Channel.NOTIFICATIONS: "/notifications/items",
    Channel.INTENTS: f"/{Channel.INTENTS}/items",
    TO_DEVICE: f"/{TO_DEVICE}/deliveries",
}
"""Where a frame has each channel's items."""

_HINT = "ak.account_data.update"


def intent_key(value: JsonObject) -> str:
    return show_json([value.get(name) for name in INTENT_KEY])


def delivery_id(delivery: JsonObject) -> str:
    message, welcome = members(delivery.get("device_message")), members(delivery.get("mls_welcome"))
    return str(message.get("device_message_id") or welcome.get("welcome_id"))


@dataclass(frozen=True)
class Item:
    """One row of any channel, or one delivery."""

    channel: str
    key: str
    value: JsonObject
    order: int
    """Of two items with one key, the higher is the newer: a revision or a position."""
    removes: bool
    in_baseline: bool
    reply: Reply = field(repr=False, compare=False)
    row: JsonObject = field(repr=False, compare=False)
    """What the list holds: the value, or an action around it."""

    @property
    def exchange(self) -> Exchange:
        return self.reply.exchange

    def expect(
        self,
        held: bool,
        expected: str,
        actual: str,
        at: JsonPath = (),
        cause: Sequence[Evidence] = (),
    ) -> Expectation:
        """`at` is within the value."""
        if held:
            return Expectation(True, expected, actual, (self.exchange,))
        itself = ("action",) if self.row.get("action") == "remove" else ()
        place = (self.value, at) if at and self.value else (self.row, itself)
        return self.reply.expect(False, expected, actual, place).after(*cause)


class Frame(Reply):
    @property
    def kind(self) -> Any:
        return self.body.get("kind")

    def part(self, *path: str) -> Any:
        found: Any = self.body
        for name in path:
            found = members(found).get(name)
        return found

    def rows(self, *path: str) -> list[Any]:
        return elements(self.part(*path))

    @cached_property
    def items(self) -> list[Item]:
        return list(self._items())

    @cached_property
    def buckets(self) -> list[Bucket]:
        realms = members(self.part("realms"))
        return [Bucket(realm_id, members(value), self) for realm_id, value in realms.items()]

    def _items(self) -> Iterator[Item]:
        for event in map(members, self.rows("account_data", "events")):
            payload = members(event.get("payload"))
            revision = _number(payload.get("expected_server_revision")) + 1
            yield self._item(
                Channel.EVENTS, payload.get("key"), event, revision, "tombstone" in payload
            )
        for group in ("upserts", "removals"):
            for row in map(members, self.rows("account_data", "station_cas", group)):
                key, revision = row.get("account_data_key"), _number(row.get("revision"))
                yield self._item(Channel.STATION_CAS, key, row, revision, group == "removals")
        for group in ("changed_ids", "left_ids"):
            for actor in map(members, self.rows("device_lists", group)):
                yield self._item(
                    Channel.DEVICE_LISTS, show_json(actor), actor, 0, group == "left_ids"
                )
        for row in map(members, self.rows("notifications", "items")):
            yield self._item(
                Channel.NOTIFICATIONS, row.get("id"), row, 0, row.get("action") == "remove"
            )
        position = _number(self.part(Channel.INTENTS, "projection_position"))
        for row in map(members, self.rows(Channel.INTENTS, "items")):
            value, removes = members(row.get("value")), row.get("action") == "remove"
            key = intent_key(members(value.get("key")) if removes else value)
            yield self._item(Channel.INTENTS, key, value, position, removes, row)
        for delivery in map(members, self.rows(TO_DEVICE, "deliveries")):
            yield self._item(TO_DEVICE, delivery_id(delivery), delivery, 0, removes=False)

    def _item(
        self,
        channel: str,
        key: Any,
        value: JsonObject,
        order: int,
        removes: bool,
        row: JsonObject | None = None,
    ) -> Item:
        in_baseline = channel in self.rows("baseline", "channels")
        return Item(channel, str(key), value, order, removes, in_baseline, self, row or value)


def due_in(channel: str, *, removal: bool = False) -> str:
    """The pointer to an item that a frame lacks."""
    if channel == Channel.STATION_CAS and removal:
        return "/account_data/station_cas/removals/-"
    return f"{LISTS[channel]}/-"


def where_due(frames: Sequence[Frame], place: str, *, in_baseline: bool = False) -> Frame:
    """The last that could have brought what is missing: a delta, or the end of its baseline."""
    deltas = [each for each in reversed(frames) if each.kind == "delta"]
    channels = [c for c, at in LISTS.items() if place.startswith(at.removesuffix("/upserts"))]
    for frame in deltas if channels else ():
        is_later = not in_baseline and frame.part("baseline") is None
        if is_later or channels[0] in frame.rows("baseline", "completed_channels"):
            return frame
    return deltas[0] if deltas else frames[-1]


def _number(value: Any) -> int:
    return value if is_revision(value) else -1


def hint_in(delivery: JsonObject) -> JsonObject:
    """What an ak.account_data.update says. It is empty for any other delivery."""
    message = members(delivery.get("device_message"))
    return members(message.get("content")) if message.get("kind") == _HINT else {}
