"""Verifies an authority bundle: who has governed a Realm, and who does now (Client Sync §13)."""

import secrets
from dataclasses import dataclass

from stationcheck.arkret import peer_routes
from stationcheck.arkret.protocol.encoding import from_timestamp
from stationcheck.arkret.protocol.events import REALM_CREATE, identify
from stationcheck.arkret.protocol.handoffs import ACCEPTANCE, RELEASE, STATION_CHANGE
from stationcheck.arkret.protocol.ids import renamed
from stationcheck.arkret.protocol.signed_objects import ASSERTION, COMMIT, Form
from stationcheck.arkret.registry import Op, Registry
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.station.reference.peers.courier import Courier, unavailable


@dataclass(frozen=True)
class Charter:
    realm_id: str
    governors: list[str]
    """By generation."""

    @property
    def generation(self) -> int:
        return len(self.governors) - 1


def demand(held: object, detail: str) -> None:
    if not held:
        raise unavailable(f"the Realm's authority is not proven: {detail}")


@dataclass
class Charters:
    registry: Registry
    courier: Courier

    async def fetch(self, locator: str, realm_id: str) -> Charter:
        """Whoever is asked only carries the proof, and need not be the one that it names."""
        asked = {"realm_id": realm_id, "nonce": self.nonce()}
        bundle = await self.courier.ask(locator, peer_routes.BUNDLE, asked)
        return self.verify(bundle, realm_id, asked["nonce"])

    def nonce(self) -> str:
        return secrets.token_urlsafe(32)

    def verify(self, bundle: JsonObject, realm_id: str, nonce: str) -> Charter:
        schema = self.registry.operations[Op.AUTHORITY_BUNDLE].response
        demand(schema and not schema.violation(bundle), "the bundle is malformed")
        genesis = bundle["genesis_event"]
        is_its_own = renamed("realm", identify(genesis)[0]) == realm_id
        demand(is_its_own and genesis["kind"] == REALM_CREATE, "it is of another Realm")
        first = members(genesis["payload"].get("object")).get("governance_station_id")
        charter = Charter(realm_id, [str(first)])
        demand(self.is_committed(charter, genesis, bundle["genesis_commit"]), "no first Commit")
        for transition in bundle["authority_transitions"]:
            charter = Charter(realm_id, [*charter.governors, self.successor(charter, transition)])
        assertion = bundle["current_assertion"]
        demand(self.is_fresh(assertion, nonce), "the assertion is not fresh")
        demand(assertion["realm_id"] == realm_id, "the assertion is of another Realm")
        demand(self.is_current(charter, ASSERTION, assertion, "current_generation"), "no assertion")
        return charter

    def successor(self, charter: Charter, transition: JsonObject) -> str:
        event, commit = transition["change_event"], transition["change_commit"]
        is_change = event["kind"] == STATION_CHANGE
        demand(is_change and self.is_committed(charter, event, commit), "no change was committed")
        old, new = charter.governors[-1], str(event["payload"].get("new_governance_station_id"))
        handoff = transition["handoff"]
        due = {
            "realm_id": charter.realm_id,
            "from_service_id": old,
            "to_service_id": new,
            "change_event_ref": event["event_id"],
            "change_commit_id": commit["commit_id"],
        }
        demand(all(handoff.get(name) == v for name, v in due.items()), "a handoff is another's")
        demand(self.is_next(charter, handoff), "a handoff is not to the next generation")
        demand(self.is_released(handoff, old), "the old Station has not signed the handoff")
        demand(self.is_accepted(handoff, new), "the new Station has not signed the handoff")
        return new

    def is_next(self, charter: Charter, handoff: JsonObject) -> bool:
        ends = [self.registry.edition.get(handoff, f"{end}_generation") for end in ("from", "to")]
        return ends == [charter.generation, charter.generation + 1]

    def is_released(self, handoff: JsonObject, old: str) -> bool:
        return self.is_signed(RELEASE, handoff, old)

    def is_accepted(self, handoff: JsonObject, new: str) -> bool:
        return self.is_signed(ACCEPTANCE, handoff, new)

    def is_fresh(self, assertion: JsonObject, nonce: str) -> bool:
        is_alive = from_timestamp(assertion["expires_at"]) > self.courier.notary.clock.now_ms()
        return is_alive and assertion["nonce"] == nonce

    def is_committed(self, charter: Charter, event: JsonObject, commit: JsonObject) -> bool:
        return (
            identify(event)[0] == event["event_id"] == commit["event_ref"]
            and commit["realm_id"] == charter.realm_id
            and self.is_current(charter, COMMIT, commit)
        )

    def is_current(
        self, charter: Charter, form: Form, value: JsonObject, member: str = "governance_generation"
    ) -> bool:
        """Whether it is of the last generation, and signed by that one's Station."""
        is_last = self.registry.edition.get(value, member) == charter.generation
        return is_last and self.is_signed(form, value, charter.governors[-1])

    def governs(self, charter: Charter, service_id: str) -> bool:
        return service_id == charter.governors[-1]

    def is_signed(self, form: Form, value: JsonObject, service_id: str) -> bool:
        peer = self.courier.directory.find(service_id)
        if peer is None or form.signer(value) != peer.verification_method:
            return False
        has_own_id = not form.id_member or form.id_of(value) == value[form.id_member]
        return has_own_id and not form.fault(self.registry.edition, value, peer.public_key)
