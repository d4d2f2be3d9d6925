"""Other valid ways to keep MLS groups."""

from stationcheck.arkret.editions import KNOWN_MLS_WIRE
from stationcheck.engine.authoring.faults import variation
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.mls.groups import Groups


@variation(touches=["saved_cursor[running]", "missing_commits", "missing_welcome", "cleared_*"])
class FetchesBeforeOpening(Groups):
    """Reads its queue and all history before it opens anything, and forgets what it has cleared."""

    editions = KNOWN_MLS_WIRE

    def settle_scope(self, scope: JsonObject) -> None:
        self.fetch_deliveries()
        self.fetch_commits(scope)
        self.advance(scope)

    def clear_plaintexts(self) -> None:
        with self.keystore.changing() as held:
            held.plaintexts.clear()
