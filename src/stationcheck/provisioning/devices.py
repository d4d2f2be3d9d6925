"""A person's device: its keys, the Events that it signs, and its authorization."""

import secrets
from dataclasses import dataclass, field

from stationcheck.arkret.protocol import dpop, handoff, ids
from stationcheck.arkret.protocol.encoding import b64u, digest, now_ms, timestamp
from stationcheck.arkret.protocol.events import sign_event
from stationcheck.arkret.protocol.ids import new_id
from stationcheck.arkret.protocol.signing import ALGORITHM, SigningKey
from stationcheck.jsondata import JsonObject
from stationcheck.provisioning.identity import statement

AUTHORIZE = "ak.device.authorize"
FIRST_GENERATION = 1


def new_uuid() -> str:
    return new_id("").rpartition(":")[2]


@dataclass(repr=False, eq=False)
class Device:
    """Or the runtime of an Agent."""

    account_id: JsonObject
    did: str
    control_realm_id: str = ""
    authorization_event_id: str = ""
    id: str = field(default_factory=lambda: new_id("device"))
    signing_key: SigningKey = field(default_factory=SigningKey.generate)
    hpke_private_key: bytes = field(default_factory=lambda: secrets.token_bytes(32))
    proof_key: SigningKey = field(default_factory=SigningKey.generate)
    grant: str = field(default_factory=lambda: secrets.token_urlsafe(32))
    created_ms: int = field(default_factory=now_ms)
    agent_scopes: tuple[str, ...] = ()
    _last_ms: int = 0

    @property
    def principal_id(self) -> str:
        return str(self.account_id["principal_id"])

    @property
    def verification_method(self) -> str:
        return f"{self.did}#{self.id}"

    @property
    def actor(self) -> JsonObject:
        return ids.account_actor(self.account_id)

    def result(self) -> JsonObject:
        """What an adapter's `create_device` or `create_agent` returns for it."""
        session = {"scheme": "DPoP", "grant": self.grant, "proof_key": b64u(self.proof_key.seed)}
        own = {"device_id": self.id, "hpke_private_key": b64u(self.hpke_private_key)}
        return {
            **({} if self.agent_scopes else own),
            "account_id": self.account_id,
            "verification_method": self.verification_method,
            "control_realm_id": self.control_realm_id,
            "signing_key": b64u(self.signing_key.seed),
            "session": session,
        }

    def session_headers(self, method: str, url: str) -> dict[str, str]:
        """They are good for one request."""
        claims = {"jti": secrets.token_urlsafe(16), "htm": method, "htu": url.partition("?")[0]}
        proof = dpop.make_proof(self.proof_key, self.grant, claims | {"iat": now_ms() // 1000})
        return {"Authorization": f"DPoP {self.grant}", "DPoP": proof}

    def next_time(self) -> str:
        """Never the same twice: two Events that are alike in one millisecond would be one."""
        self._last_ms = max(now_ms(), self._last_ms + 1)
        return timestamp(self._last_ms)

    def content(self, kind: str, scope: JsonObject, payload: JsonObject, at: str) -> JsonObject:
        own = {"kind": kind, "scope_ref": scope, "actor_id": self.actor, "payload": payload}
        realm = {"realm_id": scope["realm_id"]} if "realm_id" in scope else {}
        return own | realm | {"created_at": at}

    def event(
        self, kind: str, scope: JsonObject, payload: JsonObject, at: str | None = None
    ) -> JsonObject:
        content = self.content(kind, scope, payload, at or self.next_time())
        return sign_event(content, self.signing_key, self.verification_method)


def public_facts(device: Device) -> JsonObject:
    return {
        "device_id": device.id,
        "device_public_key_did": ids.did_key(device.signing_key.public),
        "device_key_algorithm": ALGORITHM,
        "hpke_key": ids.hpke_key_text(handoff.public_key(device.hpke_private_key)),
        "algorithms": [handoff.SCHEME],
    }


def founding_payload(device: Device, facts: JsonObject, at: str) -> JsonObject:
    payload = facts | {
        "authorized_by": device.principal_id,
        "authorization_binding_kind": "registration_anchor",
        "authorized_generation_ref": FIRST_GENERATION,
        "not_before": at,
    }
    absent = dict.fromkeys(("expires_at", "scopes", "recovery_session_id"))
    signed = payload | absent | {"account_id": device.account_id}
    domain = "ak.device_authorize_possession_proof.v1"
    return payload | {"device_signature": statement(device.signing_key, domain, signed)}


def further_device(approver: Device) -> tuple[Device, JsonObject]:
    """One more device of the approver's account, and the Event by which that authorizes it."""
    device = Device(approver.account_id, approver.did, approver.control_realm_id)
    at = approver.next_time()
    paired = public_facts(device) | {
        "authorization_binding_kind": "accepted_device",
        # No pairing took place, and a Station cannot tell.
        "pairing_challenge_transcript_digest": digest(secrets.token_bytes(32)),
    }
    domain = "ak.device_authorize_accepted_device_possession_proof.v1"
    signed = paired | {"account_id": device.account_id}
    payload = paired | {
        "authorized_by": approver.id,
        "authorized_generation_ref": FIRST_GENERATION,
        "not_before": at,
        "device_signature": statement(device.signing_key, domain, signed),
    }
    event = approver.event(AUTHORIZE, ids.stream_ref(device.control_realm_id), payload, at)
    device.authorization_event_id = event["event_id"]
    return device, event
