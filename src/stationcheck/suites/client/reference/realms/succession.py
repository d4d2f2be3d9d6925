"""The chain of handoffs in a bundle: who has governed a Realm, and in which term (§5.2)."""

from collections.abc import Callable
from dataclasses import dataclass

from stationcheck.arkret.protocol.events import identify
from stationcheck.arkret.protocol.handoffs import ACCEPTANCE, RELEASE, STATION_CHANGE
from stationcheck.arkret.protocol.signed_objects import COMMIT, Form
from stationcheck.jsondata import JsonObject
from stationcheck.spec.editions import Edition
from stationcheck.suites.client.reference.failures import demand

Verify = Callable[[Form, JsonObject, str], None]
"""Raises unless the Station with that id has signed the object."""


@dataclass
class Succession:
    edition: Edition

    def end_of(self, generation: int, bundle: JsonObject) -> JsonObject | None:
        """The transition that has ended the term, if one has."""
        transitions = bundle["authority_transitions"]
        return transitions[generation] if generation < len(transitions) else None

    def founder(self, bundle: JsonObject) -> str:
        """The first Station, by the bundle's word. The genesis Commit must bear that out."""
        first = self.end_of(0, bundle)
        return str(
            first["handoff"].get("from_service_id") if first else bundle["current_service_id"]
        )

    def check(self, bundle: JsonObject, verify: Verify) -> None:
        station, transitions = self.founder(bundle), bundle["authority_transitions"]
        for generation, transition in enumerate(transitions):
            handoff = transition["handoff"]
            self.check_place(handoff, bundle["realm_id"], generation, station)
            self.check_change(transition, verify)
            self.check_release(handoff, verify)
            self.check_acceptance(handoff, verify)
            station = handoff["to_service_id"]
        current = (self.edition.get(bundle, "current_generation"), bundle["current_service_id"])
        demand(current == (len(transitions), station), "no handoff leads to a bundle's Station")

    def check_place(self, handoff: JsonObject, realm_id: str, generation: int, old: str) -> None:
        due = {
            "realm_id": realm_id,
            "from_generation": generation,
            "to_generation": generation + 1,
            "from_service_id": old,
        }
        follows = self.edition.spell(due).items() <= handoff.items() and "to_service_id" in handoff
        demand(follows, "a handoff does not follow the Realm's term before it")

    def check_change(self, transition: JsonObject, verify: Verify) -> None:
        event, commit = transition["change_event"], transition["change_commit"]
        handoff, event_id = transition["handoff"], identify(event)[0]
        named = (handoff.get("change_event_ref"), handoff.get("change_commit_id"))
        is_bound = named == (event_id, COMMIT.id_of(commit)) and commit["event_ref"] == event_id
        demand(is_bound and event["kind"] == STATION_CHANGE, "a handoff names another change")
        verify(COMMIT, commit, handoff["from_service_id"])

    def check_release(self, handoff: JsonObject, verify: Verify) -> None:
        verify(RELEASE, handoff, handoff["from_service_id"])

    def check_acceptance(self, handoff: JsonObject, verify: Verify) -> None:
        verify(ACCEPTANCE, handoff, handoff["to_service_id"])
