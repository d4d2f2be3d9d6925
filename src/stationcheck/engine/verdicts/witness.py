"""A recorder that also keeps why one clause held, which a run has no use for."""

import time
from collections.abc import Container, Mapping
from dataclasses import dataclass

from stationcheck.engine.verdicts.recorder import Expectation, Recorder
from stationcheck.spec.clauses import Clause


@dataclass(frozen=True)
class Ground:
    held: Expectation
    at: float
    """In seconds since 1970, as in a transcript."""


class Witness(Recorder):
    def __init__(
        self,
        clause: str | None,
        clauses: Mapping[str, Clause],
        declared: tuple[str, ...],
        may_fail: tuple[str, ...],
        *,
        void: Container[str],
        expects: str | None,
    ) -> None:
        super().__init__(clauses, declared, may_fail, void=void, expects=expects)
        self._clause = clause
        self.checked: list[Ground] = []
        """By the scenario."""
        self.watched: list[Ground] = []
        """By a monitor or a model."""

    def check(self, clause: str, expectation: Expectation) -> bool:
        if clause == self._clause and expectation:
            self.checked.append(Ground(expectation, time.time()))
        return super().check(clause, expectation)

    def watch(self, clause: str, expectation: Expectation, *, binding: bool = False) -> None:
        if clause == self._clause and expectation and expectation.evidence:
            self.watched.append(Ground(expectation, time.time()))
        super().watch(clause, expectation, binding=binding)
