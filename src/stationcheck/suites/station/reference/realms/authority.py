"""ak.open.realm_authority.read.bundle.v1: who governs a Realm, freshly asserted (§13)."""

from dataclasses import dataclass

from stationcheck.arkret.protocol.ids import stream_ref
from stationcheck.arkret.protocol.signed_objects import ASSERTION
from stationcheck.arkret.registry import Op, Registry
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.messages import Answer, Refusal, require_valid
from stationcheck.suites.station.reference.realms.chains import Chains, stream_key
from stationcheck.suites.station.reference.realms.notary import GENERATION, Notary
from stationcheck.suites.station.reference.route import route_record

_LIFETIME_MS = 300_000


@dataclass
class Authority:
    registry: Registry
    accounts: Accounts
    chains: Chains
    notary: Notary

    def bundle(self, body: JsonObject) -> Answer:
        require_valid(self.registry.operations[Op.AUTHORITY_BUNDLE].request, body)
        return Answer(self.proof(body["realm_id"], body["nonce"]))

    def proof(self, realm_id: str, nonce: str) -> JsonObject:
        ref = stream_ref(realm_id)
        genesis = next(self.chains.read(stream_key(ref), range(1)), None)
        if genesis is None:
            raise Refusal("not_found", "this Station governs no such Realm")
        # The request has no session to say whose time it is in.
        self.notary.clock.use_time_of(genesis.event["actor_id"]["account_id"]["principal_id"])
        next_position, commit_id = self.chains.tip(stream_key(ref))
        head = {"stream_ref": ref, "stream_position": next_position - 1, "commit_id": commit_id}
        facts = {
            "realm_id": realm_id,
            "current_generation": GENERATION,
            "current_service_id": self.accounts.station_id,
            "realm_stream_head": head,
        }
        history = {
            "genesis_event": genesis.event,
            "genesis_commit": genesis.commit,
            "authority_transitions": [],
            "current_route_record": route_record(self.accounts.station_did),
            "bundle_issued_at": self.notary.clock.timestamp(),
        }
        asserted = {"current_assertion": self.assertion(facts, nonce)}
        return self.registry.edition.spell(facts) | history | asserted

    def assertion(self, facts: JsonObject, nonce: str) -> JsonObject:
        expires_at = self.notary.clock.timestamp(later_by_ms=_LIFETIME_MS)
        fresh = {"last_handoff_ref": None, "nonce": nonce, "expires_at": expires_at}
        return self.notary.sign(ASSERTION, facts | fresh)
