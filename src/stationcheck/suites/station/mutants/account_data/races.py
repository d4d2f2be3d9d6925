"""Faults that `scenarios/account_data/races.py` must catch."""

import asyncio

from stationcheck.arkret.registry import Verb
from stationcheck.engine.authoring.faults import mutant
from stationcheck.suites.station.reference.account_data.operations import AccountData
from stationcheck.suites.station.reference.account_data.records import Register
from stationcheck.suites.station.reference.messages import Request


async def _write_after_a_pause(part: AccountData, request: Request, verb: Verb) -> Register:
    write = part.events.admit(request, verb)
    part.policy.permit(write, verb)
    current = part.registers.read(write.account, write.key)
    if part.registers.is_retry(write, current):
        return current
    part.registers.compare(write, current)
    await asyncio.sleep(0.001)
    with part.registers.database.transaction():
        return part.registers.apply(write, current)


@mutant(breaks="AD-5.1-13")
class ReplaceRaces(AccountData):
    """Compares, and stores a millisecond later with no lock held, when it replaces a value."""

    async def write(self, request: Request, verb: Verb) -> Register:
        if verb is Verb.PUT and self.registers.read(request.caller.account, request.key).live:
            return await _write_after_a_pause(self, request, verb)
        return await super().write(request, verb)


@mutant(breaks="AD-5.1-13")
class CreateRaces(AccountData):
    """Locks the key's row, which protects nothing while there is no row yet."""

    async def write(self, request: Request, verb: Verb) -> Register:
        if self.registers.read(request.caller.account, request.key).revision == 0:
            return await _write_after_a_pause(self, request, verb)
        return await super().write(request, verb)


@mutant(breaks="AD-5.1-13")
class CollectedKeyRaces(AccountData):
    """Has no row to lock once a tombstone is collected and only its revision is left."""

    async def write(self, request: Request, verb: Verb) -> Register:
        current = self.registers.read(request.caller.account, request.key)
        if current.revision and current.updated_at is None:
            return await _write_after_a_pause(self, request, verb)
        return await super().write(request, verb)


@mutant(breaks="AD-5.1-13")
class DeleteRaces(AccountData):
    """Replaces atomically, but deletes outside the transaction."""

    async def write(self, request: Request, verb: Verb) -> Register:
        if verb is Verb.DELETE:
            return await _write_after_a_pause(self, request, verb)
        return await super().write(request, verb)
