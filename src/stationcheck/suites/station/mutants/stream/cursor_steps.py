"""Faults that `scenarios/stream/cursor_steps.py` must catch."""

import hmac
from dataclasses import replace
from itertools import count
from typing import Any, ClassVar

from stationcheck.arkret.protocol.cursor_form import claims_of, cursor_of
from stationcheck.arkret.protocol.encoding import b64u
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, json_bytes, show_json
from stationcheck.suites.station.reference.messages import Answer, Refusal, Request
from stationcheck.suites.station.reference.realms.discovery import Discovery
from stationcheck.suites.station.reference.stream.cursors import Scope
from stationcheck.suites.station.reference.stream.handle_cursors import HandleCursors


@mutant(breaks="CS-12.2-3", also=["CS-12.1-4"])
class VersionUnread(HandleCursors):
    """Takes any version for 1."""

    def read(self, cursor: str) -> JsonObject:
        claims = claims_of(cursor)
        is_canonical = "v" in claims and cursor == cursor_of(claims)
        return super().read(cursor_of(claims | {"v": "1"}) if is_canonical else cursor)


@mutant(breaks="CS-12.2-3")
class TimesLeftToLookup(HandleCursors):
    """Checks no order, lifetime or skew of a cursor's times, as wrong ones will not be found."""

    def check_times(self, said: JsonObject) -> None:
        pass


@mutant(breaks="CS-12.2-4", also=["CS-12.2-7", "CS-12.2-10", "CS-12.2.1-2"])
class LooksUpBeforeExpiry(HandleCursors):
    """Reads the expiry from its own record, so an expired cursor that it lacks is unknown."""

    def check_expiry(self, claims: JsonObject) -> None:
        if claims["for"]["op"]:
            super().check_expiry(claims)


@mutant(
    breaks="CS-12.2-5", also=["CS-12.1-4", "CS-12.2-6", "CS-12.2-7", "CS-12.2-10", "CS-12.2.1-2"]
)
class TimesComparedInSeconds(HandleCursors):
    """Compares a cursor's times with its record to within a second."""

    def look_up(self, said: JsonObject) -> JsonObject:
        query = (
            "SELECT issued_ms, expires_ms FROM cursor_handles"
            " WHERE handle = :handle AND max(abs(issued_ms - :at), abs(expires_ms - :until)) < 1000"
        )
        near = self.database.execute(query, said).fetchone()
        return super().look_up(said | {"at": near[0], "until": near[1]}) if near else {}


@mutant(breaks="CS-12.2-6", also=["CS-12.2-10"])
class RevocationBeforeBinding(HandleCursors):
    """Tells whoever presents a revoked cursor that it is revoked."""

    def open(self, cursor: str, scope: Scope) -> Any:
        claims = self.verify(cursor)
        self.check_expiry(claims)
        self.check_revocation(cursor, claims, scope.caller)
        return super().open(cursor, scope)


@mutant(breaks="CS-12.2-7")
class AccessBeforeCursor(Discovery):
    """Turns an outsider away before it looks at the cursor."""

    async def list_streams(self, request: Request) -> Answer:
        self.known(request.caller.account, request.key)
        return await super().list_streams(request)


@mutant(breaks="CS-12.2-8")
class CountedHandles(HandleCursors):
    """Numbers its handles, padded to the due length."""

    numbers: ClassVar["count[int]"] = count()

    def handle_for(self, scope: Scope, place: Any) -> str:
        return f"cursor-{next(self.numbers):020}"


@mutant(breaks="CS-12.2-9")
class HandleFollowsFromPlace(HandleCursors):
    """Derives a handle from its reader and place, and gives it new times whenever it recurs."""

    def handle_for(self, scope: Scope, place: Any) -> str:
        named = json_bytes([self.binding(scope), place])
        return b64u(hmac.digest(self.tokens.secret, named, "sha256"))


@mutant(breaks="CS-12.2-10")
class ReplacingWaivesDevice(HandleCursors):
    """Under replace_filter, compares only the account and the operation."""

    def open(self, cursor: str, scope: Scope) -> Any:
        issued = self.verify(cursor)["for"]
        if scope.replaces_filter and issued["device"]:
            method = f"{scope.caller.did}#{issued['device']}"
            scope = replace(scope, caller=replace(scope.caller, verification_method=method))
        return super().open(cursor, scope)


@mutant(breaks="CS-12.2-10")
class ReplacingRebindsCursor(HandleCursors):
    """Moves the old handle over to the new filter."""

    def open(self, cursor: str, scope: Scope) -> Any:
        place = super().open(cursor, scope)
        if scope.replaces_filter:
            self.database.execute(
                "UPDATE cursor_handles SET record = json_set(record, '$.for', json(?))"
                " WHERE handle = ?",
                (show_json(self.binding(scope)), claims_of(cursor)["h"]),
            )
        return place


@mutant(breaks="CS-12.2-11")
class TellsForeignCursors(HandleCursors):
    """Notes its name in each cursor, and has an error of its own for another's."""

    def issue(self, scope: Scope, place: Any) -> str:
        return cursor_of(claims_of(super().issue(scope, place)) | {"_by": self._name})

    def verify(self, cursor: str) -> JsonObject:
        claims = super().verify(cursor)
        if claims_of(cursor).get("_by", self._name) != self._name:
            raise Refusal("cursor_unrecognized", "another Station has issued that cursor")
        return claims

    @property
    def _name(self) -> str:
        return b64u(hmac.digest(self.tokens.secret, b"name", "sha256")[:3])


@mutant(breaks="CS-12.1-1", also=["CS-12.2-11"])
class SharedHandleTable(HandleCursors):
    """Shares its handles with every Station of its operator, and names no issuer in them."""

    shared: ClassVar[dict[str, JsonObject]] = {}

    def issue(self, scope: Scope, place: Any) -> str:
        said = self.read(cursor := super().issue(scope, place))
        self.shared[show_json(said)] = super().look_up(said)
        return cursor

    def look_up(self, said: JsonObject) -> JsonObject:
        return super().look_up(said) or self.shared.get(show_json(said), {})


@mutant(breaks="CS-12.2-5", also=["CS-11.1-1", "CS-12.2-6"])
class CursorServesAnyRealm(HandleCursors):
    """Binds a cursor of the committed-event subscription to no Realm."""

    def binding(self, scope: Scope) -> JsonObject:
        return super().binding(
            replace(scope, filter={}) if scope.op is Op.FOLLOW_COMMITS else scope
        )
