"""The requests that publish an endpoint's KeyPackage, and that claim one for a Commit."""

import secrets

from stationcheck.arkret.protocol import mls
from stationcheck.arkret.protocol.encoding import HOUR_MS, digest, from_b64u, now_ms, timestamp
from stationcheck.jsondata import JsonObject
from stationcheck.provisioning.devices import Device, new_uuid
from stationcheck.provisioning.hooks import Submission

_UPLOAD = ("ak.self.keys.keypackages.upload.create.v1", "/_arkret/self/keys/keypackages/upload")
_CLAIM = ("ak.self.keys.keypackages.command.claim.v1", "/_arkret/self/keys/keypackages/claim")
_CLAIM_DOMAIN = "ak.keypackage-claim-authorization-v1"
_CLAIM_LIFETIME_MS = 240_000


def _signature(device: Device, domain: str, body: JsonObject) -> JsonObject:
    return mls.key_signature(device.signing_key, device.verification_method, domain, body)


def _runtime(agent: Device, prefix: str = "") -> JsonObject:
    return {
        f"{prefix}agent_verification_method": agent.verification_method,
        f"{prefix}agent_key_authorize_event_id": agent.authorization_event_id,
    }


def upload(owner: Device, key_package: str) -> Submission:
    entry = {
        "keypackage_id": f"ak:mls:kp:{new_uuid()}",
        "keypackage_ref": digest(from_b64u(key_package)),
        "keypackage": key_package,
        "cipher_suites": [mls.CIPHER_SUITE],
        "capabilities": mls.CAPABILITIES,
        "created_at": timestamp(now_ms()),
        "expires_at": timestamp(now_ms() + HOUR_MS),
    }
    body: JsonObject = _runtime(owner) if owner.agent_scopes else {"device_id": owner.id}
    body |= {"actor_id": owner.actor, "principal_id": owner.principal_id, "keypackages": [entry]}
    signed = body | {"endpoint_signature": _signature(owner, _UPLOAD[0], body)}
    return Submission("publish a KeyPackage", owner, *_UPLOAD, signed, needs=("accepted",))


def claim(requester: Device, owner: Device, scope: JsonObject) -> Submission:
    """By a person's device, at the one Station of both."""
    request_id, station_id = secrets.token_urlsafe(16), owner.account_id["station_id"]
    request: JsonObject = {
        "claim_request_id": request_id,
        "requester_account_id": requester.account_id,
        "intended_realm_id": scope["realm_id"],
        "mls_group_id": mls.group_id(scope),
        "claim_purpose": "realm_membership",
        "required_capabilities": mls.CAPABILITIES,
        "expires_at": timestamp(now_ms() + _CLAIM_LIFETIME_MS),
    }
    if owner.agent_scopes:
        request |= {"target_agent_id": owner.principal_id, **_runtime(owner, "target_")}
    else:
        request |= {"target_account_id": owner.account_id, "target_device_ids": [owner.id]}
    route = {"service_binding": {"source_id": station_id, "destination_id": station_id}}
    authorization = {
        "kind": "device",
        "verification_method": requester.verification_method,
        "requester_device_id": requester.id,
        "device_authorize_event_id": requester.authorization_event_id,
        "signed_at": timestamp(now_ms()),
    }
    signed = {"authorization": authorization, "request": request, **route}
    proof = authorization | {"signature": _signature(requester, _CLAIM_DOMAIN, signed)}
    body, headers = (
        request | route | {"requester_authorization": proof},
        {"Idempotency-Key": request_id},
    )
    return Submission(
        "claim a KeyPackage", requester, *_CLAIM, body, headers=headers, needs=("claims",)
    )
