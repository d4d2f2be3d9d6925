"""How an Agent's runtime gets its key: offered, approved, and then activated by a poll."""

from typing import Any

from stationcheck.arkret.protocol.canonical import digest_of
from stationcheck.arkret.protocol.encoding import digest, from_b64u, from_timestamp, sha256
from stationcheck.arkret.protocol.ids import account_actor, stream_ref
from stationcheck.jsondata import JsonObject, parse_json
from stationcheck.suites.station.reference.messages import Answer, Device, Request
from stationcheck.suites.station.variations.coland import runtime_keys
from stationcheck.suites.station.variations.coland.agents import Agents, check_lifetime
from stationcheck.suites.station.variations.coland.checks import (
    agreeing,
    closed,
    demand,
    has_own_id,
    matching,
    need,
    refusing,
    submitted_event,
)

_HANDLE = "pairing_request_id pairing_code agent_id"
_APPROVAL = "pairing_request_id approval_request_id requested_scope_disclosure authorize_event"


class Pairings(Agents):
    def resolve(self, given: Any, base_url: str) -> Answer:
        with refusing("json_invalid"):
            text = closed(given, "pairing_token")["pairing_token"].strip()
        with refusing("not_found"):
            need(22 <= len(text) <= 512, "there is no such pairing")
            token: Any = parse_json(from_b64u(text))
            request_id = token.get("r", token.get("pairing_request_id"))
            code = token.get("c", token.get("pairing_code"))
        agent = self._find(request_id, code)
        demand(self._is_open(agent), "not_found", "there is no such pairing")
        method = f"{agent['did']}#runtime-{sha256(request_id.encode()).hex()}"
        return Answer(
            {
                "arkret_base_url": base_url.rstrip("/"),
                "service_id": self.accounts.station_id,
                "agent_id": agent["agent_id"],
                "pairing_request_id": request_id,
                "pairing_code": code,
                "pairing_expires_at": agent["pairing"]["expires_at"],
                "runtime_identity": {
                    "controller_account_id": self.accounts.account_id(agent["controller"]),
                    "verification_method": method,
                },
            }
        )

    def offer(self, given: Any) -> Answer:
        with refusing("schema_violation"):
            demand(
                "runtime_attestation" not in given,
                "not_implemented",
                "the stand-in has no attested keys",
            )
            body = closed(given, f"{_HANDLE} verification_method public_key proof_of_possession")
            matching(body, ".+", _HANDLE)
        with refusing("param_invalid"):
            runtime_keys.raw_key(body)
        agent = self._find(body["pairing_request_id"], body["pairing_code"], body["agent_id"])
        self._demand_open(agent)
        pairing = agent["pairing"]
        with refusing("param_invalid"):
            binding = runtime_keys.check_possession(
                body, pairing, self.accounts.station_id, self.clock.now_ms()
            )
        demand(
            pairing.setdefault("runtime_key_binding_digest", binding) == binding,
            "conflict",
            "another key awaits approval",
            "agent_runtime_request_conflict",
        )
        pairing.setdefault("approval_request_id", f"agent_runtime_approval:{self.new_uuid()}")
        pairing.setdefault("requested_at", self.clock.timestamp())
        pairing["key"] = {name: body[name] for name in ("verification_method", "public_key")}
        data = {
            name: pairing[name] for name in ("approval_request_id", "requested_at", "expires_at")
        }
        with self.database.transaction():
            self.save(agent)
            self._notify(agent, "upsert", data | {"agent_id": agent["agent_id"]})
        return Answer({"approval_request_id": pairing["approval_request_id"], "status": "active"})

    def approve(self, request: Request) -> Answer:
        with refusing("schema_violation"):
            body = closed(request.body, _APPROVAL)
            event = submitted_event(self.registry, body["authorize_event"])
        event_id = event["event_id"]
        demand(has_own_id(event), "param_invalid", "the id is not that of the Event")
        demand(request.idempotency_key, "param_missing", "send an Idempotency-Key")
        demand(
            request.idempotency_key == event_id,
            "duplicate_conflict",
            "Idempotency-Key is not the Event's id",
        )
        with refusing("param_invalid"):
            payload = runtime_keys.parse_authorization(event)
        agent = self._controlled(payload["agent_id"], request.caller)
        receipt = self.facts.get("approval", event_id)
        demand(
            receipt in (None, digest_of(body)),
            "duplicate_conflict",
            "the Event came with another request",
        )
        self._activate(agent)
        if receipt and self.accounts.device(payload["verification_method"]):
            return Answer({"activation_state": "active", "authorize_event_ref": event_id})
        with refusing("param_invalid"):
            runtime_keys.check_disclosure(
                body["requested_scope_disclosure"], agent, self.accounts, self.clock.now_ms()
            )
        self._check_authorization(body, event, agent, request.caller)
        with self.database.transaction():
            self.append(event)
            for runtime in self.accounts.active_devices(agent["agent_id"]).values():
                self.accounts.revoke(runtime)
            agent["authorized"] = [{"key_id": payload["key_id"], "authorized_event_ref": event_id}]
            agent["pairing"]["event"] = event
            self.save(agent)
            self.facts.put("approval", event_id, value=digest_of(body))
        return Answer(
            {"activation_state": "awaiting_source_commit", "authorize_event_ref": event_id}
        )

    def status(self, given: Any) -> Answer:
        with refusing("schema_violation"):
            body = closed(given, _HANDLE)
            matching(body, ".+", _HANDLE)
        agent = self._find(body["pairing_request_id"], body["pairing_code"], body["agent_id"])
        pairing, is_open = agent["pairing"], self._is_open(agent)
        if "key_digest" in agent:
            state = "replacing" if is_open else "ready"
        else:
            state = "pending_runtime_key" if is_open else "pairing_expired"
        outcome = {"lifecycle": "active", "runtime_state": state}
        if state == "pending_runtime_key" and "approval_request_id" in pairing:
            outcome["approval_request_id"] = pairing["approval_request_id"]
        if "used" in pairing:
            outcome |= {
                "authorized_event_ref": pairing["event"]["event_id"],
                "authorized_verification_method": pairing["key"]["verification_method"],
                "authorized_public_key_digest": agent["key_digest"],
            }
        return Answer(outcome)

    def renew(self, request: Request) -> Answer:
        with refusing("schema_violation"):
            check_lifetime(closed(request.body, "", "pairing_ttl_ms"))
        agent = self._controlled(request.key, request.caller)
        names = (
            "agent_id",
            "principal_control_realm_id",
            "controller_authorization_ref",
            "requested_scope_digest",
        )
        with self.database.transaction():
            if "key" in agent["pairing"] and "used" not in agent["pairing"]:
                self._notify(agent, "remove", {"reason": "renewed"})
            return Answer(
                {name: agent[name] for name in names} | self.open_pairing(agent, request.body)
            )

    def _check_authorization(
        self, body: JsonObject, event: JsonObject, agent: JsonObject, caller: Device
    ) -> None:
        pairing, payload = agent["pairing"], event["payload"]
        self._demand_open(agent)
        with refusing("failed_precondition"):
            agreeing({"supersedes": []} | payload, supersedes=agent.get("authorized", []))
            need("key" in pairing, "no key is on offer")
            agreeing(
                body,
                **{name: pairing[name] for name in ("pairing_request_id", "approval_request_id")},
            )
            agreeing(payload, **pairing["key"])
            need(
                digest(runtime_keys.raw_key(payload)) != agent.get("key_digest"),
                "a pairing takes a fresh key",
            )
        demand(
            event.get("executed_by") == account_actor(caller.account_id),
            "capability_denied",
            "the controller must execute the Event",
        )
        self.signer(event, caller.account, "param_invalid")
        with refusing("failed_precondition"):
            agreeing(
                event,
                scope_ref=stream_ref(agent["principal_control_realm_id"]),
                authorization_ref=agent["controller_authorization_ref"],
                actor_id=account_actor(self.accounts.account_id(agent["agent_id"])),
            )
        demand(
            "approval_signatures" not in body["authorize_event"],
            "schema_violation",
            "send no approvals",
        )
        # The reference knows a key by its method.
        demand(
            not self.accounts.device(payload["verification_method"]),
            "not_implemented",
            "the stand-in takes each verification method once",
        )

    def _activate(self, agent: JsonObject) -> None:
        pairing = agent["pairing"]
        if "event" not in pairing or "used" in pairing:
            return
        self._demand_open(agent)
        event = pairing["event"]
        with refusing("failed_precondition"):
            runtime_keys.check_approval(event["payload"], agent, self.accounts.station_id)
        key = runtime_keys.raw_key(event["payload"])
        pairing["used"], agent["key_digest"] = True, digest(key)
        row = (pairing["key"]["verification_method"], agent["agent_id"], event["event_id"], key)
        with self.database.transaction():
            self.database.execute("INSERT INTO devices VALUES (?, ?, ?, ?, NULL, 1)", row)
            self.save(agent)
            self._notify(agent, "remove", {"reason": "approved"})

    def _find(self, request_id: object, code: object, agent_id: str | None = None) -> JsonObject:
        """The answer never tells which of the three is wrong."""
        agent: JsonObject = self.facts.get("agent", self.facts.get("pairing", request_id))
        demand(
            agent and agent["pairing"]["pairing_request_id"] == request_id,
            "not_found",
            "there is no such pairing",
        )
        self._activate(agent)
        demand(
            agent["pairing"]["pairing_code"] == code and agent_id in (None, agent["agent_id"]),
            "not_found",
            "there is no such pairing",
        )
        return agent

    def _controlled(self, agent_id: str, caller: Device) -> JsonObject:
        agent: JsonObject = self.facts.get("agent", agent_id)
        demand(
            agent and agent["controller"] == caller.account,
            "capability_denied",
            "the account controls no such Agent",
        )
        demand("pairing" in agent, "capability_denied", "the provisioning is not complete")
        return agent

    def _is_open(self, agent: JsonObject) -> bool:
        pairing = agent["pairing"]
        return "used" not in pairing and from_timestamp(pairing["expires_at"]) > self.clock.now_ms()

    def _demand_open(self, agent: JsonObject) -> None:
        demand(self._is_open(agent), "failed_precondition", "the pairing is used or has expired")

    def _notify(self, agent: JsonObject, action: str, data: JsonObject) -> None:
        name = agent["pairing"]["approval_request_id"].partition(":")[2]
        item = {"id": f"ak:notification:{name}", "action": action, "data": data}
        self.governance.fanout.notify(agent["controller"], item)
