"""Faults that `scenarios/realms/withheld.py` must catch."""

from collections.abc import Iterable

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.realms.access import Access
from stationcheck.suites.station.reference.realms.chains import Stored


@mutant(breaks="CS-11-2", also=["CS-4.1-11", "CS-5.2-19", "CS-5.2-20"])
class HiddenRowsAreDropped(Access):
    """Leaves out a row that it should withhold, and so a link of the chain."""

    def disclose(self, account: str, rows: Iterable[Stored]) -> list[JsonObject]:
        return super().disclose(account, (row for row in rows if self.may_see(account, row)))
