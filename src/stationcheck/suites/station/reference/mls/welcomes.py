"""The Welcomes that come with an MLS Commit (Client Sync §15)."""

from dataclasses import dataclass

from stationcheck.arkret.protocol.signed_objects import WELCOME
from stationcheck.jsondata import JsonObject, json_size
from stationcheck.spec.editions import Edition
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.deliveries.queue import Queue
from stationcheck.suites.station.reference.messages import Device, Refusal
from stationcheck.suites.station.reference.mls.groups import unmet

_MAX_WELCOME_BYTES = 768 * 1024  # it must fit into a frame beside all that the channels bring


@dataclass
class Welcomes:
    edition: Edition
    database: Database
    accounts: Accounts
    queue: Queue

    def claim(self, claim_ref: str, commit_event_id: str, recipient: Device) -> None:
        """A real Station reads from the MLS bytes whom a Commit adds. Ours is told."""
        row = (commit_event_id, claim_ref, recipient.verification_method)
        self.database.execute("INSERT INTO keypackage_claims VALUES (?, ?, ?)", row)

    def deliver_all(self, event: JsonObject, welcomes: list[JsonObject]) -> None:
        """Call it inside the Commit's transaction, which any refusal then rolls back whole."""
        self.check_complete(event, welcomes)
        for welcome in welcomes:
            self.check_size(welcome)
            self.check_proof(event, welcome)
            self.deliver(self.recipient(welcome), welcome)

    def check_complete(self, event: JsonObject, welcomes: list[JsonObject]) -> None:
        query = "SELECT claim_ref FROM keypackage_claims WHERE commit_event_id = ?"
        claimed = [claim for (claim,) in self.database.execute(query, (event["event_id"],))]
        if sorted(claimed) != sorted(welcome["keypackage_claim_ref"] for welcome in welcomes):
            raise unmet("there must be one Welcome for each added endpoint")

    def check_size(self, welcome: JsonObject) -> None:
        if json_size(welcome) > _MAX_WELCOME_BYTES:
            raise Refusal("payload_too_large", f"a Welcome is at most {_MAX_WELCOME_BYTES} bytes")

    def check_proof(self, event: JsonObject, welcome: JsonObject) -> None:
        named = (welcome["commit_event_ref"], welcome["effective_scope"])
        if named != (event["event_id"], event["scope_ref"]):
            raise Refusal("schema_violation", "a Welcome names another Event or scope")
        signer = self.accounts.device(event["producer_proof"]["verification_method"])
        if not signer or WELCOME.fault(self.edition, welcome, signer.public_key):
            raise Refusal("signature_invalid", "a Welcome is not signed by the Commit's signer")

    def recipient(self, welcome: JsonObject) -> Device:
        method = self.database.value(
            "SELECT recipient FROM keypackage_claims WHERE commit_event_id = ? AND claim_ref = ?",
            welcome["commit_event_ref"],
            welcome["keypackage_claim_ref"],
        )
        device = self.accounts.device(method)
        if not device or not device.active or device.endpoint != welcome["recipient_endpoint"]:
            raise unmet("a Welcome's claim is dead, or is another endpoint's")
        return device

    def deliver(self, recipient: Device, welcome: JsonObject) -> None:
        self.queue.enqueue(recipient, "mls_welcome", welcome)
