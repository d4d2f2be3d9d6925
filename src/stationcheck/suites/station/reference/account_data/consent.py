"""Consent requests: the one public action that makes this Station write a key itself."""

from dataclasses import dataclass

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import DAY_MS, digest
from stationcheck.arkret.protocol.ids import account_actor
from stationcheck.arkret.registry import Op, Registry
from stationcheck.suites.station.reference.account_data.records import Write
from stationcheck.suites.station.reference.account_data.registers import Registers
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.clock import Clock
from stationcheck.suites.station.reference.messages import Answer, Device, Request, require_valid
from stationcheck.suites.station.reference.routing import serves

_KEY = "ak.account.holder_quarantine"
_MAX_ENTRIES = 200
_LIFETIME_MS = 30 * DAY_MS


@dataclass
class Consent:
    registry: Registry
    clock: Clock
    accounts: Accounts
    registers: Registers

    @serves(Op.REQUEST_CONSENT)
    async def request(self, request: Request) -> Answer:
        """The answer is always the same, so that it tells nothing about the holder."""
        require_valid(self.registry.operations[Op.REQUEST_CONSENT].request, request.body)
        if holder := self.accounts.find(request.body["holder_account_id"]):
            self.quarantine(holder, request.caller, request.body["consent_scope"])
        return Answer({"accepted_for_processing": True})

    def quarantine(self, holder: str, peer: Device, scope: str) -> None:
        current, now = self.registers.read(holder, _KEY), self.clock.timestamp()
        entries = current.content["quarantine_entries"] if current.live else []
        entries = [entry for entry in entries if entry["expires_at"] > now]
        asked = {(entry["source_peer_principal_id"], entry["consent_scope"]) for entry in entries}
        if (peer.account, scope) in asked:
            return
        entry = {
            "account_id": self.accounts.account_id(holder),
            "source_peer_principal_id": peer.account,
            "source_peer_actor_id": account_actor(peer.account_id),
            "source_id": self.accounts.station_id,
            "surface_kind": "consent_request",
            "consent_scope": scope,
            "received_at": now,
            "expires_at": self.clock.timestamp(later_by_ms=_LIFETIME_MS),
        }
        entries.append(entry | {"entry_digest": digest(encode(entry))})
        value = {
            "schema": "ak.schema.holder_quarantine.v1",
            "updated_at": now,
            "quarantine_entries": entries[-_MAX_ENTRIES:],
        }
        self.registers.write(Write(holder, _KEY, current.revision, value, False, now))
