"""Admits the signed ak.account_data.set Event of a replace or a delete."""

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.events import identify, proof_verifies
from stationcheck.arkret.protocol.ids import account_actor
from stationcheck.arkret.registry import Verb
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.account_data.key_policy import KeyPolicy
from stationcheck.suites.station.reference.account_data.records import Write
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.messages import (
    Device,
    Refusal,
    Request,
    require_event_size,
)


class SetEvents:
    def __init__(self, accounts: Accounts, policy: KeyPolicy) -> None:
        self.policy = policy
        self.accounts = accounts

    def admit(self, request: Request, verb: Verb) -> Write:
        event = self.unwrap(request, verb)
        require_event_size(encode(event))
        self.verify(event, request.caller)
        return self.to_write(event, request)

    def verify(self, event: JsonObject, caller: Device) -> None:
        """What holds for every actor-private Event."""
        self.check_id(event)
        self.check_proof(event)
        self.check_author(event, caller)

    def unwrap(self, request: Request, verb: Verb) -> JsonObject:
        self.policy.check_shape(request.body, verb)
        event: JsonObject = request.body["set_event"]["event"]
        if event["payload"]["key"] != request.key:
            raise Refusal("schema_violation", "payload.key differs from the key in the path")
        return event

    def check_id(self, event: JsonObject) -> None:
        if identify(event) != (event["event_id"], event["producer_proof"]["event_digest"]):
            raise Refusal("schema_violation", "event_id or event_digest is not that of the Event")

    def check_proof(self, event: JsonObject) -> None:
        """Any device of the Event's account may have signed it."""
        signer = self.accounts.device(event["producer_proof"]["verification_method"])
        if not signer or not signer.active or account_actor(signer.account_id) != event["actor_id"]:
            raise Refusal(
                "signature_invalid", "the signer is no active device of the Event's actor"
            )
        if not proof_verifies(event, signer.public_key):
            raise Refusal("signature_invalid", "the producer proof does not verify")

    def check_actor(self, event: JsonObject, caller: Device) -> None:
        if event["actor_id"] != account_actor(caller.account_id):
            raise Refusal("policy_violation", "the Event's actor is not the session's account")

    def check_author(self, event: JsonObject, caller: Device) -> None:
        self.check_actor(event, caller)
        if "executed_by" in event:
            raise Refusal("capability_denied", "only the holder signs account data")
        scope = {"kind": "realm", "realm_id": caller.control_realm_id}
        if event["scope_ref"] != scope or event.get("realm_id") != caller.control_realm_id:
            raise Refusal("schema_violation", "the Event is not in the holder's control Realm")

    def to_write(self, event: JsonObject, request: Request) -> Write:
        payload = event["payload"]
        return Write(
            account=event["actor_id"]["account_id"]["principal_id"],
            key=payload["key"],
            expecting=payload["expected_server_revision"],
            content=payload.get("encrypted_payload", payload.get("body")),
            is_tombstone="tombstone" in payload,
            updated_at=payload.get("updated_at", event["created_at"]),
            event=event,
            sender=request.caller,
        )
