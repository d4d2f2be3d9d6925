"""Other valid choices of a Station whose cursors are handles."""

from typing import Any

from stationcheck.arkret.editions import HANDLE_CURSORS
from stationcheck.arkret.protocol.cursor_form import claims_of, cursor_of, stream_claims
from stationcheck.engine.authoring.faults import variation
from stationcheck.suites.station.reference.messages import Refusal
from stationcheck.suites.station.reference.realms.frontier import Frontier
from stationcheck.suites.station.reference.stream.cursors import Scope
from stationcheck.suites.station.reference.stream.handle_cursors import HandleCursors


@variation(touches=["cursors"])
class ThriftyHandles(HandleCursors):
    """Sends a live cursor again for the same place, and puts a private member into each."""

    def issue(self, scope: Scope, place: Any) -> str:
        record = self.record_of(scope, place)
        query = (
            "SELECT handle, issued_ms, expires_ms FROM cursor_handles"
            " WHERE account = ? AND expires_ms > ? AND record = ?"
        )
        recent = self.clock.now_ms() + self.ttl_ms - 1000
        same = self.database.execute(query, (scope.caller.account, recent, record)).fetchone()
        claims = stream_claims(*same) if same else claims_of(super().issue(scope, place))
        return cursor_of(claims | {"_shard": 1})


@variation(touches=["AD-5.5-*", "upheavals", "CS-5.2-8"])
class CollectsHandles(HandleCursors):
    """Its collector takes the handles that would have expired, with all else."""

    def collect(self, account: str, as_of_ms: int) -> None:
        self.forget(account, as_of_ms)


@variation(touches=["CS-12.3.2-*"])
class UnavailableWhileBehind(Frontier):
    """Never claims that it will catch up."""

    editions = HANDLE_CURSORS

    def stale(self, after: str) -> Refusal:
        return self.unavailable()
