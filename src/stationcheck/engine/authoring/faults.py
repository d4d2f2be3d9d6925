"""Mutants and variations: the reference implementation with a part replaced."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from stationcheck.engine.authoring.scenario import Scenario, summary_of
from stationcheck.errors import UsageError, did_you_mean
from stationcheck.spec.bundle import Spec
from stationcheck.spec.clauses import clauses_of_other_editions
from stationcheck.spec.editions import parts_in

T = TypeVar("T")


@dataclass(frozen=True)
class Mutant:
    """One realistic fault."""

    name: str
    summary: str
    part: type
    breaks: str
    """The clause that it proves, or the official vector if it breaks none."""
    also: frozenset[str]
    """Other clauses that the same fault really breaks."""
    found_by: str | None = None
    """The strategy of `explore` that finds it, if it passes every named vector."""

    @property
    def parts(self) -> tuple[type, ...]:
        return (self.part,)


@dataclass(frozen=True)
class Variation:
    """Other valid choices."""

    name: str
    summary: str
    parts: tuple[type, ...]
    touches: tuple[str, ...] = ()
    """Selectors for what a quick selftest runs on it. Without any, that is everything."""


Named = TypeVar("Named", Scenario, Mutant, Variation)


def mutant(
    *, breaks: str, also: Iterable[str] = (), found_by: str | None = None
) -> Callable[[type], Mutant]:
    return lambda part: Mutant(
        _name(part), summary_of(part), part, breaks, frozenset(also), found_by
    )


def variation(*, touches: Iterable[str]) -> Callable[[type], Variation]:
    return lambda part: Variation(_name(part), summary_of(part), (part,), tuple(touches))


def parts_of(*variations: Any) -> tuple[type, ...]:
    """Takes `Any`, since type checkers do not see what a decorator makes of a class."""
    return tuple(part for each in variations for part in each.parts)


def declared_in(package: ModuleType, kind: type[Named]) -> dict[str, Named]:
    """Every scenario, mutant or variation in and under a package, so that none is overlooked."""
    found: dict[str, Named] = {}
    for root in package.__path__:
        # By their files: pkgutil passes over a folder that lacks __init__.py.
        for file in sorted(Path(root).rglob("[!.]*.py")):
            steps: tuple[str, ...] = file.relative_to(root).with_suffix("").parts
            name = ".".join((package.__name__, *steps)).removesuffix(".__init__")
            for item in vars(import_module(name)).values():
                if isinstance(item, kind) and found.setdefault(item.name, item) is not item:
                    raise TypeError(f"{item.name} is declared again in {name}")
    return found


def mutants_in(spec: Spec, every: Mapping[str, Mutant]) -> dict[str, Mutant]:
    """Those whose clause and whose part are in its edition."""
    void = clauses_of_other_editions(spec)
    return {
        name: each
        for name, each in every.items()
        if each.breaks not in void and parts_in(spec.edition, each.parts)
    }


def variations_in(spec: Spec, every: Mapping[str, Variation]) -> dict[str, Variation]:
    return {
        name: replace(each, parts=parts)
        for name, each in every.items()
        if (parts := parts_in(spec.edition, each.parts))
    }


def look_up(kind: str, name: str, known: Mapping[str, T]) -> T:
    if name.lower() not in known:
        hint = did_you_mean(name, known) or f" See `stationcheck list {kind}s`, with your --suite."
        raise UsageError(f'There is no {kind} "{name}".{hint}')
    return known[name.lower()]


def chosen_parts(
    mutants: Iterable[str],
    variation: str | None,
    known_mutants: Mapping[str, Mutant],
    known_variations: Mapping[str, Variation],
) -> list[type]:
    parts = [look_up("mutant", name, known_mutants).part for name in mutants]
    return [*parts, *(look_up("variation", variation, known_variations).parts if variation else ())]


def _name(part: type) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z0-9])(?=[A-Z][a-z])", "_", part.__name__).lower()
