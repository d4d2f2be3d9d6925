"""The Station's time: the machine's, plus whatever the clock hook has added."""

from collections import Counter
from dataclasses import dataclass, field

from stationcheck.arkret.protocol.encoding import now_ms, timestamp
from stationcheck.engine.hosting.control_routes import calling_run
from stationcheck.suites.station.reference.database import Database


@dataclass
class Runs:
    """A run moves the time only for the accounts that it has made, as others share the Station."""

    of_account: dict[str, str | None] = field(default_factory=dict)
    ahead_ms: Counter[str | None] = field(default_factory=Counter)


class Clock:
    def __init__(self, database: Database, runs: Runs) -> None:
        self._database, self._runs = database, runs
        self._offset_ms: int = database.value("SELECT clock_offset_ms FROM station")

    def now_ms(self) -> int:
        return now_ms() + self._offset_ms + self._runs.ahead_ms[calling_run.get()]

    def timestamp(self, later_by_ms: int = 0) -> str:
        return timestamp(self.now_ms() + later_by_ms)

    def add_to_run(self, account: str) -> None:
        self._runs.of_account.setdefault(account, calling_run.get())

    def use_time_of(self, account: str) -> None:
        """For the rest of the present request."""
        calling_run.set(self._runs.of_account.get(account))

    def advance(self, ms: int) -> None:
        if run := calling_run.get():
            self._runs.ahead_ms[run] += ms
        else:
            self._offset_ms += ms
            self._database.execute("UPDATE station SET clock_offset_ms = ?", (self._offset_ms,))
