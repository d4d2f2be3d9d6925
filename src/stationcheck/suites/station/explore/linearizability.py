"""Whether a history of compare-and-set registers has one order that explains every answer. Pure.

Each revision has exactly one write, so the order is known and nothing is searched. What remains is
to find a moment for each revision: after its write began and after every look that still saw the
one before had begun, and before its write or any look that saw it had ended.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from enum import Enum, auto


class Outcome(Enum):
    ACCEPTED = auto()
    CONFLICT = auto()
    UNKNOWN = auto()
    """No answer came, so it may take effect at any time after its start, or never."""
    READ = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Operation:
    key: str
    outcome: Outcome
    start: float
    end: float
    expecting: int | None = None
    written: Hashable = None
    """None for a delete."""
    revision: int | None = None
    """What a read or a conflict saw, with `seen`."""
    seen: Hashable = None


class Flaw(Enum):
    TWO_WINNERS = auto()
    NEEDLESS_CONFLICT = auto()
    NO_WRITER = auto()
    """A revision was seen, or built on, that no write can have made."""
    WRONG_VALUE = auto()
    OUT_OF_ORDER = auto()
    """The first operation had ended before the second began, yet needs it to have come earlier."""


@dataclass(frozen=True)
class Violation:
    flaw: Flaw
    operations: tuple[Operation, ...]
    """The last is the one that cannot be explained."""


def find_violation(history: Iterable[Operation]) -> Violation | None:
    registers = defaultdict[str, _Register](_Register)
    for operation in history:
        if violation := registers[operation.key].add(operation):
            return violation
    return next(filter(None, map(_Register.violation, registers.values())), None)


class _Register:
    """Of all the looks at one revision, only the last to begin and the first to end matter."""

    def __init__(self) -> None:
        self.winners: dict[int, Operation] = {}
        self.doubtful = defaultdict[int, list[Operation]](list)
        self.last_begun: dict[int, Operation] = {}
        self.first_ended: dict[int, Operation] = {}

    def add(self, op: Operation) -> Violation | None:
        if op.revision is not None:
            return self._add_look(op, op.revision)
        assert op.expecting is not None
        if op.outcome is Outcome.UNKNOWN:
            self.doubtful[op.expecting + 1].append(op)
        elif (winner := self.winners.setdefault(op.expecting + 1, op)) is not op:
            return Violation(Flaw.TWO_WINNERS, (winner, op))
        return None

    def _add_look(self, op: Operation, revision: int) -> Violation | None:
        if op.expecting == revision:
            return Violation(Flaw.NEEDLESS_CONFLICT, (op,))
        first = self.first_ended.setdefault(revision, op)
        if first.seen != op.seen:
            return Violation(Flaw.WRONG_VALUE, (first, op))
        if op.end < first.end:
            self.first_ended[revision] = op
        if op.start > self.last_begun.setdefault(revision, op).start:
            self.last_begun[revision] = op
        return None

    def violation(self) -> Violation | None:
        unwritten = self.first_ended.get(0)
        if unwritten and unwritten.seen is not None:
            return Violation(Flaw.WRONG_VALUE, (unwritten,))
        highest = max((*self.winners, *self.first_ended), default=0)
        latest: Operation | None = None
        for revision in range(1, highest + 1):
            look, writer = self.first_ended.get(revision), self._writer(revision)
            if writer is None:
                return self._unexplained(revision)
            if look and look.seen != writer.written:
                return Violation(Flaw.WRONG_VALUE, (writer, look))
            for op in (writer, self.last_begun.get(revision - 1)):
                if op and (latest is None or op.start > latest.start):
                    latest = op
            assert latest
            for op in (writer, look):
                if op and (math.inf if op.outcome is Outcome.UNKNOWN else op.end) < latest.start:
                    return Violation(Flaw.OUT_OF_ORDER, (op, latest))
        return None

    def _writer(self, revision: int) -> Operation | None:
        """Among unanswered writes, the earliest that fits what was seen leaves the most room."""
        if winner := self.winners.get(revision):
            return winner
        look, candidates = self.first_ended.get(revision), self.doubtful.get(revision, ())
        return min(
            candidates,
            key=lambda op: (bool(look and look.seen != op.written), op.start),
            default=None,
        )

    def _unexplained(self, missing: int) -> Violation:
        lowest = min(each for each in (*self.winners, *self.first_ended) if each >= missing)
        witness = self.winners.get(lowest) or self.first_ended[lowest]
        before = self.winners.get(missing - 1)
        return Violation(Flaw.NO_WRITER, (before, witness) if before else (witness,))
