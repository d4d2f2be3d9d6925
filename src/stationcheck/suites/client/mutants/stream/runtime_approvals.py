"""Faults that `scenarios/stream/runtime_approvals.py` must catch."""

from stationcheck.arkret.editions import KNOWN_PAIRING_WIRE
from stationcheck.arkret.protocol.events import sign_event
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.stream.runtime_approvals import RuntimeApprovals


@mutant(breaks="CS-3.1-2")
class ApprovesWhatWasNotified(RuntimeApprovals):
    """Takes the request and its expiry from the notification, and only the key from the Station."""

    editions = KNOWN_PAIRING_WIRE

    def key_state(self, notified: JsonObject) -> JsonObject:
        return self.read(notified["agent_id"]) | {
            "approval_request_id": notified["approval_request_id"],
            "pairing_expires_at": notified["expires_at"],
        }


@mutant(breaks="CS-3.1.1-2")
class ReceiptIsCommit(RuntimeApprovals):
    """Shows a runtime as approved as soon as the Station has taken the request."""

    editions = KNOWN_PAIRING_WIRE

    def is_committed(self, outcome: JsonObject) -> bool:
        return outcome.get("activation_state") != "cancelled"


@mutant(breaks="CS-3.1.1-2")
class SessionKeySignsApproval(RuntimeApprovals):
    """Signs the Event with its session's key, where the device's is due."""

    editions = KNOWN_PAIRING_WIRE

    def sign(self, content: JsonObject) -> JsonObject:
        identity = self.wire.identity
        key = SigningKey(identity.proof_key or identity.signing_key)
        return sign_event(content, key, identity.verification_method)
