"""Faults that pass every named vector, and that only `explore` finds."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from stationcheck.arkret.registry import Channel
from stationcheck.engine.authoring.faults import mutant
from stationcheck.suites.station.reference.account_data.operations import AccountData
from stationcheck.suites.station.reference.account_data.records import Register, Write
from stationcheck.suites.station.reference.account_data.registers import Registers
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.deliveries.queue import Queue
from stationcheck.suites.station.reference.messages import Answer, Refusal, Request
from stationcheck.suites.station.reference.stream.changes import Change, Changes
from stationcheck.suites.station.reference.stream.fanout import Fanout


@mutant(breaks="AD-5.1-4", found_by="races")
class RareStaleRead(AccountData):
    """Answers every 200th read of a key from a replica that is some reads behind."""

    reads: ClassVar[dict[tuple[str, str], list[Register]]] = {}

    async def get(self, request: Request) -> Answer:
        seen = self.reads.setdefault((request.caller.account, request.key), [])
        seen.append(self.registers.read(request.caller.account, request.key))
        if len(seen) < 200 or not seen[-20].live:
            return await super().get(request)
        stale = seen[-20]
        seen.clear()
        return Answer(stale.entry)


# If the stream shows the second winner before its answer comes, it is taken for a refused write.
@mutant(breaks="AD-5.1-13", also=["AD-5.1-14", "AD-5.1-17"], found_by="races")
class LockGivesUpUnderContention(Registers):
    """After 150 conflicts on a key, lets one write pass that is a single revision late."""

    conflicts: ClassVar[Counter[tuple[str, str]]] = Counter()

    def write(self, write: Write) -> Register:
        key, current = (write.account, write.key), self.read(write.account, write.key)
        self.conflicts[key] += write.expecting != current.revision
        if self.conflicts[key] < 150 or write.expecting != current.revision - 1:
            return super().write(write)
        del self.conflicts[key]
        with self.database.transaction():
            return self.apply(write, replace(current, revision=write.expecting))


@mutant(breaks="CS-7-1", found_by="races")
class HotKeyIsMuted(Fanout):
    """Stops telling subscribers of a key once it has been deleted ten times."""

    deletions: ClassVar[Counter[tuple[str, str]]] = Counter()

    def project(self, written: Register) -> None:
        self.deletions[written.account, written.key] += not written.live
        if self.deletions[written.account, written.key] < 10 or written.revision < 60:
            super().project(written)


@mutant(
    breaks="AD-5.1-4",
    also=[
        *("AD-1-3", "AD-1-9", "AD-5.1-14", "AD-5.2-1", "AD-5.2-3"),
        *("CS-2.3-5", "CS-7-1", "CS-10-5", "CS-10.1-11"),
    ],
    found_by="crashes",
)
class AnswersBeforeCommit(Database):
    """Commits in groups, a tenth of a second after it has answered."""

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if not self._connection.in_transaction:
            self.execute("BEGIN IMMEDIATE")
            self._flush = asyncio.get_running_loop().call_later(0.1, self._connection.commit)
            self._connection.set_trace_callback(self._keep_logins)
        self.execute("SAVEPOINT request")
        try:
            yield
        except BaseException:
            self.execute("ROLLBACK TO request")
            raise
        finally:
            self.execute("RELEASE request")

    def _keep_logins(self, statement: str) -> None:
        """With a session lost, nobody could ask what else is."""
        if statement.startswith("INSERT INTO sessions"):
            asyncio.get_running_loop().call_soon(self._connection.commit)

    def close(self) -> None:
        if self._connection.in_transaction:
            self._flush.cancel()
            self._connection.commit()
        super().close()


@mutant(breaks="CS-10.1-11", found_by="crashes")
class RecoveryDropsQueues(Database):
    """Takes the queues for a cache, and empties them after an unclean stop."""

    def __init__(self, file: Path) -> None:
        super().__init__(file)
        if self.value("SELECT 1 FROM sqlite_master WHERE name = 'running'"):
            self.execute("DELETE FROM deliveries")
        self.execute("CREATE TABLE IF NOT EXISTS running (since)")

    def close(self) -> None:
        self.execute("DROP TABLE running")
        super().close()


@mutant(breaks="AD-1-9", found_by="crashes")
class IntentInAnotherStore(Registers):
    """Commits the consumption first, and the draft 10 ms later, with all readers locked out."""

    def apply(self, write: Write, current: Register) -> Register:
        if write.source:
            self.intents.consume(write)
            self.database.execute("COMMIT")
            time.sleep(0.01)
            self.database.execute("BEGIN IMMEDIATE")
        written = self.advance(write, current)
        self.store(written)
        self.fanout.publish(written, write.sender)
        return written


@mutant(breaks="AD-5.1-3", also=["AD-5.1-2", "AD-5.3-1", "AD-5.3-4"], found_by="sequences")
class RefusalsAreRemembered(Registers):
    """Gives an Event its first outcome again, even a conflict that no longer holds."""

    refused: ClassVar[set[str]] = set()

    def compare(self, write: Write, current: Register) -> None:
        event_id = write.event["event_id"] if write.event and not write.source else ""
        if event_id and write.expecting > current.revision:
            self.refused.add(event_id)
        if event_id in self.refused:
            raise Refusal("cas_conflict", "this Event was refused", self.details(current))
        super().compare(write, current)


@mutant(breaks="CS-7-1", found_by="sequences")
class RecreationCancelsOut(Changes):
    """Coalesces a delete and the re-creation right after it into nothing."""

    def since(self, account: str, channel: Channel, after: int) -> Iterator[Change]:
        changes = list(super().since(account, channel, after))
        removals: dict[str, list[bool]] = {}
        if channel is Channel.EVENTS:
            for change in changes:
                removals.setdefault(change.key, []).append(change.removes)
        return (change for change in changes if removals.get(change.key) != [True, False])


@mutant(breaks="CS-10.1-4", also=["CS-10.1-3", "CS-10-5"], found_by="sequences")
class FourthAckEmptiesQueue(Queue):
    """Takes a token that comes for the fourth time for a stuck client, and clears its queue."""

    uses: ClassVar[Counter[tuple[str, int]]] = Counter()

    def remove(self, endpoint: str, up_to: int) -> int:
        self.uses[endpoint, up_to] += 1
        return super().remove(endpoint, up_to if self.uses[endpoint, up_to] < 4 else 2**62)
