"""KeyPackage claims, as the scripted Station has granted them and gives them to be read."""

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass

from stationcheck.arkret.protocol import mls
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import HOUR_MS, digest, from_b64u
from stationcheck.arkret.protocol.ids import new_id
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.client.actors.scripted_station.calls import Answer, Call, Refusal
from stationcheck.suites.client.actors.scripted_station.cast import Cast, Device, Signer, now
from stationcheck.suites.client.actors.scripted_station.server import Serve
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation

_LIFETIME_MS = 240_000


@dataclass(frozen=True)
class Claim:
    record: JsonObject
    request: JsonObject

    @classmethod
    def of(cls, key_package: str, owner: Device, by: Device, scope: JsonObject) -> "Claim":
        record = {
            "claim_id": new_id("keypackage_claim"),
            "keypackage_ref": digest(from_b64u(key_package)),
            "keypackage": key_package,
            "actor_id": owner.actor,
            "principal_id": owner.signer.id,
            "device_id": owner.id,
            "device_authorize_event_id": owner.authorization["event_id"],
            "capabilities": mls.CAPABILITIES,
            "expires_at": now(HOUR_MS),
        }
        request = {
            "claim_request_id": secrets.token_urlsafe(16),
            "target_account_id": owner.account_id,
            "target_device_ids": [owner.id],
            "requester_account_id": by.account_id,
            "intended_realm_id": scope["realm_id"],
            "mls_group_id": mls.group_id(scope),
            "claim_purpose": "realm_membership",
            "required_capabilities": mls.CAPABILITIES,
            "expires_at": now(_LIFETIME_MS),
        }
        return cls(record, request)

    @property
    def id(self) -> str:
        return str(self.record["claim_id"])

    def outcome(self, cast: Cast, by: Signer | None = None) -> JsonObject:
        notary, named = by or cast.notary, {"claim_request_id": self.request["claim_request_id"]}
        receipt = named | {
            "request_digest": digest(encode(self.request)),
            "claims_digest": digest(encode([self.record])),
            "source_id": notary.id,
            "destination_id": notary.id,
            "request": self.request,
            "claimed_at": now(),
            "expires_at": self.request["expires_at"],
        }
        signature = mls.key_signature(notary.key, notary.method, mls.RECEIPT_DOMAIN, receipt)
        return named | {
            "claims": [self.record],
            "claim_receipt": receipt | {"signature": signature},
        }


def reading(claim_id: str | None = None) -> Callable[[Call], bool]:
    """That claim, or any."""
    return lambda call: (
        (call.method, call.path) == ("POST", mls.READ_CLAIM[1])
        and (claim_id in (None, members(call.body).get("claim_id")))
    )


class Ledger:
    def __init__(self, station: ScriptedStation) -> None:
        self.outcomes: dict[str, JsonObject] = {}
        station.on(reading(), self._read, math.inf)

    async def _read(self, call: Call, _: Serve) -> Answer:
        if outcome := self.outcomes.get(str(members(call.body).get("claim_id"))):
            return outcome
        raise Refusal("keypackage_unknown")
