"""What each Realm bucket of a frame may hold, and what a chain of frames must come to hold."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.jsondata import JsonObject, elements, members, show_json
from stationcheck.suites.station.model.findings import Debt
from stationcheck.suites.station.model.realms.rows import account_in, noted
from stationcheck.suites.station.model.realms.snapshots import Snapshots
from stationcheck.suites.station.model.realms.society import Society
from stationcheck.suites.station.model.realms.statements import Statements, Telling
from stationcheck.suites.station.model.realms.streams import Stream
from stationcheck.suites.station.model.realms.windows import Bucket, Window, end_of_list
from stationcheck.suites.station.model.replies import is_revision
from stationcheck.suites.station.model.setting import Setting
from stationcheck.suites.station.model.traffic import Caller


class Buckets:
    def __init__(
        self, setting: Setting, society: Society, statements: Statements, snapshots: Snapshots
    ) -> None:
        self._setting, self._findings = setting, setting.findings
        self._society, self._statements, self._snapshots = society, statements, snapshots

    def take(
        self, told: Telling, bucket: Bucket, chosen: JsonObject, parted: frozenset[str] | None
    ) -> None:
        """`parted` has the streams of which a window has come in several segments, if known."""
        selected = {show_json(ref) for ref in elements(chosen.get("stream_refs"))}
        for window in bucket.windows:
            named = self._society.stream_in(window.value)
            if stream := self._statements.may_name(told, named, window.value):
                self._judge_choice(window, stream, chosen, selected)
                self._statements.anchor(told, stream, window.value, "CS-4-1")
                self._judge_epoch(window, stream)
                is_whole = parted is not None and window.stream not in parted
                self._judge_start(told, window, stream, is_whole=is_whole)
        for row in bucket.rows:
            self._statements.row(told, row)
            if members(row.commit.get("stream_ref")).get("realm_id") != bucket.realm_id:
                expected, actual = "each row in its own Realm's bucket", "a row of another Realm"
                astray = row.expect(False, expected, actual, "commit", "stream_ref", "realm_id")
                self._findings.hold("CS-4-3", astray)
        heads: dict[Stream, int] = {}
        for head in map(members, bucket.listed("current", "stream_heads")):
            stream = self._statements.may_name(told, self._society.stream_in(head), head)
            if stream and is_revision(position := head.get("stream_position")):
                heads[stream] = position
                self._statements.commit(told, stream, position, (head, "commit_id"), "CS-5.1-2")
        for result in map(members, bucket.listed("current", "entries")):
            self._statements.result(told, result, heads)
        self._judge_roster(told, bucket)

    def debts(
        self, reader: Caller, chosen: JsonObject, told: Sequence[Bucket], began: float, as_of: float
    ) -> Iterator[Debt]:
        realms = [self._society.realms.get(str(each)) for each in elements(chosen.get("realm_ids"))]
        selected = {show_json(ref) for ref in elements(chosen.get("stream_refs"))}
        for realm in filter(None, realms):
            own = [bucket for bucket in told if bucket.realm_id == realm.id]
            windows = defaultdict[str, list[Window]](list)
            for window in (each for bucket in own for each in bucket.windows):
                windows[window.stream].append(window)
            if any(bucket.is_unavailable for bucket in own):
                continue
            # A stream that was lost calls for a new cursor, and nothing more is owed to this one.
            unsteady = [s for s in realm.family if s.key in windows and not s.admits(reader, began)]
            if lost := next((s for s in unsteady if s.bars(reader, as_of)), None):
                expected = "word to start over, as the reader has lost a stream of its cursor"
                cause = (noted("the stream that the reader has lost", lost.ref),)
                yield Debt("CS-11.1-2", expected, "more deltas", "/kind", cause)
            if unsteady:
                continue
            is_cut = any(bucket.value.get("streams_limited") is True for bucket in own)
            for stream in realm.family:
                is_chosen = stream.key in selected if "stream_refs" in chosen else not is_cut
                if not is_chosen or not stream.admits(reader, began):
                    continue
                if stream.key in windows:
                    yield from _lacking_rows(windows[stream.key], stream.length.at(as_of))
                elif stream.length.at(began):
                    first = [bucket.frame.exchange for bucket in own[:1]]
                    yield Debt(
                        "CS-4.1-11" if selected else "CS-4-1",
                        "a window for each stream that the reader may read",
                        "a stream that no frame had a window for",
                        end_of_list(realm.id, "streams"),
                        (*first, noted("the stream without a window", stream.ref)),
                    )
            if chosen.get("lazy_load_members") is False:
                yield from _lacking_members(realm, own, began)

    def _judge_choice(
        self, window: Window, stream: Stream, chosen: JsonObject, selected: set[str]
    ) -> None:
        self._findings.saw(*["CS-4.1-7"] * ("stream_refs" in chosen))
        if "stream_refs" in chosen and stream.key not in selected:
            self._findings.hold("CS-4.1-7", outside_selection(window))
        elif stream.ref["realm_id"] != window.bucket.realm_id:
            expected, actual = "each window in its own Realm's bucket", "a window of another Realm"
            astray = window.expect(False, expected, actual, "stream_ref", "realm_id")
            self._findings.hold("CS-4-1", astray)

    def _judge_epoch(self, window: Window, stream: Stream) -> None:
        """It may be that of the window's start or of its head, but no other stream's."""
        epoch = self._setting.edition.get(members(window.value.get("e2ee_epoch")), "epoch")
        if is_revision(epoch) and not stream.is_overheard and epoch >= stream.mls_submissions:
            expected = "an e2ee_epoch that the window's own stream has had"
            actual = "an epoch that no Genesis or Commit of this stream has made"
            self._findings.hold("CS-4-1", window.expect(False, expected, actual, "e2ee_epoch"))

    def _judge_start(
        self, told: Telling, window: Window, stream: Stream, *, is_whole: bool
    ) -> None:
        basis, start = window.basis, window.start
        if basis and not window.is_preview:
            self._snapshots.cite(told, stream, window)
            claim = (basis, "anchor_commit_ref")
            self._statements.commit(told, stream, basis.get("anchor_position"), claim, "CS-5.2-3")
        anchor, floor = basis.get("anchor_position"), self._statements.floor_of(stream, told)
        if is_revision(anchor) and floor and anchor < floor and start != floor:
            expected = "a basis anchored at the reader's floor or above"
            at = ("window_start_basis", "anchor_position")
            low = window.expect(False, expected, "a basis anchored below the floor", *at)
            self._findings.hold("CS-5.2-6", low.after(*self._statements.floor_told(stream, told)))
        if not is_whole or start is None:
            return
        if start == 0:
            expected = "neither a basis nor a preview in a window that starts at position 0"
            clause, due = (
                "CS-5.2-4",
                window.expect_start(not (basis or window.is_preview), expected),
            )
        elif start == floor:
            expected = "a preview with no basis in a window that starts at the reader's floor"
            clause, due = "CS-5.2-5", window.expect_start(not basis and window.is_preview, expected)
        else:
            clause, due = "CS-5.2-13", window.is_anchored_or_preview()
        self._findings.saw(clause)
        if not due:
            self._findings.hold(clause, due)

    def _judge_roster(self, told: Telling, bucket: Bucket) -> None:
        realm, callers = self._society.realms.get(bucket.realm_id), self._setting.callers
        entries = [members(each) for each in bucket.listed("member_roster", "entries")]
        roster = members(bucket.value.get("member_roster"))
        if not realm or not entries or not self._statements.may_name(told, realm, roster):
            return
        ours = {caller.account: caller for caller in callers.values() if not caller.controller}
        for entry in entries:
            member = ours.get(account_in(entry))
            if member and realm.bars(member, told.since):
                clause = "CS-8.1-4" if member.account in realm.moves else "CS-8.1-3"
                actual = "an entry for an account that is not in the Realm"
                expected, at = "only present members in a roster", (entry, ("actor_id",))
                self._findings.hold(clause, told.reply.expect(False, expected, actual, at))


def outside_selection(window: Window) -> Expectation:
    expected = "only the streams that are selected"
    return window.expect(False, expected, "a window of another stream", "stream_ref")


def _lacking_rows(windows: list[Window], length: int) -> Iterator[Debt]:
    """A Station may pass over rows for the reader to scan, if the window after them says so."""
    if max(map(_length_by, windows)) < length:
        actual = "a stream whose last window ends below its head"
        yield _rows_owed(windows[-1], "the newest Commit of each stream", actual, length - 1)
        return
    first = [each for each in windows if each.head == windows[0].head]
    admitted = [each for each in windows if each.is_limited or each.basis or each.is_empty_by_wish]
    begins = min(each.begins for each in first)
    begins = max([begins, *(each.begins for each in admitted)])
    shown = {row.position for each in windows for row in each.rows}
    if (skipped := next((n for n in range(begins, length) if n not in shown), None)) is not None:
        expected = "the rows up to a stream's head, or a window that is limited"
        past = (w for w in windows if _length_by(w) > skipped)
        yield _rows_owed(next(past), expected, "rows passed over in silence", skipped)


def _length_by(window: Window) -> int:
    return length if is_revision(length := window.value.get("next_position")) else 0


def _rows_owed(window: Window, expected: str, actual: str, position: int) -> Debt:
    row = {"stream_ref": window.value.get("stream_ref"), "stream_position": position}
    cause = (window.bucket.frame.exchange, noted("the row that never came", row))
    place = end_of_list(window.bucket.realm_id, "committed_events")
    return Debt("CS-4.1-11", expected, actual, place, cause)


def _lacking_members(realm: Stream, buckets: list[Bucket], began: float) -> Iterator[Debt]:
    rosters = [members(b.value["member_roster"]) for b in buckets if "member_roster" in b.value]
    if not rosters or any(each.get("limited") is True or "next_cursor" in each for each in rosters):
        return
    listed = {account_in(members(e)) for each in rosters for e in elements(each.get("entries"))}
    due = (who for who, standing in realm.members.items() if standing.since(began))
    if missing := next((who for who in due if who not in listed), None):
        last = [b.frame.exchange for b in buckets if "member_roster" in b.value][-1]
        yield Debt(
            "CS-7-1",
            "each member in a roster that has neither limited true nor a next_cursor",
            "a member whom no frame's roster listed",
            end_of_list(realm.id, "member_roster", "entries"),
            (last, noted("the member who is missing", missing)),
        )
