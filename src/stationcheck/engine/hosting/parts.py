"""A reference implementation is made of parts, so that a mutant or a variation can replace one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar, cast

from stationcheck.engine.hosting.reach import CONSTRUCTORS, Reached, member_of, tracing_members
from stationcheck.errors import UsageError

Part = TypeVar("Part")


@dataclass(frozen=True)
class Parts:
    replacements: Sequence[type] = ()
    """Each is a subclass of a part, and is used in its place."""
    successors: Sequence[type] = ()
    """Subclasses that an edition has in place of a part. Replacements go on top of them."""
    applied: set[type] = field(default_factory=set)

    def __call__(self, first: type[Part]) -> type[Part]:
        usual = next((part for part in reversed(self.successors) if issubclass(part, first)), first)
        chosen = [part for part in dict.fromkeys(self.replacements) if issubclass(part, first)]
        for part in chosen:
            _require_overrides(part, usual)
        self.applied.update(chosen)
        return cast("type[Part]", type(first.__name__, (*chosen, usual), tracing_members(usual)))


@contextmanager
def assembling(replacements: Sequence[type], successors: Sequence[type] = ()) -> Iterator[Parts]:
    """Build the whole reference inside. A replacement without effect would pass selftest."""
    parts = Parts(replacements, successors)
    yield parts
    for unused in replacements:
        if unused not in parts.applied:
            raise UsageError(f"{unused.__name__} is no subclass of a part that can be replaced.")


def overrides(part: type, usual: type) -> set[str]:
    """The names of what `part` has in place of the usual."""
    own = {name for each in part.__mro__ if each not in usual.__mro__ for name in vars(each)}
    named = {name for name in own if not name.startswith("__") and hasattr(usual, name)}
    return named | (own & CONSTRUCTORS)


def is_reached(part: type, reached: Reached) -> bool:
    """Whether the usual reference has used anything that `part` would replace."""
    return any(
        member_of(usual, name) in reached
        for usual in part.__mro__[1:]
        for name in overrides(part, usual)
    )


def _require_overrides(part: type, usual: type) -> None:
    if not overrides(part, usual):
        raise UsageError(f"{part.__name__} overrides nothing of {usual.__name__}.")
    # A public method that is new has most likely been renamed in the part since.
    for name, member in vars(part).items():
        is_new = not any(hasattr(base, name) for base in part.__bases__)
        if is_new and callable(member) and not name.startswith("_"):
            raise UsageError(f"{part.__name__}.{name} overrides nothing. A helper starts with _.")
