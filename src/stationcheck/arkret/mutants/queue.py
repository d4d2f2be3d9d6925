"""Faults in keeping, showing and acknowledging deliveries."""

from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar

from stationcheck.arkret.station.inbox import Inbox
from stationcheck.arkret.station.messages import Answer, Device, Kind, Refusal, Request
from stationcheck.arkret.station.outbox import Outbox
from stationcheck.arkret.station.pager import Pager, Place
from stationcheck.arkret.station.queue import TOKEN_PREFIX, Queue, QueuePage
from stationcheck.arkret.station.sessions import Sessions
from stationcheck.arkret.station.subscriptions import Subscription, Subscriptions
from stationcheck.engine.faults import mutant
from stationcheck.jsondata import JsonObject


@mutant(breaks="CS-10-1")
class ContentLosesNulls(Outbox):
    """Passes a message's content through a serializer that drops nulls."""

    def envelope(self, sender: Device | None, recipient: Device, message: JsonObject) -> JsonObject:
        content = {
            name: [each for each in value if each is not None] if isinstance(value, list) else value
            for name, value in message["content"].items()
        }
        return super().envelope(sender, recipient, message | {"content": content})


@mutant(breaks="CS-10-1", also=["CS-15-7"])
class WelcomeLosesProof(Queue):
    """Verifies a Welcome's producer proof, and queues the Welcome without it."""

    def enqueue(self, recipient: Device, kind: str, value: JsonObject) -> None:
        super().enqueue(recipient, kind, {n: v for n, v in value.items() if n != "producer_proof"})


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


@mutant(breaks="CS-10-4", also=["CS-10.1-9"])
class AgentQueueByAgentId(Queue):
    """Keys an Agent's queue by the Agent, so that it outlasts the key authorization."""

    def endpoint(self, device: Device) -> str:
        return device.account if device.kind is Kind.AGENT else super().endpoint(device)


@mutant(breaks="CS-10-5")
class StreamDeliversOnce(Pager):
    """Remembers how far it has streamed to a device, and starts a new subscription there."""

    streamed: ClassVar[dict[str, int]] = {}

    def deliveries(self, reader: Device, place: Place) -> JsonObject:
        place.queue = max(place.queue, self.streamed.get(reader.verification_method, 0))
        frame = super().deliveries(reader, place)
        self.streamed[reader.verification_method] = place.queue
        return frame


@mutant(breaks="CS-10.0-1")
class StreamTokenClearsNothing(Pager):
    """Issues the stream's ACK token for where the frame began, not where it ends."""

    def deliveries(self, reader: Device, place: Place) -> JsonObject:
        token = self.inbox.queue.token(reader, place.queue)
        frame = super().deliveries(reader, place)
        return {"to_device": frame["to_device"] | {"ack_token": token}} if frame else frame


@mutant(breaks="CS-10.0-2")
class WelcomesAfterMessages(Queue):
    """Reads the two kinds from two tables, and joins the results."""

    def page(self, reader: Device, after: int, limit: int) -> QueuePage:
        page = super().page(reader, after, limit)
        return replace(page, deliveries=sorted(page.deliveries, key=lambda d: d["delivery_kind"]))


@mutant(breaks="CS-10.0-3", also=["CS-15-7"])
class AgentAckFindsNoDevice(Queue):
    """Deletes by device id, which an Agent lacks, so its ACK removes nothing."""

    def acknowledge(self, reader: Device, token: str) -> int:
        if reader.kind is Kind.AGENT:
            return self.remove(reader.id, self.redeem(reader, token))
        return super().acknowledge(reader, token)


@mutant(breaks="CS-10.1-1")
class CursorActsAsAck(Subscriptions):
    """Takes a cursor beyond a delivery as its acknowledgement, as older protocols do."""

    def open(self, request: Request) -> Subscription:
        subscription, queue = super().open(request), self.pager.inbox.queue
        queue.remove(queue.endpoint(request.caller), subscription.place.queue)
        return subscription


@mutant(breaks="CS-10.1-2")
class ListAfterActsAsAck(Inbox):
    """Deletes what lies before the list's `after`."""

    def position(self, reader: Device, cursor: str | None) -> int:
        after = super().position(reader, cursor)
        self.queue.remove(self.queue.endpoint(reader), after)
        return after


@mutant(breaks="CS-10.1-3")
class TokenCoversWholeQueue(Inbox):
    """Gives a page the token of the queue's last delivery."""

    def render(self, reader: Device, page: QueuePage) -> JsonObject:
        body = super().render(reader, page)
        last = self.queue.page(reader, page.position, limit=10**6).position
        return body | {"ack_token": self.queue.token(reader, last)} if page.deliveries else body


@mutant(breaks="CS-10.1-4")
class OldTokenRefused(Queue):
    """Takes a token that removes nothing for an invalid one."""

    def acknowledge(self, reader: Device, token: str) -> int:
        if pruned := super().acknowledge(reader, token):
            return pruned
        raise Refusal("param_invalid", "the token is stale")


@mutant(breaks="CS-10.1-6", also=["CS-10.1-7", "CS-12.2.1-1"])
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


@mutant(breaks="CS-10.1-7")
class TokenExpiresWithCursor(Inbox):
    """Honours no token for deliveries that are older than a cursor can be."""

    async def acknowledge(self, request: Request) -> Answer:
        horizon = self.cursors.clock.timestamp(later_by_ms=-self.cursors.ttl_ms)
        for oldest in self.queue.page(request.caller, 0, 1).deliveries:
            if oldest.get("device_message", {}).get("sent_at", horizon) < horizon:
                raise Refusal("param_invalid", "the token has expired")
        return await super().acknowledge(request)


@mutant(breaks="CS-10.1-8")
class TokenBoundToAccountOnly(Queue):
    """Takes a token from any device of the account that it was issued to."""

    def redeem(self, reader: Device, token: str) -> int:
        claims = self.tokens.open(TOKEN_PREFIX, token)
        did = reader.verification_method.partition("#")[0]
        if claims and reader.kind is Kind.HUMAN and claims["for"].startswith(f"{did}#"):
            return int(claims["up_to"])
        return super().redeem(reader, token)


@mutant(breaks="CS-10.1-9")
class OldSessionFollowsNewKey(Sessions):
    """Resolves an Agent's session to whichever key is authorized now."""

    def find(self, grant: str) -> tuple[Device, str]:
        lenient = copy(self)
        vars(lenient)["check_standing"] = lambda _: None
        device, thumbprint = Sessions.find(lenient, grant)
        if device.kind is Kind.AGENT:
            return next(iter(self.accounts.active_devices(device.account).values())), thumbprint
        return super().find(grant)


@mutant(breaks="CS-10.1-11")
class WelcomesOnlyInMemory(Queue):
    """Keeps device messages across a restart, but not Welcomes."""

    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        self.database.execute(
            "DELETE FROM deliveries WHERE json_type(item, '$.mls_welcome') = 'object'"
        )


@mutant(breaks="CS-10.1-12")
class ListPurgesExpired(Inbox):
    """Clears expired messages away before it lists."""

    async def list_deliveries(self, request: Request) -> Answer:
        self.queue.database.execute(
            "DELETE FROM deliveries WHERE endpoint = ?"
            " AND json_extract(item, '$.device_message.expires_at') < ?",
            (self.queue.endpoint(request.caller), self.cursors.clock.timestamp()),
        )
        return await super().list_deliveries(request)


@mutant(breaks="CS-10.1-4")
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
