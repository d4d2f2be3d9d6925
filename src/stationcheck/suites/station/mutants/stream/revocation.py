"""Faults that `scenarios/stream/revocation.py` must catch."""

from stationcheck.arkret.protocol.encoding import DAY_MS
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Device
from stationcheck.suites.station.reference.stream.handle_cursors import HandleCursors


@mutant(breaks="CS-12.2.1-2")
class RevokesForSiblings(HandleCursors):
    """Lets any device of the account revoke a cursor."""

    def check_owner(self, issued: JsonObject, caller: Device) -> None:
        super().check_owner(issued | {"device": caller.id}, caller)


@mutant(breaks="CS-12.2.1-3", also=["CS-12.2.1-5"])
class RepeatExtendsRevocation(HandleCursors):
    """Takes a repeated revocation for a new one."""

    def earlier(self, handle: str, scope: str) -> int | None:
        return None


@mutant(breaks="CS-12.2.1-4")
class SessionMeansDevice(HandleCursors):
    """Revokes all of a device's cursors for same_session."""

    def subjects(self, claims: JsonObject) -> dict[str, str | None]:
        return super().subjects(claims) | {"same_session": claims["for"]["device"]}


@mutant(breaks="CS-12.2.1-4")
class AnySessionRevokes(HandleCursors):
    """Does not ask whether the caller is in the session that it revokes."""

    def check_session(self, claims: JsonObject, caller: Device) -> None:
        pass


@mutant(breaks="CS-12.2.1-5", also=["CS-12.2.1-6"])
class RevokesOnlyThePast(HandleCursors):
    """Spares the cursors that it issues after a revocation."""

    def is_revoked(self, claims: JsonObject) -> bool:
        query = "SELECT max(until_ms) FROM handle_revocations WHERE account = ?"
        until_ms = self.database.value(query, claims["for"]["account"]) or 0
        is_later = claims["at"] > until_ms - 7 * DAY_MS and not self.earlier(
            claims["handle"], "this_cursor"
        )
        return not is_later and super().is_revoked(claims)


@mutant(breaks="CS-12.2.1-5")
class RevocationsLastADay(HandleCursors):
    """Forgets every revocation after a day."""

    def lasts_until_ms(self, claims: JsonObject, scope: str) -> int:
        return self.clock.now_ms() + DAY_MS


@mutant(breaks="CS-12.2.1-6")
class RevocationsInMemory(HandleCursors):
    """Keeps its revocations in a table that ends with the process."""

    def __init__(self, *parts: object) -> None:
        super().__init__(*parts)  # type: ignore[arg-type]
        self.database.execute("DELETE FROM handle_revocations")


@mutant(breaks="CS-12.2.1-7")
class RevocationCheckedOnce(HandleCursors):
    """Checks a cursor when a poll opens, and not when it answers."""

    def is_withdrawn(self, cursor: str) -> bool:
        return False


@mutant(breaks="CS-12.2.1-5")
class RevocationGoesWithHandle(HandleCursors):
    """Collects a device's revocation together with the handle that named it."""

    def forget(self, account: str, as_of_ms: int) -> None:
        super().forget(account, as_of_ms)
        orphaned = "handle NOT IN (SELECT handle FROM cursor_handles)"
        self.database.execute(f"DELETE FROM handle_revocations WHERE {orphaned}")
