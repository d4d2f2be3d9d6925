"""All that the engine knows of a protocol."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from random import Random
from typing import Protocol

from stationcheck.engine.faults import Mutant, Variation
from stationcheck.engine.recorder import Recorder
from stationcheck.engine.redaction import Secrets
from stationcheck.engine.scenario import Case
from stationcheck.engine.vectors import Vector
from stationcheck.spec.bundle import Spec
from stationcheck.spec.clauses import Clause


@dataclass(frozen=True)
class Address:
    """Where a target and its adapter are."""

    url: str
    control_url: str
    control_token: str | None
    adapter_class: type | None
    """A Python adapter. Without one, the control API is used."""


class Target(Protocol):
    async def play(self, case: Case, recorder: Recorder, random: Random) -> None:
        """Plays the case's scenario, with the suite's monitors watching."""


@dataclass(frozen=True)
class Feature:
    summary: str
    exclusive: bool = False
    """It disturbs the whole target, so cases that need it run alone, after the others."""


@dataclass(frozen=True)
class Suite:
    name: str
    subject: str
    """The clauses of this subject are the suite's."""
    target_noun: str
    spec: Spec
    clauses: Mapping[str, Clause]
    vectors: Sequence[Vector]
    features: Mapping[str, Feature]
    open_target: Callable[[Address, Secrets], AbstractAsyncContextManager[Target]]
    mutants: Mapping[str, Mutant]
    variations: Mapping[str, Variation]
    smoke_case: str
    """A case that every mutant passes, which shows that it is not simply broken."""

    @property
    def cases(self) -> list[Case]:
        return [case for vector in self.vectors for case in vector.cases]

    @property
    def own_clauses(self) -> list[Clause]:
        return [clause for clause in self.clauses.values() if clause.subject == self.subject]

    def cases_of(self, clause: str) -> list[Case]:
        return [case for case in self.cases if clause in case.clauses]
