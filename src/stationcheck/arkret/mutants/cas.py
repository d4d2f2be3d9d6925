"""Faults in comparing and storing."""

import asyncio
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, ClassVar

from stationcheck.arkret.registry import Verb
from stationcheck.arkret.station.account_data import AccountData
from stationcheck.arkret.station.consent import Consent
from stationcheck.arkret.station.messages import Answer, Refusal, Request
from stationcheck.arkret.station.records import Register, Write
from stationcheck.arkret.station.registers import Registers
from stationcheck.engine.faults import mutant
from stationcheck.jsondata import show_json


@mutant(breaks="AD-5.1-14", also=["AD-5.1-5", "AD-5.1-13", "AD-5.1-18", "AD-5.1-10"])
class DeleteIgnoresRevision(Registers):
    """Compares revisions on replace but forgets to on delete."""

    def compare(self, write: Write, current: Register) -> None:
        if not write.is_tombstone:
            super().compare(write, current)


@mutant(breaks="AD-5.1-14", also=["AD-1-10"])
class FutureRevisionAccepted(Registers):
    """Refuses only revisions below the current one."""

    def compare(self, write: Write, current: Register) -> None:
        if write.expecting < current.revision:
            super().compare(write, current)


@mutant(breaks="AD-5.1-14", also=["AD-5.1-5", "AD-5.1-18", "AD-5.3-3"])
class ZeroRecreates(Registers):
    """Takes revision 0 to mean "if there is no value", so it passes on a tombstone."""

    def compare(self, write: Write, current: Register) -> None:
        if write.expecting != 0 or current.live:
            super().compare(write, current)


@mutant(breaks="AD-5.1-14")
class RevisionWrapsAround(Registers):
    """Casts the expected revision to 32 bits."""

    def compare(self, write: Write, current: Register) -> None:
        super().compare(replace(write, expecting=write.expecting % 2**32), current)


@mutant(breaks="AD-5.1-14")
class SameContentIsRetry(Registers):
    """Recognises a retry by its content, so a stale new Event passes for one."""

    def is_retry(self, write: Write, current: Register) -> bool:
        one_behind = write.expecting + 1 == current.revision
        same = current.live and write.content == current.content
        return (one_behind and same) or super().is_retry(write, current)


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


@mutant(breaks="AD-5.1-15", also=["AD-5.1-13", "AD-5.1-18", "AD-5.2-3"])
class StaleDeleteClearsValue(Registers):
    """Removes the value before the comparison, and outside its transaction."""

    def write(self, write: Write) -> Register:
        try:
            return super().write(write)
        except Refusal:
            current = self.read(write.account, write.key)
            if write.is_tombstone and current.live:
                self.store(replace(current, live=False, content=None))
            raise


@mutant(breaks="AD-5.1-16", also=["AD-5.1-13", "AD-5.1-18", "AD-5.2-1", "AD-1-10"])
class ConflictAdvancesTombstone(Registers):
    """Reserves the next revision of a deleted key, and keeps it when the write conflicts."""

    def write(self, write: Write) -> Register:
        try:
            return super().write(write)
        except Refusal:
            current = self.read(write.account, write.key)
            if current.revision and not current.live:
                self.store(replace(current, revision=current.revision + 1))
            raise


@mutant(breaks="AD-5.1-18")
class RetrySkipsComparison(Registers):
    """Takes an Event that it accepted before as valid for good, and applies it again."""

    accepted: ClassVar[set[str]] = set()

    def compare(self, write: Write, current: Register) -> None:
        if not write.event or show_json(write.event) not in self.accepted:
            super().compare(write, current)
        self.accepted.add(show_json(write.event))


@mutant(breaks="AD-5.1-3")
class UnchangedValueKeepsRevision(Registers):
    """Saves itself a revision when the value is the same as before."""

    def advance(self, write: Write, current: Register) -> Register:
        unchanged = current.live and write.content == current.content
        return current if unchanged else super().advance(write, current)


@mutant(breaks="AD-5-1")
class LatestTimestampWins(Registers):
    """Accepts the write, but keeps the stored value if that is dated later."""

    def advance(self, write: Write, current: Register) -> Register:
        written = super().advance(write, current)
        outdated = current.live and written.live and write.updated_at < str(current.updated_at)
        return replace(written, content=current.content) if outdated else written


@mutant(breaks="AD-1-3")
class LongCiphertextCut(Registers):
    """Stores the ciphertext in a column of 16,384 characters."""

    def store(self, register: Register) -> None:
        if register.live and "ciphertext" in register.content:
            cut = register.content | {"ciphertext": register.content["ciphertext"][:16384]}
            register = replace(register, content=cut)
        super().store(register)


@mutant(breaks="AD-5.1-1")
class KeysIgnoreCase(Registers):
    """Looks keys up under a case-insensitive collation."""

    def read(self, account: str, key: str) -> Register:
        query = "SELECT key FROM registers WHERE account = ? AND key = ? COLLATE NOCASE"
        found = self.database.execute(query, (account, key)).fetchone()
        return super().read(account, found[0] if found else key)


@mutant(breaks="AD-5.1-3")
class AnswersFromLaterRead(AccountData):
    """Builds its answer from a read after the commit, which the next write can overtake."""

    async def replace(self, request: Request) -> Answer:
        answer = await super().replace(request)
        await asyncio.sleep(0.002)
        latest = self.registers.read(request.caller.account, request.key)
        return Answer(latest.entry) if latest.live else answer


@mutant(breaks="AD-5.1-10")
class StationWritesBlindly(Consent):
    """Reads the quarantine, and a moment later stores the next revision without comparing."""

    async def request(self, request: Request) -> Answer:
        registers, holder = self.registers, self.accounts.find(request.body["holder_account_id"])
        stale = registers.read(holder or "", "ak.account.holder_quarantine")
        await asyncio.sleep(0.005)

        def overwrite(write: Write) -> None:
            with registers.database.transaction():
                registers.apply(write, stale)

        blind: Any = SimpleNamespace(read=lambda *_: stale, write=overwrite)
        return await Consent(self.registry, self.clock, self.accounts, blind).request(request)
