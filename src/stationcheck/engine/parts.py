"""A reference implementation is made of parts, so that a mutant or a variation can replace one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar, cast

Part = TypeVar("Part")


@dataclass(frozen=True)
class Parts:
    replacements: Sequence[type] = ()
    """Each is a subclass of a part, and is used in its place."""

    def __call__(self, usual: type[Part]) -> type[Part]:
        chosen = [part for part in dict.fromkeys(self.replacements) if issubclass(part, usual)]
        return cast("type[Part]", type(usual.__name__, (*chosen, usual), {}))
