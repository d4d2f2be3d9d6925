"""The reference Station's own adapter, which it serves as the control API."""

import secrets
from dataclasses import dataclass

from stationcheck.arkret import adapter
from stationcheck.arkret.protocol import handoff
from stationcheck.arkret.protocol.encoding import HOUR_MS, b64u
from stationcheck.arkret.protocol.events import object_signature
from stationcheck.arkret.protocol.ids import account_actor, uuid7_id
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.station import intents
from stationcheck.arkret.station.accounts import random_id
from stationcheck.arkret.station.key_policy import MAX_VALUE_BYTES
from stationcheck.arkret.station.messages import Device, Kind, Refusal
from stationcheck.arkret.station.records import Write
from stationcheck.arkret.station.registers import TOMBSTONE_RETENTION_MS
from stationcheck.arkret.station.station import Station
from stationcheck.engine.control_routes import BadCall
from stationcheck.jsondata import JsonObject


@dataclass
class Control(
    adapter.Capabilities,
    adapter.Devices,
    adapter.Revocation,
    adapter.Agents,
    adapter.Approvals,
    adapter.Welcomes,
    adapter.Realms,
    adapter.Federation,
    adapter.StationWrite,
    adapter.Gc,
    adapter.Clock,
    adapter.Restart,
):
    station: Station

    async def capabilities(self) -> JsonObject:
        station = self.station
        limits = {
            "max_value_bytes": MAX_VALUE_BYTES,
            "tombstone_retention_ms": TOMBSTONE_RETENTION_MS,
            "intent_retention_ms": intents.RETENTION_MS,
            "cursor_ttl_ms": station.cursors.ttl_ms,
            "queue_capacity": station.queue.capacity,
        }
        hooks = sorted(adapter.HOOKS - {"kill"})  # a process cannot outlive its own SIGKILL
        return {"hooks": hooks, "now": station.clock.timestamp(), "limits": limits}

    async def create_device(self, account_id: JsonObject | None = None) -> JsonObject:
        station, hpke_key = self.station, secrets.token_bytes(32)
        device_id, key_digest = (
            self._new_id("device"),
            handoff.key_digest(handoff.public_key(hpke_key)),
        )
        with station.database.transaction():
            account = (
                self._account(account_id) if account_id else station.accounts.create(Kind.HUMAN)
            )
            made = self._enrol(account, device_id, key_digest)
            station.fanout.devices_changed(account)
        return made | {"device_id": device_id, "hpke_private_key": b64u(hpke_key)}

    async def revoke_device(self, account_id: JsonObject, device_id: str) -> JsonObject:
        device = self._device(account_id, device_id)
        with self.station.database.transaction():
            self.station.accounts.revoke(device)
            self.station.fanout.devices_changed(device.account)
        return {}

    async def create_agent(self, controller_account_id: JsonObject) -> JsonObject:
        with self.station.database.transaction():
            agent = self.station.accounts.create(Kind.AGENT, self._account(controller_account_id))
            return self._enrol(agent, "runtime")

    async def replace_agent_key(self, account_id: JsonObject) -> JsonObject:
        runtime = self._runtime(account_id)
        with self.station.database.transaction():
            self.station.accounts.revoke(runtime)
            return self._enrol(runtime.account, f"runtime-{secrets.token_hex(8)}")

    async def request_approval(self, account_id: JsonObject) -> JsonObject:
        runtime, clock = self._runtime(account_id), self.station.clock
        request_id = self._new_id("approval_request")
        data = {
            "approval_request_id": request_id,
            "agent_id": runtime.account,
            "requested_at": clock.timestamp(),
            "expires_at": clock.timestamp(later_by_ms=HOUR_MS),
        }
        self._notify(runtime, request_id, "upsert", data)
        return {"approval_request_id": request_id}

    async def withdraw_approval(
        self, account_id: JsonObject, approval_request_id: str
    ) -> JsonObject:
        self._notify(
            self._runtime(account_id), approval_request_id, "remove", {"reason": "superseded"}
        )
        return {}

    async def deliver_welcome(self, account_id: JsonObject, verification_method: str) -> JsonObject:
        recipient = self._device(account_id, verification_method.partition("#")[2])
        welcome = self._welcome(recipient)
        try:
            with self.station.database.transaction():
                self.station.queue.enqueue(recipient, "mls_welcome", welcome)
        except Refusal:
            return {"welcome": None}
        return {"welcome": welcome}

    async def create_realm(self, member_account_ids: list[JsonObject]) -> JsonObject:
        members = [self._account(account_id) for account_id in member_account_ids]
        with self.station.database.transaction():
            realm_id = self.station.accounts.create_realm(members)
            for member in members:
                self.station.fanout.devices_changed(member)
        return {"realm_id": realm_id}

    async def create_peer(self) -> JsonObject:
        with self.station.database.transaction():
            return {
                "session": self._enrol(self.station.accounts.create(Kind.PEER), "key")["session"]
            }

    async def write_station_value(
        self,
        account_id: JsonObject,
        key: str,
        expected_server_revision: int,
        content: JsonObject | None,
    ) -> JsonObject:
        station = self.station
        if not any(row.pattern == key and row.station_only for row in station.registry.rows):
            raise BadCall("that is no key of the Station's")
        account, now = self._account(account_id), station.clock.timestamp()
        try:
            station.registers.write(
                Write(account, key, expected_server_revision, content, content is None, now)
            )
        except Refusal:
            return {"accepted": False}
        return {"accepted": True}

    async def collect(self, account_id: JsonObject, after_ms: int) -> JsonObject:
        as_of_ms = self.station.clock.now_ms() + after_ms
        return {"collected_keys": self.station.collect(self._account(account_id), as_of_ms)}

    async def advance_clock(self, ms: int) -> JsonObject:
        self.station.clock.advance(int(ms))
        return {"now": self.station.clock.timestamp()}

    async def renew_session(self, account_id: JsonObject, device_id: str) -> JsonObject:
        return {"session": self.station.sessions.open(self._device(account_id, device_id))}

    async def restart(self) -> JsonObject:
        self.station.restart()
        return {}

    def _enrol(self, account: str, name: str, hpke_key_digest: str | None = None) -> JsonObject:
        key = SigningKey.generate()
        device = self.station.accounts.add_device(account, name, key.public, hpke_key_digest)
        return {
            "account_id": device.account_id,
            "verification_method": device.verification_method,
            "control_realm_id": device.control_realm_id,
            "signing_key": b64u(key.seed),
            "session": self.station.sessions.open(device),
        }

    def _notify(self, runtime: Device, request_id: str, action: str, data: JsonObject) -> None:
        item = {"id": f"ak:notification:{request_id.rpartition(':')[2]}", "action": action}
        with self.station.database.transaction():
            self.station.fanout.notify(str(runtime.controller), item | {"data": data})

    def _welcome(self, recipient: Device) -> JsonObject:
        """Its Realm, producer and MLS bytes are made up. Only its delivery is real."""
        endpoint = {"kind": "device", "device_id": recipient.id}
        if recipient.kind is Kind.AGENT:
            endpoint = {
                "kind": "agent_runtime",
                "verification_method": recipient.verification_method,
            }
        realm_id = random_id("realm")
        welcome = {
            "welcome_id": self._new_id("mls_welcome_delivery"),
            "realm_id": realm_id,
            "effective_scope": {"kind": "realm", "realm_id": realm_id},
            "commit_event_ref": random_id("event"),
            "recipient_actor_id": account_actor(recipient.account_id),
            "recipient_endpoint": endpoint,
            "keypackage_claim_ref": self._new_id("keypackage_claim"),
            "ciphertext_b64": secrets.token_urlsafe(96),
        }
        fields = {
            "context": "ak.mls_welcome_delivery_signature.v1",
            "verification_method": f"{self.station.accounts.station_did}#producer",
            "created_at": self.station.clock.timestamp(),
        }
        return welcome | {
            "producer_proof": object_signature(SigningKey.generate(), welcome, fields)
        }

    def _new_id(self, kind: str) -> str:
        return uuid7_id(kind, self.station.clock.now_ms(), secrets.token_bytes(10))

    def _account(self, account_id: JsonObject) -> str:
        account = self.station.accounts.find(account_id)
        if account is None:
            raise BadCall("this Station has no such account")
        return account

    def _device(self, account_id: JsonObject, name: str) -> Device:
        device = self.station.accounts.active_devices(self._account(account_id)).get(name)
        if device is None:
            raise BadCall("the account has no such active device")
        return device

    def _runtime(self, account_id: JsonObject) -> Device:
        for device in self.station.accounts.active_devices(self._account(account_id)).values():
            if device.kind is Kind.AGENT:
                return device
        raise BadCall("that account is no Agent")
