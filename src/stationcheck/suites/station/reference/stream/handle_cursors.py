"""Cursors whose whole check is the lookup of a handle, and their revocation (§12.2, §12.2.1)."""

import json
import re
from typing import Any

from stationcheck.arkret.editions import HANDLE_CURSORS
from stationcheck.arkret.protocol import cursor_form
from stationcheck.arkret.protocol.cursor_form import LONGEST_TTL_MS
from stationcheck.arkret.protocol.encoding import from_timestamp, timestamp
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.station.reference.messages import (
    Answer,
    Device,
    Refusal,
    Request,
    require_valid,
)
from stationcheck.suites.station.reference.stream.cursors import Cursors, Scope

_HANDLE = re.compile(r"[A-Za-z0-9_-]{22,256}")
_INLINE_PROOFS = ("_mac", "_sig")  # any other member that begins so is private, and means nothing
_MAX_SKEW_MS = 300_000
_UNKNOWN = {"for": dict.fromkeys(("account", "device", "op", "filter")), "place": None}


def malformed(detail: str) -> Refusal:
    return Refusal("param_invalid", detail, {"reason_code": "invalid_cursor"})


class HandleCursors(Cursors):
    editions = HANDLE_CURSORS

    def issue(self, scope: Scope, place: Any) -> str:
        handle, now = self.handle_for(scope, place), self.clock.now_ms()
        row = (handle, scope.caller.account, now, now + self.ttl_ms, self.record_of(scope, place))
        self.database.execute("REPLACE INTO cursor_handles VALUES (?, ?, ?, ?, ?)", row)
        return cursor_form.cursor_of(cursor_form.stream_claims(handle, now, now + self.ttl_ms))

    def record_of(self, scope: Scope, place: Any) -> str:
        return show_json(
            {"for": self.binding(scope), "session": scope.caller.session, "place": place}
        )

    def handle_for(self, scope: Scope, place: Any) -> str:
        return cursor_form.new_handle()

    def verify(self, cursor: str) -> JsonObject:
        """An unknown handle is bound to nobody, so it fails later, after its expiry is checked."""
        said = self.read(cursor)
        self.check_times(said)
        return _UNKNOWN | self.look_up(said) | said

    def read(self, cursor: str) -> JsonObject:
        claims = cursor_form.claims_of(cursor)
        try:
            at, until = (from_timestamp(claims[name]) for name in ("issued_at", "expires_at"))
            handle = _HANDLE.fullmatch(claims["h"])
            due = handle and cursor_form.stream_claims(handle[0], at, until)
        except (KeyError, TypeError, ValueError, OverflowError):
            due = None
        public = {n: v for n, v in claims.items() if not n.startswith("_") or n in _INLINE_PROOFS}
        if public != due or cursor != cursor_form.cursor_of(claims):
            raise malformed("that is no stream cursor of version 1, in canonical form")
        return {"handle": claims["h"], "at": at, "until": until}

    def check_times(self, said: JsonObject) -> None:
        if not 0 <= said["until"] - said["at"] <= LONGEST_TTL_MS:
            raise malformed("a cursor lasts for 7 days at most, from when it is issued")
        if said["at"] > self.clock.now_ms() + _MAX_SKEW_MS:
            raise malformed("the cursor is issued in the future")

    def look_up(self, said: JsonObject) -> JsonObject:
        query = (
            "SELECT record FROM cursor_handles WHERE (handle, issued_ms, expires_ms) = (?, ?, ?)"
        )
        found = self.database.value(query, said["handle"], said["at"], said["until"])
        return dict(json.loads(found)) if found else {}

    def check_expiry(self, claims: JsonObject) -> None:
        if self.clock.now_ms() >= claims["until"]:
            raise Refusal("cursor_expired", "the cursor has expired")

    def check_revocation(self, cursor: str, claims: JsonObject, caller: Device) -> None:
        if self.is_revoked(claims):
            raise Refusal("cursor_revoked", "the cursor has been revoked")

    def is_revoked(self, claims: JsonObject) -> bool:
        query = (
            "SELECT 1 FROM handle_revocations"
            " WHERE account = ? AND subject IN (?, ?, ?) AND until_ms > ?"
        )
        subjects = self.subjects(claims).values()
        account, now = claims["for"]["account"], self.clock.now_ms()
        return bool(self.database.value(query, account, *subjects, now))

    def is_withdrawn(self, cursor: str) -> bool:
        return self.is_revoked(self.verify(cursor))

    def subjects(self, claims: JsonObject) -> dict[str, str | None]:
        """By the scope of a revocation, that which the cursor shares with all that it covers."""
        return {
            "this_cursor": claims["handle"],
            "same_session": claims.get("session"),
            "same_device": claims["for"]["device"],
        }

    async def revoke(self, request: Request) -> Answer:
        require_valid(self.registry.operations[Op.REVOKE_CURSOR].request, request.body)
        claims, caller = self.verify(request.body["cursor"]), request.caller
        scope = request.body.get("revoke_scope", "this_cursor")
        self.check_target(claims, caller)
        if scope == "same_session":
            self.check_session(claims, caller)
        until_ms = self.earlier(claims["handle"], scope) or self.note_revocation(claims, scope)
        return Answer({"revoked": True, "expires_at": timestamp(until_ms)})

    def check_target(self, claims: JsonObject, caller: Device) -> None:
        self.check_expiry(claims)
        self.check_owner(claims["for"], caller)

    def check_session(self, claims: JsonObject, caller: Device) -> None:
        if claims["session"] != caller.session:
            raise Refusal("cursor_integrity_invalid", "the cursor is another session's")

    def earlier(self, handle: str, scope: str) -> int | None:
        query = "SELECT until_ms FROM handle_revocations WHERE handle = ? AND scope = ?"
        until_ms: int | None = self.database.value(query, handle, scope)
        return until_ms

    def note_revocation(self, claims: JsonObject, scope: str) -> int:
        until_ms, subject = self.lasts_until_ms(claims, scope), self.subjects(claims)[scope]
        row = (claims["handle"], scope, claims["for"]["account"], subject, until_ms)
        self.database.execute("REPLACE INTO handle_revocations VALUES (?, ?, ?, ?, ?)", row)
        return until_ms

    def lasts_until_ms(self, claims: JsonObject, scope: str) -> int:
        whole_group = scope != "this_cursor"
        return self.clock.now_ms() + LONGEST_TTL_MS if whole_group else int(claims["until"])

    def collect(self, account: str, as_of_ms: int) -> None:
        """Each handle is kept until the expiry that its cursor names, whatever else is old."""
        self.forget(account, min(as_of_ms, self.clock.now_ms()))

    def forget(self, account: str, as_of_ms: int) -> None:
        for table, end in (("cursor_handles", "expires_ms"), ("handle_revocations", "until_ms")):
            query = f"DELETE FROM {table} WHERE account = ? AND {end} <= ?"
            self.database.execute(query, (account, as_of_ms))
