"""An Agent: its DID, its control Realm, and what its controller signs to make it."""

import secrets
from dataclasses import dataclass
from typing import Self

from stationcheck.arkret.protocol import ids, webvh
from stationcheck.arkret.protocol.canonical import digest_of
from stationcheck.arkret.protocol.encoding import now_ms
from stationcheck.arkret.protocol.events import REALM_CREATE, sign_event
from stationcheck.arkret.protocol.ids import new_id
from stationcheck.arkret.protocol.signing import ALGORITHM, SigningKey
from stationcheck.jsondata import JsonObject
from stationcheck.provisioning.devices import Device
from stationcheck.provisioning.genesis import control_genesis
from stationcheck.provisioning.identity import Identity, StationFacts, statement

OPERATIONS = (
    "ak.self.device_messages.read.list.v1",
    "ak.self.device_messages.command.ack.v1",
    "ak.self.device_messages.command.send.v1",
    "ak.self.actor_private_events.command.submit.v1",
)
SCOPE = {
    "actions": list(OPERATIONS),
    "resources": [{"kind": "operation", "operation": each} for each in OPERATIONS],
}

_PURPOSES = (
    "agent_control_authoring",
    "principal_control_realm_bootstrap",
    "principal_control_realm_recovery",
)
_BACKDATED_MS = 5_000  # its second entry must be later by whole seconds, and not in the future


@dataclass
class Agent:
    identity: Identity
    account_id: JsonObject
    controller_id: JsonObject
    control_realm_id: str = ""

    @classmethod
    def new(cls, station: StationFacts, controller: Device) -> Self:
        endpoint = {"controller_did": controller.principal_id, "purposes": list(_PURPOSES)}
        service = ("managed-controller", "ArkretManagedPrincipalController", endpoint)
        identity = Identity.new(station, now_ms() - _BACKDATED_MS, service)
        account_id = {"principal_id": identity.principal_id, "station_id": station.service_id}
        return cls(identity, account_id, controller.account_id)

    @property
    def id(self) -> str:
        return self.identity.principal_id

    @property
    def delegation(self) -> str:
        return f"{self.identity.did}#managed-controller"

    @property
    def parties(self) -> JsonObject:
        return {"agent_id": self.id, "controller_principal_id": self.controller_id["principal_id"]}

    @property
    def scope_digest(self) -> str:
        kind = "ak.agent.requested_scope_commitment.v1"
        return digest_of(self.parties | {"kind": kind, "requested_scope": SCOPE})

    def event(
        self, controller: Device, kind: str, scope: JsonObject, payload: JsonObject
    ) -> JsonObject:
        """The Agent's, but signed by its controller."""
        content = controller.content(kind, scope, payload, controller.next_time()) | {
            "actor_id": ids.account_actor(self.account_id),
            "executed_by": controller.actor,
            "authorization_ref": self.delegation,
        }
        return sign_event(content, controller.signing_key, controller.verification_method)

    def genesis(self, station: StationFacts, controller: Device) -> JsonObject:
        payload = {"object": control_genesis(station, self.identity) | {"purpose": "agent_control"}}
        event = self.event(controller, REALM_CREATE, {"kind": "realm_genesis"}, payload)
        self.control_realm_id = ids.renamed("realm", event["event_id"])
        return event

    def provision(self, controller: Device, slug: str) -> JsonObject:
        at = controller.next_time()
        payload = self.parties | {
            "schema": "ak.schema.agent_provision.v1",
            "principal_control_realm_id": self.control_realm_id,
            "controller_authorization_ref": self.delegation,
            "agent_slug": slug,
            "accountability_scope": "agent_operator",
            "requested_scope_digest": self.scope_digest,
            "selector_visibility": "private",
            "created_at": at,
        }
        realm = ids.stream_ref(controller.control_realm_id)
        return controller.event("ak.agent.provision", realm, payload, at)

    def binding_operation(self) -> JsonObject:
        """The second entry of its log, which names its control Realm."""
        identity = self.identity
        endpoint = {
            "realm_id": self.control_realm_id,
            "controller_did": self.controller_id["principal_id"],
            "authorization_ref": self.delegation,
            "requested_scope_digest": self.scope_digest,
        }
        service = {
            "id": f"{identity.did}#arkret-principal-control-realm",
            "type": "ArkretPrincipalControlRealm",
            "serviceEndpoint": endpoint,
        }
        state = identity.entry["state"]
        state = state | {"service": [*state["service"], service]}
        after = SigningKey.generate().public
        entry = webvh.successor(identity.entry, state, identity.next_root, after, now_ms() - 1000)
        return identity.operation | {"seq": 2, "operation": entry}


def recovery_policy(station: StationFacts, device: Device) -> JsonObject:
    """The Event of a policy that lets the DID's root recover. A controller must have one."""
    at = device.next_time()
    policy = {
        "schema": "ak.schema.recovery_policy.v1",
        "policy_id": new_id("policy"),
        "account_id": device.account_id,
        "version": 1,
        "supersedes_id": None,
        "trust_domain": station.trust_domain,
        "issued_at": at,
        "methods": [{"kind": "did_root"}],
    }
    policy["auth_data"] = {
        "verification_method": device.verification_method,
        "signature_algorithm": ALGORITHM,
        "signature": statement(
            device.signing_key, "ak.identity.recovery_policy.signature.v1", policy
        ),
    }
    payload = {"policy_id": policy["policy_id"], "value": policy}
    return device.event("ak.policy.set", ids.stream_ref(device.control_realm_id), payload, at)


def new_slug() -> str:
    return f"agent-{secrets.token_hex(4)}"
