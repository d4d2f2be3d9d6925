"""Cursors (Client Sync §12): bound to who asked for what, and checked before they are read."""

from dataclasses import dataclass
from typing import Any, ClassVar

from stationcheck.arkret.protocol.cursor_form import PREFIX
from stationcheck.arkret.protocol.encoding import DAY_MS, digest, timestamp
from stationcheck.arkret.registry import CURSOR_REVOCATION_FEATURE, Op, Registry
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.station.reference.clock import Clock
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.messages import (
    Answer,
    Device,
    Refusal,
    Request,
    require_valid,
)
from stationcheck.suites.station.reference.routing import serves
from stationcheck.suites.station.reference.tokens import Tokens


@dataclass(frozen=True)
class Scope:
    caller: Device
    op: Op
    filter: JsonObject
    replaces_filter: bool = False
    """The cursor that comes with it may be of any filter."""


@dataclass
class Cursors:
    registry: Registry
    database: Database
    clock: Clock
    tokens: Tokens

    ttl_ms: ClassVar[int] = 7 * DAY_MS
    features: ClassVar[tuple[str, ...]] = (CURSOR_REVOCATION_FEATURE,)

    def issue(self, scope: Scope, place: Any) -> str:
        claims = {"for": self.binding(scope), "at": self.clock.now_ms(), "place": place}
        return self.tokens.seal(PREFIX, claims)

    def open(self, cursor: str, scope: Scope) -> Any:
        """Returns the place that it was issued with."""
        claims = self.verify(cursor)
        self.check_expiry(claims)
        waived = {"filter": claims["for"]["filter"]} if scope.replaces_filter else {}
        self.check_binding(claims["for"], self.binding(scope) | waived)
        self.check_revocation(cursor, claims, scope.caller)
        return claims["place"]

    def binding(self, scope: Scope) -> JsonObject:
        # The order of a filter's lists means nothing.
        settled = {
            name: sorted(value, key=show_json) if isinstance(value, list) else value
            for name, value in scope.filter.items()
        }
        return {
            "account": scope.caller.account,
            "device": scope.caller.id,
            "op": scope.op.value,
            "filter": digest(show_json(settled).encode()),
        }

    def verify(self, cursor: str) -> JsonObject:
        if not cursor.startswith(PREFIX):
            raise Refusal("param_invalid", "that is no cursor")
        claims = self.tokens.open(PREFIX, cursor)
        if claims is None:
            raise Refusal("cursor_integrity_invalid", "this Station did not issue that cursor")
        return claims

    def check_expiry(self, claims: JsonObject) -> None:
        if self.clock.now_ms() >= claims["at"] + self.ttl_ms:
            raise Refusal("cursor_expired", "the cursor has expired")

    def check_binding(self, issued: JsonObject, presented: JsonObject) -> None:
        if issued != presented:
            detail = "the cursor is another account's, device's, operation's or filter's"
            raise Refusal("cursor_integrity_invalid", detail)

    def check_revocation(self, cursor: str, claims: JsonObject, caller: Device) -> None:
        query = "SELECT 1 FROM cursor_revocations WHERE subject IN (?, ?) AND issued_until_ms >= ?"
        subjects = (digest(cursor.encode()), caller.verification_method)
        if self.database.value(query, *subjects, claims["at"]):
            raise Refusal("cursor_revoked", "the cursor has been revoked")

    def is_withdrawn(self, cursor: str) -> bool:
        """Whether a read that it has opened must end."""
        return False

    def collect(self, account: str, as_of_ms: int) -> None:
        """Nothing is stored of these."""

    def check_owner(self, issued: JsonObject, caller: Device) -> None:
        mine = self.binding(Scope(caller, Op.REVOKE_CURSOR, {}))
        self.check_binding(issued, issued | {name: mine[name] for name in ("account", "device")})

    @serves(Op.REVOKE_CURSOR)
    async def revoke(self, request: Request) -> Answer:
        require_valid(self.registry.operations[Op.REVOKE_CURSOR].request, request.body)
        cursor, caller, now = request.body["cursor"], request.caller, self.clock.now_ms()
        self.check_owner(self.verify(cursor)["for"], caller)
        # Our cursors outlive sessions, so a session's cursors are all those of its device.
        only_this = request.body.get("revoke_scope", "this_cursor") == "this_cursor"
        subject = digest(cursor.encode()) if only_this else caller.verification_method
        self.database.execute("REPLACE INTO cursor_revocations VALUES (?, ?)", (subject, now))
        return Answer(
            {
                "revoked": True,
                "expires_at": timestamp(now + self.ttl_ms),
                "revoke_scope_effective": "this_cursor" if only_this else "same_device",
            }
        )
