"""One line of the account stream, read without trusting its shape."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from stationcheck.arkret.registry import Channel
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Exchange, Observation
from stationcheck.jsondata import JsonObject, JsonPath, elements, members, pointer, show_json
from stationcheck.suites.station.model.realms.windows import Bucket
from stationcheck.suites.station.model.replies import Reply, is_revision

TO_DEVICE = "to_device"
TERMINAL_KINDS = ("dropped", "resync_required", "unauthorized")
INTENT_KEY = ("controller_account_id", "agent_id", "draft_id")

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
    exchange: Exchange

    def expect(self, held: bool, expected: str, actual: str, at: JsonPath = ()) -> Expectation:
        # A report cuts a long frame short, perhaps before the item.
        itself = () if held else (Observation(f"in {self.channel}", show_json(self.value)),)
        return Expectation(held, expected, actual, (self.exchange, *itself), pointer(at))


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
            yield self._item(Channel.INTENTS, key, value, position, removes)
        for delivery in map(members, self.rows(TO_DEVICE, "deliveries")):
            yield self._item(TO_DEVICE, delivery_id(delivery), delivery, 0, removes=False)

    def _item(self, channel: str, key: Any, value: JsonObject, order: int, removes: bool) -> Item:
        in_baseline = channel in self.rows("baseline", "channels")
        return Item(channel, str(key), value, order, removes, in_baseline, self.exchange)


def _number(value: Any) -> int:
    return value if is_revision(value) else -1


def hint_in(delivery: JsonObject) -> JsonObject:
    """What an ak.account_data.update says. It is empty for any other delivery."""
    message = members(delivery.get("device_message"))
    return members(message.get("content")) if message.get("kind") == _HINT else {}
