"""Faults in applying the key registry."""

from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.arkret.station.account_data import AccountData
from stationcheck.arkret.station.key_policy import KeyPolicy
from stationcheck.arkret.station.messages import Refusal, Request
from stationcheck.arkret.station.records import Register, Write
from stationcheck.engine.faults import mutant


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


@mutant(breaks="AD-5.1-2")
class PlaintextSchemaMeansStation(KeyPolicy):
    """Takes the one encrypted row that names a plaintext schema for a Station's row."""

    def check_verb(self, row: KeyRow, verb: Verb) -> None:
        if row.pattern.startswith("ak.agent.sidecar_view_state."):
            raise Refusal("param_invalid", "only the Station writes this key")
        super().check_verb(row, verb)
