"""Faults that wait for a tombstone."""

from dataclasses import replace
from typing import Any

from stationcheck.arkret.protocol.encoding import from_timestamp
from stationcheck.arkret.station.messages import Refusal
from stationcheck.arkret.station.records import Register, Write
from stationcheck.arkret.station.registers import TOMBSTONE_RETENTION_MS, Registers
from stationcheck.engine.faults import mutant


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


@mutant(breaks="AD-5.1-1")
class DeleteForgetsAccount(Registers):
    """Deletes by key and revision, in every account."""

    def store(self, register: Register) -> None:
        if register.event and not register.live:
            self.database.execute(
                "UPDATE registers SET content = NULL, revision = ? WHERE key = ? AND revision = ?",
                (register.revision, register.key, register.revision - 1),
            )
        super().store(register)


@mutant(breaks="AD-5.1-5")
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


@mutant(breaks="AD-5.3-6")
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


@mutant(breaks="AD-5.3-3")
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
