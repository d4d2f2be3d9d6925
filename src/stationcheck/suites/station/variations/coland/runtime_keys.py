"""The signed objects of a pairing: a runtime's proof of its key, and its controller's approval."""

from stationcheck.arkret.protocol.canonical import digest_of, encode
from stationcheck.arkret.protocol.encoding import digest, from_b64u
from stationcheck.arkret.protocol.ids import core_id
from stationcheck.arkret.protocol.signing import ALGORITHM, jws_segment, verifies
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.variations.coland.agents import parse_scope
from stationcheck.suites.station.variations.coland.checks import (
    agreeing,
    closed,
    demand,
    instant,
    matching,
    need,
)
from stationcheck.suites.station.variations.coland.control import without

APPROVE = "ak.gate.account.command.pair_agent_key.v1"

_POSSESSION = (
    "kind verification_method signature_algorithm challenge audience_id created_at expires_at"
    " runtime_key_binding_digest transcript_digest signature"
)
_AUTHORIZATION = (
    "agent_id key_id verification_method public_key accountable_principal_id agent_key_scope"
    " audience issued_at approval_evidence"
)
_BOUND = "agent_id controller_principal_id verifier_id audience challenge"
_LIFETIME_MS, _SKEW_MS = 300_000, 60_000


def raw_key(holder: JsonObject) -> bytes:
    method = holder["verification_method"]
    did, _, fragment = method.partition("#")
    need(fragment and core_id(did) == holder["agent_id"], "the method is not the Agent's")
    key = closed(holder["public_key"], "kty kid algorithm key")
    agreeing(key, kty="OKP", kid=method, algorithm=ALGORITHM)
    need(len(from_b64u(key["key"])) == 32, "the key is not of 32 bytes")
    return from_b64u(key["key"])


def check_possession(offer: JsonObject, pairing: JsonObject, station_id: str, now_ms: int) -> str:
    """Returns the digest that binds the key to this pairing."""
    key, proof = raw_key(offer), closed(offer["proof_of_possession"], _POSSESSION)
    bound = {
        name: offer[name] for name in ("agent_id", "pairing_request_id", "verification_method")
    }
    binding = digest_of(
        bound
        | {
            "kind": "ak.agent.runtime_key_binding.v1",
            "public_key_digest": digest(key),
            "attestation_digest": digest_of(None),
        }
    )
    transcript = encode(
        without(proof, "transcript_digest", "signature")
        | {
            "context": "ak.agent_runtime_key_possession_proof.v1",
            "pairing_code": pairing["pairing_code"],
        }
    )
    agreeing(
        proof,
        kind="agent_runtime_key_possession",
        verification_method=offer["verification_method"],
        signature_algorithm=ALGORITHM,
        challenge=pairing["pairing_request_id"],
        audience_id=station_id,
        runtime_key_binding_digest=binding,
        transcript_digest=digest(transcript),
    )
    made, ends = instant(proof["created_at"]), instant(proof["expires_at"])
    latest = min(made + _LIFETIME_MS, instant(pairing["expires_at"]))
    need(made - _SKEW_MS <= now_ms < ends and made < ends <= latest, "the proof is not current")
    need(verifies(key, transcript, proof["signature"]), "the proof does not verify")
    return binding


def parse_authorization(event: JsonObject) -> JsonObject:
    agreeing(event, kind="ak.agent.key.authorize")
    plain = event["payload"].keys().isdisjoint(("expires_at", "runtime_attestation"))
    demand(plain, "not_implemented", "the stand-in has no expiring or attested keys")
    payload = closed(event["payload"], _AUTHORIZATION, "supersedes")
    raw_key(payload)
    parse_scope(payload["agent_key_scope"])
    instant(payload["issued_at"])
    matching(payload, ".+", "key_id")
    need(isinstance(payload["audience"], list), "audience is no list")
    need(payload["approval_evidence"]["kind"], "the evidence has no kind")
    for each in payload.get("supersedes", ()):
        closed(each, "key_id authorized_event_ref")
    return payload


def check_disclosure(given: object, agent: JsonObject, accounts: Accounts, now_ms: int) -> None:
    shown = closed(given, f"{_BOUND} schema request_id requested_scope issued_at expires_at proofs")
    request_id = agent["pairing"]["pairing_request_id"]
    agreeing(
        shown,
        schema="ak.schema.agent_requested_scope_disclosure.v1",
        agent_id=agent["agent_id"],
        controller_principal_id=agent["controller"],
        verifier_id=accounts.station_id,
        audience=APPROVE,
        request_id=f"ak:request:{request_id.partition(':')[2]}",
        challenge=request_id,
        requested_scope=agent["requested_scope"],
    )
    issued, ends = instant(shown["issued_at"]), instant(shown["expires_at"])
    need(issued <= now_ms <= ends <= issued + _LIFETIME_MS, "the disclosure is not current")
    need(
        any(
            issued <= instant(proof["created_at"]) <= ends and _vouches(proof, shown, accounts)
            for proof in shown["proofs"]
        ),
        "no active device of the controller has signed the disclosure",
    )


def check_approval(payload: JsonObject, agent: JsonObject, station_id: str) -> None:
    """Coland compares these only at the activation, when the Event is long committed."""
    pairing, controller = agent["pairing"], agent["controller"]
    names = (
        "pairing_request_id",
        "approval_request_id",
        "expires_at",
        "runtime_key_binding_digest",
    )
    request = {name: pairing[name] for name in names} | {
        "kind": "ak.agent.key_pairing_request_binding.v1",
        "operation_id": APPROVE,
        "controller_principal_id": controller,
        "agent_id": agent["agent_id"],
        "audience_id": station_id,
    }
    agreeing(payload, accountable_principal_id=controller)
    need(station_id in payload["audience"], "this Station is not in the audience")
    agreeing(
        payload["approval_evidence"],
        kind="pairing_request",
        approved_by=controller,
        pairing_request_id=pairing["pairing_request_id"],
        request_canonical_digest=digest_of(request),
    )
    scope, ceiling = payload["agent_key_scope"], agent["requested_scope"]
    narrower = all(
        each in ceiling[name] for name in ("actions", "resources") for each in scope[name]
    )
    kept = all(each in scope.get("constraints", ()) for each in ceiling.get("constraints", ()))
    need(narrower and kept, "the key's scope is wider than the Agent's")


def _vouches(proof: JsonObject, shown: JsonObject, accounts: Accounts) -> bool:
    device = accounts.device(proof["verification_method"])
    if not device or not device.active or device.account != shown["controller_principal_id"]:
        return False
    agreeing(proof, kind="detached_jws", payload_digest=digest_of(without(shown, "proofs")))
    bound = {name: shown[name] for name in _BOUND.split()} | {
        "context": "ak.agent_requested_scope_disclosure_proof.v1",
        "payload_digest": proof["payload_digest"],
        "verification_method": proof["verification_method"],
        # Here alone the SDK writes a whole second without its fraction.
        "created_at": proof["created_at"].replace(".000Z", "Z"),
    }
    header, _, signature = proof["jws"].partition("..")
    return header == jws_segment({"alg": ALGORITHM}) and verifies(
        device.public_key, f"{header}.{jws_segment(bound)}".encode(), signature
    )
