"""What the units that write to a control Realm have in common."""

import secrets
from dataclasses import dataclass

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.events import proof_verifies
from stationcheck.arkret.protocol.ids import stream_ref, uuid7_id
from stationcheck.arkret.protocol.signing import verifies
from stationcheck.arkret.registry import Registry
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Device, Refusal
from stationcheck.suites.station.reference.realms.governance import Governance
from stationcheck.suites.station.variations.coland.checks import demand, has_own_id
from stationcheck.suites.station.variations.coland.store import Facts


@dataclass
class Unit:
    registry: Registry
    governance: Governance

    def __post_init__(self) -> None:
        self.database, self.facts = self.governance.database, Facts(self.governance.database)
        self.accounts, self.clock = self.governance.fanout.accounts, self.governance.fanout.clock

    def signer(self, event: JsonObject, account: str, code: str = "signature_invalid") -> Device:
        """The active device of that account which has signed."""
        demand(has_own_id(event), "schema_violation", "the id is not that of the Event")
        device = self.accounts.device(event["producer_proof"]["verification_method"])
        if not device or not device.active or device.account != account:
            raise Refusal(code, "the signer is no active device of the account")
        demand(proof_verifies(event, device.public_key), code, "the producer proof does not verify")
        return device

    def append(self, event: JsonObject) -> JsonObject:
        """Call it inside a transaction. Returns the Commit."""
        return self.governance.chains.append(stream_ref(event["realm_id"]), event, None)

    def new_uuid(self) -> str:
        return uuid7_id("id", self.clock.now_ms(), secrets.token_bytes(10)).rpartition(":")[2]


def without(value: JsonObject, *names: str) -> JsonObject:
    return {name: each for name, each in value.items() if name not in names}


def is_signed_by(record: JsonObject, device: Device) -> bool:
    """For a backup or a pointer, whose signature covers all but itself."""
    auth = record["auth_data"]
    signed = encode(record | {"auth_data": without(auth, "signature")})
    return (
        auth["verification_method"] == device.verification_method
        and auth["device_authorize_event_id"] == device.authorization_event_id
        and verifies(device.public_key, signed, auth["signature"])
    )
