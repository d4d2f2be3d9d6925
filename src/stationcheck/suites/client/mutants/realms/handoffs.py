"""Faults that `scenarios/realms/handoffs.py` must catch."""

from collections.abc import Sequence

from stationcheck.arkret.editions import CLIENT_VERIFIES_GOVERNANCE
from stationcheck.arkret.protocol.ids import core_id
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.realms.authority import Authority
from stationcheck.suites.client.reference.realms.succession import Succession, Verify
from stationcheck.suites.client.reference.realms.timelines import Timelines
from stationcheck.suites.client.reference.realms.windows import Windows


@mutant(breaks="CS-5.2-11")
class OnlyTodaysStation(Authority):
    """Verifies what any term has signed under the Station that governs now."""

    def station_for(self, signed: JsonObject, bundle: JsonObject) -> str:
        return str(bundle["current_service_id"])


@mutant(breaks="CS-5.2-11", also=["CS-5.2-16", "CS-5.1-5"])
class EitherStationOfAHandoff(Authority):
    """Takes the signature of any Station that has governed the Realm, for any of its terms."""

    editions = CLIENT_VERIFIES_GOVERNANCE

    def station_for(self, signed: JsonObject, bundle: JsonObject) -> str:
        due = super().station_for(signed, bundle)
        signer = core_id(signed["signature"]["verification_method"].partition("#")[0])
        former = (each["handoff"]["from_service_id"] for each in bundle["authority_transitions"])
        return signer if signer in (*former, bundle["current_service_id"]) else due


@mutant(breaks="CS-5.2-11", also=["CS-5.2-16"])
class UnreleasedHandoff(Succession):
    """Verifies the new Station's signature on a handoff, and not the old one's."""

    editions = CLIENT_VERIFIES_GOVERNANCE

    def check_release(self, handoff: JsonObject, verify: Verify) -> None:
        pass


@mutant(breaks="CS-5.2-11", also=["CS-5.2-16"])
class UnacceptedHandoff(Succession):
    """Verifies the old Station's signature on a handoff, and not the new one's."""

    editions = CLIENT_VERIFIES_GOVERNANCE

    def check_acceptance(self, handoff: JsonObject, verify: Verify) -> None:
        pass


@mutant(breaks="CS-5.2-11", also=["CS-5.2-16"])
class AnySignedHandoff(Succession):
    """Verifies each handoff by itself, and not that it continues this Realm's chain."""

    editions = CLIENT_VERIFIES_GOVERNANCE

    def check_place(self, handoff: JsonObject, realm_id: str, generation: int, old: str) -> None:
        pass


@mutant(breaks="CS-5.2-11", also=["CS-5.2-16"])
class HandoffWithoutChange(Succession):
    """Never reads the Event and the Commit that a handoff rests on."""

    editions = CLIENT_VERIFIES_GOVERNANCE

    def check_change(self, transition: JsonObject, verify: Verify) -> None:
        pass


@mutant(breaks="CS-5.1-5", also=["CS-5.2-16", "CS-5.2-11"])
class TermsNeverEnd(Authority):
    """Takes an old term's Commit at any position, even past that term's final one."""

    editions = CLIENT_VERIFIES_GOVERNANCE

    def check_in_time(self, signed: JsonObject, change: JsonObject) -> None:
        pass


@mutant(breaks="CS-5.1-5", also=["CS-5.2-16"])
class TermsInAnyOrder(Timelines):
    """Lets a stream go back to an earlier term."""

    def check_terms(self, ref: JsonObject, first: int, last: int) -> None:
        pass


@mutant(breaks="CS-5.1-5", also=["CS-5.2-16", "CS-5.2-11"])
class StationsOfAllRealms(Authority):
    """Keeps one set of the Stations that it has verified, and lets each sign for any Realm."""

    editions = CLIENT_VERIFIES_GOVERNANCE

    _verified: frozenset[tuple[str, str]] = frozenset()

    def station_for(self, signed: JsonObject, bundle: JsonObject) -> str:
        signer = core_id(signed["signature"]["verification_method"].partition("#")[0])
        self._verified |= {(bundle["current_service_id"], bundle["realm_id"])}
        others = {station for station, realm in self._verified if realm != bundle["realm_id"]}
        return signer if signer in others else super().station_for(signed, bundle)


@mutant(breaks="CS-5.1-5", also=["CS-5.2-16", "CS-5.2-11"])
class OneBundleAFrame(Authority):
    """Verifies all of a frame's Realms by the bundle of the first."""

    editions = CLIENT_VERIFIES_GOVERNANCE

    def bundle_for(self, realm_id: str, signed: JsonObject) -> JsonObject:
        return super().bundle_for(next(iter(self._bundles), realm_id), signed)


@mutant(breaks="CS-5.2-26")
class BasisSetsTheTerm(Windows):
    """Drops a Realm's current results when a basis names another term than its window ends in."""

    def apply(self, window: JsonObject, rows: Sequence[JsonObject]) -> bool:
        term = window.get("window_start_basis", {}).get("governance_generation")
        if rows and term not in (None, rows[-1]["commit"]["governance_generation"]):
            query = "DELETE FROM current_results WHERE realm_id = ?"
            self.timelines.store.execute(query, (window["stream_ref"]["realm_id"],))
        return super().apply(window, rows)
