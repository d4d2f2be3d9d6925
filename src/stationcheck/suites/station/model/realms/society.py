"""The Realms that have been made, what was done in them, and from whom that is hidden."""

from collections.abc import Iterable

from stationcheck.arkret.protocol.events import MLS_COMMIT, MLS_GENESIS
from stationcheck.arkret.protocol.ids import stream_ref
from stationcheck.arkret.registry import History, Op
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import IN_REQUEST
from stationcheck.jsondata import JsonObject, members, show_json
from stationcheck.suites.station.model.confidences import Confidence, Confidences
from stationcheck.suites.station.model.moments import EVER, Period, Standing
from stationcheck.suites.station.model.realms.rows import Row, account_in, key_of
from stationcheck.suites.station.model.realms.streams import Act, Stream
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.setting import Setting
from stationcheck.suites.station.model.traffic import Call, Caller

_IF_DISCLOSED = {
    Op.SCAN: "CS-1-3",
    Op.SNAPSHOT_HEAD: "CS-1-3",
    Op.SNAPSHOT_BY_REF: "CS-1-3",
    Op.LIST_STREAMS: "CS-4.1-2",
    Op.FOLLOW_COMMITS: "CS-2-1",
}
_PLACES_OF_MEMBERS = ("realms", *_IF_DISCLOSED)


class Society:
    def __init__(self, setting: Setting, confidences: Confidences) -> None:
        self._setting, self._confidences = setting, confidences
        self.streams: dict[str, Stream] = {}
        self.realms: dict[str, Stream] = {}
        self._submitted: dict[Call, tuple[Stream, Act]] = {}
        self._commits_of: dict[tuple[Stream, Period], Confidence] = {}

    def stream_in(self, holder: object, member: str = "stream_ref") -> Stream | None:
        key, ref = key_of(holder, member), members(members(holder).get(member))
        is_named = "realm_id" in ref and f"{ref.get('kind')}_id" in ref
        if self._setting.is_partial and is_named and key not in self.streams:
            self.streams[key] = Stream(ref, None, Period(EVER, EVER))
        return self.streams.get(key)

    def is_the_same_for(self, reader: Caller, since: float) -> bool:
        """Whether the reader has neither gained nor lost a stream."""
        return not self._setting.is_partial and all(
            each.bars(reader, since) or (each.admits(reader, since) and each.born.end < since)
            for each in self.streams.values()
        )

    def has_lost_any(self, reader: Caller, since: float) -> bool:
        """Even for a while."""
        moves = (move for s in self.streams.values() for move in s.moves.get(reader.account, ()))
        return any(not move.joins and move.period.end > since for move in moves)

    def found(
        self, realm_id: str, history: History, period: Period, founders: Iterable[str]
    ) -> None:
        realm = Stream(stream_ref(realm_id), history, period)
        self.streams[realm.key] = self.realms[realm_id] = realm
        self._open(realm, founders)

    def nest(
        self, realm_id: str, inner_id: str, period: Period, creator: str, first: Iterable[str]
    ) -> None:
        if realm := self.realms.get(realm_id):
            stream = Stream(stream_ref(realm_id, inner_id), realm.history, period, realm)
            stream.members[creator] = Standing(at_first=None)
            self.streams[stream.key] = stream
            realm.inner.append(stream)
            self._open(stream, first)
            self._keep(stream, period, [inner_id])

    def move(self, stream: Stream, account: str, period: Period, *, joins: bool) -> Act:
        act = Act(period, joins=joins)
        stream.moves[account].append(act)
        stream.members[account].changes.append((period, joins))
        for inner in (each for each in stream.inner if account in each.members):
            # Whether who comes back to a Realm is in its Circles again is not said.
            standing = inner.members[account]
            was_in = standing.at_first is None or any(value for _, value in standing.changes)
            if not joins or (was_in and not standing.since(period.start)):
                standing.changes.append((period, None if joins else False))
        if joins and not stream.realm:
            self._keep_member(stream, account, period)
        return act

    def posting(self, stream: Stream, period: Period, texts: list[str]) -> list[Act]:
        starts = [text.partition(" ")[0] for text in texts]
        self._confidences.keep(_confidence(stream, period, is_text=True), stream.key, starts)
        return [Act(period, is_message=True) for _ in texts]

    def committed(self, stream: Stream, acts: list[Act], event_ids: list[str]) -> None:
        now, period = self._setting.now, acts[0].period
        for act, event_id in zip(acts, event_ids, strict=False):
            stream.name(act, event_id)
        stream.length.rise(stream.length.at(period.start) + len(acts), now)
        self._keep(stream, period, event_ids)

    def submitting(self, call: Call) -> None:
        event = members(call.body.get("commit_event") or call.body.get("event"))
        stream = self.stream_in(event, "scope_ref")
        if stream and str(event.get("event_id")) not in stream.acts:
            self._submitted[call] = (stream, Act(call.period, str(event.get("event_id"))))
            stream.mls_submissions += event.get("kind") in (MLS_GENESIS, MLS_COMMIT)

    def submitted(self, call: Call, reply: Reply) -> None:
        stream, act = self._submitted.pop(call, (None, None))
        is_committed = reply.ok and "commit" in reply.body
        if call.caller and call.caller.is_revoked(call.start) and stream:
            expected = "no Commit for what a revoked endpoint sends"
            taken = reply.expect(not is_committed, expected, "a Commit", (reply.body, ("commit",)))
            self._setting.findings.hold("CS-15-10", taken)
        event = members(call.body.get("commit_event") or call.body.get("event"))
        if is_committed and call.caller and account_in(event) != call.caller.account:
            expected = "a refusal of an Event whose actor is not the session's account"
            member = "commit_event" if call.body.get("commit_event") else "event"
            at = f"{IN_REQUEST}/{member}/actor_id"
            taken = Expectation(False, expected, "a Commit for it", (reply.exchange,), at)
            self._setting.findings.hold("WIRE-ACTOR", taken)
        is_new = is_committed and reply.body.get("status") == "committed"
        if stream and act and is_new and str(act.event_id) not in stream.acts:
            self.committed(stream, [act], [str(act.event_id)])

    def saw(self, stream: Stream, row: Row) -> None:
        if row.position not in stream.rows and not stream.is_overheard:
            act = stream.acts.get(row.event_id)
            self._keep(stream, act.period if act else stream.born, [row.id])
        stream.place(row, self._setting.now)

    def _open(self, stream: Stream, first: Iterable[str]) -> None:
        for account in first:
            stream.members[account] = Standing(at_first=True)
            stream.length.rise(1, self._setting.now)
            if not stream.realm:
                self._keep_member(stream, account, stream.born)

    def _keep(self, stream: Stream, period: Period, ids: Iterable[object]) -> None:
        if (stream, period) not in self._commits_of:
            self._commits_of[stream, period] = _confidence(stream, period, is_text=False)
        self._confidences.keep(self._commits_of[stream, period], stream.key, ids)

    def _keep_member(self, realm: Stream, account: str, period: Period) -> None:
        callers = self._setting.callers

        def breaks(reader: Caller, _: Call, place: str) -> str | None:
            # An Agent's Events name its controller, and its owner's may name it.
            related = (each for each in callers.values() if each.controller)
            if place not in _PLACES_OF_MEMBERS or reader.account == account:
                return None
            if not realm.bars(reader, period.start):
                return None
            return (
                None if any(account in (e.account, e.controller) for e in related) else "CS-8.1-3"
            )

        self._confidences.keep(Confidence("a Realm's member", breaks), realm.key, [account])


def if_disclosed(stream: Stream, reader: Caller, call: Call) -> str:
    """The clause that keeps a stream from this reader, on this surface."""
    if call.op in _IF_DISCLOSED:
        return _IF_DISCLOSED[call.op]
    chosen: JsonObject = call.chosen
    is_outsider = stream.realm and stream.bars(reader, EVER) and not stream.realm.bars(reader, EVER)
    if call.op is not Op.SUBSCRIBE or (is_outsider and chosen.keys() <= {"realm_ids"}):
        return "CS-4-4"
    is_named = stream.key in map(show_json, chosen.get("stream_refs") or ())
    return "CS-4.1-5" if is_outsider and is_named else "CS-11-1"


def _confidence(stream: Stream, period: Period, *, is_text: bool) -> Confidence:
    def why(reader: Caller, call: Call) -> str | None:
        if stream.bars(reader, period.start):
            return f"who is not in that {'Circle' if stream.realm else 'Realm'}"
        if reader.is_revoked(max(call.start, period.start)):
            return "which is revoked"
        if is_text and stream.is_before_joining(period, reader):
            return "who joined later, and may read only from then on"
        return None

    def breaks(reader: Caller, call: Call, _: str) -> str | None:
        # Anybody may ask who governs a Realm, and is told the head of its own stream.
        if call.op is Op.AUTHORITY_BUNDLE and not stream.realm and not is_text:
            return None
        return if_disclosed(stream, reader, call) if why(reader, call) else None

    return Confidence("a message" if is_text else "a stream that is hidden", breaks, why=why)
