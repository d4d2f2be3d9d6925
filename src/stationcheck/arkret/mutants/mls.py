"""Faults in a scope's MLS state, in its send gate and in the delivery of Welcomes."""

from contextlib import suppress

from stationcheck.arkret.protocol.events import MLS_COMMIT
from stationcheck.arkret.protocol.ids import stream_ref
from stationcheck.arkret.station.messages import Device, Refusal
from stationcheck.arkret.station.realms.groups import Groups
from stationcheck.arkret.station.realms.submissions import Submissions
from stationcheck.arkret.station.realms.welcomes import Welcomes
from stationcheck.engine.faults import mutant
from stationcheck.jsondata import JsonObject, show_json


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


@mutant(breaks="CS-15-1", also=["CS-10.1-17"])
class WelcomesAfterCommit(Submissions):
    """Writes the Welcomes in a second transaction, once the Commit stands."""

    def accept(self, event: JsonObject, welcomes: list[JsonObject]) -> JsonObject:
        if self.governance.chains.commit_of(event["event_id"]):
            return super().accept(event, welcomes)
        with self.governance.database.transaction():
            commit = self.commit(event)
        with self.governance.database.transaction():
            self.welcomes.deliver_all(event, welcomes)
        return {"status": "committed", "commit": commit}


@mutant(breaks="CS-15-1")
class WelcomesAreOptional(Welcomes):
    """Takes a Commit that adds more endpoints than it has Welcomes for."""

    def check_complete(self, event: JsonObject, welcomes: list[JsonObject]) -> None:
        pass


@mutant(breaks="CS-10.1-17", also=["CS-10.1-19"])
class FullQueueMissesWelcome(Welcomes):
    """Delivers Welcomes as best it can, and keeps the Commit."""

    def deliver(self, recipient: Device, welcome: JsonObject) -> None:
        with suppress(Refusal):
            super().deliver(recipient, welcome)


@mutant(breaks="CS-15-4")
class RetryResendsAckedWelcome(Submissions):
    """Tells a repeated Welcome by looking into the queue, which an ACK has emptied."""

    def accept(self, event: JsonObject, welcomes: list[JsonObject]) -> JsonObject:
        outcome, database = super().accept(event, welcomes), self.governance.database
        for welcome in welcomes:
            query = "SELECT 1 FROM deliveries WHERE instr(item, ?)"
            if not database.value(query, welcome["welcome_id"]):
                self.welcomes.deliver(self.welcomes.recipient(welcome), welcome)
        return outcome


@mutant(breaks="CS-15-7")
class WelcomeToEveryDevice(Welcomes):
    """Queues a Welcome for all devices of the recipient's account."""

    def deliver(self, recipient: Device, welcome: JsonObject) -> None:
        for device in self.accounts.active_devices(recipient.account).values():
            super().deliver(device, welcome)


@mutant(breaks="CS-15-8")
class RevisionIsDirtyFlag(Groups):
    """Sets the revision one above the covered one, so a second change in a row leaves it be."""

    def membership_changed(self, commit: JsonObject, membership: str) -> None:
        group = self.state(commit["stream_ref"])
        if group and group["current_key_access_revision"] == group["covered_key_access_revision"]:
            super().membership_changed(commit, membership)


@mutant(breaks="CS-15-7")
class NextCommitPurgesWelcomes(Welcomes):
    """Deletes a scope's unacknowledged Welcomes as out of date, once its epoch has moved on."""

    def deliver_all(self, event: JsonObject, welcomes: list[JsonObject]) -> None:
        query = "DELETE FROM deliveries WHERE instr(item, ?)"
        self.database.execute(query, (show_json(event["scope_ref"]),))
        super().deliver_all(event, welcomes)
