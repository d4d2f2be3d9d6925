"""Accounts and their devices. A real Station learns of these from signed Events."""

import hmac
import secrets

from stationcheck.arkret.protocol.ids import content_id, core_id, webvh_did
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.jsondata import JsonObject
from stationcheck.spec.editions import Edition
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.messages import Device, Kind

HOST = "stationcheck.internal"

_SELECT = (
    "SELECT account, kind, controller, control_realm_id, verification_method,"
    " authorization_event_id, public_key, hpke_key_digest, active"
    " FROM devices JOIN accounts USING (account)"
)


class Accounts:
    def __init__(self, database: Database, edition: Edition) -> None:
        self.database = database
        database.execute(
            "INSERT INTO station SELECT ?, ?, 0, ? WHERE NOT EXISTS (SELECT 1 FROM station)",
            (_new_did(), secrets.token_bytes(32), edition.id),
        )
        self.station_did: str = database.value("SELECT did FROM station")
        self.station_id = core_id(self.station_did)

    def create(self, kind: Kind, controller: str | None = None, did: str | None = None) -> str:
        did = did or _new_did()
        row = (core_id(did), did, random_id("realm"), kind, controller)
        self.database.execute("INSERT OR IGNORE INTO accounts VALUES (?, ?, ?, ?, ?)", row)
        return core_id(did)

    def account_id(self, account: str) -> JsonObject:
        return {"principal_id": account, "station_id": self.station_id}

    def find(self, account_id: JsonObject) -> str | None:
        account: str = account_id["principal_id"]
        ours = account_id["station_id"] == self.station_id and self._did(account)
        return account if ours else None

    def key_of(self, verification_method: str) -> SigningKey:
        """Derived, so that the control API can sign as any device, across restarts too."""
        secret = self.database.value("SELECT token_secret FROM station")
        return SigningKey(hmac.digest(secret, f"key {verification_method}".encode(), "sha256"))

    def add_device(self, account: str, name: str, hpke_key_digest: str | None = None) -> Device:
        method = f"{self._did(account)}#{name}"
        row = (method, account, random_id("event"), self.key_of(method).public, hpke_key_digest)
        self.database.execute("INSERT INTO devices VALUES (?, ?, ?, ?, ?, 1)", row)
        return self._devices("verification_method = ?", method)[0]

    def revoke(self, device: Device) -> None:
        query = "UPDATE devices SET active = 0 WHERE verification_method = ?"
        self.database.execute(query, (device.verification_method,))

    def device(self, verification_method: str) -> Device | None:
        return next(iter(self._devices("verification_method = ?", verification_method)), None)

    def active_devices(self, account: str) -> dict[str, Device]:
        return {device.id: device for device in self._devices("account = ? AND active", account)}

    def acquaintances(self, account: str) -> set[str]:
        """The account itself, and all that share a Realm with it."""
        query = (
            "SELECT theirs.account FROM members AS ours"
            " JOIN members AS theirs USING (stream) WHERE ours.account = ?"
        )
        return {account, *(other for (other,) in self.database.execute(query, (account,)))}

    def all_accounts(self) -> list[str]:
        return [account for (account,) in self.database.execute("SELECT account FROM accounts")]

    def _devices(self, condition: str, parameter: str) -> list[Device]:
        rows = self.database.execute(f"{_SELECT} WHERE {condition}", (parameter,))
        return [Device(row[0], self.account_id(row[0]), Kind(row[1]), *row[2:]) for row in rows]

    def _did(self, account: str) -> str | None:
        did: str | None = self.database.value("SELECT did FROM accounts WHERE account = ?", account)
        return did


def random_id(kind: str) -> str:
    """Stands for the id of an Event that a real Station would have received."""
    return content_id(kind, secrets.token_bytes(32))


def _new_did() -> str:
    return webvh_did(secrets.token_bytes(32), HOST)
