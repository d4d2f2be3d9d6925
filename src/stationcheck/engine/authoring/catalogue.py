"""The specification's own vectors as a suite can judge them, and the names that select them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from stationcheck.engine.verdicts.official import OfficialCase, OfficialVector, Profile
from stationcheck.engine.verdicts.scope import matches

_PREFIXES = ("ak.", "ak-")


@dataclass(frozen=True)
class Catalogue:
    vectors: Sequence[OfficialVector] = ()
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By the id of a suite or of a normative clause, the ids of its vectors."""
    profiles: Sequence[Profile] = ()

    @property
    def names(self) -> list[str]:
        return [*(v.id for v in self.vectors), *(p.id for p in self.profiles), *self.groups]

    def vectors_named(self, selector: str) -> list[OfficialVector]:
        """By their own ids, or by those of their suites and clauses."""
        grouped = {v for name, own in self.groups.items() if _names(name, selector) for v in own}
        return [each for each in self.vectors if each.id in grouped or _names(each.id, selector)]

    def profiles_named(self, selector: str) -> list[Profile]:
        return [each for each in self.profiles if _names(each.id, selector)]

    def proven_by(self, mutant: str) -> list[OfficialCase]:
        cases = (case for vector in self.vectors for case in vector.cases)
        return [case for case in cases if case.mutant == mutant and case.judged_by]


def _names(name: str, selector: str) -> bool:
    """A pattern such as * is about our own cases, and makes no stricter expectation gate."""
    wanted = selector.strip().lower()
    return matches(name, wanted) if wanted.startswith(_PREFIXES) else name.lower() == wanted
