"""Faults in what get, list and conflict details show."""

from typing import ClassVar

from stationcheck.arkret.registry import Verb
from stationcheck.arkret.station.account_data import AccountData
from stationcheck.arkret.station.messages import Answer, Refusal, Request
from stationcheck.arkret.station.records import Register, Write
from stationcheck.arkret.station.registers import Registers
from stationcheck.engine.faults import mutant
from stationcheck.jsondata import JsonObject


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


@mutant(breaks="AD-1-2")
class ComparesBeforeAuthorising(AccountData):
    """Checks the revision first, so that a stranger's stale write gets the holder's value."""

    async def write(self, request: Request, verb: Verb) -> Register:
        try:
            return await super().write(request, verb)
        except Refusal as refusal:
            if refusal.code == "policy_violation":
                write = self.events.to_write(self.events.unwrap(request, verb), request)
                self.registers.compare(write, self.registers.read(write.account, write.key))
            raise
