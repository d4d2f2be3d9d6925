"""Realm streams: each row that is shown is true, has come unforged, and links to what is signed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from stationcheck.arkret.registry import Op
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.model.hearing import Findings, Hearing, Lately
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.chains import Chain, Row, id_of, position_of
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation
from stationcheck.suites.client.actors.view import View


@dataclass
class _Told:
    """Of one stream, by position."""

    sent: set[int] = field(default_factory=set)
    scanned: set[int] = field(default_factory=set)
    previews: set[int] = field(default_factory=set)
    """Rows whose last window had no basis."""
    ever_previews: set[int] = field(default_factory=set)
    anchors: set[int] = field(default_factory=lambda: {-1})
    """The heads of true snapshots, and the start."""
    newest_snapshot: int = -1
    """A client may go on from there, and leave all before it to a backfill."""
    shown: set[int] = field(default_factory=set)
    claimed: int = -1
    """The top of the windows behind an earlier cursor. A gap below it may wait for a backfill."""

    def verifiable(self) -> set[int]:
        """Up from an anchor, or else next to such rows or to scanned ones, but for previews."""
        above: set[int] = set()
        for position in sorted(self.sent):
            if position - 1 in above or position - 1 in self.anchors:
                above.add(position)
        linked = above | self.scanned
        for step in (1, -1):
            for position in sorted(self.sent)[::step]:
                if position - step in linked:
                    linked.add(position)
        return above | (linked - self.previews)


def windows_in(frame: JsonObject) -> Iterator[tuple[JsonObject, list[Row]]]:
    for bucket in frame.get("realms", {}).values():
        rows = bucket.get("committed_events", ())
        for window in bucket.get("streams", ()):
            yield window, [r for r in rows if r["commit"]["stream_ref"] == window["stream_ref"]]


def has_context(window: JsonObject, rows: list[Row]) -> bool:
    return "window_start_basis" in window or bool(rows and position_of(rows[0]) == 0)


def _lacks_row(view: View, chain: Chain, position: int, expected: str, actual: str) -> Expectation:
    row = chain.rows[position]
    return view.expect(False, expected, actual, view.in_timeline(chain.ref, id_of(row)), row)


class Timelines:
    def __init__(self, station: ScriptedStation) -> None:
        self._station = station
        self._told = defaultdict[Chain, _Told](_Told)
        self._doubted: set[str] = set()
        self.was_interrupted = False
        """A read has failed, so the client may have put work off."""

    def is_in_doubt(self, realm_id: str) -> bool:
        """Whether the client has had a reason to stop following the Realm."""
        return realm_id in self._doubted or realm_id in self._station.lies.realms

    @property
    def has_doubts(self) -> bool:
        return bool(self._doubted)

    def had_previews(self, chain: Chain) -> bool:
        return bool(self._told[chain].ever_previews)

    def is_verifiable(self, chain: Chain, position: int) -> bool:
        told = self._told[chain]
        return position in told.shown or position in told.verifiable()

    def doubt(self, realm_id: str) -> None:
        self._doubted.add(realm_id)

    def take_frame(self, frame: JsonObject) -> None:
        for window, rows in windows_in(frame):
            if chain := self._chain(window["stream_ref"]):
                told, positions = self._told[chain], self._take_rows(chain, rows)
                if has_context(window, rows):
                    told.previews -= positions
                else:
                    told.previews |= positions
                    told.ever_previews |= positions

    def take_read(self, call: Call) -> None:
        self.was_interrupted |= not call.accepted
        if b"realm_state_snapshot_unavailable" in call.answer:
            self.doubt(call.query.get("realm_id", ""))
        for answer in call.told:
            if call.op is Op.SCAN and (chain := self._chain(call.body["stream_ref"])):
                self._told[chain].scanned |= self._take_rows(chain, answer["committed_events"])
            elif call.op in (Op.SNAPSHOT_HEAD, Op.SNAPSHOT_BY_REF):
                self._take_snapshot(call, answer)

    def breaches(self, view: View, lately: Lately) -> Findings:
        for stream in view.state.get("streams", ()):
            if stream["timeline"] and not self._chain(stream["stream_ref"]):
                expected = "no rows of a stream that the Realm does not have"
                shown = view.in_timeline(stream["stream_ref"], first := stream["timeline"][0])
                yield (
                    "CS-5.1-5",
                    view.expect(False, expected, "the client shows some", shown, first),
                )
        for chain in self._chains:
            yield from self._judge(view, chain, lately)

    def debts(self, view: View, hearing: Hearing) -> Findings:
        if self.was_interrupted and not hearing.is_final:
            return
        reached = {chain: told.claimed for chain, told in self._told.items()}
        if not (lacking := list(self._lacking(view, hearing, reached))):
            for chain, position in reached.items():
                self._told[chain].claimed = position
        yield from lacking

    def _lacking(self, view: View, hearing: Hearing, reached: dict[Chain, int]) -> Findings:
        for frame in hearing.frames:
            for window, rows in windows_in(frame):
                chain = self._chain(window["stream_ref"])
                if not chain or self.is_in_doubt(chain.ref["realm_id"]):
                    continue
                told, below = self._told[chain], reached.get(chain, -1)
                reached[chain] = max(below, window["next_position"] - 1)
                positions = set(map(position_of, rows)) if has_context(window, rows) else set()
                due = {at for at in positions - told.ever_previews if "event" in chain.rows[at]}
                if lacking := [
                    at for at in due - told.shown if at > max(below, told.newest_snapshot)
                ]:
                    clause = (
                        "CS-5.0-2" if chain.ref["kind"] == "sidecar" else hearing.if_lost(frame)
                    )
                    expected = "each verifiable row behind the client's cursor"
                    yield (
                        clause,
                        _lacks_row(view, chain, min(lacking), expected, "the client lacks one"),
                    )

    def _judge(self, view: View, chain: Chain, lately: Lately) -> Findings:
        told, timeline = self._told[chain], view.timeline(chain) or []
        places = {id_of(row): at for at, row in enumerate(chain.rows)}
        shown = [places.get(commit_id) for commit_id in timeline]
        verifiable = told.verifiable() if {*shown} - told.shown else told.shown
        for commit_id, position in zip(timeline, shown, strict=True):
            if position not in verifiable and position not in told.shown:
                clause, what = self._blame(chain, commit_id, position)
                row = view.in_timeline(chain.ref, commit_id)
                actual = "the client has taken a row into its timeline"
                yield clause, view.expect(False, f"no use of {what}", actual, row, commit_id)
        true = [position for position in shown if position is not None]
        if true != sorted({*true}):
            expected, actual = "each row once, by position", "one out of order, or twice"
            yield (
                "CS-6-4",
                view.expect(False, expected, actual, view.out_of_order(chain, chain.rows)),
            )
        lost = [position for position in told.shown - {*true} if position >= chain.floor]
        if lost and not self.is_in_doubt(chain.ref["realm_id"]):
            clause = "CS-12.3.1-2" if lately.lost_its_cursor else "CS-2.2-2"
            clause = "AD-5.5-8" if lately.was_killed else clause
            expected, actual = "a verified row to stay", "the client no longer shows it"
            yield clause, _lacks_row(view, chain, min(lost), expected, actual)
        told.shown = {*true}

    def _blame(self, chain: Chain, commit_id: str, position: int | None) -> tuple[str, str]:
        if lie := self._station.lies.rows.get(commit_id):
            return lie.clause, lie.what
        if position not in self._told[chain].sent:
            event = {} if position is None else chain.rows[position].get("event", {})
            if event.get("actor_id") == self._station.cast.phone.actor:
                return "CS-5.1-7", "a Commit that has come only as the answer to a submission"
            return "CS-5.1-5", "a row that never came unforged"
        return "CS-5.2-14", "a row that links to nothing verified"

    def _take_rows(self, chain: Chain, rows: list[Row]) -> set[int]:
        """Gives the positions of those that are true."""
        true = {position_of(r) for r in rows if r in chain.rows[position_of(r) :][:1]}
        if len(true) < len(rows) or chain.in_scans or chain.floor_lie:
            self.doubt(chain.ref["realm_id"])
        self._told[chain].sent |= true
        return true

    def _take_snapshot(self, call: Call, snapshot: JsonObject) -> None:
        if snapshot["snapshot_id"] in self._station.lies.snapshots:
            return
        for head in snapshot["visible_stream_heads"]:
            if chain := self._chain(head["stream_ref"]):
                told = self._told[chain]
                told.anchors.add(head["stream_position"])
                if call.op is Op.SNAPSHOT_HEAD:
                    told.newest_snapshot = max(told.newest_snapshot, head["stream_position"])

    @property
    def _chains(self) -> list[Chain]:
        return [chain for realm in self._station.reads.realms for chain in realm.chains]

    def _chain(self, ref: JsonObject) -> Chain | None:
        return next((chain for chain in self._chains if chain.ref == ref), None)
