"""The Station's time: the machine's, plus whatever the clock hook has added."""

from stationcheck.arkret.protocol.encoding import now_ms, timestamp
from stationcheck.arkret.station.database import Database


class Clock:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._offset_ms: int = database.value("SELECT clock_offset_ms FROM station")

    def now_ms(self) -> int:
        return now_ms() + self._offset_ms

    def timestamp(self, later_by_ms: int = 0) -> str:
        return timestamp(self.now_ms() + later_by_ms)

    def advance(self, ms: int) -> None:
        self._offset_ms += ms
        self._database.execute("UPDATE station SET clock_offset_ms = ?", (self._offset_ms,))
