"""The hooks on accounts, their devices and their data, and on the Station as a whole."""

import secrets
from dataclasses import dataclass

from stationcheck.arkret.protocol import handoff
from stationcheck.arkret.protocol.encoding import HOUR_MS, b64u
from stationcheck.engine.hosting.control_routes import BadCall, calling_run
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station import adapter
from stationcheck.suites.station.reference.account_data.key_policy import MAX_VALUE_BYTES
from stationcheck.suites.station.reference.account_data.records import Write
from stationcheck.suites.station.reference.account_data.registers import TOMBSTONE_RETENTION_MS
from stationcheck.suites.station.reference.control.lookups import Lookups
from stationcheck.suites.station.reference.control.realms import MAX_MESSAGE_BYTES
from stationcheck.suites.station.reference.drafts import intents
from stationcheck.suites.station.reference.messages import Device, Kind, Refusal
from stationcheck.suites.station.reference.station import Station

SECOND_STATION_PATH = "/second-station"


@dataclass
class AccountControl(
    Lookups,
    adapter.Capabilities,
    adapter.Devices,
    adapter.Revocation,
    adapter.Agents,
    adapter.Approvals,
    adapter.Federation,
    adapter.SecondStation,
    adapter.StationWrite,
    adapter.Gc,
    adapter.Clock,
    adapter.Restart,
):
    second: Station
    """Served under SECOND_STATION_PATH."""

    async def capabilities(self) -> JsonObject:
        station = self.station
        limits = {
            "max_value_bytes": MAX_VALUE_BYTES,
            "tombstone_retention_ms": TOMBSTONE_RETENTION_MS,
            "intent_retention_ms": intents.RETENTION_MS,
            "cursor_ttl_ms": station.cursors.ttl_ms,
            "queue_capacity": station.queue.capacity,
            "streams_per_bucket": station.selections.cap,
            "max_message_bytes": MAX_MESSAGE_BYTES,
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
            made = _enrol(self.station, account, device_id, key_digest)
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
            return _enrol(self.station, agent, "runtime")

    async def replace_agent_key(self, account_id: JsonObject) -> JsonObject:
        runtime = self._runtime(account_id)
        with self.station.database.transaction():
            self.station.accounts.revoke(runtime)
            return _enrol(self.station, runtime.account, f"runtime-{secrets.token_hex(8)}")

    async def request_approval(self, account_id: JsonObject) -> JsonObject:
        runtime, clock = self._runtime(account_id), self.station.clock
        request_id = self._new_id("approval_request").removeprefix("ak:")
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

    async def create_peer(self) -> JsonObject:
        with self.station.database.transaction():
            return {
                "session": _enrol(self.station, self.station.accounts.create(Kind.PEER), "key")[
                    "session"
                ]
            }

    async def create_twin(self, account_id: JsonObject, device_id: str) -> JsonObject:
        original, second = self._device(account_id, device_id), self.second
        if second.accounts.device(original.verification_method):
            raise BadCall("that device has its twin")
        account = second.accounts.create(Kind.HUMAN, did=original.did)
        made = _enrol(second, account, device_id) | {"device_id": device_id}
        return {"url": SECOND_STATION_PATH, "device": made}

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
        for station in (self.station, self.second):
            station.clock.advance(int(ms))
        return {"now": self.station.clock.timestamp(), "this_run_only": bool(calling_run.get())}

    async def renew_session(self, account_id: JsonObject, device_id: str) -> JsonObject:
        return {"session": self.station.sessions.open(self._device(account_id, device_id))}

    async def restart(self) -> JsonObject:
        self.station.restart()
        return {}

    def _notify(self, runtime: Device, request_id: str, action: str, data: JsonObject) -> None:
        item = {"id": f"ak:notification:{request_id.rpartition(':')[2]}", "action": action}
        with self.station.database.transaction():
            self.station.fanout.notify(str(runtime.controller), item | {"data": data})

    def _runtime(self, account_id: JsonObject) -> Device:
        for device in self.station.accounts.active_devices(self._account(account_id)).values():
            if device.kind is Kind.AGENT:
                return device
        raise BadCall("that account is no Agent")


def _enrol(
    station: Station, account: str, name: str, hpke_key_digest: str | None = None
) -> JsonObject:
    station.clock.add_to_run(account)
    device = station.accounts.add_device(account, name, hpke_key_digest)
    return {
        "account_id": device.account_id,
        "verification_method": device.verification_method,
        "control_realm_id": device.control_realm_id,
        "signing_key": b64u(station.accounts.key_of(device.verification_method).seed),
        "session": station.sessions.open(device),
    }
