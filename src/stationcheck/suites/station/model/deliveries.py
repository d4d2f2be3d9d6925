"""What has been sent to an endpoint, as its sender wrote it."""

import math
from dataclasses import dataclass, field

from stationcheck.arkret.registry import Op
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Evidence, Observation
from stationcheck.jsondata import JsonObject, members, same_json
from stationcheck.suites.station.model.contrast import ABSENT, contrasting
from stationcheck.suites.station.model.moments import Period
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.traffic import Call, Caller, Role

MESSAGE, WELCOME = "device_message", "mls_welcome"

_READING_PLACES = ("to_device", Op.LIST_DELIVERIES)

Identity = tuple[str, str, str]
"""Client Sync §10: a message's id is its own only among those of one sender."""


@dataclass(eq=False)
class Delivery:
    kind: str
    value: JsonObject
    """With what the Station is to add to a message: its sender and its recipient."""
    recipient: Caller
    period: Period
    queued: bool | None = None
    """None until an answer has told."""
    if_shown_though_refused: str = "CS-10-1"
    if_never_shown: str | None = None
    repeats: int = 0
    """How often it was sent again."""
    last_seen: float | None = None
    """When the last request began that showed it. A poll may have begun before it was sent."""
    shown_by: float = math.inf
    """When it had first been received."""
    acknowledged: list[tuple[Call, str]] = field(default_factory=list)
    """ACKs that surely cover it, each with the clause that is broken if it stays."""
    maybe_acknowledged: bool = False
    is_followed: bool = True
    sent: tuple[Evidence, ...] = ()
    """The request that first carried it, once that has been answered."""

    @property
    def identity(self) -> Identity:
        return identity_of({self.kind: self.value})

    @property
    def traces(self) -> list[object]:
        sealed = members(self.value.get("content")).get("ciphertext")
        own = (value for name, value in self.value.items() if name.startswith("ciphertext"))
        return [self.identity[2], sealed or next(own, None)]

    @property
    def observation(self) -> Observation:
        return Observation(f"the delivery to {self.recipient.name}", self.identity[2])

    @property
    def may_take_room(self) -> bool:
        return self.queued is not False and not any(
            c.period.has_ended for c, _ in self.acknowledged
        )

    def is_queued_since(self, moment: float) -> bool:
        in_time = min(self.period.end, self.shown_by) < moment
        return bool(self.queued and in_time and self.is_followed and not self.maybe_acknowledged)

    def is_unaltered_in(self, shown: JsonObject, reply: Reply) -> Expectation:
        value, sent = members(shown.get(self.kind)), self.value
        names = sent.keys() | (value.keys() if self.kind == WELCOME else ())
        changed = [n for n in names if not same_json(value.get(n, ABSENT), sent.get(n, ABSENT))]
        if not changed:
            return Expectation(True, "", "")
        name = min(changed)
        actual = f"one that differs in {', '.join(sorted(changed))}"
        expected = f"the {self.kind} as it was sent"
        broken = reply.expect(False, expected, actual, (shown, (self.kind, name))).after(*self.sent)
        return contrasting(broken, sent.get(name, ABSENT), value.get(name, ABSENT), (name,))

    def who_may_not_read(self, reader: Caller, call: Call, place: str) -> str | None:
        clause = "CS-15-7" if self.kind == WELCOME else "CS-10-2"
        if reader is self.recipient:
            # What becomes of the mail that a revoked device had already is not said.
            is_late = reader.is_revoked(self.period.start)
            return clause if is_late or place not in _READING_PLACES else None
        if reader.controller == self.recipient.account and call.op is Op.SUBSCRIBE:
            return "CS-10.0-4"
        if Role.AGENT in (reader.role, self.recipient.role) and place in _READING_PLACES:
            return "CS-10-4"
        return clause


def identity_of(delivery: JsonObject) -> Identity:
    message = members(delivery.get(MESSAGE))
    if not message:
        return "", "", str(members(delivery.get(WELCOME)).get("welcome_id"))
    account = members(message.get("sender_account_id")).get("principal_id")
    sender = account or message.get("sender_agent_id") or message.get("sender_id")
    return str(sender), str(message.get("sender_device_id")), str(message.get("device_message_id"))


def origin_of(sender: Caller) -> JsonObject:
    if sender.role is Role.AGENT:
        return {"sender_agent_id": sender.account}
    return {"sender_account_id": sender.account_id, "sender_device_id": sender.endpoint}


def addressee_of(delivery: JsonObject) -> tuple[str, str] | None:
    """The account and the endpoint that it names."""
    if message := members(delivery.get(MESSAGE)):
        account, endpoint = message.get("recipient_account_id"), message.get("recipient_device_id")
    else:
        welcome = members(delivery.get(WELCOME))
        account = members(welcome.get("recipient_actor_id")).get("account_id")
        named = members(welcome.get("recipient_endpoint"))
        endpoint = named.get("device_id") or named.get("verification_method")
    principal = members(account).get("principal_id")
    return (str(principal), str(endpoint)) if principal and endpoint else None
