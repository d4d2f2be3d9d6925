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
from stationcheck.suites.client.reference.wire import Wire

_REPEATED = ("realm_id", "current_generation", "current_service_id", "realm_stream_head")


@dataclass
class Authority:
    wire: Wire
    keyring: Keyring
    _bundles: dict[str, JsonObject] = field(default_factory=dict)

    def forget(self) -> None:
        """A bundle serves one frame."""
        self._bundles.clear()

    def check(self, realm_id: str, form: Form, signed: JsonObject) -> None:
        """That the Station which governs the Realm has signed a Commit or a snapshot."""
        if realm_id not in self._bundles:
            self._bundles[realm_id] = self.fetch(realm_id)
        bundle = self._bundles[realm_id]
        self.check_generation(signed, bundle)
        self.check_signature(form, signed, bundle["current_service_id"])
        demand(form.id_of(signed) == signed[form.id_member], "an id is not that of its content")

    def check_generation(self, signed: JsonObject, bundle: JsonObject) -> None:
        same = signed["governance_generation"] == bundle["current_generation"]
        demand(same, "a signed object names a term that the Realm has not had")

    def check_signature(self, form: Form, signed: JsonObject, service_id: str) -> None:
        self.check_signer(form.signer(signed), service_id)
        key = self.keyring.public_key_of(form.signer(signed))
        fault = (
            form.fault(self.wire.edition, signed, key) if key else "a signer whose key is unknown"
        )
        demand(not fault, f"a signed object has {fault}")

    def check_signer(self, method: str, service_id: str) -> None:
        governs = core_id(method.partition("#")[0]) == service_id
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
        """The wire of a handoff is unknown to us, so only a Realm's first Station is trusted."""
        moved = bundle["authority_transitions"] or self.wire.edition.get(
            bundle, "current_generation"
        )
        demand(not moved, "this client cannot verify a Realm that has changed Station")
        genesis_id, commit = identify(bundle["genesis_event"])[0], bundle["genesis_commit"]
        named = (renamed("realm", genesis_id), commit["event_ref"])
        demand(named == (bundle["realm_id"], genesis_id), "a bundle has another Realm's genesis")
        self.check_signature(COMMIT, commit, bundle["current_service_id"])
