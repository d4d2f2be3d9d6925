"""The routes of Coland that the registry lacks, each behind the credential that it takes."""

import hmac
from collections.abc import Callable, Mapping
from typing import Any

from stationcheck.arkret.protocol.canonical import decode
from stationcheck.arkret.registry import OPERATION_HEADER, Registry
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.extensions import Call, Extensions, Route
from stationcheck.suites.station.reference.messages import Answer, Refusal, Request
from stationcheck.suites.station.reference.problems import Problems
from stationcheck.suites.station.reference.realms.governance import Governance
from stationcheck.suites.station.variations.coland import devices, dids, genesis, rows
from stationcheck.suites.station.variations.coland.checks import demand, refusing, submitted_event
from stationcheck.suites.station.variations.coland.identity import own_entry, resolution
from stationcheck.suites.station.variations.coland.pairings import Pairings
from stationcheck.suites.station.variations.coland.recovery import Policies
from stationcheck.suites.station.variations.coland.rotations import Rotations
from stationcheck.suites.station.variations.coland.runtime_keys import APPROVE
from stationcheck.suites.station.variations.coland.settings import origin, read_settings
from stationcheck.suites.station.variations.coland.store import Facts

_IDENTITY = "/_arkret/root/identity"
_PAIRING = "/_arkret/open/agent-pairing"
_AUTHORITY = "/_coland/account-authority"


class ColandProblems(Problems):
    def __init__(self, registry: Registry) -> None:
        super().__init__(registry)
        self.statuses = {
            "conflict": 409,
            "reauthentication_required": 401,
            "internal_error": 500,
            "unsupported_feature": 501,
        } | self.statuses


class PrivateRoutes(Extensions):
    def __init__(self, registry: Registry, governance: Governance) -> None:
        super().__init__(registry, governance)
        self._settings, self._facts = read_settings(), Facts(governance.database)
        self._accounts = governance.fanout.accounts
        self._pairings, self._policies = (
            Pairings(registry, governance),
            Policies(registry, governance),
        )
        self._rotations = Rotations(registry, governance)

    def routes(self) -> Mapping[Route, Callable[[Call], Answer]]:
        return {
            ("POST", f"{_IDENTITY}/submit-did-operation"): self._publish,
            ("GET", f"{_IDENTITY}/log"): self._log,
            ("GET", f"{_IDENTITY}/document"): self._document,
            ("POST", f"{_AUTHORITY}/principal-genesis/admit"): self._genesis,
            ("POST", f"{_AUTHORITY}/events/admit"): self._device,
            ("POST", "/_coland/gate/account/project"): self._project,
            ("POST", "/_coland/self/account/register"): self._register,
            ("POST", f"{_PAIRING}/resolve"): self._resolve,
            ("POST", f"{_PAIRING}/runtime-key-requests"): self._offer,
            ("POST", f"{_PAIRING}/runtime-key-requests/status"): self._status,
        }

    def operations(self) -> Mapping[Route, tuple[str, Callable[[Request], Answer]]]:
        rotations, pairings = self._rotations, self._pairings
        return {
            ("PUT", "/_arkret/self/keys/backups/{key}"): (
                "ak.self.keys.backups.resource.replace.v1",
                rotations.put,
            ),
            ("POST", "/_arkret/self/security-transactions"): (
                "ak.self.security_transaction.command.create.v1",
                rotations.create,
            ),
            ("GET", "/_arkret/self/security-transactions/{key}"): (
                "ak.self.security_transaction.resource.get.v1",
                rotations.get,
            ),
            ("POST", f"{_IDENTITY}/recovery-policy"): (
                "ak.root.identity.recovery_policy.command.publish.v1",
                self._policies.publish,
            ),
            ("POST", "/_arkret/self/agents"): (
                "ak.self.agent.command.provision.v1",
                pairings.provision,
            ),
            ("POST", "/_arkret/self/agents/{key}/renew-pairing"): (
                "ak.self.agent.command.renew_pairing.v1",
                pairings.renew,
            ),
            ("POST", "/_arkret/gate/account/agent-key-pair"): (APPROVE, pairings.approve),
        }

    def amend_description(self, usual: JsonObject) -> JsonObject:
        amended = dict(usual)
        amended["trust_domain"] = self._settings.trust_domain or usual["trust_domain"]
        if entry := own_entry(self._accounts):
            amended["service_resolution"] = resolution(entry)
        if url := self._settings.authority_url:
            gate = f"{url.rstrip('/')}/_arkret/gate/account"
            authority = {"origin": origin(url), "gate_account_base_url": gate}
            amended[self.registry.edition.name("auth_metadata")]["account_authority"] = authority
        return amended

    def _resolve(self, call: Call) -> Answer:
        _demand_operation(call, "ak.open.agent_pairing.read.resolve.v1")
        shown = any(name.endswith(("token", "pairing_request_id")) for name in call.query)
        demand(not shown, "schema_violation", "the token belongs in the body")
        return self._pairings.resolve(_body(call), call.base_url)

    def _offer(self, call: Call) -> Answer:
        _demand_operation(call, "ak.open.agent_pairing.command.submit_runtime_key_request.v1")
        return self._pairings.offer(_body(call))

    def _status(self, call: Call) -> Answer:
        _demand_operation(call, "ak.open.agent_pairing.read.runtime_key_request_status.v1")
        return self._pairings.status(_body(call))

    def _publish(self, call: Call) -> Answer:
        _demand_operation(call, "ak.root.identity.command.submit_did_operation.v1")
        return Answer(
            dids.publish(self._facts, _body(call), self.governance.fanout.clock.timestamp())
        )

    def _log(self, call: Call) -> Answer:
        did, entries = self._entries(call, "ak.root.identity.log.read.list.v1")
        return Answer(
            {
                "did": did,
                "method": "did:webvh",
                "native_history": True,
                "entries": entries,
                "has_more": False,
            }
        )

    def _document(self, call: Call) -> Answer:
        _, entries = self._entries(call, "ak.root.identity.document.resource.get.v1")
        demand(entries, "not_found", "the stand-in resolves only the DIDs that it hosts")
        return Answer({"did_document": entries[-1]["state"], "seq": len(entries)})

    def _entries(self, call: Call, operation: str) -> tuple[str, list[JsonObject]]:
        _demand_operation(call, operation)
        did = call.query.get("did", "")
        demand(
            did.isascii() and did.startswith("did:webvh:"),
            "param_invalid",
            "did must be a did:webvh",
        )
        return did, dids.log_of(self._facts, did)

    def _genesis(self, call: Call) -> Answer:
        self._demand_authority(call)
        demand(call.headers.get("Idempotency-Key"), "schema_violation", "send an Idempotency-Key")
        body = genesis.parse(self.registry, _body(call))
        demand(
            call.headers["Idempotency-Key"] == body["idempotency_key"],
            "conflict",
            "Idempotency-Key is not the body's",
        )
        demand(
            body["account_authority_id"] == self._accounts.station_id,
            "capability_denied",
            "account_authority_id must be the Station's own id",
        )
        claimed = body["identity_creation_control_proof"]["origin"]
        demand(
            claimed.rstrip("/") == str(self._settings.authority_url).rstrip("/"),
            "conflict",
            "origin is not the Account Authority's URL",
        )
        return Answer(genesis.admit(self.governance, body, call.data))

    def _device(self, call: Call) -> Answer:
        self._demand_authority(call)
        with refusing("param_invalid"):
            event = submitted_event(self.registry, _body(call))
        demand(
            event["kind"] == devices.AUTHORIZE,
            "unsupported_event_kind",
            f"only {devices.AUTHORIZE} is taken",
        )
        demand("Idempotency-Key" in call.headers, "param_invalid", "send an Idempotency-Key")
        demand(
            call.headers["Idempotency-Key"] == event["event_id"],
            "conflict",
            "Idempotency-Key is not the Event's id",
        )
        return Answer(devices.admit_further(self.governance, event))

    def _project(self, call: Call) -> Answer:
        if not self._settings.registration_bearer:
            raise Refusal("temporarily_unavailable", "no registration bearer is configured")
        _demand_bearer(call, self._settings.registration_bearer)
        return Answer(rows.project(self._facts, _body(call)))

    def _register(self, call: Call) -> Answer:
        # Coland's handler asks for no credential. A stand-in that nobody has set up stays shut.
        demand(
            self._settings.authority_url, "capability_denied", "no Account Authority is configured"
        )
        return Answer(rows.register(self._facts, _body(call)))

    def _demand_authority(self, call: Call) -> None:
        if not self._settings.secret:
            raise Refusal("capability_denied", "no link to an Account Authority is configured")
        _demand_bearer(call, self._settings.secret)
        demand("Content-Digest" not in call.headers, "unauthenticated", "send no Content-Digest")


def _demand_bearer(call: Call, secret: str) -> None:
    scheme, _, given = call.headers.get("Authorization", "").partition(" ")
    same = hmac.compare_digest(
        given.strip().encode(errors="replace"), secret.encode(errors="replace")
    )
    demand(
        scheme in ("Bearer", "bearer") and same, "unauthenticated", "the bearer is missing or wrong"
    )


def _demand_operation(call: Call, operation: str) -> None:
    demand(
        OPERATION_HEADER in call.headers,
        "operation_selector_required",
        f"send the {OPERATION_HEADER} header",
    )
    demand(
        call.headers[OPERATION_HEADER] == operation,
        "unsupported_operation_version",
        f"this route serves {operation}",
    )


def _body(call: Call) -> Any:
    with refusing("json_invalid"):
        return decode(call.data)
