"""What each Realm bucket of a frame may hold, and what a chain of frames must come to hold."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from stationcheck.jsondata import JsonObject, elements, members, show_json
from stationcheck.suites.station.model.findings import Debt
from stationcheck.suites.station.model.realms.rows import account_in
from stationcheck.suites.station.model.realms.snapshots import Snapshots
from stationcheck.suites.station.model.realms.society import Society
from stationcheck.suites.station.model.realms.statements import Statements, Telling
from stationcheck.suites.station.model.realms.streams import Stream
from stationcheck.suites.station.model.realms.windows import Bucket, Window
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
                astray = row.expect(False, "a row in its own Realm's bucket", "another's", "commit")
                self._findings.hold("CS-4-3", astray)
        heads: dict[Stream, int] = {}
        for head in map(members, bucket.listed("current", "stream_heads")):
            stream = self._statements.may_name(told, self._society.stream_in(head), head)
            if stream and is_revision(position := head.get("stream_position")):
                heads[stream] = position
                claim = (head.get("commit_id"), "CS-5.1-2", head)
                self._statements.commit(told, stream, position, claim)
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
            if any(s.bars(reader, as_of) for s in unsteady):
                yield Debt("CS-11.1-2", "word to start over, as a stream is lost", "more deltas")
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
                    clause = "CS-4.1-11" if selected else "CS-4-1"
                    yield Debt(clause, "a window for each stream", "a stream without one")
            if chosen.get("lazy_load_members") is False:
                yield from _lacking_members(realm, own, began)

    def _judge_choice(
        self, window: Window, stream: Stream, chosen: JsonObject, selected: set[str]
    ) -> None:
        self._findings.saw(*["CS-4.1-7"] * ("stream_refs" in chosen))
        if "stream_refs" in chosen and stream.key not in selected:
            other = window.expect(False, "only the selected streams", "another", "stream_ref")
            self._findings.hold("CS-4.1-7", other)
        elif stream.ref["realm_id"] != window.bucket.realm_id:
            expected = "a window in its own Realm's bucket"
            self._findings.hold("CS-4-1", window.expect(False, expected, "another's", "stream_ref"))

    def _judge_epoch(self, window: Window, stream: Stream) -> None:
        """It may be that of the window's start or of its head, but no other stream's."""
        epoch = self._setting.edition.get(members(window.value.get("e2ee_epoch")), "epoch")
        if is_revision(epoch) and not stream.is_overheard and epoch >= stream.mls_submissions:
            expected = "an e2ee_epoch that the window's own stream has had"
            self._findings.hold("CS-4-1", window.expect(False, expected, "another", "e2ee_epoch"))

    def _judge_start(
        self, told: Telling, window: Window, stream: Stream, *, is_whole: bool
    ) -> None:
        basis, start = window.basis, window.start
        if basis and not window.is_preview:
            self._snapshots.cite(told, stream, window)
            claim = (basis.get("anchor_commit_ref"), "CS-5.2-3", basis)
            self._statements.commit(told, stream, basis.get("anchor_position"), claim)
        anchor, floor = basis.get("anchor_position"), self._statements.floor_of(stream, told)
        if is_revision(anchor) and floor and anchor < floor and start != floor:
            low = window.expect(
                False, "a basis at the floor or above", "one below it", "window_start_basis"
            )
            self._findings.hold("CS-5.2-6", low)
        if not is_whole or start is None:
            return
        if start == 0:
            clause, held = "CS-5.2-4", not basis and not window.is_preview
            expected = "neither a basis nor a preview at position 0"
        elif start == floor:
            clause, held = "CS-5.2-5", not basis and window.is_preview
            expected = "a preview with no basis at the floor"
        else:
            clause, held = (
                "CS-5.2-13",
                window.is_preview or basis.get("anchor_position") == start - 1,
            )
            expected = "preview_only true, or a basis anchored just below the window"
        self._findings.saw(clause)
        if not held:
            actual = "a basis" if basis else "a preview" if window.is_preview else "neither"
            self._findings.hold(clause, window.expect(False, expected, actual, "preview_only"))

    def _judge_roster(self, told: Telling, bucket: Bucket) -> None:
        realm, callers = self._society.realms.get(bucket.realm_id), self._setting.callers
        entries = [members(each) for each in bucket.listed("member_roster", "entries")]
        if not realm or not entries or not self._statements.may_name(told, realm, bucket.value):
            return
        ours = {caller.account: caller for caller in callers.values() if not caller.controller}
        for entry in entries:
            member = ours.get(account_in(entry))
            if member and realm.bars(member, told.since):
                clause = "CS-8.1-4" if member.account in realm.moves else "CS-8.1-3"
                expected, at = "only present members in a roster", (entry, ("actor_id",))
                self._findings.hold(clause, told.reply.expect(False, expected, "another", at))


def _lacking_rows(windows: list[Window], length: int) -> Iterator[Debt]:
    """A Station may pass over rows for the reader to scan, if the window after them says so."""
    lengths = [n for each in windows if is_revision(n := each.value.get("next_position"))]
    if max(lengths, default=0) < length:
        yield Debt("CS-4.1-11", "the newest Commit of each stream", "no word of one")
        return
    first = [each for each in windows if each.head == windows[0].head]
    admitted = [each for each in windows if each.is_limited or each.basis or each.is_empty_by_wish]
    begins = min(each.begins for each in first)
    begins = max([begins, *(each.begins for each in admitted)])
    shown = {row.position for each in windows for row in each.rows}
    if not shown.issuperset(range(begins, length)):
        expected = "the rows up to a stream's head, or a window that is limited"
        yield Debt("CS-4.1-11", expected, "some passed over in silence")


def _lacking_members(realm: Stream, buckets: list[Bucket], began: float) -> Iterator[Debt]:
    rosters = [members(b.value["member_roster"]) for b in buckets if "member_roster" in b.value]
    if not rosters or any(each.get("limited") is True or "next_cursor" in each for each in rosters):
        return
    listed = {account_in(members(e)) for each in rosters for e in elements(each.get("entries"))}
    if any(standing.since(began) and who not in listed for who, standing in realm.members.items()):
        yield Debt("CS-7-1", "each member in a roster that is not limited", "one missing")
