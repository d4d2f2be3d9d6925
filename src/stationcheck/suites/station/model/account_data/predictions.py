"""One register as Account Data §5 describes it. What is due, and under which clause."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Self

from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.suites.station.model.findings import Clauses
from stationcheck.suites.station.model.values import State


class Answer(Enum):
    """What a write may get, by the outcomes that a vector can name."""

    ACCEPTED = ("accepted",)
    CONFLICT = ("cas_conflict",)
    REFUSED = ("refused",)
    ACCEPTED_OR_REFUSED = ("accepted", "refused")
    FIRST_OUTCOME_OR_CONFLICT = ("accepted", "cas_conflict")


@dataclass(frozen=True)
class ReadBack:
    """The clauses that are broken if a read shows other content, or another revision."""

    content: Clauses
    revision: Clauses

    @classmethod
    def under(cls, *clauses: str) -> Self:
        return cls(clauses, clauses)


@dataclass(frozen=True)
class Prediction:
    answer: Answer
    clauses: Clauses
    """Broken by any other answer."""
    read_back: ReadBack
    read_back_if_declined: ReadBack | None = None

    def due(self, *, written: bool) -> ReadBack:
        return self.read_back if written else self.read_back_if_declined or self.read_back


@dataclass(frozen=True)
class Known:
    """A register whose state is known exactly."""

    row: KeyRow
    revision: int = 0
    content: Any = None
    survived: str | None = None
    """The latest `collect`, `restart` or `kill` since the last write."""

    @property
    def live(self) -> bool:
        return self.content is not None

    @property
    def deleted(self) -> bool:
        return self.revision > 0 and not self.live

    def written(self, content: Any) -> Self:
        return replace(self, revision=self.revision + 1, content=content, survived=None)

    def state(self, key: str) -> State:
        return State(key, self.revision, self.content)

    def predict_write(self, verb: Verb, expecting: int, *, sourced: bool = False) -> Prediction:
        """`sourced` is for a draft's first write, which its intent allows once."""
        if sourced and self.row.source_gated and not expecting:
            if self.revision:
                return Prediction(Answer.REFUSED, ("AD-1-7",), ReadBack.under("AD-1-7"))
            return Prediction(Answer.ACCEPTED, ("AD-1-6",), ReadBack.under("AD-1-6"))
        if verb not in self.row.verbs:
            forbidding = forbidding_clauses(self.row, verb)
            return Prediction(Answer.REFUSED, forbidding, ReadBack.under(*forbidding))
        if expecting != self.revision:
            untouched = ReadBack(("AD-5.1-15",), ("AD-5.1-16",))
            high_water = self._high_water if expecting < self.revision else ()
            # A draft's creation without a source has a second fault, and either error may win.
            answer = Answer.REFUSED if self.row.source_gated and not expecting else Answer.CONFLICT
            return Prediction(answer, ("AD-5.1-14", *high_water), untouched)
        if verb is Verb.DELETE:
            tombstone = ReadBack(("AD-5.3-1",), ("AD-5.1-3", "AD-5.3-1"))
            if self.live:
                return Prediction(Answer.ACCEPTED, ("AD-5.3-1",), tombstone)
            # The text does not say whether a key with no value can be deleted.
            unchanged = self.predict_read()
            return Prediction(Answer.ACCEPTED_OR_REFUSED, ("AD-5.1-3",), tombstone, unchanged)
        if self.live:
            return Prediction(Answer.ACCEPTED, ("AD-5.1-3",), ReadBack(("AD-5-1",), ("AD-5.1-3",)))
        creating = "AD-5.3-4" if self.deleted else "AD-5.1-2"
        return Prediction(Answer.ACCEPTED, (creating,), ReadBack(("AD-1-3",), ("AD-5.1-3",)))

    def predict_retry(self, verb: Verb, expecting: int, *, was_accepted: bool) -> Prediction:
        """For the very bytes of an earlier write."""
        if was_accepted:
            overtaken = self.revision > expecting + 1
            clause = "AD-5.1-18" if overtaken else "AD-5.1-14"
            return Prediction(Answer.FIRST_OUTCOME_OR_CONFLICT, (clause,), ReadBack.under(clause))
        prediction = self.predict_write(verb, expecting)
        if prediction.answer is Answer.CONFLICT and expecting < self.revision:
            return replace(prediction, clauses=(*prediction.clauses, "AD-5.1-18"))
        return prediction

    def predict_read(self) -> ReadBack:
        if self.revision == 0:
            return ReadBack(("AD-5.2-2",), ("AD-5.1-2",))
        if self.deleted:
            return ReadBack.under(*(self._high_water or ("AD-5.3-1",)))
        if self.survived == "collect":
            return ReadBack.under("AD-5.3-6" if self.row.deleted_by_value else "AD-5.3-2")
        return ReadBack(("AD-1-3",), ("AD-5.1-4" if self.survived else "AD-5.1-3",))

    @property
    def entry_clause(self) -> str:
        """The clause on whether details carry `current_entry`."""
        return "AD-5.2-3" if self.live else "AD-5.2-4"

    @property
    def _high_water(self) -> Clauses:
        if not self.deleted or self.survived is None:
            return ()
        return ("AD-5.1-5",) if self.survived == "collect" else ("AD-5.3-3",)


def forbidding_clauses(row: KeyRow, verb: Verb) -> Clauses:
    """The clauses that forbid a self operation which the row does not list."""
    if row.station_only:
        return ("AD-5.1-7", "AD-5.1-11")
    if verb is Verb.DELETE and row.deleted_by_value:
        return ("AD-5.1-7", "AD-5.3-5")
    return ("AD-5.1-7",)
