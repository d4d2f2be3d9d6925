"""A new account: its DID, its control Realm, its first device, and the proofs that bind them."""

import secrets
from dataclasses import dataclass

from stationcheck.arkret import payloads
from stationcheck.arkret.protocol import dpop, ids, webvh
from stationcheck.arkret.protocol.canonical import digest_of
from stationcheck.arkret.protocol.encoding import digest, now_ms, timestamp
from stationcheck.arkret.protocol.events import REALM_CREATE, sign_event
from stationcheck.arkret.protocol.signing import ALGORITHM, SigningKey
from stationcheck.jsondata import JsonObject
from stationcheck.provisioning.devices import AUTHORIZE, Device, founding_payload, public_facts
from stationcheck.provisioning.identity import Identity, StationFacts, statement

_PROOF_LIFETIME_MS = 240_000


@dataclass(frozen=True)
class Genesis:
    device: Device
    did_operation: JsonObject
    """The body of ak.root.identity.command.submit_did_operation.v1, which comes first."""
    admissions: tuple[JsonObject, ...]
    """What an Account Authority then hands to its Station, in each form that an SDK has had."""


def new_account(station: StationFacts) -> Genesis:
    at_ms = now_ms()
    identity, at = Identity.new(station, at_ms), timestamp(at_ms)
    account_id = {"principal_id": identity.principal_id, "station_id": station.service_id}
    device = Device(account_id, identity.did)
    payload = founding_payload(device, public_facts(device), at)
    create = _creation(station, identity, device, payload)
    device.control_realm_id = ids.renamed("realm", create["event_id"])
    authorize = device.event(AUTHORIZE, ids.stream_ref(device.control_realm_id), payload, at)
    device.authorization_event_id = authorize["event_id"]

    facts = {
        "principal_id": identity.principal_id,
        "did": identity.did,
        "did_version_id": identity.entry["versionId"],
        "pcr_realm_id": device.control_realm_id,
        "control_key_digest": identity.key_digest,
    }
    claims = (
        facts
        | _challenge(station, at_ms)
        | {
            "proof_kind": "did_webvh_inception_update_key",
            "purpose": "account_binding_and_pcr_genesis",
            "registration_anchor_digest": digest_of(identity.anchor),
            "realm_create_payload_digest": digest_of(create["payload"]),
            "founding_authorize_payload_digest": digest_of(payload),
            "genesis_unit_kinds": [REALM_CREATE, AUTHORIZE],
            "dpop_jkt": dpop.thumbprint(device.proof_key.public),
            "verification_key_multibase": ids.multikey(identity.root.public),
            "signature_algorithm": ALGORITHM,
        }
    )
    admission = facts | {
        "principal_registration_anchor": identity.anchor,
        "identity_creation_control_proof": control_proof(identity.root, claims),
        "genesis_unit": {"events": [create, authorize]},
    }
    forms = (admission | {"registration_did_evidence": each} for each in identity.evidence(at))
    return Genesis(device, identity.operation, tuple(forms))


def control_proof(root: SigningKey, claims: JsonObject) -> JsonObject:
    return claims | {"signature": statement(root, "ak.identity_creation_control_proof.v1", claims)}


def control_genesis(station: StationFacts, identity: Identity) -> JsonObject:
    usual: JsonObject = payloads.realm_creation(station.service_id, "since_join")["object"]
    return usual | {
        "purpose": "principal_control",
        "trust_domain": station.trust_domain,
        "security_class": "high_assurance",
        "initial_join_rule": "closed",
        "initial_discoverability": "secret",
        "initial_resolution": webvh.resolution(identity.entry),
    }


def _challenge(station: StationFacts, at_ms: int) -> JsonObject:
    """What an Authority would have issued. We are that Authority."""
    texts = ("challenge_id", "challenge", "identity_creation_lease_id")
    digests = ("account_subject", "initial_session_request_digest")
    return {
        **{name: secrets.token_hex(16) for name in texts},
        **{name: digest(secrets.token_bytes(32)) for name in digests},
        "lease_fence": 1,
        "audience_id": station.service_id,
        "trust_domain": station.trust_domain,
        "origin": station.authority_origin,
        "issued_at": timestamp(at_ms),
        "expires_at": timestamp(at_ms + _PROOF_LIFETIME_MS),
    }


def _creation(
    station: StationFacts, identity: Identity, device: Device, authorization: JsonObject
) -> JsonObject:
    descriptor = public_facts(device) | {
        "descriptor_version": 1,
        "device_key_purpose": "event_signing_and_mls_identity",
        "hpke_key_algorithm": "X25519",
        "founding_authorize_payload_digest": digest_of(authorization),
    }
    genesis = control_genesis(station, identity) | {"founding_device_descriptor": descriptor}
    scope, at = {"kind": "realm_genesis"}, authorization["not_before"]
    inception = {"id": identity.entry["versionId"], "role": "did_inception", "critical": True}
    content = device.content(REALM_CREATE, scope, {"object": genesis}, at)
    signer = webvh.key_method(identity.root.public)
    return sign_event(content | {"semantic_refs": [inception]}, identity.root, signer)
