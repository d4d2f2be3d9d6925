"""Faults that `scenarios/peers/handoffs.py` must catch."""

from stationcheck.arkret.protocol.signed_objects import SNAPSHOT, Form
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.peers.bootstraps import Bootstraps
from stationcheck.suites.station.reference.peers.charters import Charter, Charters
from stationcheck.suites.station.reference.realms.access import Replica, View
from stationcheck.suites.station.reference.realms.snapshots import Snapshots


@mutant(breaks="CS-13-1")
class AnyNonceWillDo(Charters):
    """Takes a peer's bundle without comparing its nonce with the one that it sent."""

    def is_fresh(self, assertion: JsonObject, nonce: str) -> bool:
        return super().is_fresh(assertion, assertion["nonce"])


@mutant(breaks="CS-13-1")
class ReleaseIsNotVerified(Charters):
    """Verifies only the new Station's signature on a handoff."""

    def is_released(self, handoff: JsonObject, old: str) -> bool:
        return True


@mutant(breaks="CS-13-1")
class AcceptanceIsNotVerified(Charters):
    """Verifies only the old Station's signature on a handoff."""

    def is_accepted(self, handoff: JsonObject, new: str) -> bool:
        return True


@mutant(breaks="CS-13-1")
class HandoffsAreOnlyCounted(Charters):
    """Never reads which generations a handoff joins."""

    def is_next(self, charter: Charter, handoff: JsonObject) -> bool:
        return True


@mutant(breaks="CS-13-1")
class AnyGovernorsSnapshot(Bootstraps):
    """Takes a snapshot from any Station that has ever governed the Realm."""

    def is_authentic(self, charter: Charter, snapshot: JsonObject) -> bool:
        return any(self.charters.is_signed(SNAPSHOT, snapshot, s) for s in charter.governors)


@mutant(breaks="CS-13-1")
class TenureNeverEnds(Charters):
    """Lets a Station sign for its own generation for ever."""

    def governs(self, charter: Charter, service_id: str) -> bool:
        return service_id in charter.governors

    def is_current(
        self, charter: Charter, form: Form, value: JsonObject, member: str = "governance_generation"
    ) -> bool:
        until = (self.registry.edition.get(value, member) or 0) + 1
        then = Charter(charter.realm_id, charter.governors[:until])
        return super().is_current(then, form, value, member)


@mutant(breaks="CS-13-1")
class SignsItsReplicasSnapshot(Snapshots):
    """Signs a snapshot of another Station's Realm itself."""

    async def relayed(self, replica: Replica, view: View) -> JsonObject:
        return self.notary.sign(SNAPSHOT, self.cut(view.ref["realm_id"], [view]))


@mutant(breaks="CS-13-1")
class OneNonceForAll(Charters):
    """Draws its nonce once, as it starts."""

    def nonce(self) -> str:
        return str(vars(self).setdefault("drawn", super().nonce()))


@mutant(breaks="CS-13-1")
class FirstHandoffIsTrusted(Charters):
    """Takes the first handoff of a chain for settled."""

    def is_released(self, handoff: JsonObject, old: str) -> bool:
        is_first = self.registry.edition.get(handoff, "from_generation") == 0
        return is_first or super().is_released(handoff, old)
