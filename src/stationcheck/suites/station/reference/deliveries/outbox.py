"""Sending device messages: all of a batch or none, and each at most once."""

import json
import re
from dataclasses import dataclass

from stationcheck.arkret.protocol.encoding import DAY_MS, digest
from stationcheck.arkret.registry import Op, Registry
from stationcheck.jsondata import JsonObject, json_size, members, show_json
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.clock import Clock
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.deliveries.queue import Queue
from stationcheck.suites.station.reference.messages import (
    Answer,
    Device,
    Kind,
    Refusal,
    Request,
    require_valid,
)
from stationcheck.suites.station.reference.routing import serves

_IDEMPOTENCY_KEY = re.compile(r"[A-Za-z0-9._~-]{1,128}")
_MAX_MESSAGE_BYTES = 65536


@dataclass
class Outbox:
    registry: Registry
    database: Database
    clock: Clock
    accounts: Accounts
    queue: Queue

    @serves(Op.SEND_MESSAGES)
    async def send(self, request: Request) -> Answer:
        self.demand_expiries(request.body)
        require_valid(self.registry.operations[Op.SEND_MESSAGES].request, request.body)
        if request.idempotency_key is None:
            raise Refusal("param_missing", "send an Idempotency-Key")
        if not _IDEMPOTENCY_KEY.fullmatch(request.idempotency_key):
            raise Refusal("param_invalid", "the Idempotency-Key is malformed")
        identity = (request.caller.account, request.idempotency_key, request.body)
        with self.database.transaction():
            if (outcome := self.recall(*identity)) is None:
                outcome = self.deliver_all(request.caller, request.body["messages"])
                self.remember(*identity, outcome)
        return Answer(outcome)

    def demand_expiries(self, body: object) -> None:
        """A missing expiry has the error of a wrong one, though the schema would refuse it too."""
        for by_device in members(members(body).get("messages")).values():
            if any("expires_at" not in members(each) for each in members(by_device).values()):
                raise Refusal("param_invalid", "each message needs its expires_at")

    def deliver_all(self, sender: Device, messages: JsonObject) -> JsonObject:
        outcome: JsonObject = {"delivered": {}, "unknown_devices": {}}
        for principal, by_device in messages.items():
            devices = self.accounts.active_devices(principal)
            for device_id, message in by_device.items():
                group, status = "unknown_devices", "unknown"
                if device_id in devices:
                    self.deliver(sender, devices[device_id], message)
                    group, status = "delivered", "delivered"
                else:
                    self.check(message)
                receipt = {"device_message_id": message["device_message_id"], "status": status}
                outcome[group].setdefault(principal, {})[device_id] = receipt
        return outcome

    def deliver(self, sender: Device, recipient: Device, message: JsonObject) -> None:
        meaning = [recipient.verification_method, message]
        identity = (sender.verification_method, message["device_message_id"], meaning)
        if self.recall(*identity) is None:
            self.check(message)
            self.queue.enqueue(
                recipient, "device_message", self.envelope(sender, recipient, message)
            )
            self.remember(*identity, {})

    def check(self, message: JsonObject) -> None:
        now, latest = self.clock.timestamp(), self.clock.timestamp(later_by_ms=DAY_MS)
        if not now < message["expires_at"] <= latest:
            raise Refusal("param_invalid", "expires_at must lie within the next 24 hours")
        if json_size(message) > _MAX_MESSAGE_BYTES:
            raise Refusal("payload_too_large", f"a message is at most {_MAX_MESSAGE_BYTES} bytes")

    def envelope(self, sender: Device | None, recipient: Device, message: JsonObject) -> JsonObject:
        """With no sender, the Station itself sends."""
        if sender is None:
            origin: JsonObject = {"sender_id": self.accounts.station_id}
        elif sender.kind is Kind.AGENT:
            origin = {
                "sender_agent_id": sender.account,
                "sender_agent_verification_method": sender.verification_method,
                "sender_agent_key_authorize_event_id": sender.authorization_event_id,
            }
        else:
            origin = {"sender_account_id": sender.account_id, "sender_device_id": sender.id}
        target = {"recipient_account_id": recipient.account_id, "recipient_device_id": recipient.id}
        return message | origin | target | {"sent_at": self.clock.timestamp()}

    def recall(self, owner: str, name: str, meaning: object) -> JsonObject | None:
        """The outcome that an idempotency key or a message id has had, if any."""
        query = "SELECT digest, outcome FROM identities WHERE owner = ? AND name = ?"
        found = self.database.execute(query, (owner, name)).fetchone()
        if found and found[0] != _fingerprint(meaning):
            raise Refusal("duplicate_conflict", f"{name} was used for something else")
        outcome: JsonObject | None = found and json.loads(found[1])
        return outcome

    def remember(self, owner: str, name: str, meaning: object, outcome: JsonObject) -> None:
        row = (owner, name, _fingerprint(meaning), show_json(outcome))
        self.database.execute("INSERT INTO identities VALUES (?, ?, ?, ?)", row)


def _fingerprint(meaning: object) -> str:
    return digest(show_json(meaning).encode())
