"""Tells an account's devices what has changed: on the stream, and by hint where there is room."""

import secrets
from contextlib import suppress
from dataclasses import dataclass

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import HOUR_MS, domain_separated, sha256
from stationcheck.arkret.protocol.ids import account_actor, content_id, uuid7_id
from stationcheck.arkret.registry import Channel
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.account_data.records import Register
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.clock import Clock
from stationcheck.suites.station.reference.deliveries.outbox import Outbox
from stationcheck.suites.station.reference.messages import Device, Kind, Refusal
from stationcheck.suites.station.reference.stream.changes import Changes


@dataclass
class Fanout:
    clock: Clock
    accounts: Accounts
    changes: Changes
    outbox: Outbox

    def publish(self, written: Register, sender: Device | None) -> None:
        self.project(written)
        self.hint(written, sender)

    def project(self, written: Register) -> None:
        if written.event:
            channel, item = Channel.EVENTS, written.event
        else:
            channel, item = Channel.STATION_CAS, self.summary(written)
        self.changes.record(written.account, channel, written.key, item, removes=not written.live)

    def summary(self, written: Register) -> JsonObject:
        """An entry, less the content if the value is gone."""
        return {n: v for n, v in written.entry.items() if written.live or n != "content"}

    def hint(self, written: Register, sender: Device | None) -> None:
        content = self.summary(written) | {"operation": "put" if written.live else "delete"}
        for device in self.accounts.active_devices(written.account).values():
            if device == sender or device.kind is not Kind.HUMAN:
                continue
            message = {
                "device_message_id": uuid7_id(
                    "device_message", self.clock.now_ms(), secrets.token_bytes(10)
                ),
                "kind": "ak.account_data.update",
                "expires_at": self.clock.timestamp(later_by_ms=HOUR_MS),
                "content": content,
            }
            with suppress(Refusal):  # a hint only accelerates, so a full queue does without
                envelope = self.outbox.envelope(sender, device, message)
                self.outbox.queue.enqueue(device, "device_message", envelope)

    def devices_changed(self, account: str) -> None:
        actor = account_actor(self.accounts.account_id(account))
        for reader in self.accounts.acquaintances(account):
            self.changes.record(reader, Channel.DEVICE_LISTS, account, actor)

    def introduce(self, newcomer: str, members: list[str]) -> None:
        """Those who come to share a Realm learn of each other's devices."""
        for reader, subject in {pair for m in members for pair in ((m, newcomer), (newcomer, m))}:
            actor = account_actor(self.accounts.account_id(subject))
            self.changes.record(reader, Channel.DEVICE_LISTS, subject, actor)

    def mention(self, account_id: JsonObject, commit: JsonObject) -> None:
        source = {
            "realm_id": commit["realm_id"],
            "source_event_id": commit["event_ref"],
            "notification_kind": "mention",
        }
        identity = encode(source | {"recipient_account_id": account_id})
        hashed = sha256(domain_separated("ak.notification-projection.v1", identity))
        item = {"id": content_id("notification_projection", hashed), "action": "upsert"}
        data = source | {"priority": "normal", "created_at": commit["committed_at"]}
        self.notify(account_id["principal_id"], item | {"data": data})

    def notify(self, account: str, item: JsonObject) -> None:
        removes = item["action"] == "remove"
        self.changes.record(account, Channel.NOTIFICATIONS, item["id"], item, removes=removes)
