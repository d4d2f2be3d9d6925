"""Faults that `scenarios/account_data/key_policy.py` must catch."""

from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.account_data.key_policy import KeyPolicy
from stationcheck.suites.station.reference.account_data.operations import AccountData
from stationcheck.suites.station.reference.account_data.records import Register, Write
from stationcheck.suites.station.reference.account_data.write_requests import SetEvents
from stationcheck.suites.station.reference.messages import Refusal, Request


@mutant(breaks="AD-5.3-5", also=["AD-5.1-7"])
class PutTakesTombstone(SetEvents):
    """Lets the payload, not the operation, decide that a write is a deletion."""

    def unwrap(self, request: Request, verb: Verb) -> JsonObject:
        try:
            return super().unwrap(request, verb)
        except Refusal:
            return super().unwrap(request, Verb.DELETE)


@mutant(breaks="AD-5.1-7", also=["AD-5.3-5"])
class VerbsGuessedFromStorage(KeyPolicy):
    """Allows both operations on every encrypted row, whatever the row lists."""

    def check_verb(self, row: KeyRow, verb: Verb) -> None:
        if not row.encrypted:
            super().check_verb(row, verb)


@mutant(breaks="AD-5.1-11", also=["AD-5.1-7"])
class HolderClearsStationValue(AccountData):
    """Lets the holder delete a Station's key while it holds a value."""

    async def write(self, request: Request, verb: Verb) -> Register:
        live = self.registers.read(request.caller.account, request.key).live
        if verb is Verb.DELETE and live and self.policy.row_of(request.key).station_only:
            return self.registers.write(self.events.admit(request, verb))
        return await super().write(request, verb)


@mutant(breaks="AD-5.1-11", also=["AD-5.1-7"])
class PlaintextPassesForStation(KeyPolicy):
    """Guards a Station's keys only by the form of the value, so plaintext gets through."""

    def permit(self, write: Write, verb: Verb) -> None:
        plaintext = isinstance(write.content, dict) and "ciphertext" not in write.content
        if not (plaintext and self.row_of(write.key).station_only):
            super().permit(write, verb)
