"""What a run is asked to judge, as plain data: a stored report holds all of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from stationcheck.engine.verdicts.official import OfficialVector, Profile
from stationcheck.spec.clauses import Clause


@dataclass(frozen=True)
class SelectedClause:
    clause: Clause
    left_out: int = 0
    """How many of its cases --without left out."""
    without: tuple[str, ...] = ()
    elsewhere: int = 0
    """How many of its cases belong to other shards, or were deselected."""
    excluded: int = 0


@dataclass(frozen=True)
class Scope:
    clauses: Mapping[str, SelectedClause]
    watched: frozenset[str]
    """Clauses that were not selected, and get a verdict only if something breaks them."""
    left_out: tuple[str, ...]
    """The ids of the cases that --without left out."""
    vectors: Sequence[OfficialVector] = ()
    """Each gets a verdict, selected or not."""
    profiles: Sequence[Profile] = ()
    """Those that were selected."""

    def asks(self, clause: str) -> bool:
        return clause in self.clauses or clause in self.watched or self.has_vector(clause)

    def has_vector(self, name: str) -> bool:
        return any(vector.id == name for vector in self.vectors)


def matches(name: str, selector: str) -> bool:
    # Case ids hold brackets, so only * and ? are wildcards.
    return fnmatchcase(name.lower(), selector.strip().lower().replace("[", "[[]"))


def matches_case(case_id: str, selector: str) -> bool:
    """By its whole id, or by the id without the row or variant in brackets."""
    return matches(case_id, selector) or matches(case_id.partition("[")[0], selector)
