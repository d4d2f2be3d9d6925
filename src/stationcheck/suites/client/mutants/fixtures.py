"""Faults that only the cases of a checkout's fixtures catch."""

from collections.abc import Sequence

from stationcheck.arkret.official.ids import CLIENT_STREAM
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.client.reference.realms.windows import Windows


@mutant(breaks=CLIENT_STREAM, also=["AD-5.5-8", "CS-5.0-2"])
class TailMovesOnce(Windows):
    """Takes a stream's first window and one delta, and then no more rows of it."""

    def apply(self, window: JsonObject, rows: Sequence[JsonObject]) -> bool:
        taken = vars(self).setdefault(show_json(window["stream_ref"]), [])
        taken += [window] if rows else []
        return len(taken) > 2 or super().apply(window, rows)
