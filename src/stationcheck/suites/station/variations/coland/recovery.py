"""An account's first recovery policy, without which it gets no Agent."""

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import domain_separated
from stationcheck.arkret.protocol.ids import account_actor, stream_ref
from stationcheck.arkret.protocol.signing import verifies
from stationcheck.suites.station.reference.messages import Answer, Request
from stationcheck.suites.station.variations.coland.checks import (
    UUID7,
    agreeing,
    closed,
    demand,
    instant,
    matching,
    need,
    refusing,
    submitted_event,
)
from stationcheck.suites.station.variations.coland.control import Unit, without

_POLICY = "schema policy_id account_id version trust_domain issued_at methods auth_data"


class Policies(Unit):
    def publish(self, request: Request) -> Answer:
        caller = request.caller
        with refusing("schema_violation"):
            event = submitted_event(self.registry, request.body)
            agreeing(event, kind="ak.policy.set")
            policy = closed(
                closed(event["payload"], "policy_id value")["value"],
                _POLICY,
                "supersedes_id expires_at",
            )
            agreeing(
                policy,
                schema="ak.schema.recovery_policy.v1",
                policy_id=event["payload"]["policy_id"],
            )
            matching(policy, f"ak:policy:{UUID7}", "policy_id")
            matching(policy, r"ak:trust_domain:\S+", "trust_domain")
            instant(policy["issued_at"])
            auth = closed(policy["auth_data"], "verification_method signature_algorithm signature")
            agreeing(auth, signature_algorithm="Ed25519")
            matching(auth, r"[\w-]+", "signature")
            need(
                policy["version"] != 1 or not policy.get("supersedes_id"),
                "a first policy supersedes none",
            )
        own = policy["account_id"] == caller.account_id and event["actor_id"] == account_actor(
            caller.account_id
        )
        demand(
            own,
            "capability_denied",
            "the policy is another account's",
            "recovery_principal_isolation",
        )
        demand("approval_signatures" not in request.body, "param_invalid", "send no approvals")
        known = self.facts.get("policy", caller.account)
        if known and known["event"] == event:
            return Answer(known["outcome"])
        plain = not known and policy["version"] == 1 and policy["methods"] == [{"kind": "did_root"}]
        demand(plain, "not_implemented", "the stand-in takes only a first policy, of did_root")
        demand(
            event["scope_ref"] == stream_ref(caller.control_realm_id),
            "failed_precondition",
            "this is not the control Realm",
        )
        method = event["producer_proof"]["verification_method"]
        demand(
            method.partition("#")[2] in self.accounts.active_devices(caller.account),
            "capability_denied",
            "the signer is no active device of the account",
        )
        device = self.signer(event, caller.account)
        signed = encode({"supersedes_id": None} | without(policy, "auth_data"))
        message = domain_separated("ak.identity.recovery_policy.signature.v1", signed)
        demand(
            auth["verification_method"] == method
            and verifies(device.public_key, message, auth["signature"]),
            "signature_invalid",
            "the device has not signed the policy",
        )
        with self.database.transaction():
            commit = self.append(event)
            outcome = {name: policy[name] for name in ("policy_id", "account_id", "version")} | {
                "acceptance_basis_ref": commit["commit_id"],
                "accepted_at": commit["committed_at"],
            }
            self.facts.put("policy", caller.account, value={"event": event, "outcome": outcome})
        return Answer(outcome)
