"""Faults that `scenarios/realms/agent_signers.py` must catch."""

from stationcheck.arkret.protocol.ids import stream_ref
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import Refused
from stationcheck.suites.client.reference.realms.agent_signers import AgentSigners


def _from_history(signers: AgentSigners, realm_id: str, method: str) -> bytes | None:
    events = (
        row["event"] for row in signers.timelines.verified(stream_ref(realm_id)) if "event" in row
    )
    has_signed = any(each["producer_proof"]["verification_method"] == method for each in events)
    return signers.rows.authority.keyring.public_key_of(method) if has_signed else None


@mutant(breaks="CS-3.2-2")
class SignerOfLastResort(AgentSigners):
    """Where the Station has no key for an Agent, takes the one that signed its earlier Events."""

    def current_key(self, realm_id: str, account_id: JsonObject, method: str) -> bytes | None:
        found = super().current_key(realm_id, account_id, method)
        return found or _from_history(self, realm_id, method)


@mutant(breaks="CS-3.2-2")
class SignerDuringOutage(AgentSigners):
    """While the Station refuses to answer, goes by an Agent's earlier Events."""

    def current_key(self, realm_id: str, account_id: JsonObject, method: str) -> bytes | None:
        try:
            return super().current_key(realm_id, account_id, method)
        except Refused:
            return _from_history(self, realm_id, method)
