"""Faults that `scenarios/deliveries/queue.py` must catch."""

from contextlib import suppress
from typing import Any, ClassVar

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.deliveries.inbox import Inbox
from stationcheck.suites.station.reference.deliveries.outbox import Outbox
from stationcheck.suites.station.reference.deliveries.queue import TOKEN_PREFIX, Queue, QueuePage
from stationcheck.suites.station.reference.messages import Answer, Device, Kind, Refusal, Request
from stationcheck.suites.station.reference.stream.paging import Pager, Place
from stationcheck.suites.station.reference.stream.subscriptions import Subscription, Subscriptions


@mutant(breaks="CS-10-2")
class SenderGetsCopy(Outbox):
    """Echoes a message for another account into the sender's own queue, where there is room."""

    def deliver(self, sender: Device, recipient: Device, message: JsonObject) -> None:
        super().deliver(sender, recipient, message)
        if sender.account != recipient.account:
            with suppress(Refusal):
                self.queue.enqueue(
                    sender, "device_message", self.envelope(sender, recipient, message)
                )


@mutant(breaks="CS-10-5", also=["CS-10.0-1", "CS-10.1-3"])
class StreamDeliversOnce(Pager):
    """Remembers how far it has streamed to a device, and starts a new subscription there."""

    streamed: ClassVar[dict[str, int]] = {}

    def deliveries(self, reader: Device, place: Place) -> JsonObject:
        place.queue = max(place.queue, self.streamed.get(reader.verification_method, 0))
        frame = super().deliveries(reader, place)
        self.streamed[reader.verification_method] = place.queue
        return frame


@mutant(breaks="CS-10.0-1", also=["CS-10.1-3"])
class StreamTokenClearsNothing(Pager):
    """Issues the stream's ACK token for where the frame began, not where it ends."""

    def deliveries(self, reader: Device, place: Place) -> JsonObject:
        token = self.inbox.queue.token(reader, place.queue)
        frame = super().deliveries(reader, place)
        return (
            {"to_device": frame["to_device"] | {self.inbox.token_name: token}} if frame else frame
        )


@mutant(breaks="CS-10.1-1", also=["CS-10-5"])
class CursorActsAsAck(Subscriptions):
    """Takes a cursor beyond a delivery as its acknowledgement, as older protocols do."""

    def open(self, request: Request) -> Subscription:
        subscription, queue = super().open(request), self.pager.inbox.queue
        queue.remove(queue.endpoint(request.caller), subscription.place.queue)
        return subscription


@mutant(breaks="CS-10.1-2", also=["CS-10-5"])
class ListAfterActsAsAck(Inbox):
    """Deletes what lies before the list's `after`."""

    def position(self, reader: Device, cursor: str | None) -> int:
        after = super().position(reader, cursor)
        self.queue.remove(self.queue.endpoint(reader), after)
        return after


@mutant(breaks="CS-10.1-3", also=["CS-10-5"])
class TokenCoversWholeQueue(Inbox):
    """Gives a page the token of the queue's last delivery."""

    def render(self, reader: Device, page: QueuePage) -> JsonObject:
        body = super().render(reader, page)
        last = self.queue.page(reader, page.position, limit=10**6).position
        return body | {self.token_name: self.queue.token(reader, last)} if page.deliveries else body


@mutant(breaks="CS-10.1-4")
class OldTokenRefused(Queue):
    """Takes a token that removes nothing for an invalid one."""

    def acknowledge(self, reader: Device, token: str) -> int:
        if pruned := super().acknowledge(reader, token):
            return pruned
        raise Refusal("param_invalid", "the token is stale")


@mutant(breaks="CS-10.1-6", also=["CS-10.1-7", "CS-12.2.1-1", "CS-10.1-3"])
class ResyncRenumbersQueue(Subscriptions):
    """Rebuilds a device's queue when it refuses its cursor, beyond the reach of earlier tokens."""

    def open(self, request: Request) -> Subscription:
        try:
            return super().open(request)
        except Refusal:
            queue = self.pager.inbox.queue
            waiting = queue.page(request.caller, 0, queue.capacity)
            queue.remove(queue.endpoint(request.caller), waiting.position)
            for each in waiting.deliveries:
                queue.enqueue(request.caller, each["delivery_kind"], each[each["delivery_kind"]])
            raise


@mutant(breaks="CS-10.1-8")
class TokenBoundToAccountOnly(Queue):
    """Takes a token from any device of the account that it was issued to."""

    def redeem(self, reader: Device, token: str) -> int:
        claims = self.tokens.open(TOKEN_PREFIX, token)
        did = reader.verification_method.partition("#")[0]
        if claims and reader.kind is Kind.HUMAN and claims["for"].startswith(f"{did}#"):
            return int(claims["up_to"])
        return super().redeem(reader, token)


@mutant(breaks="CS-10.1-11")
class WelcomesOnlyInMemory(Queue):
    """Keeps device messages across a restart, but not Welcomes."""

    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        self.database.execute(
            "DELETE FROM deliveries WHERE json_type(item, '$.mls_welcome') = 'object'"
        )


@mutant(breaks="CS-10.1-12", also=["CS-10-5"])
class ListPurgesExpired(Inbox):
    """Clears expired messages away before it lists."""

    async def list_deliveries(self, request: Request) -> Answer:
        self.queue.database.execute(
            "DELETE FROM deliveries WHERE endpoint = ?"
            " AND json_extract(item, '$.device_message.expires_at') < ?",
            (self.queue.endpoint(request.caller), self.cursors.clock.timestamp()),
        )
        return await super().list_deliveries(request)


@mutant(breaks="CS-10.1-4", also=["CS-10-5"])
class PositionsRestartWhenEmpty(Queue):
    """Numbers an empty queue's next delivery from the start, so that old tokens cover it."""

    emptied: ClassVar[set[str]] = set()

    def remove(self, endpoint: str, up_to: int) -> int:
        query = "SELECT min(position) FROM deliveries WHERE endpoint = ?"
        oldest = self.database.value(query, endpoint) or 0
        pruned = super().remove(endpoint, max(up_to, oldest) if endpoint in self.emptied else up_to)
        if pruned and self.database.value(query, endpoint) is None:
            self.emptied.add(endpoint)
        return pruned


@mutant(breaks="CS-10-5")
class UnknownTokenClearsQueue(Queue):
    """Takes a token that it cannot read for one that covers everything."""

    def redeem(self, reader: Device, token: str) -> int:
        if self.tokens.open(TOKEN_PREFIX, token) is None:
            return 2**62
        return super().redeem(reader, token)


@mutant(breaks="CS-10.1-3", also=["CS-10.1-7", "CS-15-4", "CS-15-7", "CS-10.0-1"])
class AckSparesNewest(Queue):
    """Takes a token's position for an exclusive bound."""

    def remove(self, endpoint: str, up_to: int) -> int:
        return super().remove(endpoint, up_to - 1)
