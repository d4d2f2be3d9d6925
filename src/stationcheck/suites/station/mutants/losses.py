"""Faults that lose a row only while many write and somebody reads."""

import asyncio
from itertools import count

from stationcheck.arkret.protocol.events import proof_verifies
from stationcheck.arkret.registry import Verb
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.account_data.operations import AccountData
from stationcheck.suites.station.reference.account_data.records import Register
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.deliveries.outbox import Outbox
from stationcheck.suites.station.reference.messages import Answer, Device, Refusal, Request
from stationcheck.suites.station.reference.realms.submissions import Submissions

_SLOW_EVERY = 50
_SLOW_SECONDS = 0.1  # others must get past it, on a busy machine too
_writes = count(1)


@mutant(breaks="CS-7-1")
class ChangesCommitOutOfOrder(AccountData):
    """One write in fifty shows in the log of changes only after those that drew later positions."""

    async def write(self, request: Request, verb: Verb) -> Register:
        written = await super().write(request, verb)
        changes = self.registers.fanout.changes
        await _commit_late(changes.database, "changes", changes.head())
        changes.wakeups.wake(written.account)
        return written


@mutant(breaks="CS-10.0-2", also=["CS-10.0-1", "CS-10.1-3", "CS-10-5"])
class DeliveriesCommitOutOfOrder(Outbox):
    """One send in fifty shows in its queue only after those that drew later positions."""

    async def send(self, request: Request) -> Answer:
        newest = "SELECT coalesce(max(position), 0) FROM deliveries"
        before = self.database.value(newest)
        answer = await super().send(request)
        await _commit_late(self.database, "deliveries", before + 1)
        return answer


async def _commit_late(database: Database, table: str, first_position: int) -> None:
    """SQLite has one writer, so the rows are taken out for as long as they would be unseen."""
    if next(_writes) % _SLOW_EVERY:
        return
    newest = f"FROM {table} WHERE position >= ?"
    rows = database.execute(f"SELECT * {newest}", (first_position,)).fetchall()
    database.execute(f"DELETE {newest}", (first_position,))
    await asyncio.sleep(_SLOW_SECONDS)
    for row in rows:
        database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)


@mutant(breaks="CS-15-10")
class SendGateAtTheDoor(Submissions):
    """Trusts the session that it checked when the request's headers came."""

    def check_sender(self, event: JsonObject, caller: Device) -> None:
        if event["producer_proof"]["verification_method"] != caller.verification_method:
            super().check_sender(event, caller)
            return
        self.events.check_id(event)
        self.events.check_actor(event, caller)
        if not proof_verifies(event, caller.public_key):
            raise Refusal("signature_invalid", "the producer proof does not verify")
