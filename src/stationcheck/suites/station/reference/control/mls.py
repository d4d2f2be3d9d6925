"""The hooks that play an MLS client. Their MLS bytes are random; all around them is real."""

import secrets
from dataclasses import dataclass, field

from stationcheck.arkret import payloads
from stationcheck.arkret.protocol.events import MESSAGE_CREATE, MLS_COMMIT, MLS_GENESIS
from stationcheck.arkret.protocol.ids import account_actor, stream_ref
from stationcheck.arkret.protocol.signed_objects import WELCOME
from stationcheck.arkret.registry import History
from stationcheck.engine.hosting.control_routes import BadCall
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station import adapter
from stationcheck.suites.station.reference.control.realms import RealmControl
from stationcheck.suites.station.reference.messages import Device, Kind, Refusal
from stationcheck.suites.station.reference.mls.groups import coordinates, first_state
from stationcheck.suites.station.reference.realms.chains import stream_key


def _opaque() -> str:
    return secrets.token_urlsafe(96)


@dataclass
class MlsControl(RealmControl, adapter.Mls, adapter.Welcomes):
    _staged: dict[str, JsonObject] = field(default_factory=dict, init=False)
    """For each scope, the group of the last Genesis that was built."""

    async def build_genesis(
        self, stream_ref: JsonObject, account_id: JsonObject, verification_method: str
    ) -> JsonObject:
        author = self._member(stream_ref, account_id, verification_method)
        edition, now = self.station.registry.edition, self.station.clock.timestamp()
        payload = payloads.mls_genesis(edition, stream_ref, now)
        event = self._sign(author, stream_ref, MLS_GENESIS, payload)
        self._staged[stream_key(stream_ref)] = first_state(event)
        return {"event": event}

    async def build_commit(
        self,
        stream_ref: JsonObject,
        account_id: JsonObject,
        verification_method: str,
        added: list[JsonObject],
    ) -> JsonObject:
        author = self._member(stream_ref, account_id, verification_method)
        group, spell = self._group(stream_ref), self.station.registry.edition.spell
        step = {
            "base_group_state_ref": group["current_mls_commit_event_ref"],
            "previous_epoch": group["epoch"],
            "next_epoch": group["epoch"] + 1,
        }
        revision = group["current_key_access_revision"]
        binding = step | {"effective_scope": stream_ref, "key_access_revision": revision}
        payload = step | {
            "covers_key_access_revision": revision,
            "commit_bytes_b64": _opaque(),
            "governance_binding": spell(binding),
        }
        event = self._sign(author, stream_ref, MLS_COMMIT, spell(payload))
        recipients = [
            self._member(stream_ref, each["account_id"], each["verification_method"])
            for each in added
        ]
        with self.station.database.transaction():
            welcomes = [self._welcome(author, event, recipient) for recipient in recipients]
        return {"commit_event": event, "welcomes": sorted(welcomes, key=lambda w: w["welcome_id"])}

    async def build_message(
        self,
        stream_ref: JsonObject,
        account_id: JsonObject,
        verification_method: str,
        text: str,
        encrypted: bool,
    ) -> JsonObject:
        author = self._member(stream_ref, account_id, verification_method)
        payload = payloads.message(stream_ref["realm_id"], text)
        if encrypted:
            context = self.station.registry.edition.spell(coordinates(self._group(stream_ref)))
            payload = payloads.encrypted_message(stream_ref["realm_id"], context, _opaque())
        return {"event": self._sign(author, stream_ref, MESSAGE_CREATE, payload)}

    async def deliver_welcome(self, account_id: JsonObject, verification_method: str) -> JsonObject:
        """By a Commit in a new Realm of a new account's."""
        accounts, submissions = self.station.accounts, self.station.submissions
        with self.station.database.transaction():
            host = accounts.add_device(accounts.create(Kind.HUMAN), self._new_id("device"))
        realm = await self.create_realm([host.account_id, account_id], History.ALL)
        author = (stream_ref(realm["realm_id"]), host.account_id, host.verification_method)
        submissions.accept((await self.build_genesis(*author))["event"], [])
        added = {"account_id": account_id, "verification_method": verification_method}
        built = await self.build_commit(*author, [added])
        try:
            submissions.accept(built["commit_event"], built["welcomes"])
        except Refusal:
            return {"welcome": None}
        return {"welcome": built["welcomes"][0]}

    def _group(self, scope: JsonObject) -> JsonObject:
        group = self.station.groups.state(scope) or self._staged.get(stream_key(scope))
        if group is None:
            raise BadCall("no Genesis has been built for that scope")
        return group

    def _welcome(self, author: Device, event: JsonObject, recipient: Device) -> JsonObject:
        welcome = {
            "welcome_id": self._new_id("mls_welcome_delivery"),
            "realm_id": event["realm_id"],
            "effective_scope": event["scope_ref"],
            "commit_event_ref": event["event_id"],
            "recipient_actor_id": account_actor(recipient.account_id),
            "recipient_endpoint": recipient.endpoint,
            "keypackage_claim_ref": self._new_id("keypackage_claim"),
            "ciphertext_b64": _opaque(),
        }
        self.station.welcomes.claim(welcome["keypackage_claim_ref"], event["event_id"], recipient)
        method = author.verification_method
        key = self.station.accounts.key_of(method)
        return WELCOME.sign(
            self.station.registry.edition, welcome, key, method, event["created_at"]
        )
