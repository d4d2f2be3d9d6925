"""Who may sign for a Realm, by a fresh nonce-bound bundle (Client Sync §5.2 and §13)."""

import secrets
from dataclasses import dataclass, field

from stationcheck.arkret.protocol.encoding import from_timestamp, now_ms
from stationcheck.arkret.protocol.events import identify
from stationcheck.arkret.protocol.ids import core_id, renamed
from stationcheck.arkret.protocol.signed_objects import ASSERTION, COMMIT, Form
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import demand
from stationcheck.suites.client.reference.identity import Keyring
from stationcheck.suites.client.reference.realms.succession import Succession
from stationcheck.suites.client.reference.wire import Wire

_REPEATED = ("realm_id", "current_generation", "current_service_id", "realm_stream_head")


@dataclass
class Authority:
    wire: Wire
    keyring: Keyring
    succession: Succession
    _bundles: dict[str, JsonObject] = field(default_factory=dict)

    def forget(self) -> None:
        """A bundle serves one frame."""
        self._bundles.clear()

    def check(self, realm_id: str, form: Form, signed: JsonObject) -> None:
        """That the Station which governed the Realm in its term has signed a Commit or snapshot."""
        bundle = self.bundle_for(realm_id, signed)
        self.check_generation(signed, bundle)
        self.check_signature(form, signed, self.station_for(signed, bundle))
        demand(form.id_of(signed) == signed[form.id_member], "an id is not that of its content")

    def bundle_for(self, realm_id: str, signed: JsonObject) -> JsonObject:
        """A later term may have begun since the last frame, and show first in a scan or receipt."""
        held = self._bundles.get(realm_id)
        if not held or int(signed["governance_generation"]) > int(held["current_generation"]):
            self._bundles[realm_id] = self.fetch(realm_id)
        return self._bundles[realm_id]

    def station_for(self, signed: JsonObject, bundle: JsonObject) -> str:
        ending = self.succession.end_of(int(signed["governance_generation"]), bundle)
        if ending is None:
            return str(bundle["current_service_id"])
        self.check_in_time(signed, ending["change_commit"])
        return str(ending["handoff"]["from_service_id"])

    def check_in_time(self, signed: JsonObject, change: JsonObject) -> None:
        """A bundle tells the final head of the Realm's own stream, and of no other."""
        for head in signed.get("visible_stream_heads", [signed]):
            if head["stream_ref"] == change["stream_ref"]:
                in_time = head["stream_position"] <= change["stream_position"]
                demand(in_time, "a Station has gone on signing after its handoff")

    def check_generation(self, signed: JsonObject, bundle: JsonObject) -> None:
        has_begun = int(signed["governance_generation"]) <= int(bundle["current_generation"])
        demand(has_begun, "a signed object names a term that the Realm has not had")

    def check_signature(self, form: Form, signed: JsonObject, service_id: str) -> None:
        self.check_signer(form.signer(signed), service_id)
        key = self.keyring.public_key_of(form.signer(signed))
        fault = (
            form.fault(self.wire.edition, signed, key) if key else "a signer whose key is unknown"
        )
        demand(not fault, f"a signed object has {fault}")

    def check_signer(self, method: str, service_id: str) -> None:
        did = method.partition("#")[0]
        governs = did.count(":") > 1 and core_id(did) == service_id
        demand(governs, "a Station that does not govern the Realm has signed for it")

    def fetch(self, realm_id: str) -> JsonObject:
        nonce = self.nonce()
        bundle = self.wire.call(Op.AUTHORITY_BUNDLE, body={"realm_id": realm_id, "nonce": nonce})
        assertion = bundle["current_assertion"]
        agrees = all(assertion[name] == bundle[name] for name in _REPEATED)
        demand(agrees and bundle["realm_id"] == realm_id, "a bundle is not about this Realm")
        self.check_freshness(assertion, nonce)
        self.check_signature(ASSERTION, assertion, bundle["current_service_id"])
        self.check_descent(bundle)
        return bundle

    def nonce(self) -> str:
        return secrets.token_urlsafe(32)

    def check_freshness(self, assertion: JsonObject, nonce: str) -> None:
        demand(assertion["nonce"] == nonce, "a bundle answers another nonce")
        demand(from_timestamp(assertion["expires_at"]) > now_ms(), "a bundle has expired")

    def check_descent(self, bundle: JsonObject) -> None:
        """From the Realm's id to its genesis, and on through each handoff to today's Station."""
        genesis_id, commit = identify(bundle["genesis_event"])[0], bundle["genesis_commit"]
        named = (renamed("realm", genesis_id), commit["event_ref"])
        demand(named == (bundle["realm_id"], genesis_id), "a bundle has another Realm's genesis")
        founder = self.succession.founder(bundle)
        self.check_signature(COMMIT, commit, founder)
        self.succession.check(bundle, self.check_signature)
