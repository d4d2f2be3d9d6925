"""The Welcomes that come with a replicated MLS Commit (Client Sync §10.1, §15)."""

from dataclasses import dataclass

from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Device, Refusal
from stationcheck.suites.station.reference.mls.welcomes import Welcomes


@dataclass
class ReplicatedWelcomes:
    local: Welcomes

    def deliver_all(self, event: JsonObject, welcomes: list[JsonObject]) -> None:
        """Call it in the Commit's transaction. A bad Welcome is dropped, and the Commit kept."""
        for welcome in welcomes:
            if (recipient := self.recipient(event, welcome)) and self.is_new(welcome):
                self.deliver(recipient, welcome)

    def recipient(self, event: JsonObject, welcome: JsonObject) -> Device | None:
        try:
            self.local.check_size(welcome)
            self.local.check_proof(event, welcome)
            return self.local.recipient(welcome)
        except Refusal:
            return None

    def is_new(self, welcome: JsonObject) -> bool:
        query = "INSERT OR IGNORE INTO replicated_welcomes VALUES (?)"
        return bool(self.local.database.execute(query, (welcome["welcome_id"],)).rowcount)

    def deliver(self, recipient: Device, welcome: JsonObject) -> None:
        """Its Commit stands already, so a full queue cannot refuse it."""
        self.local.queue.append(recipient, "mls_welcome", welcome)
