"""What the players of fixture cases share. Each observes, and the file says what was due."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from stationcheck.engine.authoring.scenario import Play
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Evidence, Observation
from stationcheck.jsondata import JsonObject, pointer, same_json, show_json
from stationcheck.spec.editions import EVERY_EDITION, Span


class NotUnderstood(Exception):
    """A case has a member or a value that its player does not know."""


@dataclass(frozen=True)
class Script:
    """A case that has been understood."""

    arguments: Mapping[str, Any]
    needs: tuple[str, ...] = ()
    note: str | None = None
    unobserved: tuple[str, ...] = ()
    editions: Span = EVERY_EDITION


@dataclass(frozen=True)
class Player:
    read: Callable[[JsonObject], Script]
    """Takes a case that meets the definition of its shape. It may raise NotUnderstood."""
    play: Play


def sort_out(
    expected: JsonObject, observable: Container[str], hidden: Mapping[str, str] | None = None
) -> tuple[JsonObject, tuple[str, ...]]:
    """What can be compared, and in words what cannot. `hidden` says why, by member."""
    hidden = hidden or {}
    for name in expected:
        if name not in observable and name not in hidden:
            raise NotUnderstood(f'it expects "{name}", which is not known here')
    due = {name: value for name, value in expected.items() if name not in hidden}
    if not due:
        raise NotUnderstood("it expects nothing that can be observed")
    return due, tuple(f"{name}: {hidden[name]}" for name in expected if name in hidden)


@dataclass(frozen=True)
class _Sight:
    values: tuple[Any, ...]
    evidence: tuple[Evidence, ...]
    at: str | None


@dataclass
class Observed:
    """What happened, in the fixture's own words."""

    _seen: dict[str, _Sight] = field(default_factory=dict)

    def see(
        self,
        name: str,
        value: Any,
        *evidence: Evidence,
        also: Iterable[Any] = (),
        at: str | None = None,
    ) -> None:
        """`also` are other expectations that the same sight meets.

        `at` is its place in the last evidence. With no evidence, a report shows the value itself.
        """
        self._seen[name] = _Sight((value, *also), evidence, at)

    def __getitem__(self, name: str) -> Any:
        return self._seen[name].values[0]

    def hold_to(
        self, expected: JsonObject, expect: Callable[[Expectation], object], where: str = ""
    ) -> None:
        for name, due in expected.items():
            sight = self._seen.get(name, _Sight((), (), None))
            held = any(same_json(due, value) for value in sight.values)
            actual = show_json(sight.values[0]) if sight.values else "nothing of the kind"
            evidence, at = sight.evidence, sight.at
            if not held and not evidence:
                evidence, at = (self._beside(expected),), pointer((name,))
            expect(Expectation(held, f"{name} {show_json(due)}{where}", actual, evidence, at))

    def _beside(self, expected: JsonObject) -> Observation:
        """It has the shape of what the fixture expects, so the two can be read side by side."""
        seen = {name: self[name] for name in expected if name in self._seen}
        return Observation("what happened, in the fixture's words", show_json(seen))


def one_or_all(values: Iterable[Any]) -> Any:
    """The value that they share, or else each, which no single expectation equals."""
    distinct = list(dict.fromkeys(values))
    return distinct[0] if len(distinct) == 1 else distinct
