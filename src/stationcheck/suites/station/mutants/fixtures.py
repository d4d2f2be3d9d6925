"""Faults that only the cases of a checkout's fixtures catch."""

from dataclasses import replace
from typing import Any

from stationcheck.arkret.editions import HANDLE_CURSORS
from stationcheck.arkret.official import ids
from stationcheck.arkret.protocol.events import ACCOUNT_DATA_SET
from stationcheck.arkret.registry import KeyRow
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.station.reference.account_data.key_policy import KeyPolicy
from stationcheck.suites.station.reference.account_data.records import Write
from stationcheck.suites.station.reference.deliveries.outbox import Outbox
from stationcheck.suites.station.reference.drafts.proposals import Proposals
from stationcheck.suites.station.reference.messages import Answer, Device, Refusal, Request
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.scans import Scans
from stationcheck.suites.station.reference.stream.cursors import Cursors, Scope


@mutant(breaks=ids.PRIVATE_VIEW)
class NamespaceIsAKey(KeyPolicy):
    """Takes the bare namespace of private Views for an ordinary key."""

    def row_of(self, key: str) -> KeyRow:
        return super().row_of("ak.push_rules" if key == "ak.views.private" else key)


@mutant(breaks=ids.PRIVATE_VIEW)
class StoresPlaintextViews(KeyPolicy):
    """Stores a private View that comes in plaintext."""

    def check_value(self, row: KeyRow, write: Write) -> None:
        if members(write.content).get("schema") != "ak.schema.view.v1":
            super().check_value(row, write)


@mutant(
    breaks="CS-12.2-3", also=["CS-12.1-3", "CS-12.2-10", "CS-12.2-4", "CS-12.2-7", "CS-12.3.2-3"]
)
class OneErrorForAllCursors(Cursors):
    """Calls every cursor that it cannot use cursor_integrity_invalid."""

    editions = HANDLE_CURSORS

    def open(self, cursor: str, scope: Scope) -> Any:
        try:
            return super().open(cursor, scope)
        except Refusal as refusal:
            if refusal.code == "cursor_revoked":
                raise
            raise Refusal("cursor_integrity_invalid", "the cursor cannot be used") from None


@mutant(breaks=ids.ACTOR_PRIVATE, also=["WIRE-REPLY-SCHEMA"])
class OutcomeHasRevision(Proposals):
    """Answers a proposal as it would a push route, with a revision."""

    async def submit(self, request: Request) -> Answer:
        answer = await super().submit(request)
        return replace(answer, body=answer.body | {"revision": 1})


@mutant(breaks=ids.ACTOR_PRIVATE)
class OtherKindsAreUnsupported(Proposals):
    """Refuses account data on the private operation with the shared operation's error."""

    async def submit(self, request: Request) -> Answer:
        if members(members(request.body).get("event")).get("kind") == ACCOUNT_DATA_SET:
            raise Refusal("unsupported_event_kind", "account data has its own operations")
        return await super().submit(request)


@mutant(breaks=ids.SEND_ADMISSION)
class ExpiryUnchecked(Outbox):
    """Queues a message whose expires_at is past, or too far ahead."""

    def check(self, message: JsonObject) -> None:
        sound = {"expires_at": self.clock.timestamp(later_by_ms=60_000)}
        super().check(message | sound)


@mutant(breaks=ids.SEND_ADMISSION)
class ExpiryBeforeRetry(Outbox):
    """Checks a message's expiry before it looks whether it has queued it already."""

    def deliver(self, sender: Device, recipient: Device, message: JsonObject) -> None:
        self.check(message)
        super().deliver(sender, recipient, message)


@mutant(breaks=ids.SEND_ADMISSION, also=["WIRE-REPLY-SCHEMA"])
class UnknownRowsSayWhy(Outbox):
    """Tells a sender which of its recipients were once devices."""

    def deliver_all(self, sender: Device, messages: JsonObject) -> JsonObject:
        outcome = super().deliver_all(sender, messages)
        for by_device in outcome["unknown_devices"].values():
            for device_id, row in by_device.items():
                query = "SELECT 1 FROM devices WHERE verification_method LIKE ?"
                if self.database.value(query, f"%#{device_id}"):
                    row["reason_code"] = "revoked"
        return outcome


@mutant(breaks=ids.SCAN_RANGE)
class ScanPagesAreShort(Scans):
    """Keeps one row of each page back, to see whether there are more."""

    def page(self, view: View, ahead: range, limit: int) -> JsonObject:
        return super().page(view, ahead, max(limit - 1, 1))
