"""What an Account Authority answers when its Station asks about a session grant."""

from stationcheck.arkret.protocol import dpop, ids
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import DAY_MS, sha256, timestamp
from stationcheck.jsondata import JsonObject
from stationcheck.provisioning.devices import FIRST_GENERATION, Device

_SCOPES = ("ak.self.account.read.describe.v1", "ak.self.committed_event.read.scan.v1")
_LIFETIME_MS = DAY_MS


def introspection(device: Device | None) -> JsonObject:
    """For the device that holds the grant, if any. It never changes: an open poll compares."""
    unused = {"proof_required": False, "one_time_use_consumed": False}
    if device is None:
        return {"active": False, "status": "not_found"} | unused
    grant_id = ids.content_id("session_grant", sha256(device.grant.encode()))
    grant = {
        "id": grant_id,
        "issuer_id": device.account_id["station_id"],
        "account_id": device.account_id,
        "audience_id": device.account_id["station_id"],
        "expires_at": timestamp(device.created_ms + _LIFETIME_MS),
        "revocation_ref": grant_id,
        "credential_class": "standard",
        "cnf_jkt": dpop.thumbprint(device.proof_key.public),
        "session_public_key": encode(dpop.jwk(device.proof_key.public)).decode(),
        "scopes": list(device.agent_scopes or _SCOPES),
        **(_of_a_runtime(device) if device.agent_scopes else _of_a_device(device)),
    }
    return {"active": True, "status": "active", "grant": grant} | unused


def _of_a_device(device: Device) -> JsonObject:
    binding = {
        "device_id": device.id,
        "authorization_event_id": device.authorization_event_id,
        "model_generation_ref": FIRST_GENERATION,
    }
    holder = {"kind": "human_device", "device_binding": device.id}
    return {"device_id": device.id, "holder_binding": holder, "device_binding": binding}


def _of_a_runtime(runtime: Device) -> JsonObject:
    holder = {
        "kind": "agent_runtime",
        "agent_id": runtime.principal_id,
        "agent_key_authorization_ref": runtime.authorization_event_id,
        "verification_method": runtime.verification_method,
    }
    return {"holder_binding": holder}
