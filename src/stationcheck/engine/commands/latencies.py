"""Percentiles of how long answers took, in memory that does not grow with their number."""

from collections import Counter
from itertools import accumulate

from stationcheck.engine.verdicts.records import Timed

_PERCENTILES = {"p50": 0.5, "p90": 0.9, "p99": 0.99, "max": 1}


class Latencies:
    def __init__(self) -> None:
        self.requests = 0
        self._counts: Counter[float] = Counter()

    def add(self, timed: Timed) -> None:
        self.requests += 1
        # How long a stream stays open says nothing of the server's speed.
        streamed = "ndjson" in (timed.exchange.header("Content-Type") or "")
        if timed.exchange.status and not streamed:
            self._counts[float(f"{max(timed.seconds, 0) * 1000:.2g}")] += 1

    def percentiles(self) -> dict[str, float]:
        """In milliseconds, to two figures."""
        values = sorted(self._counts)
        reached = list(zip(values, accumulate(self._counts[v] for v in values), strict=True))
        total = self._counts.total()
        return {
            name: next(value for value, count in reached if count >= share * total)
            for name, share in (_PERCENTILES.items() if total else ())
        }
