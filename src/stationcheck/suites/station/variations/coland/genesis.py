"""A person's genesis unit: their control Realm and first device, vouched for by their root key."""

from stationcheck.arkret.protocol.canonical import digest_of, encode
from stationcheck.arkret.protocol.encoding import digest, domain_separated
from stationcheck.arkret.protocol.events import REALM_CREATE, proof_verifies
from stationcheck.arkret.protocol.ids import account_actor, core_id, renamed, stream_ref
from stationcheck.arkret.protocol.signing import ALGORITHM, verifies
from stationcheck.arkret.registry import Registry
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Kind
from stationcheck.suites.station.reference.realms.governance import Governance
from stationcheck.suites.station.variations.coland import devices, dids
from stationcheck.suites.station.variations.coland.bootstrap import parse_creation
from stationcheck.suites.station.variations.coland.checks import (
    DIGEST,
    agreeing,
    closed,
    demand,
    ed25519_key,
    has_own_id,
    instant,
    matching,
    need,
    refusing,
    submitted_event,
)
from stationcheck.suites.station.variations.coland.identity import resolution
from stationcheck.suites.station.variations.coland.store import Facts

_SHARED = "principal_id did pcr_realm_id did_version_id control_key_digest"
_BODY = (
    f"{_SHARED} account_authority_id idempotency_key registration_request_digest genesis_unit"
    " principal_registration_anchor registration_did_evidence identity_creation_control_proof"
)
_PROOF_DIGESTS = (
    "registration_anchor_digest realm_create_payload_digest founding_authorize_payload_digest"
    " account_subject initial_session_request_digest"
)
_PROOF = (
    f"{_SHARED} {_PROOF_DIGESTS} proof_kind purpose genesis_unit_kinds audience_id trust_domain"
    " origin issued_at expires_at verification_key_multibase lease_fence challenge_id challenge"
    " identity_creation_lease_id dpop_jkt signature_algorithm signature"
)
_ANCHOR = (
    "anchor_kind registration_did_operation log_entries witness_records normalized_did_document"
)
_EVIDENCE = "principal_id did adapter_version method_history_head version_id control_key_digest"
_DESCRIBED = "device_id device_public_key_did hpke_key algorithms device_key_algorithm"
_EVIDENCE_CONTEXT = "ak.registration_did_evidence_control_proof.v1"
_SKEW_MS, _LIFETIME_MS = 30_000, 300_000


def parse(registry: Registry, given: object) -> JsonObject:
    """All that can be told without a key or a clock."""
    with refusing("json_invalid"):
        body = closed(given, _BODY)
        proof = closed(body["identity_creation_control_proof"], _PROOF)
        anchor = closed(body["principal_registration_anchor"], _ANCHOR)
        evidence = closed(
            body["registration_did_evidence"],
            f"{_EVIDENCE} method_evidence control_proof accepted_at",
        )
        signature = closed(evidence["control_proof"], "verification_method created_at jws")
        operation = dids.parse_operation(anchor["registration_did_operation"])
        create, authorize = closed(body["genesis_unit"], "events")["events"]
        matching(body, DIGEST, "registration_request_digest control_key_digest")
        matching(proof, DIGEST, _PROOF_DIGESTS)
        matching(proof, r"ak:trust_domain:\S+", "trust_domain")
        matching(proof, ".+", "origin signature challenge challenge_id dpop_jkt")
        agreeing(
            proof,
            proof_kind="did_webvh_inception_update_key",
            purpose="account_binding_and_pcr_genesis",
            signature_algorithm=ALGORITHM,
        )
        agreeing(anchor, anchor_kind="webvh_registration")
        for moment in (
            proof["issued_at"],
            proof["expires_at"],
            evidence["accepted_at"],
            signature["created_at"],
        ):
            instant(moment)
    with refusing("schema_violation"):
        for event in (create, authorize):
            need(has_own_id(submitted_event(registry, {"event": event})), "an Event's id is wrong")
            agreeing(event["actor_id"]["account_id"], principal_id=body["principal_id"])
        kinds = [REALM_CREATE, devices.AUTHORIZE]
        need([create["kind"], authorize["kind"]] == kinds, f"the unit is {' and '.join(kinds)}")
        agreeing(operation, did=body["did"], operation=anchor["log_entries"][-1])
        agreeing(
            body,
            principal_id=core_id(body["did"]),
            pcr_realm_id=renamed("realm", create["event_id"]),
        )
        agreeing(
            proof,
            **{name: body[name] for name in _SHARED.split()},
            genesis_unit_kinds=kinds,
            registration_anchor_digest=digest_of(anchor),
            realm_create_payload_digest=digest_of(create["payload"]),
            founding_authorize_payload_digest=digest_of(authorize["payload"]),
        )
        agreeing(
            evidence,
            **{name: body[name] for name in ("principal_id", "did", "control_key_digest")},
            version_id=body["did_version_id"],
            method_history_head=digest_of(operation["operation"]),
        )
        _check_founding_device(body, create, authorize)
    return body


def admit(governance: Governance, body: JsonObject, data: bytes) -> JsonObject:
    facts, accounts = Facts(governance.database), governance.fanout.accounts
    account, did, realm_id = body["principal_id"], body["did"], body["pcr_realm_id"]
    # A replay is told by its bytes, and outlives the proof.
    if known := facts.get("genesis", account):
        demand(known["request"] == digest(data), "duplicate_conflict", "the account has a genesis")
        return dict(known["outcome"])
    is_new = not facts.get("genesis_key", body["idempotency_key"]) and not accounts.find(
        accounts.account_id(account)
    )
    demand(is_new, "duplicate_conflict", "the key or the account is in use")
    create, authorize = body["genesis_unit"]["events"]
    anchor = body["principal_registration_anchor"]
    with refusing("signature_invalid"):
        root = _check_control(body, accounts.station_id, governance.fanout.clock.now_ms())
    entry = anchor["log_entries"][0]
    with refusing("schema_violation"):
        _check_evidence(body["registration_did_evidence"], entry, ed25519_key(root))
        _check_unit(create, authorize, root, entry, accounts.account_id(account))
    with governance.database.transaction():
        row = (account, did, realm_id, Kind.HUMAN)
        governance.database.execute("INSERT INTO accounts VALUES (?, ?, ?, ?, NULL)", row)
        history = create["payload"]["object"]["initial_history_access"]
        governance.database.execute("INSERT INTO realms VALUES (?, ?)", (realm_id, history))
        governance.chains.open(stream_ref(realm_id), account)
        first = governance.chains.append(stream_ref(realm_id), create, None)
        since = {"resolution_event_ref": create["event_id"], "updated_at": first["committed_at"]}
        outcome = {
            "principal_id": account,
            "pcr_realm_id": realm_id,
            "accepted_device_id": authorize["payload"]["device_id"],
            "resolution": resolution(entry) | since,
            "commits": [first, devices.enrol(governance, did, authorize)],
        }
        facts.put("genesis", account, value={"request": digest(data), "outcome": outcome})
        facts.put("genesis_key", body["idempotency_key"], value=account)
    return outcome


def _check_founding_device(body: JsonObject, create: JsonObject, authorize: JsonObject) -> None:
    genesis = parse_creation(
        create, "principal_control", "founding_device_descriptor initial_resolution"
    )
    payload = devices.parse_payload(authorize)
    descriptor = {name: payload[name] for name in _DESCRIBED.split()} | {
        "descriptor_version": 1,
        "device_key_purpose": "event_signing_and_mls_identity",
        "hpke_key_algorithm": "X25519",
        "founding_authorize_payload_digest": digest_of(payload),
    }
    agreeing(genesis, founding_device_descriptor=descriptor)
    agreeing(
        payload,
        authorization_binding_kind="registration_anchor",
        authorized_by=body["principal_id"],
        authorized_generation_ref=devices.GENERATION,
    )
    agreeing(authorize, scope_ref=stream_ref(body["pcr_realm_id"]))
    agreeing(
        authorize["producer_proof"], verification_method=f"{body['did']}#{payload['device_id']}"
    )


def _check_control(body: JsonObject, station_id: str, now_ms: int) -> str:
    """Returns the root's multikey."""
    proof, anchor = body["identity_creation_control_proof"], body["principal_registration_anchor"]
    issued, expires = instant(proof["issued_at"]), instant(proof["expires_at"])
    need(
        issued - _SKEW_MS <= now_ms < expires <= issued + _LIFETIME_MS,
        "the control proof is not current",
    )
    root = dids.principal_root(anchor["registration_did_operation"])
    (entry,) = anchor["log_entries"]
    same = anchor["normalized_did_document"] == dids.normalized(entry["state"])
    need(same, "the anchor's document is not that of its entry")
    key = ed25519_key(root)
    agreeing(
        proof,
        audience_id=station_id,
        did_version_id=entry["versionId"],
        control_key_digest=digest(key),
        verification_key_multibase=root,
    )
    signed = encode({name: value for name, value in proof.items() if name != "signature"})
    message = domain_separated("ak.identity_creation_control_proof.v1", signed)
    need(verifies(key, message, proof["signature"]), "the control proof does not verify")
    return root


def _check_evidence(evidence: JsonObject, entry: JsonObject, root_key: bytes) -> None:
    log = {
        "kind": "webvh_log",
        "history_head": digest_of(entry),
        "witnesses": [],
        "witness_proofs_digest": digest_of([]),
    }
    due = {
        "kind": "ak.did.binding_evidence.v1",
        "method": "webvh",
        "document_digest": digest_of(dids.normalized(entry["state"])),
        "method_proofs": [log],
    }
    agreeing(evidence, adapter_version=dids.METHOD, method_evidence=due)
    proof = evidence["control_proof"]
    signed = {name: evidence[name] for name in _EVIDENCE.split()} | {
        "context": _EVIDENCE_CONTEXT,
        "method_evidence_digest": digest_of(due),
        "verification_method": proof["verification_method"],
        "created_at": proof["created_at"],
    }
    # The SDK's earlier form. In a later one, `jws` is a JWS of the same members, with no prefix.
    message = domain_separated(_EVIDENCE_CONTEXT, encode(signed))
    need(
        verifies(root_key, message, proof["jws"]),
        "the evidence's JWS does not verify",
    )


def _check_unit(
    create: JsonObject, authorize: JsonObject, root: str, entry: JsonObject, account_id: JsonObject
) -> None:
    actor, genesis = account_actor(account_id), create["payload"]["object"]
    agreeing(create, actor_id=actor, authorization_ref=None, applet_id=None)
    agreeing(authorize, actor_id=actor)
    (inception,) = create["semantic_refs"]
    agreeing(inception, role="did_inception", critical=True)
    agreeing(genesis, governance_station_id=account_id["station_id"])
    agreeing(
        closed(genesis["initial_resolution"], "did method_history_head version_id"),
        did=entry["state"]["id"],
    )
    agreeing(create["producer_proof"], verification_method=f"did:key:{root}#{root}")
    need(proof_verifies(create, ed25519_key(root)), "the root has not signed the creation")
    need(
        proof_verifies(authorize, devices.key_of(authorize["payload"])),
        "the device has not signed its Event",
    )
    devices.check_possession(authorize)
