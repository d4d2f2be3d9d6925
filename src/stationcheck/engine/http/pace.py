"""Tells a server that is saturated from one that is merely far away."""

import asyncio
import math
from collections import deque
from statistics import median

_SAMPLE = 15
_SLOWDOWN = 4


class Pace:
    def __init__(self) -> None:
        self._recent = deque[float](maxlen=_SAMPLE)
        self._best = math.inf
        self.answered = asyncio.Event()
        """Set at each answer, for whoever clears it."""

    def note(self, seconds: float) -> None:
        self._recent.append(seconds)
        self._best = min(self._best, seconds)
        self.answered.set()

    def forget(self) -> None:
        self._recent.clear()

    def is_saturated(self, bearable_seconds: float) -> bool:
        """Answers take long, and much longer than this server has shown that they need to."""
        usual = median(self._recent) if self._recent else 0
        return usual > max(bearable_seconds, _SLOWDOWN * self._best)
