"""Typed current results, each with the Commit that last changed it (Client Sync §5.1)."""

from collections.abc import Iterable
from dataclasses import dataclass

import orjson

from stationcheck.jsondata import JsonObject, json_text
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.chains import stream_key


@dataclass
class Current:
    database: Database

    def set(self, commit: JsonObject, selector: JsonObject, value: object) -> None:
        result = self.result(commit, selector, value)
        key = (stream_key(commit["stream_ref"]), json_text(selector))
        row = (*key, commit["stream_position"], json_text(result))
        self.database.execute("REPLACE INTO current_results VALUES (?, ?, ?, ?)", row)

    def replace_all(self, ref: JsonObject, results: list[JsonObject]) -> None:
        """With those that the governing Station has signed."""
        stream = stream_key(ref)
        self.database.execute("DELETE FROM current_results WHERE stream = ?", (stream,))
        for result in results:
            position = result["revision"]["stream_position"]
            row = (stream, json_text(result["selector"]), position, json_text(result))
            self.database.execute("REPLACE INTO current_results VALUES (?, ?, ?, ?)", row)

    def result(self, commit: JsonObject, selector: JsonObject, value: object) -> JsonObject:
        return {
            "selector": selector,
            "source_stream_ref": commit["stream_ref"],
            "revision": {name: commit[name] for name in ("commit_id", "stream_position")},
            "value": value,
        }

    def value(self, stream: str, selector: JsonObject) -> JsonObject | None:
        query = "SELECT result FROM current_results WHERE stream = ? AND selector = ?"
        found = self.database.value(query, stream, json_text(selector))
        value: JsonObject | None = found and orjson.loads(found)["value"]
        return value

    def changed_since(self, view: View, position: int) -> list[JsonObject]:
        """State is shown whole, even if the Commit behind it lies under the reader's floor."""
        query = "SELECT result FROM current_results WHERE stream = ? AND position >= ?"
        rows = self.database.execute(f"{query} ORDER BY selector", (view.stream, position))
        return [orjson.loads(result) for (result,) in rows]

    def of(self, views: Iterable[View]) -> list[JsonObject]:
        return [result for view in views for result in self.changed_since(view, 0)]
