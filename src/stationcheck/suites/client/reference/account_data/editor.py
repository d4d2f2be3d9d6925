"""Writes by compare-and-set, merging on the plaintext after each conflict (Account Data §5.2)."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any, ClassVar, Final

from stationcheck.arkret.protocol.events import ACCOUNT_DATA_SET
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.account_data.revisions import Entry, Registers
from stationcheck.suites.client.reference.failures import ClientError, Refused, demand
from stationcheck.suites.client.reference.wire import Wire


class _Marker(Enum):
    DELETE = "delete"


DELETE: Final = _Marker.DELETE

Change = Callable[[Any], Any]
"""From a key's value, or None if it has none, to its next value or DELETE."""

_CONFLICT_DETAILS = ("account_data_key", "current_revision", "current_entry")


@dataclass
class Editor:
    wire: Wire
    registers: Registers

    most_attempts: ClassVar[int] = 50

    def edit(self, key: str, change: Change) -> int:
        """Returns the revision that the Station accepted."""
        base = self.starting_point(key)
        for _ in range(self.most_attempts):
            try:
                return self.write(base, change(self.registers.value_of(base)))
            except Refused as refusal:
                if refusal.code != "cas_conflict":
                    raise
                base = self.after_conflict(base, refusal)
        raise ClientError(f"{key} changed under each of {self.most_attempts} attempts")

    def starting_point(self, key: str) -> Entry:
        return self.registers.entry(key)

    def after_conflict(self, stale: Entry, refusal: Refused) -> Entry:
        return self.current_in(stale.key, refusal)

    def write(self, base: Entry, value: Any) -> int:
        if value is None:  # as from `lambda value: value.update(...)`
            raise ClientError(f"the change of {base.key} gave None: return a value, or DELETE")
        payload = {"key": base.key, "expected_server_revision": base.revision}
        realm_id = self.wire.identity.control_realm_id
        event = self.wire.event(ACCOUNT_DATA_SET, realm_id, payload | self.carrying(base, value))
        op = Op.DELETE if value is DELETE else Op.REPLACE
        self.wire.call(op, key=base.key, body={"set_event": {"event": event}})
        return self.keep(Entry.of_event(event)).revision

    def carrying(self, base: Entry, value: Any) -> JsonObject:
        if value is DELETE:
            return {"tombstone": True}
        return {"encrypted_payload": self.registers.vault.seal(base.key, value)}

    def fetch(self, key: str) -> Entry:
        """The register as the Station has it now."""
        try:
            return self.keep(Entry.of(self.wire.call(Op.GET, key=key) | {"account_data_key": key}))
        except Refused as refusal:
            if refusal.code != "not_found":
                raise
            return self.current_in(key, refusal)

    def current_in(self, key: str, refusal: Refused) -> Entry:
        details = {n: value for n, value in refusal.details.items() if n in _CONFLICT_DETAILS}
        violation = self.wire.registry.conflict_details.violation(details)
        demand(not violation, f"the details of {refusal.code} are malformed: {violation}")
        content = details.get("current_entry", {}).get("content")
        return self.keep(Entry(key, details["current_revision"], content))

    def keep(self, entry: Entry) -> Entry:
        with self.registers.store.transaction():
            self.registers.apply(entry)
        return entry
