"""Faults that only a flawed request shows."""

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.deliveries.outbox import Outbox
from stationcheck.suites.station.reference.messages import Answer, Device, Request
from stationcheck.suites.station.reference.mls.welcomes import Welcomes


@mutant(breaks="CS-10-1", also=["CS-10-2", "CS-10-5"])
class SenderMayNameItself(Outbox):
    """Takes any members in a message, and fills in only those of the envelope that are missing."""

    async def send(self, request: Request) -> Answer:
        sent = request.body["messages"].values()
        if not any("sender_account_id" in each for own in sent for each in own.values()):
            return await super().send(request)
        with self.database.transaction():
            return Answer(self.deliver_all(request.caller, request.body["messages"]))

    def envelope(self, sender: Device | None, recipient: Device, message: JsonObject) -> JsonObject:
        return super().envelope(sender, recipient, message) | message


@mutant(breaks="CS-10-2", also=["CS-15-1", "CS-15-7"])
class WelcomeFollowsItsClaim(Welcomes):
    """Queues a Welcome for whoever published its KeyPackage, whatever endpoint it names."""

    def recipient(self, welcome: JsonObject) -> Device:
        query = "SELECT recipient FROM keypackage_claims WHERE claim_ref = ?"
        device = self.accounts.device(self.database.value(query, welcome["keypackage_claim_ref"]))
        named = {"recipient_endpoint": device.endpoint} if device else {}
        return super().recipient(welcome | named)
