"""Faults that `scenarios/stream/lag.py` must catch."""

from stationcheck.engine.authoring.faults import mutant
from stationcheck.suites.client.reference.failures import Refused
from stationcheck.suites.client.reference.stream.subscriber import Subscriber


@mutant(breaks="CS-12.3.2-1", also=["CS-12.3.2-5"])
class StaleMeansExpired(Subscriber):
    """Handles revision_stale like a dead cursor."""

    def on_refusal(self, refusal: Refused) -> None:
        if refusal.code == "revision_stale":
            refusal.code = "cursor_expired"
        super().on_refusal(refusal)


@mutant(breaks="CS-12.3.2-4")
class FollowsAnyContinuation(Subscriber):
    """Saves whatever continuation revision_stale names."""

    def on_refusal(self, refusal: Refused) -> None:
        if refusal.code == "revision_stale":
            self.save_cursor(refusal.details["continuation_cursor"])
        super().on_refusal(refusal)


@mutant(breaks="CS-12.3.2-4")
class AnyConflictContinues(Subscriber):
    """Checks the continuation of revision_stale, and follows that of any other refusal."""

    def on_refusal(self, refusal: Refused) -> None:
        if refusal.code != "revision_stale" and "continuation_cursor" in refusal.details:
            self.save_cursor(refusal.details["continuation_cursor"])
        super().on_refusal(refusal)


@mutant(breaks="CS-12.3.2-5")
class GivesUpOnStaleCursor(Subscriber):
    """Starts over once the Station has been behind five times in a row."""

    _lags = 0

    def on_refusal(self, refusal: Refused) -> None:
        self._lags = self._lags + 1 if refusal.code == "revision_stale" else 0
        if self._lags == 5:
            self.discard_cursor()
        super().on_refusal(refusal)
