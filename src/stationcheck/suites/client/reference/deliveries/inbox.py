"""Deliveries and notifications: recorded with their frame, handled once, then ACKed (§10)."""

import json
import secrets
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import digest
from stationcheck.arkret.protocol.signed_objects import WELCOME
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.client.reference.failures import Refused, demand
from stationcheck.suites.client.reference.identity import Keyring
from stationcheck.suites.client.reference.store import Store
from stationcheck.suites.client.reference.wire import Wire

_TOKEN, _BEHIND = "ack_token", "deliveries_left"
_SENDER = ("sender_account_id", "sender_device_id", "sender_agent_id", "sender_id")


@dataclass(frozen=True)
class Job:
    kind: str
    """device_message, mls_welcome, notification, or lost: then rebuild MLS and key readiness."""
    id: str
    body: JsonObject


Handler = Callable[[Job, Callable[..., sqlite3.Cursor]], None]
"""What it writes with that `execute` commits with the job, and so happens exactly once."""


@dataclass
class Inbox:
    store: Store
    wire: Wire
    keyring: Keyring
    handler: Handler

    def receive(self, page: JsonObject) -> None:
        """Takes a frame's `to_device`, or a page of the list."""
        if page.get("lost"):
            self.note_loss()
        if page.get("limited"):
            self.store.set_note(_BEHIND, True)
        for delivery in page.get("deliveries", ()):
            job = self.admit(delivery)
            self.record(self.key_of(job), job, digest(encode(job.body)))
        if page.get("deliveries"):
            self.store.set_note(_TOKEN, self.wire.edition.get(page, _TOKEN))

    def admit(self, delivery: JsonObject) -> Job:
        """The schema has checked each branch's members."""
        self.check_kind(kind := delivery["delivery_kind"])
        if kind == "mls_welcome":
            self.check_proof(delivery[kind])
            return Job(kind, delivery[kind]["welcome_id"], delivery[kind])
        return Job(kind, delivery[kind]["device_message_id"], delivery[kind])

    def check_kind(self, kind: str) -> None:
        is_due = kind == "mls_welcome" or not self.wire.identity.managed
        demand(is_due, "the queue of a Bot or Ghost holds a delivery that is no Welcome")

    def check_proof(self, welcome: JsonObject) -> None:
        signer = WELCOME.signer(welcome)
        key = self.keyring.public_key_of(signer)
        fault = WELCOME.fault(self.wire.edition, welcome, key) if key else "an unknown signer"
        demand(not fault, f"a Welcome has {fault}")

    def key_of(self, job: Job) -> object:
        names = (
            _SENDER
            if job.kind == "device_message"
            else ("recipient_actor_id", "recipient_endpoint")
        )
        return [job.id, *map(job.body.get, names)]

    def note_loss(self) -> None:
        self.record(secrets.token_hex(), Job("lost", "", {}))

    def notify(self, notifications: JsonObject) -> None:
        """The id follows from the source, while the payload may change."""
        for item in notifications["items"]:
            if item["action"] == "upsert":
                self.record(item["id"], Job("notification", item["id"], item))

    def record(self, key: object, job: Job, content: str = "") -> None:
        known = self.store.value("SELECT digest FROM jobs WHERE key = ?", show_json(key))
        if known is None:
            row = (show_json(key), content, job.kind, job.id, show_json(job.body))
            self.store.execute("INSERT INTO jobs VALUES (NULL, ?, ?, ?, ?, ?)", row)
        else:
            self.repeated(job, same=known == content)

    def repeated(self, job: Job, *, same: bool) -> None:
        demand(same, f"{job.id} has come again with other content")

    def settle(self) -> None:
        """Before any later frame, whose ACK would pass what an earlier one had no room for."""
        self.work_off()
        if self.store.note(_BEHIND):
            self.catch_up()
            self.store.set_note(_BEHIND, None)

    def work_off(self) -> None:
        """A handler that raises keeps its job, and all later ones, for the next time."""
        for number, job in self.pending():
            self.handle(number, job)
        self.acknowledge()

    def pending(self) -> list[tuple[int, Job]]:
        query = "SELECT number, kind, id, pending FROM jobs WHERE pending IS NOT NULL"
        rows = self.store.execute(f"{query} ORDER BY number")
        return [(number, Job(kind, name, json.loads(body))) for number, kind, name, body in rows]

    def handle(self, number: int, job: Job) -> None:
        with self.store.transaction():
            self.handler(job, self.store.execute)
            self.finish(number)

    def finish(self, number: int) -> None:
        self.store.execute("UPDATE jobs SET pending = NULL WHERE number = ?", (number,))

    def acknowledge(self) -> None:
        if token := self.store.note(_TOKEN):
            try:
                self.wire.call(Op.ACK, body=self.wire.edition.spell({_TOKEN: token}))
            except Refused as refusal:
                if refusal.code != "param_invalid":  # if it has expired, a later one will cover it
                    raise
            self.store.set_note(_TOKEN, None)

    def catch_up(self) -> None:
        """Reads the list to its end. Each ACK moves the list's start on."""
        while True:
            page = self.take_page()
            if not (page["has_more"] and page["deliveries"]):
                return

    def take_page(self) -> JsonObject:
        page = self.wire.call(Op.LIST_DELIVERIES)
        with self.store.transaction():
            self.receive(page)
        self.work_off()
        return page
