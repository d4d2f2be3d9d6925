"""The account's Agents, each with a runtime that asks for its controller's approval."""

import secrets
from dataclasses import dataclass, field

from stationcheck.arkret.other_chapters import LIST_AGENTS, PAIR_AGENT_KEY, READ_AGENT
from stationcheck.arkret.protocol.canonical import digest_of
from stationcheck.arkret.protocol.encoding import HOUR_MS, b64u, digest
from stationcheck.arkret.protocol.ids import new_id
from stationcheck.arkret.protocol.signing import ALGORITHM
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.client.actors.scripted_station.calls import Call, Refusal
from stationcheck.suites.client.actors.scripted_station.cast import Cast, Signer, made_up_id, now
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation

AWAITING, ACTIVE, CANCELLED = "awaiting_source_commit", "active", "cancelled"

_SCOPE = {
    "actions": [Op.LIST_DELIVERIES.value],
    "resources": [{"kind": "operation", "operation": Op.LIST_DELIVERIES.value}],
}


def local_id(kind: str) -> str:
    return new_id(kind).removeprefix("ak:")


def event_of(call: Call) -> JsonObject:
    return members(members(members(call.body).get("authorize_event")).get("event"))


@dataclass
class Pairing:
    cast: Cast
    runtime: Signer
    id: str = field(default_factory=lambda: local_id("agent_pairing_request"))
    approval_id: str = field(default_factory=lambda: local_id("agent_runtime_approval"))
    code: str = field(default_factory=lambda: f"{secrets.randbelow(10**8):08}")
    control_realm_id: str = field(default_factory=lambda: made_up_id("realm"))
    requested_at: str = field(default_factory=now)
    expires_at: str = field(default_factory=lambda: now(HOUR_MS))
    state: str = AWAITING
    """The case says when the Commit has come, or that it never will."""
    approval: Call | None = None

    def notification(self, approval_id: str | None = None) -> JsonObject:
        data = {
            "approval_request_id": approval_id or self.approval_id,
            "agent_id": self.runtime.id,
            "requested_at": self.requested_at,
            "expires_at": self.expires_at,
        }
        return {"id": new_id("notification"), "action": "upsert", "data": data}

    @property
    def agent(self) -> JsonObject:
        blockers = {AWAITING: ["runtime_key_missing", "pairing_open"], ACTIVE: []}.get(
            self.state, ["runtime_key_missing"]
        )
        return {
            "agent_id": self.runtime.id,
            "slug": f"agent-{self.code}",
            "lifecycle": "active",
            "readiness": {"state": "not_ready" if blockers else "ready", "blockers": blockers},
            "presence": {"state": "unknown", "expires_at": now(60_000), "refresh_at": now(30_000)},
        }

    @property
    def key_state(self) -> JsonObject:
        lasting = {
            "agent_id": self.runtime.id,
            "controller_account_id": self.cast.phone.account_id,
            "principal_control_realm_id": self.control_realm_id,
            "controller_authorization_ref": f"{self.runtime.did}#managed-controller",
            "requested_scope": _SCOPE,
            "active_authorizations": [],
        }
        if self.state == ACTIVE and self.approval:
            return lasting | self._authorized(event_of(self.approval)["event_id"])
        return lasting | self._pending() if self.state == AWAITING else lasting

    def _pending(self) -> JsonObject:
        runtime, key = self.runtime, self.runtime.key.public
        named = {"pairing_request_id": self.id, "approval_request_id": self.approval_id}
        bound = {
            "agent_id": runtime.id,
            "pairing_request_id": self.id,
            "verification_method": runtime.method,
        }
        digests = {"public_key_digest": digest(key), "attestation_digest": digest_of(None)}
        binding = digest_of(bound | digests | {"kind": "ak.agent.runtime_key_binding.v1"})
        jwk = {"kty": "OKP", "kid": runtime.method, "algorithm": ALGORITHM, "key": b64u(key)}
        offer = {"public_key": jwk, "runtime_key_binding_digest": binding}
        return named | {
            "pairing_code": self.code,
            "pairing_expires_at": self.expires_at,
            "approval_requested_at": self.requested_at,
            "pending_runtime_key_request": named | bound | offer,
        }

    def _authorized(self, event_id: str) -> JsonObject:
        method, source = self.runtime.method, {"authorized_event_ref": event_id}
        return source | {
            "authorized_verification_method": method,
            "authorized_public_key_digest": digest(self.runtime.key.public),
            "active_authorizations": [source | {"key_id": method, "verification_method": method}],
        }


def serve_pairings(station: ScriptedStation) -> list[Pairing]:
    cast = station.cast
    pairings = [Pairing(cast, runtime) for runtime in (cast.agent, cast.second_agent)]

    def read(call: Call) -> JsonObject:
        for each in pairings:
            if each.runtime.id == call.id_in(READ_AGENT):
                return {"agent": each.agent, "key_state": each.key_state}
        raise Refusal("not_found")

    def pair(call: Call) -> JsonObject:
        asked, event_id = members(call.body), event_of(call).get("event_id")
        named = (asked.get("pairing_request_id"), asked.get("approval_request_id"))
        for each in pairings:
            if event_id and named == (each.id, each.approval_id):
                each.approval = each.approval or call
                if event_id == event_of(each.approval)["event_id"]:
                    return {"activation_state": each.state, "authorize_event_ref": event_id}
        raise Refusal("failed_precondition")

    station.offer(LIST_AGENTS, lambda _: {"agents": [p.agent for p in pairings], "has_more": False})
    station.offer(READ_AGENT, read)
    station.offer(PAIR_AGENT_KEY, pair)
    return pairings
