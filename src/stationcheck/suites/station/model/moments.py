"""When things happened. Whatever has not ended may take effect at any later time, or never."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Generic, TypeVar

W = TypeVar("W")

EVER = -math.inf


@dataclass(eq=False, slots=True)
class Period:
    start: float
    end: float = math.inf

    @property
    def has_ended(self) -> bool:
        return self.end < math.inf

    def precedes(self, other: "Period") -> bool:
        return self.end < other.start


@dataclass
class Standing:
    """A yes or a no that changes, such as a membership. None is not known."""

    at_first: bool | None
    changes: list[tuple[Period, bool | None]] = field(default_factory=list)

    def since(self, moment: float) -> bool | None:
        """What it has been for certain, from then until now."""
        later = set()
        for period, value in reversed(self.changes):
            later.add(value)
            if period.end < moment:
                break
        else:
            later.add(self.at_first)
        return later.pop() if len(later) == 1 else None

    def during(self, period: Period) -> bool | None:
        begun = [change for change in self.changes if not period.precedes(change[0])]
        return Standing(self.at_first, begun).since(period.start)


@dataclass
class Rising(Generic[W]):
    """The least that a number which never falls was known to be, and who had shown that."""

    value: int = 0
    _moments: list[float] = field(default_factory=list)
    _steps: list[tuple[int, W | None]] = field(default_factory=list)

    @property
    def risen_at(self) -> float:
        return self._moments[-1] if self._moments else EVER

    def rise(self, value: int, moment: float, witness: W | None = None) -> None:
        if value > self.value:
            self.value = value
            self._moments.append(moment)
            self._steps.append((value, witness))

    def at(self, moment: float) -> int:
        return self._step(moment)[0]

    def witness_at(self, moment: float) -> W | None:
        return self._step(moment)[1]

    def _step(self, moment: float) -> tuple[int, W | None]:
        count = bisect_left(self._moments, moment)
        return self._steps[count - 1] if count else (0, None)
