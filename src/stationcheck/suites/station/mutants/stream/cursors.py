"""Faults that `scenarios/stream/cursors.py` must catch."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar

from stationcheck.arkret.editions import OPAQUE_CURSORS
from stationcheck.arkret.official.ids import CURSOR_BINDING
from stationcheck.arkret.protocol.cursor_form import PREFIX
from stationcheck.arkret.protocol.encoding import DAY_MS
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.deliveries.inbox import Inbox
from stationcheck.suites.station.reference.messages import Answer, Device, Refusal, Request
from stationcheck.suites.station.reference.stream.cursors import Cursors, Scope
from stationcheck.suites.station.reference.stream.handle_cursors import HandleCursors
from stationcheck.suites.station.reference.stream.subscriptions import Subscription, Subscriptions


def _without_cursor(request: Request) -> Request:
    return replace(request, query={n: value for n, value in request.query.items() if n != "after"})


@mutant(breaks="CS-5.2-9", also=["CS-12.1-3"])
class CursorsLastTenDays(Cursors):
    """Is configured beyond the ceiling of seven days."""

    ttl_ms = 10 * DAY_MS
    editions = OPAQUE_CURSORS


@mutant(breaks="CS-5.2-9", also=["CS-12.1-3", "CS-12.2-4"])
class DayOfGrace(HandleCursors):
    """Honours a cursor for a day after its expiry."""

    def check_expiry(self, claims: JsonObject) -> None:
        super().check_expiry(claims | {"until": claims["until"] + DAY_MS})


@mutant(breaks="CS-11.1-1", also=["CS-4.1-8"])
class FilterDigestOfNamesOnly(Cursors):
    """Binds which conditions a filter has, but not their values."""

    def binding(self, scope: Scope) -> JsonObject:
        return super().binding(replace(scope, filter=dict.fromkeys(scope.filter)))


@mutant(breaks="CS-12-1")
class EventIdResumes(Subscriptions):
    """Still takes an Event id for `after`, as an earlier interface did."""

    def open(self, request: Request) -> Subscription:
        by_event = request.query.get("after", "").startswith("ak:event:")
        return super().open(_without_cursor(request) if by_event else request)


@mutant(breaks="CS-12.1-2")
class CursorBoundToAccountOnly(Cursors):
    """Leaves the device out of a cursor's binding."""

    def binding(self, scope: Scope) -> JsonObject:
        return super().binding(scope) | {"device": scope.caller.id[:3]}


@mutant(breaks="CS-12.1-3")
class QueueCursorsNeverExpire(Cursors):
    """Checks the expiry of stream cursors only."""

    def check_expiry(self, claims: JsonObject) -> None:
        if claims["for"]["op"] == Op.SUBSCRIBE:
            super().check_expiry(claims)


@mutant(breaks="CS-12.1-4", also=["CS-12.1-1", "CS-12-1"])
class BadCursorStartsOver(Subscriptions):
    """Answers a cursor that it cannot verify with a new baseline, as if there were none."""

    def open(self, request: Request) -> Subscription:
        after = request.query.get("after", "")
        forged = after.startswith(PREFIX)
        with suppress(Refusal):
            forged = self.cursors.verify(after)["for"]["op"] is None
        return super().open(_without_cursor(request) if forged else request)


@mutant(breaks="CS-12.1-5", also=["CS-12.1-2"])
class QueueCursorIsJustPosition(Cursors):
    """Supposes that a queue cursor is harmless in any hands, and checks only its operation."""

    def check_binding(self, issued: JsonObject, presented: JsonObject) -> None:
        if not issued["op"] == presented["op"] == Op.LIST_DELIVERIES:
            super().check_binding(issued, presented)


@mutant(breaks="CS-12.1-6")
class ListTakesStreamCursor(Inbox):
    """Reads the queue position out of a stream cursor, to be helpful."""

    def position(self, reader: Device, cursor: str | None) -> int:
        with suppress(Refusal):
            return int(self.cursors.open(cursor or "", Scope(reader, Op.SUBSCRIBE, {}))["queue"])
        return super().position(reader, cursor)


@mutant(breaks="CS-12.2-2")
class MisuseBurnsCursor(Cursors):
    """Revokes a cursor that anyone presents wrongly, so that its owner loses it too."""

    burnt: ClassVar[set[str]] = set()

    def open(self, cursor: str, scope: Scope) -> Any:
        try:
            place = super().open(cursor, scope)
        except Refusal:
            self.burnt.add(cursor)
            raise
        if cursor in self.burnt:
            raise Refusal("cursor_revoked", "the cursor has been misused")
        return place


@mutant(breaks="CS-12.2.1-1")
class RevocationResetsQueue(Cursors):
    """Resets all of a device's sync state with its cursor, the queue included."""

    async def revoke(self, request: Request) -> Answer:
        query = "DELETE FROM deliveries WHERE instr(endpoint, ?)"
        self.database.execute(query, (request.caller.verification_method,))
        return await super().revoke(request)


@mutant(breaks="CS-10.1-7", also=["CS-10.1-3"])
class TokenExpiresWithCursor(Inbox):
    """Honours no token for deliveries that are older than a cursor can be."""

    async def acknowledge(self, request: Request) -> Answer:
        horizon = self.cursors.clock.timestamp(later_by_ms=-self.cursors.ttl_ms)
        for oldest in self.queue.page(request.caller, 0, 1).deliveries:
            if oldest.get("device_message", {}).get("sent_at", horizon) < horizon:
                raise Refusal("param_invalid", "the token has expired")
        return await super().acknowledge(request)


@mutant(breaks=CURSOR_BINDING)
class FilterDigestOfSpelling(Subscriptions):
    """Takes a filter's members in any order, and binds the cursor to that order."""

    def read_filter(self, text: str | None) -> JsonObject:
        with suppress(ValueError):
            if isinstance(loose := json.loads(text or "{}"), dict):
                settled = json.dumps(loose, sort_keys=True, separators=(",", ":"))
                if len(settled) == len(text or "") and settled != text:
                    return super().read_filter(settled) | {"order": " ".join(loose)}
        return super().read_filter(text)
