"""Admits an Agent's ak.agent.draft.propose Event, which makes a pending intent and nothing else."""

from dataclasses import dataclass

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import digest
from stationcheck.arkret.protocol.events import DRAFT_PROPOSE
from stationcheck.arkret.registry import Op, Registry
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.account_data.write_requests import SetEvents
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.drafts.intents import Intents
from stationcheck.suites.station.reference.messages import (
    Answer,
    Device,
    Refusal,
    Request,
    require_event_size,
    require_valid,
)
from stationcheck.suites.station.reference.routing import serves


@dataclass
class Proposals:
    registry: Registry
    accounts: Accounts
    events: SetEvents
    intents: Intents

    @serves(Op.SUBMIT_PRIVATE_EVENT)
    async def submit(self, request: Request) -> Answer:
        require_valid(self.registry.operations[Op.SUBMIT_PRIVATE_EVENT].request, request.body)
        event = request.body["event"]
        if event["kind"] != DRAFT_PROPOSE:
            raise Refusal("schema_violation", f"this Station takes only {DRAFT_PROPOSE} here")
        encoded = encode(event)
        self.check_size(encoded)
        require_valid(self.registry.propose_payload, event["payload"])
        self.events.verify(event, request.caller)
        self.check_agent(event["payload"], request.caller)
        with self.intents.database.transaction():
            self.accept(event, digest(encoded))
        return Answer({"event_kind": DRAFT_PROPOSE, "accepted_event_id": event["event_id"]})

    def check_size(self, encoded: bytes) -> None:
        """An intent is smaller than its Event, so this also keeps it within its own 1 MiB."""
        require_event_size(encoded)

    def check_agent(self, payload: JsonObject, caller: Device) -> None:
        controller = self.accounts.find(payload["controller_account_id"])
        if controller is None:
            raise Refusal("param_invalid", "the controller has no account on this Station")
        if (payload["agent_id"], controller) != (caller.account, caller.controller):
            raise Refusal("capability_denied", "only that controller's Agent may propose this")

    def accept(self, event: JsonObject, event_digest: str) -> None:
        payload = event["payload"]
        controller = payload["controller_account_id"]["principal_id"]
        key = self.intents.key_of(payload)
        if earlier := self.intents.find("controller = ? AND key = ?", controller, key):
            if earlier[0].value["canonical_event_digest"] != event_digest:
                raise Refusal("duplicate_conflict", "this draft has been proposed before")
            return
        self.check_handoff(payload, controller)
        value = {n: v for n, v in payload.items() if n not in ("summary", "content_handoff")} | {
            "schema": "ak.schema.agent_draft_pending_intent.v1",
            "accepted_event_id": event["event_id"],
            "canonical_event_digest": event_digest,
            "state": "available",
        }
        self.intents.add(value, payload["content_handoff"])

    def check_handoff(self, payload: JsonObject, controller: str) -> None:
        if payload["expires_at"] <= max(payload["created_at"], self.intents.clock.timestamp()):
            raise Refusal("failed_precondition", "the proposal has expired already")
        unserved = self.accounts.active_devices(controller)
        for recipient in payload["content_handoff"]["recipients"]:
            device = unserved.pop(recipient["recipient_device_id"], None)
            if device is None or device.hpke_key_digest != recipient["recipient_hpke_key_digest"]:
                detail = "a recipient is repeated, is no active device, or has another key"
                raise Refusal("param_invalid", detail)
