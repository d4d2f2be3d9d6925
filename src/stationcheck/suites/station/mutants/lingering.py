"""Faults that `scenarios/lingering.py` must catch."""

from stationcheck.engine.authoring.faults import mutant
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.drafts.intents import Intents
from stationcheck.suites.station.reference.messages import Device


@mutant(breaks="CS-2-1")
class RevocationStopsOnlyNewRequests(Accounts):
    """Only the session check knows that a device has been revoked."""

    def active_devices(self, account: str) -> dict[str, Device]:
        devices = sorted(self._devices("account = ?", account), key=lambda each: not each.active)
        return {device.id: device for device in devices}


@mutant(breaks="CS-3.3-11")
class ConsumedIntentExpires(Intents):
    """The sweep for expiry takes whatever is due, and so the end of a retention too."""

    def expire(self, controller: str) -> None:
        for intent in self.find("controller = ? AND due_ms <= ?", controller, self.clock.now_ms()):
            with self.database.transaction():
                self.finish(intent, {"state": "expired", "expired_at": intent.value["expires_at"]})
