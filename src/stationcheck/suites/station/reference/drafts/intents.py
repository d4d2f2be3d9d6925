"""Pending intents (Account Data §1, Client Sync §3.3): available, then terminal, then removed."""

from dataclasses import dataclass

import orjson

from stationcheck.arkret.protocol.data_keys import draft_key
from stationcheck.arkret.protocol.encoding import DAY_MS, from_timestamp
from stationcheck.arkret.registry import Channel
from stationcheck.jsondata import JsonObject, json_text
from stationcheck.suites.station.reference.account_data.records import Write
from stationcheck.suites.station.reference.clock import Clock
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.messages import Refusal
from stationcheck.suites.station.reference.stream.changes import Changes

RETENTION_MS = 30 * DAY_MS

_IDENTITY = ("controller_account_id", "agent_id", "draft_id")
_NOT_IN_A_REMOVAL = (*_IDENTITY, "schema", "proposed_action", "target", "created_at")


@dataclass(frozen=True)
class Intent:
    controller: str
    key: str
    state: str
    value: JsonObject
    """Without the handoff."""


@dataclass
class Intents:
    database: Database
    clock: Clock
    changes: Changes

    def add(self, value: JsonObject, handoff: JsonObject) -> None:
        controller, key = value["controller_account_id"]["principal_id"], self.key_of(value)
        due_ms = from_timestamp(value["expires_at"])
        self.database.execute(
            "INSERT INTO intents VALUES (?, ?, ?, 'available', ?, ?)",
            (controller, key, value["accepted_event_id"], due_ms, json_text(value)),
        )
        self.show(controller, key, value | {"content_handoff": handoff})

    def key_of(self, draft: JsonObject) -> str:
        return draft_key(draft["agent_id"], draft["draft_id"])

    def show(self, controller: str, key: str, value: JsonObject) -> None:
        self.changes.record(controller, Channel.INTENTS, key, {"action": "upsert", "value": value})

    def find(self, condition: str, *parameters: object) -> list[Intent]:
        query = f"SELECT controller, key, state, value FROM intents WHERE {condition}"
        rows = self.database.execute(query, parameters).fetchall()
        return [Intent(owner, key, state, orjson.loads(v)) for owner, key, state, v in rows]

    def consume(self, write: Write) -> None:
        """The source gate. Call it inside the transaction that writes revision 1."""
        intent = self.source_of(write)
        self.check_available(intent)
        self.check_key(intent, write.key)
        assert write.event
        consumption = {
            "account_data_set_event_id": write.event["event_id"],
            "account_data_key": write.key,
            "accepted_revision": 1,
            "consumed_at": self.clock.timestamp(),
        }
        self.finish(intent, {"state": "consumed", "consumption": consumption})

    def source_of(self, write: Write) -> Intent:
        if found := self.find("event_id = ? AND controller = ?", write.source, write.account):
            return found[0]
        raise Refusal("failed_precondition", "this account has no such pending intent")

    def check_available(self, intent: Intent) -> None:
        if intent.state != "available" or self.clock.timestamp() >= intent.value["expires_at"]:
            raise Refusal("failed_precondition", "the pending intent is consumed or has expired")

    def check_key(self, intent: Intent, key: str) -> None:
        if key != draft_key(intent.value["agent_id"], intent.value["draft_id"]):
            raise Refusal("failed_precondition", "the key is not that of the pending intent")

    def finish(self, intent: Intent, ending: JsonObject) -> None:
        value = intent.value | ending
        self.database.execute(
            "UPDATE intents SET state = ?, due_ms = ?, value = ? WHERE controller = ? AND key = ?",
            (
                value["state"],
                self.clock.now_ms() + RETENTION_MS,
                json_text(value),
                intent.controller,
                intent.key,
            ),
        )
        # From now on the ciphertext is nowhere, not even behind an old cursor.
        item = {"action": "upsert", "value": value}
        self.changes.rewrite(intent.controller, Channel.INTENTS, intent.key, item)
        self.show(intent.controller, intent.key, value)

    def expire(self, controller: str) -> None:
        overdue = "controller = ? AND state = 'available' AND due_ms <= ?"
        for intent in self.find(overdue, controller, self.clock.now_ms()):
            with self.database.transaction():
                self.finish(intent, {"state": "expired", "expired_at": intent.value["expires_at"]})

    def next_expiry_ms(self, controller: str) -> int | None:
        query = "SELECT min(due_ms) FROM intents WHERE controller = ? AND state = 'available'"
        due_ms: int | None = self.database.value(query, controller)
        return due_ms

    def collect(self, controller: str, as_of_ms: int) -> None:
        ended = "controller = ? AND state IN ('consumed', 'expired') AND due_ms <= ?"
        for intent in self.find(ended, controller, as_of_ms):
            self.database.execute(
                "UPDATE intents SET state = 'removed', due_ms = NULL"
                " WHERE controller = ? AND key = ?",
                (controller, intent.key),
            )
            item = {"action": "remove", "value": self.removal(intent)}
            self.changes.record(controller, Channel.INTENTS, intent.key, item, removes=True)

    def removal(self, intent: Intent) -> JsonObject:
        kept = {name: v for name, v in intent.value.items() if name not in _NOT_IN_A_REMOVAL}
        key = {name: intent.value[name] for name in _IDENTITY}
        return kept | {"key": key, "removed_at": self.clock.timestamp()}
