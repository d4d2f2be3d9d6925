"""Clients that install their own Commit too late or too early."""

from stationcheck.arkret.editions import KNOWN_MLS_WIRE
from stationcheck.arkret.mls.library import Group
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import ClientError
from stationcheck.suites.client.reference.mls.additions import Additions


@mutant(breaks="CS-15-3")
class StaysStaged(Additions):
    """Leaves its state staged when its Commit is accepted, until a later sync."""

    editions = KNOWN_MLS_WIRE

    def install(self, event: JsonObject) -> None:
        pass


@mutant(breaks="CS-15-3")
class InstallsBeforeAcceptance(Additions):
    """Enters the new epoch as it builds its Commit."""

    editions = KNOWN_MLS_WIRE

    def stage(self, event: JsonObject, group: Group) -> None:
        super().stage(event, group)
        with self.keystore.changing() as held:
            held.install(event["scope_ref"], group, event["event_id"])


@mutant(breaks="CS-15-3")
class UnstagesOnAnyFailure(Additions):
    """Takes a lost answer for a refusal, and drops the state of a Commit that was accepted."""

    editions = KNOWN_MLS_WIRE

    def submit(self, event: JsonObject, welcome: JsonObject) -> None:
        try:
            super().submit(event, welcome)
        except ClientError:
            with self.keystore.changing() as held:
                del held.staged[event["event_id"]]
            raise
