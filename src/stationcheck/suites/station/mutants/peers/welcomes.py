"""Faults that `scenarios/peers/welcomes.py` must catch."""

from contextlib import suppress

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.station.reference.deliveries.queue import Queue
from stationcheck.suites.station.reference.messages import Device, Refusal
from stationcheck.suites.station.reference.peers.directory import Peer
from stationcheck.suites.station.reference.peers.replicas import Replicas
from stationcheck.suites.station.reference.peers.welcomes import ReplicatedWelcomes


@mutant(breaks="CS-15-2")
class WelcomesBeforeReplica(Replicas):
    """Queues an item's Welcomes first, in a transaction of their own."""

    async def take(self, peer: Peer, item: JsonObject) -> str:
        with self.governance.database.transaction():
            self.welcomes.deliver_all(item["event_submission"]["event"], item.get("welcomes", []))
        return await super().take(peer, item)


@mutant(breaks="CS-15-2")
class WelcomesAwaitNextReplica(ReplicatedWelcomes):
    """Leaves Welcomes to a job that runs when the Realm's next Commit comes."""

    def deliver_all(self, event: JsonObject, welcomes: list[JsonObject]) -> None:
        if waiting := vars(self).get(event["realm_id"]):
            super().deliver_all(*waiting)
        vars(self)[event["realm_id"]] = (event, welcomes)


@mutant(breaks="CS-10.1-18")
class FullQueueRejectsReplica(ReplicatedWelcomes):
    """Holds a replicated Welcome to the capacity, as it does a local one."""

    def deliver(self, recipient: Device, welcome: JsonObject) -> None:
        self.local.queue.enqueue(recipient, "mls_welcome", welcome)


@mutant(breaks="CS-10.1-18")
class FullQueueDropsReplicatedWelcome(ReplicatedWelcomes):
    """Keeps the Commit, and drops a Welcome that has no room."""

    def deliver(self, recipient: Device, welcome: JsonObject) -> None:
        with suppress(Refusal):
            self.local.queue.enqueue(recipient, "mls_welcome", welcome)


@mutant(breaks="CS-10.1-18")
class ReplicatedWelcomesTakeNoRoom(Queue):
    """Leaves replicated Welcomes out of the count, as the capacity does not refuse them."""

    def check_room(self, recipient: Device) -> None:
        query = (
            "SELECT count(*) FROM deliveries WHERE endpoint = ? AND NOT EXISTS"
            " (SELECT 1 FROM replicated_welcomes WHERE instr(item, welcome_id))"
        )
        if self.database.value(query, self.endpoint(recipient)) >= self.capacity:
            super().check_room(recipient)


@mutant(breaks="CS-15-2")
class OneReplicatedWelcomeAnAccount(ReplicatedWelcomes):
    """Files an item's Welcomes by account, so that only its last device gets one."""

    def deliver_all(self, event: JsonObject, welcomes: list[JsonObject]) -> None:
        last = {show_json(each["recipient_actor_id"]): each for each in welcomes}
        super().deliver_all(event, list(last.values()))
