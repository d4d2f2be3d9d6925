"""Whether one order explains all the answers about a register, however the requests overlap.

Each revision has exactly one write, so the order is known and nothing is searched. An answer must
show no less than those that ended before it was asked for, and only what a write that had been sent
by its end can have made.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from stationcheck.engine.verdicts.records import Exchange
from stationcheck.jsondata import JsonObject, same_json
from stationcheck.suites.station.model.account_data.writes import Attempt
from stationcheck.suites.station.model.moments import Rising
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.traffic import Call

_MOST_RIVALS = 16


@dataclass(frozen=True)
class Look:
    """What a read or a conflict showed."""

    call: Call
    reply: Reply | None
    revision: int
    content: Any
    seen_at: float | None = None
    """For a frame, whose call goes on."""
    row: JsonObject | None = None
    """Of a list or a frame, the entry or the Event."""


Witness = Attempt | Look


class Flaw(Enum):
    TWO_WINNERS = auto()
    NO_WRITER = auto()
    """A revision was seen, or built on, that no write can have made."""
    WRONG_VALUE = auto()
    REFUSED_VALUE = auto()
    STALE = auto()
    """It shows, or builds on, less than an answer that had ended before it began."""


@dataclass(frozen=True)
class Violation:
    flaw: Flaw
    witnesses: tuple[Witness, ...]
    """The last is the one that cannot be explained."""


class History:
    def __init__(self, *, whole: bool) -> None:
        """`whole` says that no write of the register escapes the model."""
        self.whole = whole
        self.floor = Rising[Witness]()
        self._writes = defaultdict[int, list[Attempt]](list)
        """By the revision that each would make."""
        self._shown: dict[int, Witness] = {}
        self._open: set[Attempt] = set()

    def content_at(self, revision: int) -> Any:
        witness = self._shown.get(revision)
        return witness.content if witness else None

    def evidence_of(self, revision: int) -> list[Exchange]:
        """The write that made it, or else the first answer that showed it."""
        witnesses = [
            *(w for w in self.writes_of(revision) if w.accepted),
            self._shown.get(revision),
        ]
        return [each.reply.exchange for each in witnesses if each and each.reply][:1]

    def is_shown(self, revision: int) -> bool:
        return revision in self._shown or revision == 0

    def writes_of(self, revision: int) -> list[Attempt]:
        return self._writes.get(revision, [])

    def has_rival(self, write: Attempt) -> bool:
        """Whether another write for the same revision was under way with it, and one has won."""
        return any(
            other.event_id != write.event_id
            and {other.accepted, write.accepted} == {True, False}
            and not other.call.period.precedes(write.call.period)
            for other in self._writes[write.expecting + 1][-_MOST_RIVALS:]
        )

    def stood_still(self, since: float, but_for: Attempt | None = None) -> bool:
        """Whether the register has been at its floor all that time."""
        floor = self.floor
        self._open = {each for each in self._open if each.expecting >= floor.value}
        is_quiet = floor.risen_at < since and self._open <= {but_for}
        return self.whole and is_quiet and self.is_shown(floor.value)

    def stood_at(self, revision: object, since: float) -> bool:
        """For an answer that shows a revision: it never falls, so it was the same in between."""
        floor = self.floor
        return revision == floor.value and floor.risen_at < since and self.is_shown(floor.value)

    def sent(self, write: Attempt) -> None:
        self._writes[write.expecting + 1].append(write)
        self._open.add(write)

    def accepted(self, write: Attempt, now: float) -> Violation | None:
        revision = write.expecting + 1
        self._open.discard(write)
        write.accepted = True
        others = [each for each in self._writes[revision] if each is not write]
        for other in others:
            if other.accepted and other.event_id != write.event_id:
                return Violation(Flaw.TWO_WINNERS, (other, write))
        shown = self._shown.get(revision)
        was_taken = shown and self.floor.at(write.call.start) >= revision
        if shown and was_taken and not self.whole and not same_json(shown.content, write.content):
            return Violation(Flaw.STALE, (shown, write))
        # An exact retry may get the first outcome again, which the model need not have seen.
        may_repeat = not self.whole or any(
            each.event_id == write.event_id and each.accepted is not False for each in others
        )
        if not may_repeat and not self._is_in_time(write):
            return self._stale(write)
        return self._show(write, revision, now)

    def refused(self, write: Attempt) -> Violation | None:
        """What it would have made may have been seen already."""
        revision = write.expecting + 1
        self._open.discard(write)
        write.accepted = False
        if not self.whole or revision > self.floor.value or not self._is_in_time(write):
            return None
        shown = self._shown.get(revision)
        if any(not shown or same_json(w.content, shown.content) for w in self._writers(revision)):
            return None
        if shown and shown.content is not None:
            return Violation(Flaw.REFUSED_VALUE, (write, shown))
        witness = shown or self.floor.witness_at(float("inf"))
        return Violation(Flaw.NO_WRITER, (write, witness or write))

    def looked(self, look: Look, now: float, *, may_lag: bool = False) -> Violation | None:
        if not may_lag and look.revision < self.floor.at(look.call.start):
            return self._stale(look)
        if not look.call.period.has_ended:
            look = replace(look, seen_at=now)
        return self._show(look, look.revision, now)

    def _show(self, witness: Witness, revision: int, now: float) -> Violation | None:
        unknown = range(revision, self.floor.value, -1)
        if self.whole and not all(map(self._writers, unknown)):
            return Violation(Flaw.NO_WRITER, (witness,))
        first = self._shown.get(revision)
        if first:
            possible = [first.content]
        elif revision == 0:
            possible = [None]
        else:
            possible = [each.content for each in self._writers(revision)]
        is_known = first or revision == 0 or self.whole
        if is_known and not any(same_json(each, witness.content) for each in possible):
            return self._wrong_value(witness, first)
        self._shown.setdefault(revision, witness)
        self.floor.rise(revision, now, witness)
        return None

    def _writers(self, revision: int) -> list[Attempt]:
        writes = self.writes_of(revision)
        return [each for each in writes if each.accepted is not False and self._is_in_time(each)]

    def _is_in_time(self, write: Attempt) -> bool:
        return self.floor.at(write.call.start) <= write.expecting

    def _stale(self, late: Witness) -> Violation:
        earlier = self.floor.witness_at(late.call.start)
        assert earlier
        return Violation(Flaw.STALE, (earlier, late))

    def _wrong_value(self, witness: Witness, first: Witness | None) -> Violation:
        for write in (each for writes in self._writes.values() for each in writes):
            is_refused = write.accepted is False and write.content is not None
            if is_refused and same_json(write.content, witness.content):
                return Violation(Flaw.REFUSED_VALUE, (write, witness))
        return Violation(Flaw.WRONG_VALUE, (first, witness) if first else (witness,))
