"""Faults that `scenarios/mls/groups.py` must catch."""

from stationcheck.arkret.protocol.events import MLS_COMMIT
from stationcheck.arkret.protocol.ids import stream_ref
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Device
from stationcheck.suites.station.reference.mls.groups import Groups
from stationcheck.suites.station.reference.realms.submissions import Submissions


@mutant(breaks="CS-14-3")
class PlaintextUntilFirstCommit(Groups):
    """Counts a scope as active from epoch 1, and not from its Genesis."""

    def check_plaintext(self, scope: JsonObject) -> None:
        if (self.state(scope) or {}).get("epoch"):
            super().check_plaintext(scope)


@mutant(breaks="CS-14-3")
class SecondGenesisReplaces(Groups):
    """Lets a new Genesis start the scope's group over."""

    def check_genesis(self, group: JsonObject | None) -> None:
        pass


@mutant(breaks="CS-14-4")
class CirclesInheritActivation(Groups):
    """Refuses plaintext in a Circle once its Realm is active."""

    def check_plaintext(self, scope: JsonObject) -> None:
        super().check_plaintext(scope)
        super().check_plaintext(stream_ref(scope["realm_id"]))


@mutant(breaks="CS-15-8")
class EveryCommitRaisesRevision(Groups):
    """Raises both revisions with each MLS Commit, as it does the epoch."""

    def advance(self, commit: JsonObject, event: JsonObject) -> None:
        super().advance(commit, event)
        if event["kind"] == MLS_COMMIT and (group := self.state(commit["stream_ref"])):
            raised = {n: value + 1 for n, value in group.items() if n.endswith("_revision")}
            self.save(commit, group | raised)


@mutant(breaks="CS-15-9", also=["CS-15-8"])
class LeavingKeepsRevision(Groups):
    """Asks for a new epoch when a member joins, but not when one leaves."""

    def membership_changed(self, commit: JsonObject, membership: str) -> None:
        if membership == "join":
            super().membership_changed(commit, membership)


@mutant(breaks="CS-15-9")
class GroupStateRefUnchecked(Groups):
    """Compares a message's epoch and revision, but not which Commit made that epoch."""

    def coordinates(self, group: JsonObject) -> JsonObject:
        return {n: value for n, value in super().coordinates(group).items() if "ref" not in n}


@mutant(breaks="CS-15-10")
class GateChecksSessionOnly(Submissions):
    """Asks whether the session's device is active, but not whether the Event's signer is."""

    def check_sender(self, event: JsonObject, caller: Device) -> None:
        signer = self.events.accounts.device(event["producer_proof"]["verification_method"])
        if signer is None or signer.active:
            super().check_sender(event, caller)


@mutant(breaks="CS-15-8")
class RevisionIsDirtyFlag(Groups):
    """Sets the revision one above the covered one, so a second change in a row leaves it be."""

    def membership_changed(self, commit: JsonObject, membership: str) -> None:
        group = self.state(commit["stream_ref"])
        if group and group["current_key_access_revision"] == group["covered_key_access_revision"]:
            super().membership_changed(commit, membership)
