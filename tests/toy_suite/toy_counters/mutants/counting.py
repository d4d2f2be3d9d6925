"""Faults that `scenarios/counting.py` must catch."""

from stationcheck.engine.authoring.faults import mutant
from toy_counters.reference.counting import Counters


@mutant(breaks="TOY-1-1")
class KeepsOneDigit(Counters):
    """Goes from nine back to zero."""

    def add(self, name):
        self.counts[name] = (self.counts[name] + 1) % 10


@mutant(breaks="TOY-1-2")
class ReadStartsCounter(Counters):
    """Starts a counter that is read while it is at zero."""

    def show(self, name):
        shown = super().show(name)
        self.counts[name] = max(self.counts[name], 1)
        return shown
