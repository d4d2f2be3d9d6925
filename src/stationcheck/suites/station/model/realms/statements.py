"""Holds whatever any surface says of a stream to what is known: rows, heads, floors and results."""

import math
from collections import defaultdict
from dataclasses import dataclass

from stationcheck.arkret.registry import History, Op
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Exchange
from stationcheck.jsondata import JsonObject, members, show_json
from stationcheck.suites.station.model.moments import EVER
from stationcheck.suites.station.model.realms.rows import Row, account_in, names_row, stated
from stationcheck.suites.station.model.realms.society import Society, if_disclosed
from stationcheck.suites.station.model.realms.streams import Act, Stream
from stationcheck.suites.station.model.replies import Reply, is_revision
from stationcheck.suites.station.model.setting import Setting
from stationcheck.suites.station.model.traffic import Call, Caller

_ACCESS_REVISION = "current_key_access_revision"
_OLDER = "a revision that names an older Commit"


@dataclass(frozen=True)
class Telling:
    """One answer or frame, as a reader got it."""

    call: Call
    reader: Caller
    reply: Reply
    since: float
    """It may show the state of any moment from then on."""


@dataclass(frozen=True)
class _Claim:
    clause: str
    reply: Reply
    holder: JsonObject
    name: str


class Statements:
    def __init__(self, setting: Setting, society: Society) -> None:
        self._setting, self._society, self._findings = setting, society, setting.findings
        self._claims = defaultdict[tuple[Stream, int], list[_Claim]](list)
        """About Commits that no row has shown yet."""
        self._results: dict[tuple[Stream, str, str], tuple[int, JsonObject, Reply]] = {}
        self._lowest: dict[tuple[Stream, str], tuple[Row, Telling]] = {}
        """The oldest row that each account has been shown, perhaps before any floor."""
        self._floors: dict[tuple[Stream, str], tuple[int, Telling]] = {}

    def may_name(self, told: Telling, stream: Stream | None, holder: JsonObject) -> Stream | None:
        """The stream, if it is one of ours and the reader may know of it."""
        reader, call = told.reader, told.call
        if not stream or not (stream.bars(reader, told.since) or reader.is_revoked(call.start)):
            return stream
        clause = if_disclosed(stream, reader, call)
        if call.op is Op.LIST_STREAMS and stream.moves.get(reader.account) and stream.realm:
            clause = "CS-4.1-13" if stream.realm.admits(reader, told.since) else clause
        expected = "nothing of a stream that the reader may not read"
        is_revoked = reader.is_revoked(call.start)
        actual = f"a part of one, shown to {'a revoked endpoint' if is_revoked else 'a non-member'}"
        self._findings.hold(clause, told.reply.expect(False, expected, actual, (holder, ())))
        return None

    def row(self, told: Telling, row: Row) -> None:
        stream = self.may_name(told, self._society.stream_in(row.commit), row.value)
        if not stream:
            return
        self._society.saw(stream, row)
        for claim in self._claims.pop((stream, row.position), ()):
            self._compare(claim, row)
        act, reader = stream.acts.get(row.event_id), told.reader
        floor, lowest = self.floor_of(stream, told), self._lowest.get((stream, reader.account))
        if (
            not lowest
            or row.position < lowest[0].position
            or not self._is_steady(stream, lowest[1])
        ):
            self._lowest[stream, reader.account] = (row, told)
        if stream.history is History.SINCE_JOIN:
            self._findings.tried.add(if_disclosed(stream, reader, told.call))
        if row.position < (floor or 0) or (act and self._was_missed(stream, act, reader, row)):
            self._blame_for_row_below_floor(stream, told, row)
        elif act and act.is_message and not row.event and self._is_undisturbed(stream, told):
            expected = "a message with its Event, for a member who may read it"
            withheld = row.expect(False, expected, "a row that withholds the Event", "event")
            self._findings.hold("CS-5.1-4", withheld)

    def commit(
        self,
        told: Telling,
        stream: Stream,
        position: object,
        claim: tuple[JsonObject, str],
        clause: str,
    ) -> None:
        """That a position holds a Commit. `claim` is an object, and its member with the id."""
        if is_revision(position):
            claimed = _Claim(clause, told.reply, *claim)
            if row := stream.rows.get(position):
                self._compare(claimed, row)
            else:
                self._claims[stream, position].append(claimed)

    def anchor(self, told: Telling, stream: Stream, anchor: JsonObject, clause: str) -> None:
        """The head of a window, or of a row of the stream list."""
        length, least = anchor.get("next_position"), stream.length.at(told.since)
        if not is_revision(length):
            return
        if length < least:
            at = (anchor, ("next_position",))
            expected = f"next_position {least} or above, as the stream had so many Commits by then"
            stale = told.reply.expect(False, expected, stated(anchor, "next_position"), at)
            self._findings.hold(clause, stale)
        if stream.is_overheard:  # no post of ours will tell it
            stream.length.rise(length, self._setting.now)
        self.commit(told, stream, length - 1, (anchor, "head_commit_ref"), clause)

    def floor(self, told: Telling, stream: Stream, floor: JsonObject, clause: str) -> None:
        position, account = floor.get("oldest_position"), told.reader.account
        if not is_revision(position) or not stream.has_served(told.reader, told.since):
            return
        if "floor_commit_id" in floor:
            self.commit(told, stream, position, (floor, "floor_commit_id"), clause)
        earlier, at = self.floor_of(stream, told), (floor, ("oldest_position",))
        self._findings.tried.add(clause)
        if earlier not in (None, position):
            expected = f"oldest_position {earlier}, as the reader was told before"
            other = told.reply.expect(False, expected, f"oldest_position {position}", at)
            self._findings.hold(clause, other.after(*self.floor_told(stream, told)))
        elif (most := self._highest_floor(stream, told)) is not None and position > most:
            expected = f"oldest_position {most} or below, as the reader may read from there"
            high = told.reply.expect(False, expected, f"oldest_position {position}", at)
            self._findings.hold(clause, high)
        else:
            self._floors[stream, account] = (position, told)
            row, then = self._lowest.pop((stream, account), (None, told))
            if row and row.position < position and self._is_steady(stream, then):
                self._blame_for_row_below_floor(stream, then, row)

    def floor_of(self, stream: Stream, told: Telling) -> int | None:
        """As it was stated, if nothing can have moved it since."""
        position, earlier = self._floors.get((stream, told.reader.account), (None, told))
        is_steady = self._is_steady(stream, earlier) and self._is_steady(stream, told)
        return position if is_steady else None

    def floor_told(self, stream: Stream, told: Telling) -> list[Exchange]:
        """The answer that stated the reader's floor, if that is another."""
        _, earlier = self._floors.get((stream, told.reader.account), (None, told))
        return [] if earlier.reply is told.reply else [earlier.reply.exchange]

    def result(self, told: Telling, result: JsonObject, heads: dict[Stream, int]) -> None:
        """A typed current result, beside the positions up to which it is said to be current."""
        stream = self.may_name(told, self._society.stream_in(result, "source_stream_ref"), result)
        revision, selector = members(result.get("revision")), members(result.get("selector"))
        position = revision.get("stream_position")
        if not stream or not is_revision(position):
            return
        self.commit(told, stream, position, (revision, "commit_id"), "CS-5.1-2")
        self._compare_results(told, stream, result, position)
        group_commit = str(members(result.get("value")).get("current_mls_commit_event_ref"))
        if stream.positions.get(group_commit, position) > position:
            expected, at = (
                "the Commit that last changed a group as its revision",
                (result, ("revision",)),
            )
            self._findings.hold("CS-5.1-2", told.reply.expect(False, expected, _OLDER, at))
        if selector.get("kind") != "member_state" or stream.realm:
            return
        for move in stream.moves.get(account_in(selector), ()):
            if move.position is not None and position < move.position <= heads.get(stream, -1):
                expected = "the Commit that last changed a membership as its revision"
                old = told.reply.expect(False, expected, _OLDER, (result, ("revision",)))
                self._findings.hold("CS-5.1-2", old)
            elif move.position == position:
                said = members(result.get("value")).get("membership")
                is_true = said is None or (said == "join") == move.joins
                made = "a join" if move.joins else "a leave"
                expected = f"the membership that its Commit made, which was {made}"
                actual, where = f"membership {show_json(said)}", (result, ("value", "membership"))
                self._findings.hold("CS-5.1-2", told.reply.expect(is_true, expected, actual, where))

    def _is_steady(self, stream: Stream, told: Telling) -> bool:
        """Whether the reader's floor must be the same now as for that telling."""
        since = told.since
        # A subscription that began before its reader first joined has known no other floor.
        moves = stream.moves.get(told.reader.account, ())
        if (
            len(moves) == 1
            and moves[0].joins
            and stream.members[told.reader.account].at_first is False
        ):
            since = (
                max(since, math.nextafter(moves[0].period.end, math.inf)) if since > EVER else since
            )
        return stream.admits(told.reader, since) and not self._setting.aged_ms(since)

    def _was_missed(self, stream: Stream, act: Act, reader: Caller, row: Row) -> bool:
        """Committed while the reader was away, and under the floor that it came back to."""
        if stream.is_before_joining(act.period, reader):
            return True
        floor, _ = self._floors.get((stream, reader.account), (0, None))
        is_since_join = stream.history is History.SINCE_JOIN and not reader.controller
        standing = stream.members.get(reader.account)
        was_away = standing is not None and standing.during(act.period) is False
        return is_since_join and was_away and row.position < floor

    def _blame_for_row_below_floor(self, stream: Stream, told: Telling, row: Row) -> None:
        expected = "no Commit below the reader's floor, where the history that it may read begins"
        early = row.misplaced(expected, f"an older Commit, at position {row.position}")
        clause = if_disclosed(stream, told.reader, told.call)
        self._findings.hold(clause, early.after(*self.floor_told(stream, told)))

    def _compare_results(self, told: Telling, stream: Stream, result: JsonObject, at: int) -> None:
        """With the newest that this reader was shown under the same selector."""
        key = (stream, told.reader.account, show_json(result.get("selector")))
        position, earlier, reply = self._results.get(key, (-1, {}, told.reply))
        if at > position:
            self._results[key] = (at, result, told.reply)
        values = (members(each.get("value")) for each in (earlier, result))
        was, now = (self._setting.edition.get(each, _ACCESS_REVISION) for each in values)
        if at > position and is_revision(was) and is_revision(now) and now < was:
            name = self._setting.edition.name(_ACCESS_REVISION)
            expected = f"{name} {was} or above, as the reader was shown before"
            fell = told.reply.expect(False, expected, f"{name} {now}", (result, ("value", name)))
            self._findings.hold("CS-15-8", fell.after(reply.exchange))
        elif at == position and now != was:
            self._findings.hold("CS-5.1-2", unrevised(told.reply, result, reply))

    def _compare(self, claim: _Claim, row: Row) -> None:
        self._findings.tried.add(claim.clause)
        self._findings.saw(claim.clause)
        if claim.holder.get(claim.name) != row.id:
            self._findings.hold(claim.clause, names_row(row, claim.reply, claim.holder, claim.name))

    def _is_undisturbed(self, stream: Stream, told: Telling) -> bool:
        """Retention may take history away, and so may a change of membership."""
        is_steady = len(stream.moves.get(told.reader.account, ())) <= 1
        is_young = not self._setting.aged_ms(stream.born.start)
        return is_young and is_steady and stream.admits(told.reader, told.since)

    def _highest_floor(self, stream: Stream, told: Telling) -> int | None:
        if self._setting.aged_ms(stream.born.start):
            return None
        if stream.history is History.ALL and not stream.realm:
            return 0
        moves = stream.moves.get(told.reader.account)
        return moves[-1].position if moves else None


def unrevised(reply: Reply, result: JsonObject, earlier: Reply) -> Expectation:
    expected = "a new revision for a result whose value has changed"
    same = reply.expect(False, expected, "the revision of its old value", (result, ("revision",)))
    return same.after(earlier.exchange)
