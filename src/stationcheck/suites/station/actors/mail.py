"""Device messages, Welcomes, and the queue that holds both."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import HOUR_MS, b64u, timestamp
from stationcheck.arkret.protocol.ids import uuid7_id
from stationcheck.arkret.registry import Op
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import Exchange, Observation
from stationcheck.jsondata import JsonObject, elements, members, path_to
from stationcheck.suites.station.actors.devices import Device, ensure_valid
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.model.frames import TO_DEVICE, Frame, delivery_id, due_in
from stationcheck.suites.station.model.replies import Place, Reply

KIND = "ak.mls.application"

_MOST_QUEUE_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Letter:
    """Something on its way to one endpoint."""

    recipient: Device
    kind: str
    """Its delivery_kind."""
    value: JsonObject
    """A message as its sender wrote it, or a Welcome."""

    @property
    def id(self) -> str:
        return delivery_id({self.kind: self.value})

    @property
    def observation(self) -> Observation:
        return Observation(f"the delivery to {self.recipient.name}", self.id)


def letter(
    recipient: Device, lifetime_ms: int = HOUR_MS, size: int = 24, content: JsonObject | None = None
) -> Letter:
    now = recipient.wire.link.now_ms()
    message = {
        # Not from the seed: a Station may remember message ids beyond one account.
        "device_message_id": uuid7_id("device_message", now, secrets.token_bytes(10)),
        "kind": KIND,
        "expires_at": timestamp(now + lifetime_ms),
        "content": {"ciphertext": b64u(recipient.random.randbytes(size)), **(content or {})},
    }
    return Letter(recipient, "device_message", message)


def batch(*letters: Letter) -> Request:
    """One request with an Idempotency-Key of its own, so that it can be repeated as it is."""
    schema = letters[0].recipient.wire.link.registry.operations[Op.SEND_MESSAGES].request
    ensure_valid(schema, _body_of(letters))
    return unchecked_batch(*letters)


def unchecked_batch(*letters: Letter) -> Request:
    body = encode(_body_of(letters))
    return Request(Op.SEND_MESSAGES, body=body, idempotency_key=secrets.token_hex(16))


def _body_of(letters: Iterable[Letter]) -> JsonObject:
    messages: JsonObject = {}
    for each in letters:
        principal = each.recipient.account.id["principal_id"]
        messages.setdefault(principal, {})[each.recipient.id] = each.value
    return {"messages": messages}


async def given_sent(sender: Device, recipient: Device, count: int = 1) -> list[Letter]:
    """In turn, so that their order in the queue is known."""
    letters = [letter(recipient) for _ in range(count)]
    for each in letters:
        reply = await sender.send(batch(each))
        given(reply.accepted())
        unknown = members(reply.body.get("unknown_devices"))
        given(reply.expect(not any(unknown.values()), "a known recipient", "unknown_devices"))
    return letters


class Postbag:
    """Makes ids collide: a sender takes an id and a key that only others have used so far."""

    def __init__(self) -> None:
        self._keys: dict[str, str] = {}
        """By message id."""
        self._used: set[tuple[str, str]] = set()

    async def send_twins(self, recipient: Device, *senders: Device) -> None:
        """Messages that differ in their sender alone, or else in their id alone."""
        first = letter(recipient)
        for sender in senders:
            is_used = (sender.verification_method, first.id) in self._used
            twin = letter(recipient, content=first.value["content"]) if is_used else first
            await self._post(sender, twin)

    async def send(
        self, sender: Device, recipient: Device, content: JsonObject | None = None
    ) -> None:
        sent = letter(recipient, content=content)
        free = (
            i for i in reversed(self._keys) if (sender.verification_method, i) not in self._used
        )
        sent.value["device_message_id"] = next(free, sent.id)
        await self._post(sender, sent)

    async def _post(self, sender: Device, sent: Letter) -> None:
        """A Station may refuse the id, or the content. It then gets a plain message instead."""
        self._used.add((sender.verification_method, sent.id))
        key = self._keys.setdefault(sent.id, secrets.token_hex(16))
        if (sender.caller.account, key) in self._used:  # a key may be the whole account's
            key = secrets.token_hex(16)
        self._used.add((sender.caller.account, key))
        reply = await sender.send(replace(batch(sent), idempotency_key=key))
        if reply.is_refusal:
            await given_sent(sender, sent.recipient)
            return
        sender.wire.recorder.watch("CS-10-1", reply.accepted_or_refused())
        given(reply.accepted())


async def acknowledge(device: Device, token: str) -> Reply:
    body = device.wire.edition.spell({"ack_token": token})
    return await device.send(Request(Op.ACK, body=encode(body)))


@dataclass(frozen=True)
class Mailbox:
    """What a device was shown of its queue."""

    deliveries: Sequence[JsonObject]
    ack_token: object
    next_cursor: object
    pages: Sequence[Reply]
    """Or frames. The last is where one that is missing was due."""

    @property
    def evidence(self) -> tuple[Exchange, ...]:
        return tuple(page.exchange for page in self.pages[-1:])

    @property
    def ours(self) -> list[JsonObject]:
        """Without the Station's update hints, which share the queue."""
        return [
            d for d in self.deliveries if members(d.get("device_message")).get("kind", KIND) == KIND
        ]

    @property
    def ids(self) -> list[str]:
        return [delivery_id(delivery) for delivery in self.ours]

    @property
    def token(self) -> str:
        return self._text("ack_token", self.ack_token)

    @property
    def cursor(self) -> str:
        return self._text("next_cursor", self.next_cursor)

    def holds(self, letters: Iterable[Letter], *, in_order: bool = True) -> Expectation:
        letters = list(letters)
        wanted, found = [each.id for each in letters], self.ids
        held = found == wanted if in_order else sorted(found) == sorted(wanted)
        expected = f"{len(wanted)} of our deliveries queued"
        if held:
            return Expectation(True, expected, "", self.evidence)
        missing = [each for each in letters if each.id not in found]
        extra = [each for each in dict.fromkeys(found) if each not in wanted]
        faults = [f"{len(missing)} missing"] * bool(missing)
        faults += [f"{len(extra)} that should not be"] * bool(extra)
        actual = f"{len(found)}: {', '.join(faults) or 'repeated or out of order'}"
        if missing and not extra:
            return self.expect(False, expected, actual, missing[0].id).after(missing[0].observation)
        repeated = [each for each in found if found.count(each) > 1]
        misplaced = [ours for ours, due in zip(found, wanted, strict=False) if ours != due]
        culprit = next(iter([*extra, *repeated, *misplaced]), "")
        named = Observation("the delivery that is out of place", culprit)
        return self.expect(False, expected, actual, culprit).after(named)

    def expect(self, held: bool, expected: str, actual: str, about: str) -> Expectation:
        """`about` is the id of a delivery that is there and should not be, or the reverse."""
        if held or not self.pages:
            return Expectation(held, expected, actual, self.evidence)
        page, at = self.place_of(about)
        return page.expect(False, expected, actual, at)

    def place_of(self, wanted: str) -> tuple[Reply, Place | str]:
        """The last copy of the delivery with that id, or else where it was due."""
        for delivery in (each for each in reversed(self.deliveries) if delivery_id(each) == wanted):
            for page in self.pages:
                if path_to(page.body, delivery) is not None:
                    return page, (delivery, ())
        last = self.pages[-1]
        return last, due_in(TO_DEVICE) if isinstance(last, Frame) else "/deliveries/-"

    def _text(self, name: str, value: object) -> str:
        given(Expectation(isinstance(value, str), name, "none", self.evidence))
        return str(value)


async def list_page(device: Device, **query: object) -> tuple[Reply, Mailbox]:
    reply = await device.send(Request(Op.LIST_DELIVERIES, query=query))
    deliveries = [members(each) for each in elements(reply.body.get("deliveries"))]
    token, cursor = device.wire.edition.get(reply.body, "ack_token"), reply.body.get("next_cursor")
    return reply, Mailbox(deliveries, token, cursor, [reply])


async def mailbox(device: Device, **query: object) -> Mailbox:
    """The whole queue by list, page after page."""
    deliveries: list[JsonObject] = []
    token, size, pages = None, 0, []
    while size < _MOST_QUEUE_BYTES:
        reply, page = await list_page(device, **query)
        given(reply.accepted())
        given(reply.expect("deliveries" in reply.body, "deliveries", f"{reply.summary} without"))
        deliveries += page.deliveries
        pages.append(reply)
        token, size = page.ack_token if page.deliveries else token, size + reply.size
        if reply.body.get("has_more") is not True:
            return Mailbox(deliveries, token, page.next_cursor, pages)
        query["after"] = page.cursor
    raise Inconclusive("the list of deliveries never ends", *page.evidence)


async def given_queued(
    sender: Device, recipient: Device, count: int
) -> tuple[list[Letter], Mailbox]:
    letters = await given_sent(sender, recipient, count)
    listed = await mailbox(recipient)
    given(listed.holds(letters))
    return letters, listed
