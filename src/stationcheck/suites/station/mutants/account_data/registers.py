"""Faults that `scenarios/account_data/registers.py` must catch."""

import asyncio
from dataclasses import replace
from typing import Any, ClassVar

from stationcheck.arkret.protocol.encoding import from_timestamp
from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.station.reference.account_data.key_policy import KeyPolicy
from stationcheck.suites.station.reference.account_data.operations import AccountData
from stationcheck.suites.station.reference.account_data.records import Register, Write
from stationcheck.suites.station.reference.account_data.registers import (
    TOMBSTONE_RETENTION_MS,
    Registers,
)
from stationcheck.suites.station.reference.messages import Answer, Refusal, Request


@mutant(breaks="AD-5.1-14", also=["AD-5.1-5", "AD-5.1-13", "AD-5.1-18", "AD-5.1-10"])
class DeleteIgnoresRevision(Registers):
    """Compares revisions on replace but forgets to on delete."""

    def compare(self, write: Write, current: Register) -> None:
        if not write.is_tombstone:
            super().compare(write, current)


@mutant(breaks="AD-5.1-14", also=["AD-1-10", "AD-5.1-10"])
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


@mutant(breaks="AD-5.1-15", also=["AD-5.1-13", "AD-5.1-18", "AD-5.2-3", "AD-1-3", "AD-5.1-10"])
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


@mutant(breaks="AD-5.1-16", also=["AD-5.1-13", "AD-5.1-18", "AD-5.2-1", "AD-1-10", "AD-5.1-14"])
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


@mutant(breaks="AD-5.1-3", also=["AD-5.3-1", "AD-5.1-10"])
class DeleteKeepsRevision(Registers):
    """Marks the row as deleted without counting that as a write."""

    def advance(self, write: Write, current: Register) -> Register:
        written = super().advance(write, current)
        return replace(written, revision=current.revision) if write.is_tombstone else written


@mutant(breaks="AD-5.1-4", also=["AD-5.1-3", "AD-5.1-10"])
class RecreationStartsOver(Registers):
    """Compares with the tombstone's revision, then inserts the new value at revision 1."""

    def advance(self, write: Write, current: Register) -> Register:
        written = super().advance(write, current)
        return replace(written, revision=1) if written.live and not current.live else written


@mutant(breaks="AD-5.3-4")
class TombstoneIsFinal(Registers):
    """Treats every deletion as the terminal kind."""

    def compare(self, write: Write, current: Register) -> None:
        super().compare(write, current)
        if current.revision and not current.live and not write.is_tombstone:
            raise Refusal("failed_precondition", "the key has been deleted")


@mutant(breaks="AD-5.1-1", also=["AD-1-3", "AD-5.1-3"])
class DeleteForgetsAccount(Registers):
    """Deletes by key and revision, in every account."""

    def store(self, register: Register) -> None:
        if register.event and not register.live:
            self.database.execute(
                "UPDATE registers SET content = NULL, revision = ? WHERE key = ? AND revision = ?",
                (register.revision, register.key, register.revision - 1),
            )
        super().store(register)


@mutant(breaks="AD-5.1-5", also=["AD-5.1-4", "AD-5.3-3"])
class CollectorDropsRevision(Registers):
    """Collects a tombstone by deleting its row."""

    def collect(self, account: str, as_of_ms: int) -> list[str]:
        keys = super().collect(account, as_of_ms)
        for key in keys:
            query = "DELETE FROM registers WHERE account = ? AND key = ?"
            self.database.execute(query, (account, key))
        return keys


@mutant(breaks="AD-5.3-2")
class CollectsAfterThirtyDays(Registers):
    """Keeps tombstones for a third of the retention that it declares."""

    def collect(self, account: str, as_of_ms: int) -> list[str]:
        return super().collect(account, as_of_ms + TOMBSTONE_RETENTION_MS * 2 // 3)


@mutant(breaks="AD-5.3-6", also=["AD-1-3"])
class CollectorExpiresTransfers(Registers):
    """Takes the old values of value_tombstone keys for tombstones."""

    def collect(self, account: str, as_of_ms: int) -> list[str]:
        if as_of_ms > self.clock.now_ms() + TOMBSTONE_RETENTION_MS:
            for register in self.live(account):
                if register.key.startswith("ak.file_transfer."):
                    self.store(replace(register, live=False, content=None))
        return super().collect(account, as_of_ms)


@mutant(breaks="AD-5.3-3")
class StartupDropsTombstones(Registers):
    """Loads only live values when it starts."""

    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        self.database.execute("DELETE FROM registers WHERE content IS NULL")


@mutant(breaks="AD-5.3-3", also=["AD-5.1-4"])
class HighWaterOnlyInMemory(Registers):
    """Keeps tombstones across a restart, but not the revisions of collected ones."""

    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        self.database.execute(
            "DELETE FROM registers WHERE content IS NULL AND deleted_at_ms IS NULL"
        )


@mutant(breaks="AD-5.1-1")
class HighWaterSharedByAccounts(Registers):
    """Files the revision of a collected tombstone under its key alone."""

    def read(self, account: str, key: str) -> Register:
        register = super().read(account, key)
        if register.revision:
            return register
        query = "SELECT revision FROM registers WHERE key = ? AND updated_at IS NULL"
        (revision,) = self.database.execute(query, (key,)).fetchone() or (0,)
        return replace(register, revision=revision)


@mutant(breaks="AD-5.3-2")
class RetentionFromClientsDate(Registers):
    """Counts the retention from the date that the device put on its delete."""

    def store(self, register: Register) -> None:
        super().store(register)
        if not register.live and register.updated_at:
            self.database.execute(
                "UPDATE registers SET deleted_at_ms = ? WHERE account = ? AND key = ?",
                (from_timestamp(register.updated_at), register.account, register.key),
            )


@mutant(breaks="AD-5.1-2")
class PlaintextSchemaMeansStation(KeyPolicy):
    """Takes the one encrypted row that names a plaintext schema for a Station's row."""

    def check_verb(self, row: KeyRow, verb: Verb) -> None:
        if row.pattern.startswith("ak.agent.sidecar_view_state."):
            raise Refusal("param_invalid", "only the Station writes this key")
        super().check_verb(row, verb)


@mutant(breaks="AD-5.2-1")
class TombstoneConflictReportsZero(Registers):
    """Builds a conflict's details from the live value, and reports 0 where there is none."""

    def compare(self, write: Write, current: Register) -> None:
        try:
            super().compare(write, current)
        except Refusal as conflict:
            if not current.live:
                conflict.details["current_revision"] = 0
            raise


@mutant(breaks="AD-5.2-1")
class ConflictEchoesRequest(Registers):
    """Adds the revision that the caller expected to the closed details."""

    def compare(self, write: Write, current: Register) -> None:
        try:
            super().compare(write, current)
        except Refusal as conflict:
            conflict.details["expected_server_revision"] = write.expecting
            raise


@mutant(breaks="AD-5.2-2")
class UnwrittenKeyHasNoDetails(AccountData):
    """Gives details for a deleted key, but a bare not_found for one never written."""

    async def get(self, request: Request) -> Answer:
        if self.registers.read(request.caller.account, request.key).revision == 0:
            raise Refusal("not_found", "no such key")
        return await super().get(request)


@mutant(breaks="AD-5.2-2", also=["AD-5.1-2", "AD-5.2-1"])
class UnwrittenKeyHasNullRevision(Registers):
    """Takes the revision from a row that is not there, and so gives null where 0 is due."""

    def details(self, current: Register) -> JsonObject:
        return super().details(current) | {"current_revision": current.revision or None}


@mutant(breaks="AD-5.2-3")
class DeleteConflictLacksEntry(AccountData):
    """Supposes that who wants to delete has no use for the current value."""

    async def delete(self, request: Request) -> Answer:
        try:
            return await super().delete(request)
        except Refusal as refusal:
            refusal.details.pop("current_entry", None)
            raise


@mutant(breaks="AD-5.2-4")
class TombstoneHasNullEntry(Registers):
    """Writes `current_entry: null` for a deleted key."""

    def details(self, current: Register) -> JsonObject:
        placeholder = {"current_entry": None} if current.revision else {}
        return placeholder | super().details(current)


@mutant(breaks="AD-5.3-1")
class GetShowsTombstone(AccountData):
    """Answers 200 with null content for a deleted key."""

    async def get(self, request: Request) -> Answer:
        register = self.registers.read(request.caller.account, request.key)
        return Answer(register.entry) if register.updated_at else await super().get(request)


@mutant(breaks="AD-5.5-11")
class ListStopsAtHundred(Registers):
    """Applies a default page size to a list that has no paging."""

    def live(self, account: str) -> list[Register]:
        return super().live(account)[:100]


@mutant(breaks="AD-5.5-11")
class ListCacheMissesDeletes(Registers):
    """Refreshes its cached list with each value, and never removes one."""

    cached: ClassVar[dict[str, dict[str, Register]]] = {}

    def live(self, account: str) -> list[Register]:
        cache = self.cached.setdefault(account, {})
        cache.update({register.key: register for register in super().live(account)})
        return list(cache.values())


@mutant(breaks="AD-5.1-14", also=["AD-5.1-10", "AD-5.1-3", "AD-5.1-13", "AD-5.1-18"])
class ReplaceIgnoresRevision(Registers):
    """Lets a replace that is one revision behind overwrite the value that it missed."""

    def compare(self, write: Write, current: Register) -> None:
        is_just_behind = 0 < write.expecting == current.revision - 1
        if write.is_tombstone or not current.live or not is_just_behind:
            super().compare(write, current)


@mutant(breaks="AD-5-1", also=["AD-1-3", "AD-5.1-13"])
class ReplaceKeepsOldValue(Registers):
    """Keeps eight values of a key. After those it counts revisions, and stores nothing new."""

    def store(self, register: Register) -> None:
        stored = self.read(register.account, register.key)
        is_full = register.revision > 8 and register.live and stored.live
        super().store(replace(register, content=stored.content) if is_full else register)
