"""The reference Station's own adapter, which it serves as the control API."""

from stationcheck.arkret.adapter import HOOKS, Capabilities, Devices, Gc, Restart
from stationcheck.arkret.protocol.encoding import b64u, timestamp
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.station.key_policy import MAX_VALUE_BYTES
from stationcheck.arkret.station.messages import now_ms
from stationcheck.arkret.station.registers import TOMBSTONE_RETENTION_MS
from stationcheck.arkret.station.station import Station
from stationcheck.engine.control_routes import BadCall
from stationcheck.jsondata import JsonObject


class Control(Capabilities, Devices, Gc, Restart):
    def __init__(self, station: Station) -> None:
        self.station = station

    async def capabilities(self) -> JsonObject:
        limits = {
            "max_value_bytes": MAX_VALUE_BYTES,
            "tombstone_retention_ms": TOMBSTONE_RETENTION_MS,
        }
        return {"hooks": sorted(HOOKS), "now": timestamp(now_ms()), "limits": limits}

    async def create_device(self, account_id: JsonObject | None = None) -> JsonObject:
        station, key = self.station, SigningKey.generate()
        with station.database.transaction():
            account = self._account(account_id) if account_id else station.accounts.create()
            device = station.accounts.add_device(account, key.public)
            session = station.sessions.open(device)
        return {
            "account_id": device.account_id,
            "device_id": device.verification_method.partition("#")[2],
            "verification_method": device.verification_method,
            "control_realm_id": device.control_realm_id,
            "signing_key": b64u(key.seed),
            "session": session,
        }

    async def collect_tombstones(self, account_id: JsonObject, after_ms: int) -> JsonObject:
        keys = self.station.registers.collect(now_ms() + after_ms, self._account(account_id))
        return {"collected_keys": keys}

    async def restart(self) -> JsonObject:
        self.station.restart()
        return {}

    def _account(self, account_id: JsonObject) -> str:
        account = self.station.accounts.find(account_id)
        if account is None:
            raise BadCall("this Station has no such account")
        return account
