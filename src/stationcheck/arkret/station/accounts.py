"""Accounts and their devices. A real Station learns of these from an Account Authority."""

import secrets

from stationcheck.arkret.protocol.ids import content_id, core_id, uuid7_id, webvh_did
from stationcheck.arkret.station.database import Database
from stationcheck.arkret.station.messages import Device, now_ms
from stationcheck.jsondata import JsonObject

HOST = "stationcheck.internal"


class Accounts:
    def __init__(self, database: Database) -> None:
        self.database = database
        with database.transaction():
            if not (known := database.execute("SELECT did FROM station").fetchone()):
                known = (_new_did(),)
                database.execute("INSERT INTO station VALUES (?)", known)
        self.station_did: str = known[0]
        self.station_id = core_id(self.station_did)

    def create(self) -> str:
        did, realm_id = _new_did(), content_id("realm", secrets.token_bytes(32))
        self.database.execute(
            "INSERT INTO accounts VALUES (?, ?, ?)", (core_id(did), did, realm_id)
        )
        return core_id(did)

    def find(self, account_id: JsonObject) -> str | None:
        account: str = account_id["principal_id"]
        ours = account_id["station_id"] == self.station_id and self._did(account)
        return account if ours else None

    def add_device(self, account: str, public_key: bytes) -> Device:
        device_id = uuid7_id("device", now_ms(), secrets.token_bytes(10))
        method = f"{self._did(account)}#{device_id}"
        self.database.execute("INSERT INTO devices VALUES (?, ?, ?)", (method, account, public_key))
        device = self.device(method)
        assert device
        return device

    def device(self, verification_method: str) -> Device | None:
        found = self.database.execute(
            "SELECT account, control_realm_id, public_key FROM devices"
            " JOIN accounts USING (account) WHERE verification_method = ?",
            (verification_method,),
        ).fetchone()
        if found is None:
            return None
        account, realm_id, public_key = found
        account_id = {"principal_id": account, "station_id": self.station_id}
        return Device(account, account_id, realm_id, verification_method, public_key)

    def _did(self, account: str) -> str | None:
        query = "SELECT did FROM accounts WHERE account = ?"
        found = self.database.execute(query, (account,)).fetchone()
        return found[0] if found else None


def _new_did() -> str:
    return webvh_did(secrets.token_bytes(32), HOST)
