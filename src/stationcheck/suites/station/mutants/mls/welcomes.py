"""Faults that `scenarios/mls/welcomes.py` must catch."""

from contextlib import suppress

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.station.reference.messages import Device, Refusal
from stationcheck.suites.station.reference.mls.welcomes import Welcomes
from stationcheck.suites.station.reference.realms.submissions import Submissions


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


@mutant(breaks="CS-15-7")
class NextCommitPurgesWelcomes(Welcomes):
    """Deletes a scope's unacknowledged Welcomes as out of date, once its epoch has moved on."""

    def deliver_all(self, event: JsonObject, welcomes: list[JsonObject]) -> None:
        query = "DELETE FROM deliveries WHERE instr(item, ?)"
        self.database.execute(query, (show_json(event["scope_ref"]),))
        super().deliver_all(event, welcomes)
