"""Faults that `scenarios/deliveries/capacity.py` must catch."""

import asyncio
from copy import copy
from dataclasses import replace
from typing import ClassVar

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.account_data.records import Register
from stationcheck.suites.station.reference.deliveries.inbox import Inbox
from stationcheck.suites.station.reference.deliveries.outbox import Outbox
from stationcheck.suites.station.reference.deliveries.queue import Queue, QueuePage
from stationcheck.suites.station.reference.messages import Answer, Device, Refusal, Request
from stationcheck.suites.station.reference.stream.fanout import Fanout


@mutant(breaks="CS-10.1-13")
class CapacityCheckedOutsideTransaction(Outbox):
    """Counts the queue, and enqueues a millisecond later without counting again."""

    async def send(self, request: Request) -> Answer:
        for principal, by_device in request.body["messages"].items():
            for device in self.accounts.active_devices(principal).values():
                if device.id in by_device:
                    self.queue.check_room(device)
        await asyncio.sleep(0.001)
        unbounded = copy(self.queue)
        vars(unbounded)["capacity"] = 10**9
        return await Outbox.send(replace(self, queue=unbounded), request)


@mutant(breaks="CS-10.1-14", also=["CS-10.1-17", "CS-10.1-13", "CS-10-5"])
class FullQueueEvictsOldest(Queue):
    """Makes room by dropping the oldest delivery."""

    def check_room(self, recipient: Device) -> None:
        try:
            super().check_room(recipient)
        except Refusal:
            self.remove(self.endpoint(recipient), self.page(recipient, 0, 1).position)


@mutant(breaks="CS-10.1-15")
class RefusalIsRemembered(Outbox):
    """Stores a refusal for capacity as the Idempotency-Key's outcome."""

    refusals: ClassVar[dict[str | None, Refusal]] = {}

    async def send(self, request: Request) -> Answer:
        try:
            if request.idempotency_key not in self.refusals:
                return await super().send(request)
        except Refusal as refusal:
            self.refusals[request.idempotency_key] = refusal
        raise self.refusals[request.idempotency_key]


@mutant(breaks="CS-10.1-16")
class BatchCommitsEachMessage(Outbox):
    """Commits recipient by recipient, so those before the full one keep their messages."""

    def deliver(self, sender: Device, recipient: Device, message: JsonObject) -> None:
        super().deliver(sender, recipient, message)
        self.database.execute("COMMIT")
        self.database.execute("BEGIN IMMEDIATE")


@mutant(breaks="CS-10.1-19", also=["CS-10.1-17", "CS-10.1-18"])
class WelcomesTakeNoRoom(Queue):
    """Counts only device messages against the capacity."""

    def check_room(self, recipient: Device) -> None:
        waiting = self.page(recipient, 0, limit=10**6).deliveries
        if sum("device_message" in delivery for delivery in waiting) >= self.capacity:
            super().check_room(recipient)


@mutant(breaks="CS-10.1-20")
class FullQueueReportsLoss(Inbox):
    """Sets `lost` while the queue is full, to warn of what it has refused."""

    def render(self, reader: Device, page: QueuePage) -> JsonObject:
        full = len(page.deliveries) >= self.queue.capacity
        return super().render(reader, page) | ({"lost": True} if full else {})


@mutant(breaks="CS-10.1-14")
class HintMakesRoom(Fanout):
    """Lets its own hints, which must not be refused, push the oldest delivery out."""

    def hint(self, written: Register, sender: Device | None) -> None:
        queue = self.outbox.queue
        for device in self.accounts.active_devices(written.account).values():
            waiting = queue.page(device, 0, queue.capacity).deliveries
            if device != sender and len(waiting) == queue.capacity:
                queue.remove(queue.endpoint(device), queue.page(device, 0, 1).position)
        super().hint(written, sender)


@mutant(breaks="CS-10.1-14", also=["CS-10.1-13"])
class HintsMakeWay(Queue):
    """Takes the Station's own update hints for expendable once a queue is full."""

    def check_room(self, recipient: Device) -> None:
        endpoint = self.endpoint(recipient)
        query = "SELECT count(*) FROM deliveries WHERE endpoint = ?"
        if self.database.value(query, endpoint) >= self.capacity:
            hints = (
                "DELETE FROM deliveries WHERE endpoint = ? AND item LIKE '%account_data.update%'"
            )
            self.database.execute(hints, (endpoint,))
        super().check_room(recipient)
