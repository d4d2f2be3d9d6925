"""Holds all that is said of one register to its history.

While nothing overlaps, its state is known exactly, and so is the clause that a wrong answer breaks.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec

from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Evidence
from stationcheck.jsondata import JsonObject, members, same_json
from stationcheck.suites.station.model.account_data.contradictions import (
    HISTORY_CLAUSES,
    finding_of,
)
from stationcheck.suites.station.model.account_data.history import History, Look, Violation
from stationcheck.suites.station.model.account_data.predictions import (
    Answer,
    Known,
    Prediction,
    ReadBack,
)
from stationcheck.suites.station.model.account_data.writes import Attempt
from stationcheck.suites.station.model.contrast import contrasting
from stationcheck.suites.station.model.findings import Clauses
from stationcheck.suites.station.model.frames import Item
from stationcheck.suites.station.model.replies import Listing, Reading, Reply, is_revision
from stationcheck.suites.station.model.setting import CLOCK, Setting
from stationcheck.suites.station.model.traffic import Call
from stationcheck.suites.station.model.values import State

P = ParamSpec("P")

_SHOWN_BY_A_READ = ("AD-5-1", "AD-5.1-15", "AD-5.3-1")


def _while_followed(
    method: Callable[Concatenate["Register", P], None],
) -> Callable[Concatenate["Register", P], None]:
    @wraps(method)
    def guarded(register: "Register", /, *arguments: P.args, **named: P.kwargs) -> None:
        if register.is_followed:
            method(register, *arguments, **named)

    return guarded


class Mislisting(NamedTuple):
    """A wrong list. If a get then says the same, it is the value that is wrong, not the list."""

    listing: Listing
    entries: list[JsonObject]
    broken: Expectation

    def is_repeated_by(self, key: str, reading: Reading) -> bool:
        content = reading.body.get("content") if reading.ok else None
        has_value = any("ciphertext" in members(each.get("content")) for each in self.entries)
        if reading.revision is None or (has_value and content is None):
            return False
        state = State(key, reading.revision, content)
        return self.listing.agrees_with(state, self.entries).held


class Register:
    def __init__(self, setting: Setting, account: str, key: str, row: KeyRow) -> None:
        self.account, self.key, self.row = account, key, row
        self.history = History(whole=account in setting.whole and not row.station_only)
        self.is_followed = True
        """Not after a breach, or a write whose effect is not known: what follows proves nothing."""
        self.is_read_back, self.is_only_implied = True, False
        self._setting, self._findings = setting, setting.findings
        self._due: ReadBack | None = None
        """What a wrong read would say of the last write."""
        self._due_since = setting.now
        self._was_raced = False
        self._cause: tuple[Evidence, ...] = ()
        self._disputed: tuple[State, Expectation] | None = None
        """What a get has denied. If a list then shows it, the two disagree."""
        self.mislisted: Mislisting | None = None

    def state_at(self, moment: float) -> State:
        """The least that it was known to be at."""
        revision = self.history.floor.at(moment)
        return State(self.key, revision, self.history.content_at(revision))

    def answered(self, write: Attempt, reply: Reply, *, by_holder: bool) -> None:
        """Only an active device of the holder's is owed the truth with a refusal."""
        write.reply, self.mislisted = reply, None
        is_lost = not reply.ok and (reply.response.maybe_repeated or not reply.is_refusal)
        if not self.is_followed:
            write.accepted = None if is_lost else reply.ok
            return
        history, at = self.history, self._revision_met(write, reply)
        known = self._known(write.call, write, at) if by_holder else None
        if known and reply.is_refusal and known.revision != write.expecting:
            is_lost = False  # an earlier attempt was as stale as this one
        if known and not (is_lost and (write.call.under_load or reply.response.maybe_repeated)):
            self._answered_in_turn(write, reply, known)
        elif reply.ok:
            self._hold(("AD-5.1-3",), reply.has_revision(write.expecting + 1))
            self._due = None if self._setting.is_partial else self._due
        if reply.ok:
            self._findings.saw("AD-5.1-3")
            self._explain(history.accepted(write, self._setting.now))
        elif not is_lost:
            self._explain(history.refused(write))
        if (reply.ok or reply.code == "cas_conflict") and history.has_rival(write):
            self._findings.saw("AD-5.1-13")
        if reply.code == "cas_conflict" and by_holder and not known and not is_lost:
            self._conflicted(write, reply)

    def read(self, call: Call, reading: Reading) -> None:
        mislisted, self.mislisted = self.mislisted, None
        if not (mislisted and mislisted.is_repeated_by(self.key, reading)):
            self._read(call, reading)
            return
        self.is_followed = True
        self._read(call, reading)
        if not self.is_followed:
            self._findings.withdraw(mislisted.broken)
        self.is_followed = False

    @_while_followed
    def _read(self, call: Call, reading: Reading) -> None:
        if reading.revision is not None and self.history.floor.at(call.start):
            self._findings.saw("AD-5.1-4")
        known = self._known(call, at=reading.revision)
        if known and (self._due or not self._was_raced):
            self._read_in_turn(reading, known)
        elif reading.revision is not None and (reading.ok or reading.code == "not_found"):
            content = reading.body.get("content") if reading.ok else None
            self._look(Look(call, reading, reading.revision, content))
        self.is_read_back, self.is_only_implied = True, False

    def listed(self, call: Call, listing: Listing, entries: list[JsonObject]) -> None:
        """`entries` are those of this key."""
        if self._disputed and listing.agrees_with(self._disputed[0], entries):
            self._findings.hold("AD-5.5-11", self._disputed[1].after(listing.exchange))
        self._disputed, state = None, self.state_at(call.start)
        if self.mislisted and not same_json(self.mislisted.entries, entries):
            self.mislisted = None  # no get can agree with both lists
        if not self.is_followed:
            return
        if self._known(call) or (not entries and self._must_be_live(state)):
            agrees = listing.agrees_with(state, entries).after(*self._causes)
            if not self._hold(("AD-5.5-11",), agrees):
                self.mislisted = Mislisting(listing, entries, agrees)
        for entry in () if self._known(call) else entries:
            # A list may show a tombstone, with whatever in place of a value.
            content, revision = entry.get("content"), entry.get("revision")
            is_value = "ciphertext" in members(content) if self._setting.is_partial else content
            if is_revision(revision) and is_value:
                if self.history.floor.at(call.start):
                    self._findings.saw("AD-5.5-11")
                self._look(Look(call, listing, revision, content, row=entry), "AD-5.5-11")

    @_while_followed
    def streamed_event(self, call: Call, frame: Reply, item: Item) -> None:
        writes = self.history.writes_of(item.order)
        same = [each for each in writes if each.event_id == item.value.get("event_id")]
        possible = [each for each in same if each.accepted is not False]
        self._findings.tried.add("AD-5.1-17")
        if self.row.station_only:
            expected, actual = "no Event for a Station's write", "one in the holder's name"
            self._hold(("AD-5.1-10",), item.expect(False, expected, actual))
            return
        if not possible:
            if self.history.whole or any(each.accepted for each in writes):
                unknown = "one that was refused" if same else "one that nobody sent"
                cause = [each.reply.exchange for each in same[:1] if each.reply]
                broken = item.expect(False, "only accepted writes", unknown, cause=cause)
                self._hold(("AD-5.1-17",), broken)
            return
        if any(each.accepted is False and each not in same for each in writes):
            self._findings.saw("AD-5.1-17")
        sent = _signed_part(possible[0].event)
        if not same_json(sent, shown := _signed_part(item.value)):
            expected, cause = (
                "the Event on the stream as it was sent",
                self.history.evidence_of(item.order),
            )
            altered = item.expect(False, expected, "an altered one", cause=cause)
            self._hold(("AD-1-3",), contrasting(altered, sent, shown))
        elif not self.history.is_shown(item.order):
            look = Look(call, frame, item.order, possible[0].content, row=item.value)
            self._look(look, "AD-5.1-17", lags=True)

    @_while_followed
    def summarised(self, call: Call, reply: Reply, row: JsonObject, clause: str) -> None:
        """By a row of the Station's on the stream, or by an update hint, which may omit a value."""
        revision, content = row.get("revision"), row.get("content")
        if is_revision(revision) and (content is not None or row.get("operation") != "put"):
            self._look(Look(call, reply, revision, content, row=row), clause, lags=True)

    @_while_followed
    def implied(self, call: Call, write: Attempt, clause: str) -> None:
        """Something else has shown that the write was made, so by that clause a read must too."""
        if self.history.floor.value <= write.expecting:
            self._look(Look(call, None, write.expecting + 1, write.content), clause, lags=True)
            self._due, self._due_since = ReadBack.under(clause), self._setting.now
            self.is_read_back, self.is_only_implied = False, True

    def _revision_met(self, write: Attempt, reply: Reply) -> object:
        """By its own word. A write that was not compared makes the next revision all the same."""
        if not reply.ok:
            return reply.details.get("current_revision")
        made, floor = reply.body.get("revision"), self.history.floor.value
        return floor if made == floor + 1 else write.expecting

    def _known(self, call: Call, but_for: Attempt | None = None, at: object = None) -> Known | None:
        """`at` is the revision that the call is said to have met."""
        history = self.history
        if self._setting.is_partial:
            if not history.stood_at(at, call.start):
                return None
        elif not history.stood_still(call.start, but_for):
            self._was_raced = True
            return None
        since = self._setting.upheavals_since(history.floor.risen_at, self.account)
        survived = next((each.kind for each in reversed(since) if each.kind != CLOCK), None)
        revision = history.floor.value
        return Known(self.row, revision, history.content_at(revision), survived)

    @property
    def _causes(self) -> tuple[Evidence, ...]:
        since = self._setting.upheavals_since(self.history.floor.risen_at, self.account)
        return (*self._cause, *(each.evidence for each in since[-1:]))

    def _must_be_live(self, state: State) -> bool:
        """No public action removes a value of the Station's."""
        undisturbed = not self._setting.aged_ms(self.history.floor.risen_at, self.account)
        is_ours = self.row.station_only and self.account in self._setting.whole
        return state.live and is_ours and undisturbed and self.is_read_back

    def _answered_in_turn(self, write: Attempt, reply: Reply, known: Known) -> None:
        copies = [
            each
            for each in self.history.writes_of(write.expecting + 1)
            if each is not write and each.event_id == write.event_id
        ]
        if any(each.accepted is None for each in copies):
            return
        if copies:
            was_accepted = any(each.accepted for each in copies)
            due = known.predict_retry(write.verb, write.expecting, was_accepted=was_accepted)
        else:
            due = known.predict_write(write.verb, write.expecting, sourced=bool(write.source))
        # A conflict that names the very revision which was expected has refuted itself.
        is_groundless = self._setting.is_partial and reply.code == "cas_conflict"
        is_groundless &= due.answer is Answer.ACCEPTED and not self.row.source_gated
        is_demanded = reply.ok or is_groundless or (write.call.flawless and not reply.obstacle)
        if is_demanded and not self._hold(due.clauses, _is_as_due(reply, write, due)):
            return
        if due.answer is Answer.CONFLICT and reply.code == "cas_conflict":
            self._findings.saw("AD-5.1-14")
        written = reply.ok and due.answer is not Answer.FIRST_OUTCOME_OR_CONFLICT
        if written:
            self._findings.hold(due.read_back.revision, reply.has_revision(write.expecting + 1))
            if write.verb is Verb.PUT:
                self._findings.hold(due.read_back.content, reply.echoes(write.content))
        elif reply.code == "cas_conflict" and reply.code in due.answer.value:
            self._judge_details(reply, known, "AD-5.2-1")
        # What a write that was refused for some other flaw has done is its scenario's to judge.
        is_foreseen = is_demanded or (reply.code or "") in due.answer.value
        is_alone = written or self.is_read_back
        self._due = (
            due.due(written=written) if is_foreseen and is_alone and not self._was_raced else None
        )
        self._cause, self._due_since = (reply.exchange,), self._setting.now
        self.is_read_back = False

    def _read_in_turn(self, reading: Reading, known: Known) -> None:
        is_fresh = self._due and not self._setting.upheavals_since(self._due_since, self.account)
        due = self._due if self._due and is_fresh else known.predict_read()
        state, causes, self._due = known.state(self.key), self._causes, None
        self._hold(due.content, reading.has_content(state.content).after(*causes))
        self._findings.saw(*(each for each in due.content if each in _SHOWN_BY_A_READ))
        if state.revision == 0 and reading.code == "not_found":
            self._hold(("AD-5.2-2",), reading.has_closed_details())
        # With something else wrong and no revision in sight, there is one fault, not two.
        if reading.revision is not None or self.is_followed:
            self._hold(due.revision, reading.has_revision(state.revision).after(*causes))
        if is_fresh and state.revision > 1:
            self._hold(("AD-5.1-4",), reading.not_below(state.revision - 1).after(*causes))
        if not self.is_followed:
            self._disputed = (state, reading.shows(state)) if state.live else None
        elif not state.live:
            self._judge_details(reading, known, "AD-5.2-2")

    def _judge_details(self, reply: Reply, known: Known, clause: str) -> None:
        state = known.state(self.key)
        self._findings.hold(clause, reply.reports(state))
        entry = reply.carries_entry(state) if state.live else reply.omits_entry()
        self._findings.hold(known.entry_clause, entry)
        if reply.code == "cas_conflict" or not known.revision:
            self._findings.saw(clause)
        self._findings.saw(known.entry_clause)

    @_while_followed
    def _conflicted(self, write: Attempt, reply: Reply) -> None:
        if not reply.has_closed_details():
            return
        revision = reply.details["current_revision"]
        if write.call.flawless and revision == write.expecting:
            expected = "a write that expects the current revision to be accepted"
            self._hold(("AD-5.1-13",), reply.expect(False, expected))
        content = members(reply.details.get("current_entry")).get("content")
        self._look(Look(write.call, reply, revision, content))

    @_while_followed
    def _look(self, look: Look, clause: str | None = None, *, lags: bool = False) -> None:
        if self._setting.is_partial and look.revision > self.history.floor.value:
            self._due, self._cause = None, ()
        self._explain(self.history.looked(look, self._setting.now, may_lag=lags), clause)

    @_while_followed
    def _explain(self, violation: Violation | None, clause: str | None = None) -> None:
        self._findings.tried.update(HISTORY_CLAUSES)
        if violation:
            finding = finding_of(violation, self._setting)
            self._hold((clause or finding.clause,), finding.broken)

    def _hold(self, clauses: Clauses, expectation: Expectation) -> bool:
        if self.row.station_only:  # AD-1-3 leaves these rows out
            clauses = tuple("AD-5.1-10" if each == "AD-1-3" else each for each in clauses)
        self.is_followed &= self._findings.hold(clauses, expectation)
        return expectation.held


def _signed_part(event: JsonObject) -> dict[str, Any]:
    return {name: value for name, value in event.items() if name != "unsigned"}


def _flaw_of(write: Attempt, due: Prediction) -> str:
    if "AD-5.1-7" in due.clauses:
        return f"a {write.verb} that the key's row does not list"
    return "a first write of a draft that exists already"


def _is_as_due(reply: Reply, write: Attempt, due: Prediction) -> Expectation:
    is_conflict = reply.is_refusal and reply.code == "cas_conflict"
    match due.answer:
        case Answer.ACCEPTED:
            return reply.expect(
                reply.ok, "a write that expects the current revision to be accepted"
            )
        case Answer.CONFLICT:
            return reply.expect(is_conflict, "a refusal with cas_conflict")
        case Answer.REFUSED:
            return reply.refused(of=_flaw_of(write, due))
        case Answer.ACCEPTED_OR_REFUSED:
            return reply.accepted_or_refused()
        case Answer.FIRST_OUTCOME_OR_CONFLICT:
            return reply.repeats_or_conflicts(write.outcome)
