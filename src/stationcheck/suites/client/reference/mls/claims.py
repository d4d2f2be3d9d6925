"""The KeyPackage claim that a Welcome names, read and verified before it is opened (§15)."""

from dataclasses import dataclass

from stationcheck.arkret.protocol import mls
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import digest, from_b64u
from stationcheck.arkret.protocol.ids import core_id
from stationcheck.arkret.protocol.signing import verifies
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import Rejected, demand
from stationcheck.suites.client.reference.identity import Keyring
from stationcheck.suites.client.reference.wire import Wire


@dataclass
class Claims:
    wire: Wire
    keyring: Keyring

    def key_package(self, welcome: JsonObject, commit_event: JsonObject) -> str:
        claim_id = welcome["keypackage_claim_ref"]
        outcome = self.wire.post_unregistered(*mls.READ_CLAIM, {"claim_id": claim_id})
        try:
            receipt, records = outcome["claim_receipt"], outcome["claims"]
            self.check_signature(receipt)
            self.check_digest(receipt, records)
            (record,) = (each for each in records if each["claim_id"] == claim_id)
            self.check_endpoint(record)
            self.check_purpose(receipt["request"], commit_event)
            is_whole = digest(from_b64u(record["keypackage"])) == record["keypackage_ref"]
        except (LookupError, TypeError, ValueError, AttributeError):
            raise Rejected("a KeyPackage claim is malformed") from None
        demand(is_whole, "a claimed KeyPackage does not have its digest")
        return str(record["keypackage"])

    def check_signature(self, receipt: JsonObject) -> None:
        body, own = dict(receipt), self.wire.identity.account_id["station_id"]
        proof = body.pop("signature")
        signer, key = (
            core_id(proof["kid"].partition("#")[0]),
            self.keyring.public_key_of(proof["kid"]),
        )
        demand(signer == body["destination_id"] == own, "a claim's receipt is another Station's")
        signed = mls.signing_input(mls.RECEIPT_DOMAIN, body)
        demand(key and verifies(key, signed, proof["sig"]), "a claim's receipt does not verify")

    def check_digest(self, receipt: JsonObject, records: list[JsonObject]) -> None:
        demand(receipt["claims_digest"] == digest(encode(records)), "a claim has been altered")

    def check_endpoint(self, record: JsonObject) -> None:
        own = self.wire.identity
        named = (record["actor_id"], record["device_id"], record["device_authorize_event_id"])
        due = (own.actor, own.device_id, own.authorize_event_id)
        demand(named == due, "a claim is for another device")

    def check_purpose(self, request: JsonObject, commit_event: JsonObject) -> None:
        due = {
            "intended_realm_id": commit_event["realm_id"],
            "mls_group_id": mls.group_id(commit_event["scope_ref"]),
            "requester_account_id": commit_event["actor_id"]["account_id"],
            "target_account_id": self.wire.identity.account_id,
        }
        demand(due.items() <= request.items(), "a claim is for another group or committer")
