"""The hooks that make and fill Realms. They sign as a member's device, and commit directly."""

import secrets

from stationcheck.arkret.protocol.canonical import NotCanonical
from stationcheck.arkret.protocol.encoding import b64u
from stationcheck.arkret.protocol.events import MESSAGE_CREATE, REALM_CREATE, sign_event
from stationcheck.arkret.protocol.ids import account_actor, renamed, stream_ref
from stationcheck.engine.hosting.control_routes import BadCall
from stationcheck.jsondata import JsonObject, json_size
from stationcheck.suites.station import adapter
from stationcheck.suites.station.reference.control.lookups import Lookups
from stationcheck.suites.station.reference.messages import Device
from stationcheck.suites.station.reference.realms.chains import stream_key
from stationcheck.suites.station.reference.realms.governance import MEMBER_STATE

MAX_MESSAGE_BYTES = 1_000_000


class RealmControl(Lookups, adapter.Realms, adapter.Circles, adapter.Sidecars, adapter.Mentions):
    async def create_realm(
        self, member_account_ids: list[JsonObject], history_access: str
    ) -> JsonObject:
        founder, *others = (self._device(account_id) for account_id in member_account_ids)
        settings: dict[str, JsonObject] = {
            "profile": {"title": "A test Realm"},
            "policy_bundle": {},
            "join_rule": {"join_rule": "invite"},
            "history_access": {"history_access": history_access},
            "discovery": {"discoverable": False},
        }
        with self.station.database.transaction():
            genesis = {"kind": "realm_genesis"}
            created = self._commit(founder, genesis, REALM_CREATE, settings["history_access"])
            ref = stream_ref(renamed("realm", created))
            for name, payload in settings.items():
                self._commit(founder, ref, f"ak.realm.{name}", payload)
            for member in (founder, *others):
                self._move(member, ref, "join")
        notary = self.station.notary
        keys = {notary.method: b64u(notary.key.public)}
        return {"realm_id": ref["realm_id"], "station_keys": keys}

    async def join_stream(self, stream_ref: JsonObject, account_id: JsonObject) -> JsonObject:
        query = "SELECT 1 FROM streams WHERE stream = ?"
        if not self.station.database.value(query, stream_key(stream_ref)):
            raise BadCall("this Station has no such stream")
        with self.station.database.transaction():
            return {"event_id": self._move(self._device(account_id), stream_ref, "join")}

    async def leave_stream(self, stream_ref: JsonObject, account_id: JsonObject) -> JsonObject:
        member = self._member(stream_ref, account_id)
        with self.station.database.transaction():
            return {"event_id": self._move(member, stream_ref, "leave")}

    async def post_messages(
        self, stream_ref: JsonObject, account_id: JsonObject, texts: list[str]
    ) -> JsonObject:
        author = self._member(stream_ref, account_id)
        if max(map(json_size, texts)) > MAX_MESSAGE_BYTES + len('""'):
            raise BadCall(f"a text is at most {MAX_MESSAGE_BYTES} bytes")
        with self.station.database.transaction():
            return {"event_ids": [self._post(author, stream_ref, {"text": text}) for text in texts]}

    async def mention(
        self, stream_ref: JsonObject, account_id: JsonObject, mentioned_account_id: JsonObject
    ) -> JsonObject:
        author = self._member(stream_ref, account_id)
        mentioned = account_actor(self._member(stream_ref, mentioned_account_id).account_id)
        with self.station.database.transaction():
            return {"event_id": self._post(author, stream_ref, {"mentions": [mentioned]})}

    async def create_circle(
        self, realm_id: str, account_id: JsonObject, member_account_ids: list[JsonObject]
    ) -> JsonObject:
        return self._create("circle", realm_id, account_id, member_account_ids)

    async def create_sidecar(self, realm_id: str, account_id: JsonObject) -> JsonObject:
        return self._create("sidecar", realm_id, account_id, [account_id])

    def _create(
        self, kind: str, realm_id: str, creator: JsonObject, members: list[JsonObject]
    ) -> JsonObject:
        realm = stream_ref(realm_id)
        with self.station.database.transaction():
            created = self._commit(self._member(realm, creator), realm, f"ak.{kind}.create", {})
            container_id = renamed(kind, created)
            for member in members:
                self._move(self._member(realm, member), stream_ref(realm_id, container_id), "join")
        return {f"{kind}_id": container_id}

    def _member(self, ref: JsonObject, account_id: JsonObject, name: str | None = None) -> Device:
        device = self._device(account_id, name)
        if device.account not in self.station.access.members(stream_key(ref)):
            raise BadCall("the account is no member there")
        return device

    def _move(self, member: Device, ref: JsonObject, membership: str) -> str:
        payload = {"actor_id": account_actor(member.account_id), "membership": membership}
        return self._commit(member, ref, MEMBER_STATE[ref["kind"]], payload)

    def _post(self, author: Device, ref: JsonObject, payload: JsonObject) -> str:
        if self.station.groups.state(ref):
            raise BadCall("that scope takes no plaintext any more")
        return self._commit(author, ref, MESSAGE_CREATE, payload)

    def _commit(self, author: Device, scope: JsonObject, kind: str, payload: JsonObject) -> str:
        event = self._sign(author, scope, kind, payload)
        self.station.governance.commit(event)
        return str(event["event_id"])

    def _sign(
        self, author: Device, scope: JsonObject, kind: str, payload: JsonObject
    ) -> JsonObject:
        content = {
            "kind": kind,
            "scope_ref": scope,
            "actor_id": account_actor(author.account_id),
            "created_at": self.station.clock.timestamp(),
            # Two alike within a millisecond would otherwise be one Event.
            "payload": payload | {"nonce": secrets.token_urlsafe(9)},
        }
        if "realm_id" in scope:
            content["realm_id"] = scope["realm_id"]
        method = author.verification_method
        try:
            return sign_event(content, self.station.accounts.key_of(method), method)
        except NotCanonical as error:
            raise BadCall(str(error)) from None
