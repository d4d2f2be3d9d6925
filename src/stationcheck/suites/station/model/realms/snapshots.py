"""What a snapshot must hold, and for how long one that a window cites must be served."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from stationcheck.arkret.registry import Op
from stationcheck.engine.verdicts.recorder import Expectation, first_broken
from stationcheck.jsondata import JsonObject, elements, members, same_json, show_json
from stationcheck.suites.station.model.contrast import contrasting
from stationcheck.suites.station.model.moments import EVER
from stationcheck.suites.station.model.realms.rows import (
    account_in,
    expect_member,
    key_of,
    noted,
    stated,
)
from stationcheck.suites.station.model.realms.society import Society
from stationcheck.suites.station.model.realms.statements import Statements, Telling
from stationcheck.suites.station.model.realms.streams import Stream
from stationcheck.suites.station.model.realms.windows import Window
from stationcheck.suites.station.model.replies import Reply, is_revision
from stationcheck.suites.station.model.setting import RESTARTS, Setting
from stationcheck.suites.station.model.traffic import Call, Caller


@dataclass
class _Citation:
    told: Telling
    stream: Stream
    window: Window
    cursor_worked_at: float


class Snapshots:
    def __init__(self, setting: Setting, society: Society, statements: Statements) -> None:
        self._setting, self._findings = setting, setting.findings
        self._society, self._statements = society, statements
        self._citations: dict[tuple[str, str], _Citation] = {}
        self._originals: dict[str, Reply] = {}

    def cited_to(self, reader: Caller) -> Iterator[tuple[str, str]]:
        """Each with the id of its Realm."""
        for (account, snapshot_id), citation in self._citations.items():
            if account == reader.account:
                yield snapshot_id, citation.window.bucket.realm_id

    def cite(self, told: Telling, stream: Stream, window: Window) -> None:
        key = (told.reader.account, str(window.basis.get("snapshot_ref")))
        self._citations[key] = _Citation(told, stream, window, self._setting.now)

    def resumed(self, reader: Caller, chain_began: float) -> None:
        for citation in () if self._setting.is_partial else self._citations.values():
            if citation.told.reader is reader and citation.told.since == chain_began:
                citation.cursor_worked_at = self._setting.now

    def served(self, told: Telling) -> None:
        body = told.reply.body
        if told.call.op is Op.SNAPSHOT_BY_REF:  # it is as it was when it was issued
            told = replace(told, since=EVER)
        heads: dict[Stream, int] = {}
        for head in map(members, elements(body.get("visible_stream_heads"))):
            stream = self._statements.may_name(told, self._society.stream_in(head), head)
            if stream and is_revision(position := head.get("stream_position")):
                heads[stream] = position
                self._statements.commit(told, stream, position, (head, "commit_id"), "CS-13-1")
        floors = members(body.get("retention_and_history_floor")).get("stream_floors")
        for floor in map(members, elements(floors)):
            if stream := self._statements.may_name(told, self._society.stream_in(floor), floor):
                self._statements.floor(told, stream, floor, "CS-12.3.3-3")
        results = [members(each) for each in elements(body.get("current_state_entries"))]
        for result in results:
            self._statements.result(told, result, heads)
        self._judge_whole(told, heads, results)
        original = self._originals.setdefault(str(body.get("snapshot_id")), told.reply)
        if told.call.op is Op.SNAPSHOT_BY_REF and original is not told.reply:
            self._findings.hold("CS-5.2-7", is_as_issued(told.reply, original))

    def fetched(self, call: Call, reader: Caller, reply: Reply) -> None:
        """By reference, with any answer."""
        citation = self._citations.get((reader.account, call.key))
        if not citation or call.query.get("realm_id") != citation.window.bucket.realm_id:
            return
        frame, basis = citation.told.reply.exchange, citation.window.basis
        if reply.ok:
            is_named = reply.body.get("snapshot_id") == call.key
            expected = "the snapshot that the request names"
            cited = expect_member(reply, is_named, expected, "snapshot_id")
            if self._findings.hold("CS-5.2-7", cited):
                self._findings.saw("CS-5.2-3", "CS-5.2-7")
                self._findings.hold("CS-5.2-3", _binds(reply, citation.stream, basis).after(frame))
                self._findings.hold("CS-5.2-22", _is_history_of(reply, citation).after(frame))
        elif not reply.obstacle and self._is_due(citation, reader):
            upheavals = self._setting.upheavals_since(citation.told.call.start, reader.account)
            gone = reply.expect(False, "the snapshot that a live cursor's window names")
            self._findings.hold("CS-5.2-8" if upheavals else "CS-5.2-7", gone.after(frame))

    def _is_due(self, citation: _Citation, reader: Caller) -> bool:
        setting, since, stream = self._setting, citation.told.call.start, citation.stream
        restarts = setting.upheavals_since(citation.cursor_worked_at)
        if any(each.kind in RESTARTS for each in restarts):  # the cursor may not have outlived it
            return False
        if setting.may_have_outlived("cursor_ttl_ms", since, reader.account):
            return False
        # Once the reader has lost any of what it shows, it may no longer be disclosed.
        family = (stream.realm or stream).family
        is_steady = all(
            s.admits(reader, since) or s.bars(reader, since) for s in family if s.born.start < since
        )
        return is_steady and stream.admits(reader, since)

    def _judge_whole(
        self, told: Telling, heads: dict[Stream, int], results: list[JsonObject]
    ) -> None:
        """It may lag, but holds all of the state at its own heads."""
        realm = self._society.realms.get(str(told.reply.body.get("realm_id")))
        if realm is None or realm not in heads:
            return
        selectors = (members(result.get("selector")) for result in results)
        listed = {account_in(each) for each in selectors if each.get("kind") == "member_state"}
        if len(listed & realm.members.keys()) < 2:  # it need not list others' memberships at all
            return
        placed = (act.position for act in realm.acts.values() if act.position is not None)
        has_more_than_its_founding = any(position <= heads[realm] for position in placed)
        for account, standing in realm.members.items():
            moves = realm.moves.get(account, [])
            made = [m for m in moves if m.position is not None and m.position <= heads[realm]]
            is_founding = standing.at_first and not moves and has_more_than_its_founding
            is_member = is_founding or (len(made) == len(moves) > 0 and made[-1].joins)
            if is_member and account not in listed:
                expected = "the membership of each who had joined by the snapshot's head"
                at = (told.reply.body, ("current_state_entries", "-"))
                short = told.reply.expect(False, expected, "a member with no member_state", at)
                member = noted("the member who is missing", account)
                self._findings.hold("CS-13-1", short.after(member))
                return


def is_as_issued(fetched: Reply, original: Reply) -> Expectation:
    same = same_json(original.body, fetched.body)
    expected, actual = "the snapshot as it was issued", "other content under the same snapshot_id"
    alike = fetched.expect(same, expected, actual).after(original.exchange)
    return alike or contrasting(alike, original.body, fetched.body)


def _binds(snapshot: Reply, stream: Stream, basis: JsonObject) -> Expectation:
    body = snapshot.body
    heads = map(members, elements(body.get("visible_stream_heads")))
    head = next((each for each in heads if key_of(each) == stream.key), {})
    for holder, name, due in (
        (body, "realm_id", stream.ref["realm_id"]),
        (head, "stream_position", basis.get("anchor_position")),
        (head, "commit_id", basis.get("anchor_commit_ref")),
        (body, "governance_generation", basis.get("governance_generation")),
    ):
        if holder.get(name) == due:
            continue
        expected = f"a snapshot with {name} {show_json(due)}, as in the window that cites it"
        if holder is head and not head:
            at = (body, ("visible_stream_heads", "-"))
            return snapshot.expect(False, expected, "no head for the window's stream", at)
        return snapshot.expect(False, expected, stated(holder, name), (holder, (name,)))
    return snapshot.expect(True, "the Realm, head and generation of the basis")


def _is_history_of(snapshot: Reply, citation: _Citation) -> Expectation:
    basis, signed = citation.window.basis, members(snapshot.body.get("history_basis"))
    due = {
        "account_id": citation.told.reader.account_id,
        "stream_ref": citation.stream.ref,
        "anchor_position": basis.get("anchor_position"),
        "anchor_commit_ref": basis.get("anchor_commit_ref"),
        "accepted_dependency_refs": basis.get("accepted_dependency_refs", []),
    }
    if not due["account_id"]:
        del due["account_id"]
    is_history = snapshot.body.get("purpose") == "stream_history"
    expected = "a basis with the purpose stream_history"
    return expect_member(snapshot, is_history, expected, "purpose") and first_broken(
        snapshot.expect(
            same_json(signed.get(name), value),
            f"the window's own {name} in history_basis",
            f"a different {name}" if name in signed else f"no {name} there",
            (snapshot.body, ("history_basis", name)),
        )
        for name, value in due.items()
    )
