"""A write to a register, as its request shows it."""

from dataclasses import dataclass
from typing import Any

from stationcheck.arkret.protocol.ids import account_actor
from stationcheck.arkret.registry import Op, Verb
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.station.model.replies import Reply, is_revision
from stationcheck.suites.station.model.traffic import Call
from stationcheck.suites.station.model.values import State

SOURCE = "source_pending_event_id"

_VALUE_MEMBERS = ("encrypted_payload", "body", "tombstone")


@dataclass(eq=False)
class Attempt:
    call: Call
    event: JsonObject
    expecting: int
    content: Any
    """None for a delete."""
    accepted: bool | None = None
    """None until an answer has told."""
    reply: Reply | None = None

    @property
    def verb(self) -> Verb:
        return Verb.PUT if self.call.op is Op.REPLACE else Verb.DELETE

    @property
    def event_id(self) -> str:
        return str(self.event.get("event_id"))

    @property
    def source(self) -> str | None:
        source = self.event["payload"].get(SOURCE)
        return None if source is None else str(source)

    @property
    def outcome(self) -> State:
        return State(self.call.key, self.expecting + 1, self.content)


def event_in(call: Call) -> JsonObject:
    return members(members(call.body.get("set_event")).get("event"))


def attempt_in(call: Call) -> Attempt | None:
    """None if there is no saying what it would do, were it accepted."""
    event = event_in(call)
    payload = members(event.get("payload"))
    expecting = payload.get("expected_server_revision")
    values = [name for name in _VALUE_MEMBERS if name in payload]
    is_own = call.caller and event.get("actor_id") == account_actor(call.caller.account_id)
    if not is_own or payload.get("key") != call.key or not is_revision(expecting):
        return None
    if call.op is Op.DELETE:
        return Attempt(call, event, expecting, None) if values == ["tombstone"] else None
    if len(values) != 1 or values == ["tombstone"] or payload[values[0]] is None:
        return None
    return Attempt(call, event, expecting, payload[values[0]])
