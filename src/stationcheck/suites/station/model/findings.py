"""What the model has found."""

from collections import Counter
from dataclasses import dataclass, field

from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Evidence

Clauses = tuple[str, ...]

# A basis that cannot be fetched changes nothing else, so a case loses nothing by going on.
CONTAINED = frozenset({"CS-5.2-7", "CS-5.2-8"})


@dataclass(frozen=True)
class Finding:
    clause: str
    broken: Expectation


@dataclass
class Findings:
    breaches: list[Finding] = field(default_factory=list)
    tried: set[str] = field(default_factory=set)
    """Clauses that something seen so far could have broken."""

    wanted: frozenset[str] = frozenset()
    """Clauses of which someone will ask whether they were tried."""

    situations: Counter[str] = field(default_factory=Counter)
    """How often a breach of each clause would have shown. Stricter than `tried`, for `watch`."""

    compared: dict[str, Expectation] = field(default_factory=dict)
    """For each wanted clause, the last that it was held to."""

    @property
    def is_untried(self) -> bool:
        return not self.wanted <= self.tried

    def standing(self, clause: str) -> tuple[bool, bool, bool]:
        """It rises as the clause is put to a more telling test."""
        return clause in self.situations, clause in self.compared, clause in self.tried

    def hold(self, clauses: str | Clauses, expectation: Expectation) -> bool:
        for clause in (clauses,) if isinstance(clauses, str) else clauses:
            self.tried.add(clause)
            if clause in self.wanted:
                self.compared[clause] = expectation
            if not expectation:
                self.breaches.append(Finding(clause, expectation))
        return expectation.held

    def withdraw(self, broken: Expectation) -> None:
        """For a breach that a later one explains better. Once reported, it stands."""
        self.breaches = [each for each in self.breaches if each.broken is not broken]

    def saw(self, *clauses: str) -> None:
        self.situations.update(clauses)


@dataclass(frozen=True)
class Debt:
    """Something that a subscription is yet to bring. No latency is prescribed."""

    clause: str
    expected: str
    actual: str
    place: str = ""
    """A pointer to where a frame would have it."""
    cause: tuple[Evidence, ...] = field(default=(), compare=False)
    """What made it due."""
    is_old: bool = False
    """It is from before the baseline, which should have had it."""
