"""What gives an Agent a runtime: the runtime's proof of its key, and the controller's approval."""

from dataclasses import dataclass

from stationcheck.arkret.protocol import ids
from stationcheck.arkret.protocol.canonical import digest_of, encode
from stationcheck.arkret.protocol.encoding import b64u, digest, from_timestamp, now_ms, timestamp
from stationcheck.arkret.protocol.events import detached_jws
from stationcheck.arkret.protocol.signing import ALGORITHM
from stationcheck.jsondata import JsonObject
from stationcheck.provisioning.agents import SCOPE, Agent
from stationcheck.provisioning.devices import Device

APPROVE = "ak.gate.account.command.pair_agent_key.v1"

_LIFETIME_MS = 240_000


@dataclass(frozen=True)
class Pairing:
    agent: Agent
    request_id: str
    code: str
    expires_at: str

    @property
    def token(self) -> str:
        return b64u(encode({"c": self.code, "r": self.request_id}))

    @property
    def named(self) -> JsonObject:
        return {"agent_id": self.agent.id, "pairing_request_id": self.request_id}

    def offer(self, runtime: Device) -> JsonObject:
        ends_ms = min(now_ms() + _LIFETIME_MS, from_timestamp(self.expires_at))
        method = {"verification_method": runtime.verification_method}
        proof = method | {
            "kind": "agent_runtime_key_possession",
            "signature_algorithm": ALGORITHM,
            "challenge": self.request_id,
            "audience_id": runtime.account_id["station_id"],
            "created_at": runtime.next_time(),
            "expires_at": timestamp(ends_ms),
            "runtime_key_binding_digest": self._binding(runtime),
        }
        code = {"pairing_code": self.code}
        signed = encode(proof | code | {"context": "ak.agent_runtime_key_possession_proof.v1"})
        proof |= {
            "transcript_digest": digest(signed),
            "signature": runtime.signing_key.sign(signed),
        }
        return (
            self.named | code | method | {"public_key": _jwk(runtime), "proof_of_possession": proof}
        )

    def approval(
        self, controller: Device, runtime: Device, approval_id: str, replaced: list[Device]
    ) -> JsonObject:
        station_id, agent = runtime.account_id["station_id"], self.agent
        named = {"pairing_request_id": self.request_id, "approval_request_id": approval_id}
        request = (
            agent.parties
            | named
            | {
                "kind": "ak.agent.key_pairing_request_binding.v1",
                "operation_id": APPROVE,
                "expires_at": self.expires_at,
                "audience_id": station_id,
                "runtime_key_binding_digest": self._binding(runtime),
            }
        )
        payload: JsonObject = {
            "agent_id": agent.id,
            "key_id": runtime.verification_method,
            "verification_method": runtime.verification_method,
            "public_key": _jwk(runtime),
            "accountable_principal_id": controller.principal_id,
            "agent_key_scope": SCOPE,
            "audience": [station_id],
            "issued_at": timestamp(now_ms()),
            "approval_evidence": {
                "kind": "pairing_request",
                "request_canonical_digest": digest_of(request),
                "pairing_request_id": self.request_id,
                "approved_by": controller.principal_id,
            },
        }
        if replaced:
            payload["supersedes"] = [
                {
                    "key_id": each.verification_method,
                    "authorized_event_ref": each.authorization_event_id,
                }
                for each in replaced
            ]
        realm = ids.stream_ref(agent.control_realm_id)
        event = agent.event(controller, "ak.agent.key.authorize", realm, payload)
        runtime.authorization_event_id = event["event_id"]
        disclosure = self._disclosure(controller)
        return named | {
            "requested_scope_disclosure": disclosure,
            "authorize_event": {"event": event},
        }

    def _binding(self, runtime: Device) -> str:
        bound = self.named | {
            "kind": "ak.agent.runtime_key_binding.v1",
            "verification_method": runtime.verification_method,
            "public_key_digest": digest(runtime.signing_key.public),
            "attestation_digest": digest_of(None),
        }
        return digest_of(bound)

    def _disclosure(self, controller: Device) -> JsonObject:
        # It may not be ahead of the Station's clock. In what the proof signs, the SDK would drop
        # milliseconds that are zero.
        at_ms = (now_ms() - 2_000) | 1
        bound = self.agent.parties | {
            "verifier_id": controller.account_id["station_id"],
            "audience": APPROVE,
            "challenge": self.request_id,
        }
        disclosure = bound | {
            "schema": "ak.schema.agent_requested_scope_disclosure.v1",
            "request_id": f"ak:request:{self.request_id.rpartition(':')[2]}",
            "requested_scope": SCOPE,
            "issued_at": timestamp(at_ms),
            "expires_at": timestamp(at_ms + _LIFETIME_MS),
        }
        proof = {
            "verification_method": controller.verification_method,
            "payload_digest": digest_of(disclosure),
            "created_at": timestamp(at_ms),
        }
        context = {"context": "ak.agent_requested_scope_disclosure_proof.v1"}
        jws = detached_jws(controller.signing_key, bound | proof | context)
        return disclosure | {"proofs": [proof | {"kind": "detached_jws", "jws": jws}]}


def _jwk(runtime: Device) -> JsonObject:
    key = b64u(runtime.signing_key.public)
    return {"kty": "OKP", "kid": runtime.verification_method, "algorithm": ALGORITHM, "key": key}
