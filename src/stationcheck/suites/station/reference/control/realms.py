"""The hooks that make and fill Realms. They sign as a member's device, and commit directly."""

from itertools import count

from stationcheck.arkret import payloads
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


class RealmControl(
    Lookups, adapter.Realms, adapter.Circles, adapter.Sidecars, adapter.Mentions, adapter.Lag
):
    async def create_realm(
        self, member_account_ids: list[JsonObject], history_access: str
    ) -> JsonObject:
        founder, *others = (self._device(account_id) for account_id in member_account_ids)
        settings: dict[str, JsonObject] = {
            "profile": payloads.realm_profile("A test Realm"),
            "policy_bundle": {"policy_revision": 1},
            "join_rule": {"value": "invite"},
            "history_access": {"from": None, "to": history_access},
            "discovery": {"value": {"discoverability": "invite_only"}},
        }
        creation = payloads.realm_creation(self.station.accounts.station_id, history_access)
        with self.station.database.transaction():
            created = self._commit(founder, {"kind": "realm_genesis"}, REALM_CREATE, creation)
            ref = stream_ref(renamed("realm", created))
            for name, payload in settings.items():
                self._commit(founder, ref, f"ak.realm.{name}", payload)
            for member in (founder, *others):
                self._move(member, ref, "join")
        notary = self.station.notary
        keys = {notary.method: b64u(notary.key.public)}
        return {"realm_id": ref["realm_id"], "station_keys": keys}

    async def join_stream(self, stream_ref: JsonObject, account_id: JsonObject) -> JsonObject:
        self._stream(stream_ref)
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
            return {"event_ids": [self._post(author, stream_ref, text) for text in texts]}

    async def mention(
        self, stream_ref: JsonObject, account_id: JsonObject, mentioned_account_id: JsonObject
    ) -> JsonObject:
        author = self._member(stream_ref, account_id)
        mentioned = self._member(stream_ref, mentioned_account_id).account_id
        with self.station.database.transaction():
            return {"event_id": self._post(author, stream_ref, "a mention", mentioned)}

    async def fall_behind(self, stream_ref: JsonObject) -> JsonObject:
        stream = self._stream(stream_ref)
        self.station.frontier.held_at[stream] = self.station.access.chains.tip(stream)[0] - 1
        return {}

    async def catch_up(self, stream_ref: JsonObject) -> JsonObject:
        self.station.frontier.held_at.pop(self._stream(stream_ref), None)
        return {}

    async def create_circle(
        self, realm_id: str, account_id: JsonObject, member_account_ids: list[JsonObject]
    ) -> JsonObject:
        with self.station.database.transaction():
            circle = self._create("circle", realm_id, account_id)
            for member in member_account_ids:
                self._move(self._member(stream_ref(realm_id), member), circle, "join")
        return {"circle_id": circle["circle_id"]}

    async def create_sidecar(self, realm_id: str, account_id: JsonObject) -> JsonObject:
        with self.station.database.transaction():
            sidecar = self._create("sidecar", realm_id, account_id)
            self._post(self._device(account_id), sidecar, "a first note")
        return {"sidecar_id": sidecar["sidecar_id"]}

    def _create(self, kind: str, realm_id: str, account_id: JsonObject) -> JsonObject:
        realm, now = stream_ref(realm_id), self.station.clock.timestamp()
        payload = payloads.container_creation(kind, realm_id, account_actor(account_id), now)
        created = self._commit(self._member(realm, account_id), realm, f"ak.{kind}.create", payload)
        return stream_ref(realm_id, renamed(kind, created))

    def _stream(self, ref: JsonObject) -> str:
        query = "SELECT 1 FROM streams WHERE stream = ?"
        if not self.station.database.value(query, stream_key(ref)):
            raise BadCall("this Station has no such stream")
        return stream_key(ref)

    def _demand_governed(self, scope: JsonObject) -> None:
        if self.station.access.replica(scope.get("realm_id", "")):
            raise BadCall("another Station governs that Realm")

    def _member(self, ref: JsonObject, account_id: JsonObject, name: str | None = None) -> Device:
        device = self._device(account_id, name)
        if device.account not in self.station.access.members(stream_key(ref)):
            raise BadCall("the account is no member there")
        return device

    def _move(self, member: Device, ref: JsonObject, membership: str) -> str:
        if ref["kind"] not in MEMBER_STATE:
            raise BadCall("only a Realm or a Circle can be joined or left")
        payload = payloads.membership(ref, account_actor(member.account_id), membership)
        return self._commit(member, ref, MEMBER_STATE[ref["kind"]], payload)

    def _post(self, author: Device, ref: JsonObject, text: str, *mentioned: JsonObject) -> str:
        if self.station.groups.state(ref):
            raise BadCall("that scope takes no plaintext any more")
        payload = payloads.message(ref["realm_id"], text, *mentioned)
        return self._commit(author, ref, MESSAGE_CREATE, payload)

    def _commit(self, author: Device, scope: JsonObject, kind: str, payload: JsonObject) -> str:
        self._demand_governed(scope)
        # Two alike within a millisecond would be one Event.
        dated = (self._sign(author, scope, kind, payload, later_by_ms) for later_by_ms in count())
        chains = self.station.governance.chains
        event = next(each for each in dated if not chains.commit_of(each["event_id"]))
        self.station.governance.commit(event)
        return str(event["event_id"])

    def _sign(
        self,
        author: Device,
        scope: JsonObject,
        kind: str,
        payload: JsonObject,
        later_by_ms: int = 0,
    ) -> JsonObject:
        content = {
            "kind": kind,
            "scope_ref": scope,
            "actor_id": account_actor(author.account_id),
            "created_at": self.station.clock.timestamp(later_by_ms),
            "payload": payload,
        }
        if "realm_id" in scope:
            content["realm_id"] = scope["realm_id"]
        method = author.verification_method
        try:
            return sign_event(content, self.station.accounts.key_of(method), method)
        except NotCanonical as error:
            raise BadCall(str(error)) from None
