"""ak.device.authorize: its payload, and the admission of a further device."""

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import digest, domain_separated
from stationcheck.arkret.protocol.events import proof_verifies
from stationcheck.arkret.protocol.ids import stream_ref
from stationcheck.arkret.protocol.signing import verifies
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Refusal
from stationcheck.suites.station.reference.realms.governance import Governance
from stationcheck.suites.station.variations.coland.checks import (
    DEVICE_ID,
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
)
from stationcheck.suites.station.variations.coland.identity import PAIRING_KEY
from stationcheck.suites.station.variations.coland.store import Facts

AUTHORIZE = "ak.device.authorize"
GENERATION = 1  # only a recovery raises it

_OWN = (
    "device_id device_public_key_did hpke_key algorithms device_key_algorithm"
    " authorization_binding_kind"
)
_GIVEN = "authorized_by authorized_generation_ref not_before"
_OPTIONAL = "expires_at scopes recovery_session_id"
_PAIRING = "pairing_challenge_transcript_digest"


def parse_payload(event: JsonObject) -> JsonObject:
    paired = _PAIRING if _is_paired(event["payload"]) else ""
    payload = closed(event["payload"], f"{_OWN} {_GIVEN} device_signature {paired}", _OPTIONAL)
    matching(payload, DEVICE_ID, "device_id")
    matching(payload, DIGEST, _PAIRING)
    matching(payload, "did:key:.+", "device_public_key_did")
    matching(payload, ".+", "hpke_key authorized_by device_signature")
    agreeing(payload, device_key_algorithm="Ed25519")
    algorithms = payload["algorithms"]
    need(
        algorithms and algorithms == sorted(set(algorithms)), "algorithms must be sorted and unique"
    )
    instant(payload["not_before"])
    return payload


def key_of(payload: JsonObject) -> bytes:
    return ed25519_key(payload["device_public_key_did"].removeprefix("did:key:"))


def check_possession(event: JsonObject) -> None:
    payload = event["payload"]
    domain, names = "ak.device_authorize_possession_proof.v1", f"{_OWN} {_GIVEN} {_OPTIONAL}"
    if _is_paired(payload):
        domain, names = (
            "ak.device_authorize_accepted_device_possession_proof.v1",
            f"{_OWN} {_PAIRING}",
        )
    signed = {name: payload.get(name) for name in names.split()}
    message = domain_separated(
        domain, encode(signed | {"account_id": event["actor_id"]["account_id"]})
    )
    need(
        verifies(key_of(payload), message, payload["device_signature"]),
        "device_signature does not verify",
    )


def enrol(governance: Governance, did: str, event: JsonObject) -> JsonObject:
    """Call it inside a transaction. Returns the Commit."""
    payload, account = event["payload"], event["actor_id"]["account_id"]["principal_id"]
    row = (
        f"{did}#{payload['device_id']}",
        account,
        event["event_id"],
        key_of(payload),
        digest(payload["hpke_key"].encode()),
    )
    governance.database.execute("INSERT INTO devices VALUES (?, ?, ?, ?, ?, 1)", row)
    Facts(governance.database).put("authorization", event["event_id"], value=event)
    governance.fanout.devices_changed(account)
    return governance.chains.append(stream_ref(event["realm_id"]), event, None)


def admit_further(governance: Governance, event: JsonObject) -> JsonObject:
    """What the unit refuses is an outcome, and no Problem."""
    try:
        with governance.database.transaction():
            return _admit(governance, event)
    except Refusal as refusal:
        return {"status": "rejected", "reason_code": refusal.code}


def _admit(governance: Governance, event: JsonObject) -> JsonObject:
    accounts = governance.fanout.accounts
    with refusing("schema_violation"):
        need("executed_by" not in event and event["scope_ref"]["kind"] == "realm", "wrong envelope")
        demand(has_own_id(event), "event_id_digest_mismatch", "the id is not that of the Event")
        payload, account_id = parse_payload(event), event["actor_id"]["account_id"]
        demand(_is_paired(payload), "failed_precondition", "only accepted_device is taken here")
        matching(payload, DEVICE_ID, "authorized_by")
    demand(payload["authorized_by"] != payload["device_id"], "failed_precondition", "self-approval")
    method = event["producer_proof"]["verification_method"]
    with refusing("signature_invalid"):
        need(method.partition("#")[2] == payload["authorized_by"], "another device has signed")
        check_possession(event)
    if known := Facts(governance.database).get("authorization", event["event_id"]):
        demand(known == event, "duplicate_conflict", "the Event is known with another proof")
        return {"status": "duplicate", "commit": governance.chains.commit_of(event["event_id"])}
    genesis = governance.chains.commit_of(event["realm_id"].replace(":realm:", ":event:"))
    demand(genesis, "failed_precondition", "there is no such Realm")
    approver = accounts.device(method)
    if not approver or approver.account_id != account_id:
        raise Refusal("device_unauthorized", "the approver is no device of the account")
    demand(approver.control_realm_id == event["realm_id"], "failed_precondition", "another Realm")
    demand(approver.active, "device_revoked", "the approver is revoked")
    demand(
        payload["authorized_generation_ref"] == GENERATION,
        "device_generation_fenced",
        "another generation",
    )
    demand(
        not accounts.device(f"{approver.did}#{payload['device_id']}"),
        "duplicate_conflict",
        "the device is known",
    )
    demand(proof_verifies(event, approver.public_key), "signature_invalid", "the proof is wrong")
    notary = governance.chains.notary
    usual, notary.method = notary.method, f"{accounts.station_did}#{PAIRING_KEY}"
    try:
        return {"status": "committed", "commit": enrol(governance, approver.did, event)}
    finally:
        notary.method = usual


def _is_paired(payload: JsonObject) -> bool:
    return payload.get("authorization_binding_kind") == "accepted_device"
