"""Tells the monitors and the model of each answer and frame, as far as it proves anything."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from stationcheck.arkret.overheard import Overheard
from stationcheck.arkret.registry import Op, Registry, row_of
from stationcheck.engine.http.responses import Response
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.engine.verdicts.records import Exchange
from stationcheck.jsondata import elements, members
from stationcheck.suites.station.actors import monitors
from stationcheck.suites.station.actors.realms.buckets import watch_bucket
from stationcheck.suites.station.actors.realms.ledger import Ledger
from stationcheck.suites.station.model.account_data.writes import attempt_in
from stationcheck.suites.station.model.frames import Frame
from stationcheck.suites.station.model.moments import Period
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.traffic import Call, Role
from stationcheck.suites.station.model.values import ValueNames
from stationcheck.suites.station.model.world import World
from stationcheck.suites.station.overhearing.sessions import Session, Sessions
from stationcheck.suites.station.overhearing.subscriptions import Chains, Subscription

BEYOND_PROOF = frozenset({"CS-10.1-20"})
"""The monitors take these for broken only because a run's accounts are new."""

_WRITES = (Op.REPLACE, Op.DELETE)
_WITH_DETAILS = ("cas_conflict", "not_found")
_OPEN = (Op.DESCRIBE, Op.AUTHORITY_BUNDLE)
_SNAPSHOTS = (Op.SNAPSHOT_HEAD, Op.SNAPSHOT_BY_REF)


@dataclass
class _Memory:
    """Of one Station."""

    world: World
    ledger: Ledger
    values: ValueNames = field(default_factory=ValueNames)
    chains: Chains = field(default_factory=dict)


@dataclass
class _Stream:
    session: Session
    call: Call
    subscription: Subscription | None
    generation: int


class StationHearing:
    def __init__(self, registry: Registry, recorder: Recorder) -> None:
        self._registry, self._recorder = registry, recorder
        self._sessions, self._generation = Sessions(), 0
        self._memories = defaultdict[str, _Memory](self._new_memory)
        self._streams: dict[Overheard, _Stream] = {}
        self.unattributed = 0
        """Answers to sessions of which it was not known whose they are."""

    def forget(self) -> None:
        """All but whose the sessions are. It then knows what it would after a late start."""
        self._memories.clear()
        self._generation += 1
        for stream in self._streams.values():
            if stream.subscription:
                stream.subscription.rejoin({})

    def answered(self, request: Overheard, response: Response, at: float) -> None:
        memory = self._memories[request.station]
        reply = Reply(request.op, request.key, response, memory.values)
        if not reply.ok and not reply.code:
            return  # it may be a gateway's
        session = self._sessions.of(request.station, request.head)
        call = _call_of(request, session)
        self._learn(session, call, reply)
        self.unattributed += request.op not in _OPEN and session.caller.role is Role.UNKNOWN
        if request.op is Op.REPLACE and (write := attempt_in(call)):
            named = f"the value that {session.caller.name} sent for revision {write.expecting + 1}"
            memory.values.add(write.content, named)
        is_of_a_key = request.op in (*_WRITES, Op.GET) and row_of(call.key, self._registry.rows)
        has_details = bool(is_of_a_key) and "current_revision" in reply.details
        monitors.watch(self._recorder, self._registry, reply, by_holder=has_details)
        if reply.ok:
            self._watch_rows(memory.ledger, call, reply)
        is_bare = bool(is_of_a_key) and reply.code in _WITH_DETAILS and not has_details
        if is_bare:
            session.bare_refusal = session.bare_refusal or (reply, at)
        elif self._can_tell(request, reply):
            memory.world.overheard(call, reply, at)
        self._report(memory, session)

    def streamed(self, request: Overheard, response: Response, at: float) -> None:
        memory = self._memories[request.station]
        stream = self._stream_of(request, memory)
        frame, call = Frame(request.op, None, response, memory.values), stream.call
        self._learn(stream.session, call, frame)
        if stream.subscription and isinstance(frame.kind, str):
            stream.subscription.take(frame)
        else:
            monitors.watch(self._recorder, self._registry, frame, by_holder=False)
        self._watch_rows(memory.ledger, call, frame)
        if isinstance(frame.kind, str) and _is_plain(request):
            memory.world.streamed(call, frame, at)
        self._report(memory, stream.session)
        call.caller = stream.session.caller

    def oversized(self, request: Overheard, evidence: Exchange) -> None:
        if subscription := self._stream_of(request, self._memories[request.station]).subscription:
            subscription.monitor.oversized((evidence,))

    def ended(self, request: Overheard, *, by_the_station: bool) -> None:
        stream = self._streams.pop(request, None)
        if stream and stream.subscription and by_the_station:
            stream.subscription.end()

    def _new_memory(self) -> _Memory:
        registry = self._registry
        world = World(registry.rows, {}, registry.edition, is_partial=True)
        return _Memory(world, Ledger(self._recorder, registry))

    def _stream_of(self, request: Overheard, memory: _Memory) -> _Stream:
        if request not in self._streams:
            session = self._sessions.of(request.station, request.head)
            call, subscription = _call_of(request, session), None
            if request.op is Op.SUBSCRIBE:
                subscription = Subscription(self._recorder, self._registry, call, memory.chains)
            self._streams[request] = _Stream(session, call, subscription, self._generation)
        stream = self._streams[request]
        if stream.generation != self._generation:
            stream.generation = self._generation
            memory.world.trails.join(stream.call, stream.session.caller)
            if stream.subscription:
                stream.subscription.rejoin(memory.chains)
        return stream

    def _learn(self, session: Session, call: Call, reply: Reply) -> None:
        if finding := session.learn(call, reply):
            self._recorder.watch(finding.clause, finding.broken.after(*session.evidence))
        bare, is_served = session.bare_refusal, reply.ok and call.op not in _OPEN
        if bare and is_served and session.caller.role is Role.HUMAN and bare[1] < call.start:
            monitors.watch_details(self._recorder, self._registry, bare[0])
            session.bare_refusal = None

    def _watch_rows(self, ledger: Ledger, call: Call, reply: Reply) -> None:
        body = reply.body
        with suppress(Blocked):  # a row with no place, which has been reported
            if call.op is Op.SCAN:
                is_forward = "after_position" in call.body
                rows = elements(body.get("committed_events"))
                ledger.enter(reply, rows, either_way=not is_forward)
            elif call.op in _SNAPSHOTS:
                ledger.results(reply, elements(body.get("current_state_entries")))
            elif call.op is Op.FOLLOW_COMMITS and body.get("kind") == "committed_event":
                ledger.enter(reply, [body.get("payload")])
            elif isinstance(reply, Frame):
                for bucket in reply.buckets:
                    watch_bucket(ledger, bucket)

    def _can_tell(self, request: Overheard, reply: Reply) -> bool:
        """The model reads a request as we would have meant it, so it must leave no doubt."""
        schema, body = self._registry.operations[request.op].request, request.body
        if not isinstance(reply.response.json, dict) or not (reply.ok or reply.is_refusal):
            return False
        if request.op is Op.GET and not reply.ok and reply.code != "not_found":
            return False
        if schema and (
            body is None or not (request.op in _WRITES or schema.validator.is_valid(body))
        ):
            return False
        return _is_plain(request)

    def _report(self, memory: _Memory, session: Session) -> None:
        findings = memory.world.findings
        for finding in findings.breaches:
            self._recorder.watch(finding.clause, finding.broken.after(*session.evidence))
        self._recorder.situations.update(findings.situations)
        findings.breaches.clear()
        findings.situations.clear()
        session.settle()


def _call_of(request: Overheard, session: Session) -> Call:
    body, period = members(request.body), Period(request.started)
    return Call(request.op, session.caller, request.key, request.query, body, period=period)


def _is_plain(request: Overheard) -> bool:
    """Of a parameter that is repeated or empty, a Station may take either value, or none."""
    return all(
        value and (isinstance(value, str) or name.endswith("_ids"))
        for name, value in request.query.items()
    )
