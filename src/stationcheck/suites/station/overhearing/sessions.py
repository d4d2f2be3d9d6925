"""Whose a session is. A grant is opaque, so only what the Station does with it can tell."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

from stationcheck.arkret.protocol.dpop import grant_hash
from stationcheck.arkret.protocol.encoding import from_b64u
from stationcheck.arkret.registry import Channel, Op
from stationcheck.engine.verdicts.records import IN_REQUEST, Exchange, Observation
from stationcheck.jsondata import JsonObject, elements, members, parse_json
from stationcheck.suites.station.model.account_data.writes import event_in
from stationcheck.suites.station.model.deliveries import MESSAGE, WELCOME
from stationcheck.suites.station.model.findings import Finding
from stationcheck.suites.station.model.frames import TO_DEVICE, Frame
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.traffic import Call, Caller, Role

_MOST_SESSIONS = 5000
_OF_A_DEVICE = "#ak:device:"
_ON_BEHALF = ("executed_by", "authorization_ref")


class Attribution(Observation):
    """Why a session is taken for an account's."""


@dataclass(frozen=True)
class _Tie:
    account_id: JsonObject
    device_id: str
    how: str
    clause: str
    """What is broken if the session then turns out to be another account's."""


@dataclass(eq=False)
class Session:
    caller: Caller
    evidence: tuple[Attribution, ...] = ()
    if_mistaken: str = ""
    is_spoilt: bool = False
    """The Station has treated it as two, so nothing more is proven of whose it is."""
    bare_refusal: tuple[Reply, float] | None = field(default=None, repr=False)
    """With its time. A revoked device may get one, so it counts if the session is served again."""

    def learn(self, call: Call, reply: Reply) -> Finding | None:
        """A write for another account is a finding. What else is another's, the model finds."""
        caller = self.caller
        for tie in () if self.is_spoilt else _ties_in(call, reply):
            if caller.role is Role.UNKNOWN:
                caller.role, caller.account_id = Role.HUMAN, tie.account_id
                said = f"taken for that of {caller.account}, as {tie.how}"
                self.evidence, self.if_mistaken = (Attribution(caller.name, said),), tie.clause
            is_another = caller.endpoint and tie.device_id not in ("", caller.endpoint)
            if tie.account_id != caller.account_id or is_another:
                self.is_spoilt = True
                is_foreign = tie.account_id.get("principal_id") != caller.account
                if call.op in (Op.REPLACE, Op.DELETE) and is_foreign:
                    expected, actual = "one account to a session", "a write of another accepted"
                    at = f"{IN_REQUEST}/set_event/event/actor_id"
                    return Finding(self.if_mistaken, reply.expect(False, expected, actual, at))
                break
            caller.endpoint = caller.endpoint or tie.device_id
        return None

    def settle(self) -> None:
        """Once the answer that spoilt it has been judged."""
        if self.is_spoilt and self.caller.role is not Role.UNKNOWN:
            self.caller, self.evidence = _unknown(self.caller.name), ()


class Sessions:
    def __init__(self) -> None:
        self._by_grant = OrderedDict[tuple[str, str], Session]()
        self._numbers = count(1)

    def of(self, station: str, request: Exchange) -> Session:
        """A request without a trace of its grant is a session of its own."""
        grant = _grant_in(request)
        if grant is None:
            return Session(_unknown("a session"))
        if (key := (station, grant)) not in self._by_grant:
            self._by_grant[key] = Session(_unknown(f"session {next(self._numbers)}"))
            if len(self._by_grant) > _MOST_SESSIONS:
                self._by_grant.popitem(last=False)
        self._by_grant.move_to_end(key)
        return self._by_grant[key]


def _unknown(name: str) -> Caller:
    return Caller(name, Role.UNKNOWN, is_session=True)


def _grant_in(request: Exchange) -> str | None:
    """Its digest. Recordings often drop or replace the grant, but keep the proof that names it."""
    with suppress(ValueError):
        _, claims, _ = (request.request_header("DPoP") or "").split(".")
        if isinstance(named := members(parse_json(from_b64u(claims))).get("ath"), str):
            return named
    scheme, _, grant = (request.request_header("Authorization") or "").partition(" ")
    if scheme.lower() in ("dpop", "bearer") and grant.strip():
        return grant_hash(grant.strip().encode(errors="replace").decode())
    return None


def _ties_in(call: Call, reply: Reply) -> Iterator[_Tie]:
    """Only a human's: an Agent may be shown some of its controller's data."""
    if not reply.ok:
        return
    if call.op in (Op.REPLACE, Op.DELETE):
        yield from _of_event(event_in(call), "a write of that account's was accepted from it")
    elif call.op is Op.LIST_DELIVERIES:
        yield from _of_mail(reply.body)
    elif call.op is Op.SUBSCRIBE and isinstance(reply, Frame):
        for item in reply.items:
            if item.channel == Channel.EVENTS:
                yield from _of_event(item.value, "its stream brought that account's data")
            elif item.channel == Channel.INTENTS and not item.removes:
                controller = members(item.value.get("controller_account_id"))
                yield from _tie(controller, "", "it was shown that account's intent", "CS-3.3-17")
        yield from _of_mail(members(reply.part(TO_DEVICE)))


def _of_event(event: JsonObject, how: str) -> Iterator[_Tie]:
    """The signer need not be the session's own device."""
    signer = str(members(event.get("producer_proof")).get("verification_method"))
    if _OF_A_DEVICE in signer and event.keys().isdisjoint(_ON_BEHALF):
        yield from _tie(
            members(members(event.get("actor_id")).get("account_id")), "", how, "AD-1-2"
        )


def _of_mail(page: JsonObject) -> Iterator[_Tie]:
    for delivery in map(members, elements(page.get("deliveries"))):
        message, welcome = members(delivery.get(MESSAGE)), members(delivery.get(WELCOME))
        account = message.get("recipient_account_id") or members(
            welcome.get("recipient_actor_id")
        ).get("account_id")
        device = message.get("recipient_device_id") or members(
            welcome.get("recipient_endpoint")
        ).get("device_id")
        if isinstance(device, str):
            yield from _tie(members(account), device, "it was given that account's mail", "CS-10-2")


def _tie(account_id: JsonObject, device_id: str, how: str, clause: str) -> Iterator[_Tie]:
    if isinstance(account_id.get("principal_id"), str):
        yield _Tie(account_id, device_id, how, clause)
