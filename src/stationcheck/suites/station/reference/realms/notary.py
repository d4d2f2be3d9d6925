"""Signs as the Station that governs every Realm here."""

from stationcheck.arkret.protocol.signed_objects import Form
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.jsondata import JsonObject
from stationcheck.spec.editions import Edition
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.clock import Clock

GENERATION = 0  # no Realm here ever changes Station


class Notary:
    def __init__(self, edition: Edition, accounts: Accounts, clock: Clock) -> None:
        self.edition, self.accounts, self.clock = edition, accounts, clock
        self.method = f"{accounts.station_did}#notary-key"
        self.key: SigningKey = accounts.key_of(self.method)

    def sign(self, form: Form, body: JsonObject) -> JsonObject:
        return form.sign(self.edition, body, self.key, self.method, self.clock.timestamp())
