"""An Agent's provisioning: its allocation, its control Realm, and the binding in its DID."""

import secrets

from stationcheck.arkret.protocol.canonical import digest_of
from stationcheck.arkret.protocol.encoding import HOUR_MS
from stationcheck.arkret.protocol.ids import account_actor, core_id, renamed, stream_ref
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Answer, Device, Kind, Request
from stationcheck.suites.station.variations.coland import dids
from stationcheck.suites.station.variations.coland.bootstrap import parse_creation
from stationcheck.suites.station.variations.coland.checks import (
    DID,
    UUID7,
    agreeing,
    closed,
    demand,
    matching,
    need,
    refusing,
    submitted_event,
)
from stationcheck.suites.station.variations.coland.control import Unit
from stationcheck.suites.station.variations.coland.identity import resolution
from stationcheck.suites.station.variations.coland.settings import read_settings

_SHARED = "phase operation_id idempotency_key did slug requested_scope"
_COMMIT = "agent_id principal_control_realm_id allocation_handle provision_event"
_PAYLOAD = (
    "schema agent_id controller_principal_id principal_control_realm_id agent_slug created_at"
    " controller_authorization_ref accountability_scope requested_scope_digest selector_visibility"
)
_PURPOSES = [
    "agent_control_authoring",
    "principal_control_realm_bootstrap",
    "principal_control_realm_recovery",
]
_PAIRING_MS, _MAX_PAIRING_MS = 15 * 60_000, 12 * HOUR_MS


def parse_scope(given: object) -> JsonObject:
    scope = closed(given, "actions resources", "constraints")
    need(all(isinstance(each, list) for each in scope.values()), "a scope holds lists")
    need(scope["actions"] and all(each.strip() for each in scope["actions"]), "an action is empty")
    plain = all(each["kind"] == "operation" for each in scope["resources"])
    demand(plain, "not_implemented", "the stand-in's scopes name operations only")
    return scope


def check_lifetime(body: JsonObject) -> None:
    asked = body.get("pairing_ttl_ms")
    need(asked is None or (type(asked) is int and asked >= 0), "pairing_ttl_ms is malformed")


class Agents(Unit):
    def provision(self, request: Request) -> Answer:
        with refusing("schema_violation"):
            further = {"prepare": "controller_station_id", "commit": _COMMIT}[request.body["phase"]]
            body = closed(request.body, f"{_SHARED} {further}", "pairing_ttl_ms")
            matching(body, DID, "did")
            matching(body, f"ak:operation:{UUID7}", "operation_id")
            matching(body, ".+", "idempotency_key principal_control_realm_id")
            parse_scope(body["requested_scope"])
            check_lifetime(body)
        key = (request.caller.account, body["operation_id"], body["idempotency_key"])
        allocation = self.facts.get("allocation", *key)
        if allocation and allocation["until"] <= self.clock.now_ms():
            allocation = None
        with self.database.transaction():
            if body["phase"] == "commit":
                demand(allocation, "failed_precondition", "nothing is prepared under these ids")
                return self._commit(body, allocation, request.caller)
            if not allocation:
                allocation = self._prepare(body, request.caller)
                self.facts.put("allocation", *key, value=allocation)
        demand(allocation["request"] == body, "conflict", "these ids were used for another request")
        return Answer(allocation["outcome"])

    def found(self, body: JsonObject, event: JsonObject, caller: Device) -> JsonObject:
        """The genesis of the Agent's control Realm, which its controller executes."""
        demand("approval_signatures" not in body, "schema_violation", "send no approvals")
        demand(
            event.get("executed_by") == account_actor(caller.account_id),
            "conflict",
            "the session's account must execute the genesis",
        )
        with refusing("schema_violation"):
            genesis = parse_creation(event, "agent_control", "initial_resolution")
            agreeing(genesis, security_class="high_assurance", initial_history_access="since_join")
            need(
                not event.get("semantic_refs") and "applet_id" not in event,
                "the genesis refers to nothing",
            )
            agent_id = event["actor_id"]["account_id"]["principal_id"]
        self.signer(event, caller.account)
        if commit := self.governance.chains.commit_of(event["event_id"]):
            return {"status": "duplicate", "commit": commit}
        agent, realm_id = self.facts.get("agent", agent_id), renamed("realm", event["event_id"])
        demand(
            agent and agent["controller"] == caller.account,
            "failed_precondition",
            "the account has provisioned no such Agent",
        )
        with refusing("failed_precondition"):
            agreeing(
                genesis,
                trust_domain=read_settings().trust_domain or genesis["trust_domain"],
                initial_resolution=agent["initial_resolution"],
                governance_station_id=self.accounts.station_id,
            )
            agreeing(
                event,
                actor_id=account_actor(self.accounts.account_id(agent_id)),
                authorization_ref=agent["controller_authorization_ref"],
            )
            need(realm_id == agent["principal_control_realm_id"], "another Realm was declared")
            need(not self.accounts.find(self.accounts.account_id(agent_id)), "the account exists")
        with self.database.transaction():
            row = (agent_id, agent["did"], realm_id, Kind.AGENT, caller.account)
            self.database.execute("INSERT INTO accounts VALUES (?, ?, ?, ?, ?)", row)
            self.database.execute(
                "INSERT INTO realms VALUES (?, ?)", (realm_id, genesis["initial_history_access"])
            )
            self.governance.chains.open(stream_ref(realm_id), agent_id)
            return {
                "status": "committed",
                "commit": self.governance.chains.append(stream_ref(realm_id), event, None),
            }

    def open_pairing(self, agent: JsonObject, body: JsonObject) -> JsonObject:
        """It replaces any earlier one."""
        asked = body.get("pairing_ttl_ms")
        handle = {
            "pairing_request_id": f"agent_pairing_request:{self.new_uuid()}",
            "pairing_code": f"{secrets.randbelow(10**8):08}",
            "expires_at": self.clock.timestamp(
                min(_PAIRING_MS if asked is None else asked, _MAX_PAIRING_MS)
            ),
        }
        agent["pairing"] = dict(handle)
        self.facts.put("pairing", handle["pairing_request_id"], value=agent["agent_id"])
        self.save(agent)
        return handle

    def save(self, agent: JsonObject) -> None:
        self.facts.put("agent", agent["agent_id"], value=agent)

    def _prepare(self, body: JsonObject, caller: Device) -> JsonObject:
        did = body["did"]
        with refusing("param_invalid"):
            matching(body, r"[^\s\x00-\x1f\x7f:@/#?\\]{1,64}", "slug")
            need(body["slug"] == body["slug"].lower(), "slug must be in lower case")
        has_policy = self.facts.get("policy", caller.account)
        demand(
            has_policy and body["controller_station_id"] == self.accounts.station_id,
            "failed_precondition",
            "the controller has no recovery policy on that Station",
        )
        self._demand_free_slug(body, caller)
        log = dids.log_of(self.facts, did)
        demand(
            len(log) == 1, "failed_precondition", "the DID must have its first entry, and no other"
        )
        with refusing("schema_violation"):
            _check_document(log[0]["state"], caller.account, [])
        outcome = {
            "status": "awaiting_controller_event",
            "agent_id": core_id(did),
            "did": did,
            "initial_resolution": resolution(log[0]),
            "controller_realm_id": caller.control_realm_id,
            "allocation_handle": secrets.token_hex(32),
            "controller_authorization_ref": f"{did}#managed-controller",
        }
        return {"request": body, "outcome": outcome, "until": self.clock.now_ms() + 24 * HOUR_MS}

    def _commit(self, body: JsonObject, allocation: JsonObject, caller: Device) -> Answer:
        given, asked = allocation["outcome"], allocation["request"]
        with refusing("failed_precondition"):
            agreeing(
                body,
                **{
                    name: asked.get(name)
                    for name in ("did", "slug", "requested_scope", "pairing_ttl_ms")
                },
                **{name: given[name] for name in ("agent_id", "allocation_handle")},
            )
        agent_id, realm_id = body["agent_id"], body["principal_control_realm_id"]
        about = {
            name: given[name]
            for name in ("agent_id", "did", "initial_resolution", "controller_authorization_ref")
        } | {"principal_control_realm_id": realm_id}
        event = self._provision_event(body, about, caller)
        agent = self.facts.get("agent", agent_id) or self._declare(body, about, event, caller)
        demand(
            agent["controller"] == caller.account,
            "failed_precondition",
            "the Agent is another's",
            "agent_provisioning_already_declared",
        )
        demand(agent["request"] == digest_of(body), "conflict", "the Agent came by another request")
        if "outcome" not in agent:
            waiting = about | {"allocation_handle": body["allocation_handle"]}
            if not self.accounts.find(self.accounts.account_id(agent_id)):
                return Answer(waiting | {"status": "awaiting_pcr_genesis"})
            if not self._is_bound(agent):
                return Answer(waiting | {"status": "awaiting_did_binding"})
            agent["outcome"] = about | {"status": "complete"} | self.open_pairing(agent, body)
            self.save(agent)
        return Answer(agent["outcome"], 201)

    def _provision_event(self, body: JsonObject, about: JsonObject, caller: Device) -> JsonObject:
        named = {"agent_id": body["agent_id"], "controller_principal_id": caller.account}
        scope = {
            "kind": "ak.agent.requested_scope_commitment.v1",
            "requested_scope": body["requested_scope"],
        }
        with refusing("param_invalid"):
            event = submitted_event(self.registry, body["provision_event"])
            agreeing(
                event,
                kind="ak.agent.provision",
                actor_id=account_actor(caller.account_id),
                scope_ref=stream_ref(caller.control_realm_id),
                executed_by=None,
            )
            agreeing(
                closed(event["payload"], _PAYLOAD),
                **named,
                schema="ak.schema.agent_provision.v1",
                principal_control_realm_id=about["principal_control_realm_id"],
                controller_authorization_ref=about["controller_authorization_ref"],
                agent_slug=body["slug"],
                accountability_scope="agent_operator",
                requested_scope_digest=digest_of(named | scope),
                created_at=event["created_at"],
            )
        return event

    def _declare(
        self, body: JsonObject, about: JsonObject, event: JsonObject, caller: Device
    ) -> JsonObject:
        self._demand_free_slug(body, caller)
        demand(
            "approval_signatures" not in body["provision_event"],
            "schema_violation",
            "send no approvals",
        )
        self.signer(event, caller.account)
        realm_id = about["principal_control_realm_id"]
        demand(
            not self.facts.get("declared", realm_id),
            "failed_precondition",
            "the Realm is another Agent's",
            "agent_pcr_genesis_declaration_conflict",
        )
        self.append(event)
        agent = about | {
            "controller": caller.account,
            "requested_scope": body["requested_scope"],
            "requested_scope_digest": event["payload"]["requested_scope_digest"],
            "request": digest_of(body),
        }
        self.facts.put("declared", realm_id, value=True)
        self.facts.put("slug", caller.account, body["slug"], value=True)
        self.save(agent)
        return agent

    def _demand_free_slug(self, body: JsonObject, caller: Device) -> None:
        demand(
            not self.facts.get("slug", caller.account, body["slug"]),
            "param_invalid",
            "the slug is in use",
        )

    def _is_bound(self, agent: JsonObject) -> bool:
        _, *later = dids.log_of(self.facts, agent["did"])
        if not later:
            return False
        demand(len(later) == 1, "failed_precondition", "the binding must be the log's second entry")
        binding = {
            "id": f"{agent['did']}#arkret-principal-control-realm",
            "type": "ArkretPrincipalControlRealm",
            "serviceEndpoint": {
                "realm_id": agent["principal_control_realm_id"],
                "controller_did": agent["controller"],
                "authorization_ref": agent["controller_authorization_ref"],
                "requested_scope_digest": agent["requested_scope_digest"],
            },
        }
        with refusing("schema_violation"):
            _check_document(later[0]["state"], agent["controller"], [binding])
        return True


def _check_document(document: JsonObject, controller: str, further: list[JsonObject]) -> None:
    did = closed(document, "@context id alsoKnownAs service")["id"]
    agreeing(document, **{"@context": ["https://www.w3.org/ns/did/v1"]}, alsoKnownAs=[])
    station, *rest = document["service"]
    agreeing(station, id=f"{did}#coland", type="ArkretStation")
    need(isinstance(station["serviceEndpoint"], str), "the Station's endpoint is no text")
    delegation = {
        "id": f"{did}#managed-controller",
        "type": "ArkretManagedPrincipalController",
        "serviceEndpoint": {"controller_did": controller, "purposes": _PURPOSES},
    }
    need(rest == [delegation, *further], f"the other services should be {[delegation, *further]}")
