"""Keeps each scope's group in step with its stream, and opens its messages (§14.1, §15.1)."""

from contextlib import suppress
from dataclasses import dataclass, field

from stationcheck.arkret.mls.library import Group, Library
from stationcheck.arkret.protocol import mls
from stationcheck.arkret.protocol.canonical import decode
from stationcheck.arkret.protocol.events import MESSAGE_CREATE, MLS_COMMIT
from stationcheck.jsondata import JsonObject, members, show_json
from stationcheck.suites.client.reference.deliveries.inbox import Inbox
from stationcheck.suites.client.reference.failures import ClientError, Rejected
from stationcheck.suites.client.reference.mls.epochs import Epochs, verifying
from stationcheck.suites.client.reference.mls.keystore import Held, Keystore
from stationcheck.suites.client.reference.realms.history import History
from stationcheck.suites.client.reference.realms.rows import Link
from stationcheck.suites.client.reference.realms.timelines import Timelines


def epoch_of(event: JsonObject) -> int | None:
    """That of an encrypted message."""
    envelope = members(event["payload"].get("encrypted_content"))
    epoch = members(envelope.get("encryption_context")).get("epoch")
    return epoch if event["kind"] == MESSAGE_CREATE and type(epoch) is int else None


@dataclass
class Groups:
    keystore: Keystore
    library: Library
    epochs: Epochs
    timelines: Timelines
    history: History
    inbox: Inbox
    _fetched_at: dict[str, Link | None] = field(default_factory=dict)
    """Each stream's head when we last fetched for it."""

    def settle(self) -> None:
        """One group's failure holds up no other."""
        failures = []
        for scope in self.timelines.streams():
            try:
                self.settle_scope(scope)
            except ClientError as failure:
                failures.append(failure)
        if failures:
            raise failures[0]

    def settle_scope(self, scope: JsonObject) -> None:
        self.advance(scope)
        head, key = self.timelines.head(scope), show_json(scope)
        if self.lacks_material(scope) and self._fetched_at.get(key) != head:
            self.fetch_commits(scope)
            self.fetch_deliveries()
            self._fetched_at[key] = head
            self.advance(scope)

    def lacks_material(self, scope: JsonObject) -> bool:
        group = self.keystore.read().group(scope)
        epochs = [epoch for epoch in map(epoch_of, self.events(scope)) if epoch is not None]
        return bool(self.waiting(scope)) or any(not group or e > group.epoch for e in epochs)

    def fetch_commits(self, scope: JsonObject) -> None:
        with self.timelines.store.transaction():
            self.history.backfill(scope)

    def fetch_deliveries(self) -> None:
        self.inbox.catch_up()

    def events(self, scope: JsonObject) -> list[JsonObject]:
        rows = self.timelines.verified(scope)
        return [row["event"] for row in rows if row.get("event", {}).get("scope_ref") == scope]

    def waiting(self, scope: JsonObject) -> list[JsonObject]:
        welcomes = self.keystore.read().welcomes.values()
        return [welcome for welcome in welcomes if welcome["effective_scope"] == scope]

    def advance(self, scope: JsonObject) -> None:
        events = self.events(scope)
        for welcome in self.waiting(scope):
            self.try_welcome(welcome, events)
        held = self.keystore.read()
        for event in events:
            if (group := held.group(scope)) and self.is_due(held, group, event):
                with self.keystore.changing() as held:
                    self.take(held, group, event)

    def try_welcome(self, welcome: JsonObject, events: list[JsonObject]) -> None:
        """One that is invalid is dropped. One whose claim could not be read is kept."""
        try:
            with self.keystore.changing() as held:
                if self.epochs.join(held, welcome, {each["event_id"]: each for each in events}):
                    del held.welcomes[welcome["welcome_id"]]
        except Rejected:
            with self.keystore.changing() as held:
                del held.welcomes[welcome["welcome_id"]]
            raise

    def is_due(self, held: Held, group: Group, event: JsonObject) -> bool:
        """What came before this device's Welcome never is."""
        if event["kind"] == MLS_COMMIT:
            base = event["payload"].get("base_group_state_ref")
            return bool(base == held.base(event["scope_ref"]))
        return epoch_of(event) == group.epoch and event["event_id"] not in held.plaintexts

    def take(self, held: Held, group: Group, event: JsonObject) -> None:
        scope, event_id = event["scope_ref"], event["event_id"]
        if staged := held.staged.pop(event_id, None):  # the answer to our submission was lost
            held.install(scope, Group(**staged), event_id)
        elif event["kind"] == MLS_COMMIT:
            held.install(scope, self.epochs.follow(group, event), event_id)
        else:
            held.plaintexts[event_id] = None
            with suppress(Rejected), verifying("a message"):
                context = {"epoch": group.epoch, "group_state_ref": held.base(scope)}
                header = mls.message_header(scope, event["actor_id"], context)
                ciphertext = event["payload"]["encrypted_content"]["ciphertext"]
                group, plaintext = self.library.decrypt(group, ciphertext, header)
                held.install(scope, group, held.base(scope))
                held.plaintexts[event_id] = members(decode(plaintext))

    def clear_plaintexts(self) -> None:
        """The keys of those messages are used up, so they are not tried again."""
        with self.keystore.changing() as held:
            held.plaintexts = dict.fromkeys(held.plaintexts)
