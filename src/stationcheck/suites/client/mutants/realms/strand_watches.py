"""Faults that `scenarios/realms/strand_watches.py` must catch."""

from collections.abc import Iterator, Mapping
from typing import Any

from stationcheck.arkret.other_chapters import READ_STRAND_WATCH, Route
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import ClientError
from stationcheck.suites.client.reference.wire import Wire


@mutant(breaks="CS-5.0-3")
class FailedWatchStopsSidecars(Wire):
    """Once the read of a Strand's watch has failed, passes over that Realm's Sidecars."""

    _stopped: frozenset[str] = frozenset()

    def call_route(self, route: Route, about: str = "", **more: Any) -> JsonObject:
        try:
            return super().call_route(route, about, **more)
        except ClientError:
            if route == READ_STRAND_WATCH:
                self._stopped |= {more["body"]["realm_id"]}
            raise

    def frames(self, query: Mapping[str, str]) -> Iterator[JsonObject]:
        for frame in super().frames(query):
            for realm_id in self._stopped & frame.get("realms", {}).keys():
                bucket = frame["realms"][realm_id]
                rows = bucket.get("committed_events", ())
                bucket["streams"] = list(filter(_is_ordinary, bucket.get("streams", ())))
                bucket["committed_events"] = [row for row in rows if _is_ordinary(row["commit"])]
                if current := bucket.get("current"):
                    current["stream_heads"] = list(filter(_is_ordinary, current["stream_heads"]))
                    current["entries"] = list(filter(_is_ordinary, current["entries"]))
            yield frame


def _is_ordinary(part: JsonObject) -> bool:
    return bool((part.get("stream_ref") or part["source_stream_ref"])["kind"] != "sidecar")
