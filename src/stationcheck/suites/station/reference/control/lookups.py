"""Finds what a control call names, or refuses the call."""

import secrets
from dataclasses import dataclass

from stationcheck.arkret.protocol.ids import uuid7_id
from stationcheck.engine.hosting.control_routes import BadCall
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Device
from stationcheck.suites.station.reference.station import Station


@dataclass
class Lookups:
    station: Station

    def _new_id(self, kind: str) -> str:
        return uuid7_id(kind, self.station.clock.now_ms(), secrets.token_bytes(10))

    def _account(self, account_id: JsonObject) -> str:
        account = self.station.accounts.find(account_id)
        if account is None:
            raise BadCall("this Station has no such account")
        return account

    def _device(self, account_id: JsonObject, name: str | None = None) -> Device:
        """By its id or its verification method. Without either, any."""
        devices = self.station.accounts.active_devices(self._account(account_id))
        for device in devices.values():
            if name in (None, device.id, device.verification_method):
                return device
        raise BadCall("the account has no such active device")
