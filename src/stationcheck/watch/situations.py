"""The clauses that can pass under `watch`. `selftest --watch` proves each of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Situation:
    seen: str
    """What must be in the traffic, and is counted."""
    mutant: str
    """One that `watch` fails on that clause, in the traffic of the clause's cases."""
    beyond: str | None = None
    """What a pass in a run covers, and one here does not."""


SITUATIONS: dict[str, Situation] = {}
