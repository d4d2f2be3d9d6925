"""What a scan and the stream list must hold."""

from stationcheck.arkret.registry import Op
from stationcheck.engine.verdicts.recorder import Expectation, first_broken
from stationcheck.jsondata import JsonObject, elements, members
from stationcheck.suites.station.model.cursors import presented_by
from stationcheck.suites.station.model.moments import EVER
from stationcheck.suites.station.model.realms.rows import (
    Row,
    expect_member,
    noted,
    rows_in,
    unbroken,
)
from stationcheck.suites.station.model.realms.society import Society
from stationcheck.suites.station.model.realms.statements import Statements, Telling
from stationcheck.suites.station.model.realms.streams import Stream
from stationcheck.suites.station.model.replies import Reply, is_revision
from stationcheck.suites.station.model.setting import Setting
from stationcheck.suites.station.model.traffic import Caller


class Reads:
    def __init__(self, setting: Setting, society: Society, statements: Statements) -> None:
        self._setting, self._findings = setting, setting.findings
        self._society, self._statements = society, statements
        self._lists: dict[tuple[Caller, str], tuple[float, frozenset[Stream]]] = {}
        """For each cursor of the stream list: when its first page was asked for, and all so far."""

    def scanned(self, told: Telling) -> None:
        body, stream = told.reply.body, self._society.stream_in(told.call.body)
        rows = rows_in(told.reply, elements(body.get("committed_events")))
        floor = members(body.get("readable_floor"))
        if stream and floor and self._statements.may_name(told, stream, floor):
            self._statements.floor(told, stream, floor, "CS-12.3.3-2")
        for row in rows:
            self._statements.row(told, row)
        if stream and stream.has_served(told.reader, told.since):
            self._judge_page(told, stream, rows)

    def listed(self, told: Telling) -> None:
        call, body, cursor = told.call, told.reply.body, presented_by(told.call)
        before = self._lists.get((told.reader, cursor)) if cursor else (call.start, frozenset())
        began, listed = before or (EVER if self._setting.is_partial else told.since, frozenset())
        # A list may be frozen at its first page.
        told = Telling(call, told.reader, told.reply, began)
        for row in map(members, elements(body.get("streams"))):
            if stream := self._statements.may_name(told, self._society.stream_in(row), row):
                listed |= {stream}
                self._statements.anchor(told, stream, row, "CS-4.1-1")
                self._statements.floor(told, stream, members(row.get("readable_floor")), "CS-4.1-1")
        if not before:
            return
        if body.get("has_more") is True:
            self._lists[told.reader, str(body.get("next_cursor"))] = (began, listed)
        elif realm := self._society.realms.get(call.key):
            due = (s for s in realm.family if s.length.at(began) and s.admits(told.reader, began))
            self._findings.tried.add("CS-4.1-1")
            if missing := next((each for each in due if each not in listed), None):
                self._findings.hold("CS-4.1-1", unlisted(told.reply, missing.ref))

    def refused(self, told: Telling) -> None:
        """A member's first page is due."""
        call, society = told.call, self._society
        if call.op is Op.SCAN:
            clause = "CS-5.2-20" if "after_position" in call.body else "CS-5.2-19"
            stream = society.stream_in(call.body)
        elif call.op is Op.LIST_STREAMS and not presented_by(call):
            clause, stream = "CS-4.1-1", society.realms.get(call.key)
        elif call.op is Op.SNAPSHOT_HEAD:
            clause, stream = "CS-13-1", society.realms.get(str(call.query.get("realm_id")))
        else:
            return
        if call.flawless and stream and stream.admits(told.reader, told.since):
            self._findings.hold(
                clause, told.reply.expect(False, "a member's flawless read to be served")
            )

    def _judge_page(self, told: Telling, stream: Stream, rows: list[Row]) -> None:
        request, reply = told.call.body, told.reply
        is_forward = "after_position" in request
        clause = "CS-5.2-20" if is_forward else "CS-5.2-19"
        bound = request.get("after_position" if is_forward else "before_position")
        for row in rows:
            if row.stream != stream.key:
                expected, actual = "only rows of the stream that was named", "a row of another"
                foreign = row.expect(False, expected, actual, "commit", "stream_ref")
                self._findings.hold(clause, foreign)
                return
        if rows:
            self._findings.saw(*[clause] * is_revision(bound), "CS-7-2")
        if is_revision(bound) and not (beyond := lie_beyond(rows, bound, is_forward=is_forward)):
            self._findings.hold(clause, beyond)
        elif is_revision(limit := request.get("limit")) and len(rows) > limit:
            self._findings.hold("CS-7-2", within_limit(reply, len(rows), limit))
        elif not rows and reply.body.get("truncated") is True:
            expected = "a row to go on from in a page that is truncated"
            empty = reply.expect(False, expected, "no rows", (reply.body, ("committed_events",)))
            self._findings.hold("CS-7-2", empty)
        elif self._findings.hold(clause, unbroken(rows)):
            self._judge_ends(told, stream, clause, rows, bound if is_revision(bound) else None)

    def _judge_ends(
        self, told: Telling, stream: Stream, clause: str, rows: list[Row], bound: int | None
    ) -> None:
        """What lies between the floor, the bound and the head is there, or is said to follow."""
        floor, length = self._statements.floor_of(stream, told), stream.length.at(told.since)
        positions = [row.position for row in rows]
        stated = members(told.reply.body.get("readable_floor")).get("oldest_position")
        if stream.is_overheard and is_revision(stated):
            floor = stated
        if clause == "CS-5.2-20":
            first = max(floor, 0 if bound is None else bound + 1) if floor is not None else None
            skips = bool(positions) and first is not None and min(positions) > first
            reached = max(positions) + 1 if positions else first
            is_short = reached is not None and reached < length
            if positions and not is_short and told.reply.body.get("truncated") is not True:
                self._find_acts(told, stream, max(positions) + 1)
        else:
            top = length if bound is None else min(bound, length)
            skips = bool(positions) and max(positions) < top - 1
            is_short = floor is not None and min(positions, default=top) > floor
        if skips:
            nearest = (min if clause == "CS-5.2-20" else max)(rows, key=lambda row: row.position)
            expected = "a page that starts next to its bound, or at the stream's end if it has none"
            actual = f"one that passes over rows, and starts at position {nearest.position}"
            self._findings.hold(clause, nearest.misplaced(expected, actual))
        elif is_short and told.reply.body.get("truncated") is not True:
            self._findings.hold("CS-7-2", says_truncated(told.reply))

    def _find_acts(self, told: Telling, stream: Stream, length: int) -> None:
        """With the chain seen up to its head, all that was committed before has had its row."""
        stream.unplaced = [act for act in stream.unplaced if act.position is None]
        for act in stream.unplaced:
            places = range(stream.length.at(act.period.start), length)
            if act.period.end < told.since and all(each in stream.rows for each in places):
                expected = "a Commit for each accepted Event"
                actual = "a chain that reaches its head without one of them"
                at = (told.reply.body, ("committed_events", "-"))
                lost = told.reply.expect(False, expected, actual, at)
                event = noted("the accepted Event that has no Commit", act.event_id)
                self._findings.hold("CS-5.2-20", lost.after(event))
                stream.unplaced.remove(act)
                return


def unlisted(last_page: Reply, ref: JsonObject) -> Expectation:
    expected = "each stream that the reader may know of in the list"
    at = (last_page.body, ("streams", "-"))
    short = last_page.expect(False, expected, "a list that ends without one of them", at)
    return short.after(noted("the stream that is missing", ref))


def lie_beyond(rows: list[Row], bound: int, *, is_forward: bool) -> Expectation:
    side = "above after_position" if is_forward else "below before_position"
    return first_broken(
        row.misplaced(f"only rows {side} {bound}", f"a row at position {row.position}")
        for row in rows
        if (row.position <= bound if is_forward else row.position >= bound)
    )


def within_limit(page: Reply, count: int, limit: int) -> Expectation:
    expected, at = f"no more rows than the limit, {limit}", (page.body, ("committed_events",))
    return page.expect(count <= limit, expected, f"{count} rows", at)


def says_truncated(page: Reply) -> Expectation:
    held = page.body.get("truncated") is True
    return expect_member(page, held, "truncated true, as more rows follow", "truncated")
