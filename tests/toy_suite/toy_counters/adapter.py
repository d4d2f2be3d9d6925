"""What the protocol leaves to each vendor."""

from typing import Protocol

from stationcheck.engine.adapters.calls import CallTable

CALLS = CallTable("Control API for counters", schema="toy-control", secret_members=frozenset())


class Adapter(Protocol):
    @CALLS.add("counters/create", "nothing", "counter")
    async def create_counter(self):
        """Make a new counter, at zero."""
