"""Approves an Agent's runtime. A notification only says where to look (Client Sync §3.1)."""

from dataclasses import dataclass

from stationcheck.arkret.other_chapters import AGENT_KEY_AUTHORIZE, PAIR_AGENT_KEY, READ_AGENT
from stationcheck.arkret.protocol.canonical import digest_of
from stationcheck.arkret.protocol.encoding import now_ms, timestamp
from stationcheck.arkret.protocol.events import detached_jws, sign_event
from stationcheck.arkret.protocol.ids import account_actor, stream_ref
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.jsondata import JsonObject, present
from stationcheck.suites.client.reference.failures import demand, readable
from stationcheck.suites.client.reference.store import Store
from stationcheck.suites.client.reference.wire import Wire

_DISCLOSURE_MS = 240_000


@dataclass
class RuntimeApprovals:
    store: Store
    wire: Wire

    def approve(self, notified: JsonObject) -> bool:
        """The request is kept, as only its exact repetition tells how it has ended."""
        name = f"approval {notified['approval_request_id']}"
        if (request := self.store.note(name)) is None:
            with readable("an Agent's view"):
                self.store.set_note(name, request := self.request(self.key_state(notified)))
        event_id = request["authorize_event"]["event"]["event_id"]
        outcome = self.wire.call_route(PAIR_AGENT_KEY, body=request, idempotency_key=event_id)
        demand(outcome.get("authorize_event_ref") == event_id, "an outcome is of another Event")
        return self.is_committed(outcome)

    def is_committed(self, outcome: JsonObject) -> bool:
        demand(outcome.get("activation_state") != "cancelled", "the approval has been cancelled")
        return outcome.get("activation_state") == "active"

    def key_state(self, notified: JsonObject) -> JsonObject:
        state = self.read(notified["agent_id"])
        is_pending = state.get("approval_request_id") == notified["approval_request_id"]
        demand(is_pending, "the Station no longer has that request")
        return state

    def read(self, agent_id: str) -> JsonObject:
        state: JsonObject = self.wire.call_route(READ_AGENT, agent_id)["key_state"]
        demand(state["agent_id"] == agent_id, "a view is of another Agent")
        return state

    def request(self, state: JsonObject) -> JsonObject:
        identity, realm_id = self.wire.identity, state["principal_control_realm_id"]
        content = {
            "kind": AGENT_KEY_AUTHORIZE,
            "realm_id": realm_id,
            "scope_ref": stream_ref(realm_id),
            "actor_id": account_actor(identity.account_id | {"principal_id": state["agent_id"]}),
            "executed_by": identity.actor,
            "authorization_ref": state["controller_authorization_ref"],
            "created_at": timestamp(now_ms()),
            "payload": self._authorization(state),
        }
        return _named(state) | {
            "requested_scope_disclosure": self._disclosure(state),
            "authorize_event": {"event": self.sign(content)},
        }

    def sign(self, content: JsonObject) -> JsonObject:
        identity = self.wire.identity
        return sign_event(content, SigningKey(identity.signing_key), identity.verification_method)

    def _parties(self, state: JsonObject) -> JsonObject:
        controller = self.wire.identity.account_id["principal_id"]
        return {"agent_id": state["agent_id"], "controller_principal_id": controller}

    def _authorization(self, state: JsonObject) -> JsonObject:
        account, offer = self.wire.identity.account_id, state["pending_runtime_key_request"]
        bound = {
            "kind": "ak.agent.key_pairing_request_binding.v1",
            "operation_id": PAIR_AGENT_KEY.operation,
            "expires_at": state["pairing_expires_at"],
            "audience_id": account["station_id"],
            "runtime_key_binding_digest": offer["runtime_key_binding_digest"],
        }
        replaced = [
            {name: each[name] for name in ("key_id", "authorized_event_ref")}
            for each in state.get("active_authorizations", ())
        ]
        return present(
            agent_id=state["agent_id"],
            key_id=offer["verification_method"],
            verification_method=offer["verification_method"],
            public_key=offer["public_key"],
            runtime_attestation=offer.get("runtime_attestation"),
            accountable_principal_id=account["principal_id"],
            agent_key_scope=state["requested_scope"],
            audience=[account["station_id"]],
            issued_at=timestamp(now_ms()),
            supersedes=replaced or None,
            approval_evidence={
                "kind": "pairing_request",
                "request_canonical_digest": digest_of(bound | self._parties(state) | _named(state)),
                "pairing_request_id": state["pairing_request_id"],
                "approved_by": account["principal_id"],
            },
        )

    def _disclosure(self, state: JsonObject) -> JsonObject:
        identity, at_ms = self.wire.identity, now_ms()
        bound = self._parties(state) | {
            "verifier_id": identity.account_id["station_id"],
            "audience": PAIR_AGENT_KEY.operation,
            "challenge": state["pairing_request_id"],
        }
        disclosure = bound | {
            "schema": "ak.schema.agent_requested_scope_disclosure.v1",
            "request_id": f"ak:request:{state['pairing_request_id'].rpartition(':')[2]}",
            "requested_scope": state["requested_scope"],
            "issued_at": timestamp(at_ms),
            "expires_at": timestamp(at_ms + _DISCLOSURE_MS),
        }
        proof = {
            "verification_method": identity.verification_method,
            "payload_digest": digest_of(disclosure),
            "created_at": timestamp(at_ms),
        }
        signed = bound | proof | {"context": "ak.agent_requested_scope_disclosure_proof.v1"}
        jws = detached_jws(SigningKey(identity.signing_key), signed)
        return disclosure | {"proofs": [proof | {"kind": "detached_jws", "jws": jws}]}


def _named(state: JsonObject) -> JsonObject:
    return {name: state[name] for name in ("pairing_request_id", "approval_request_id")}
