"""Scenarios, and the cases that vectors make of them."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from stationcheck.jsondata import JsonPath
from stationcheck.spec.editions import EVERY_EDITION, Span

GENERATED = "explore"
"""The vector of cases that are made up during a run."""

Play = Callable[..., Awaitable[None]]


@dataclass(frozen=True)
class Demands:
    judges: tuple[str, ...]
    needs: frozenset[str] = frozenset()
    """Features that --without can leave out."""
    may_fail: tuple[str, ...] = ()
    """Clauses that it tries in a state which takes a hook, while other cases answer for them.

    It can fail them but never pass them, so that a missing hook does not hold them back.
    """
    editions: Span = EVERY_EDITION
    """A case is in none that lacks all of its clauses, whatever stands here."""
    expects: str | None = None
    """The official vector of which it tries what no clause demands."""


class BadParameters(Exception):
    """A scenario cannot be played with what its vector gives it."""

    def __init__(self, path: JsonPath, cause: str) -> None:
        super().__init__(cause)
        self.path = path


@dataclass(frozen=True)
class Scenario:
    play: Play
    demands: Callable[..., Demands]
    """Takes the arguments of `play` after the first, so a case is known without running it."""
    parameters: str
    """The definition in the vector schema that its members in a vector must meet."""
    variants: Mapping[str, Mapping[str, Any]]
    """Further arguments by label. Each entry makes a case of its own."""
    vector: str | None
    """The name of the vector in which it is a case. None if it is only played with parameters."""
    alone: bool = False
    """It runs while no other case does, since their load would blunt its race."""

    @property
    def name(self) -> str:
        return self.play.__name__

    @property
    def summary(self) -> str:
        return summary_of(self.play)

    def takes(self, argument: str) -> bool:
        return argument in inspect.signature(self.play).parameters


def scenario(
    *,
    vector: str | None = None,
    judges: Iterable[str] | Callable[..., Demands] = (),
    expects: str | None = None,
    needs: Iterable[str] = (),
    may_fail: Iterable[str] = (),
    editions: Span = EVERY_EDITION,
    parameters: str = "no_parameters",
    variants: Mapping[str, Mapping[str, Any]] | None = None,
    alone: bool = False,
) -> Callable[[Play], Scenario]:
    """Declares a scenario. `judges` is a function where the clauses depend on the arguments."""
    if callable(judges):
        demands = judges
    else:
        fixed = Demands(tuple(judges), frozenset(needs), tuple(may_fail), editions, expects)

        def demands(**_: Any) -> Demands:
            return fixed

    return lambda play: Scenario(play, demands, parameters, variants or {"": {}}, vector, alone)


def for_each(
    argument: str, choices: Mapping[str, Any] | Iterable[str]
) -> dict[str, dict[str, Any]]:
    """A variant for each choice. One that is only a name stands for itself."""
    named = choices if isinstance(choices, Mapping) else {name: name for name in choices}
    return {label: {argument: choice} for label, choice in named.items()}


def summary_of(documented: object) -> str:
    """The first paragraph of a docstring, on one line."""
    return " ".join((inspect.getdoc(documented) or "").partition("\n\n")[0].split())


@dataclass(frozen=True)
class Case:
    id: str
    vector: str
    description: str
    scenario: Scenario
    arguments: Mapping[str, Any] = field(repr=False)
    clauses: tuple[str, ...]
    needs: frozenset[str]
    may_fail: tuple[str, ...] = ()
    obstacle: str | None = None
    """Why it cannot run against any target."""
    bundled: bool = False
    """It comes with the suite, and not from a user's vector."""
    may_lack: frozenset[str] = frozenset()
    """In a plan: the needs without which it is reported, but does not gate."""
    expects: str | None = None
    advisory: bool = False
    """In a plan: what it `expects` is reported, but does not gate."""
    offline: bool = False
    """It leaves the target alone, and its scenario is handed only the recorder."""

    @property
    def judged(self) -> tuple[str, ...]:
        """All for which it leaves a result."""
        return (*self.clauses, *filter(None, [self.expects]))

    @property
    def family(self) -> str:
        """The id as its vector writes it, without the row or variant in brackets."""
        return self.id.partition("[")[0]


def generated_case(case_id: str, played: Scenario, **arguments: Any) -> Case:
    """One that no vector names."""
    due = played.demands(**arguments)
    return Case(
        case_id, GENERATED, played.summary, played, arguments, due.judges, due.needs, due.may_fail
    )
