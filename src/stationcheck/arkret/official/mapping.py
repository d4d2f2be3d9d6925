"""Our registry of the official vectors that bear on our chapters, and of what judges each case."""

from dataclasses import dataclass

from stationcheck.arkret.official.layouts import Entry
from stationcheck.engine.verdicts.official import Profile
from stationcheck.jsondata import JsonObject
from stationcheck.spec.bundle import Spec

NAME = "registry/official-vector-registry.json"


@dataclass(frozen=True)
class VectorMapping:
    rows: dict[str, JsonObject]
    """By the specification's name for the case or variant or, where that repeats, by CASE/NAME."""
    suite: str | None
    reason: str | None
    """Why no tester can reach those of its cases that have no row."""

    def row_of(self, entry: Entry) -> JsonObject:
        usual = {"reason": self.reason} if self.reason else {}
        return self.rows.get(f"{entry.of}/{entry.name}", self.rows.get(entry.name, usual))

    def gap(self, entry: Entry) -> str | None:
        """Why one that has no player cannot be judged by its mapping, nor has a reason."""
        row = self.row_of(entry)
        if entry.shape or "reason" in row:
            return None
        if not row:
            return f'stationcheck does not know "{entry.name}", and maps no case to it'
        if row.get("digest") != entry.digest:
            return f'"{entry.name}" has changed since our cases were mapped to it'
        return None


class Mappings:
    def __init__(self, spec: Spec) -> None:
        root = spec.own_document(NAME).value
        self.vectors = {row["id"]: _vector(row) for row in root["vectors"]}
        self.groups: dict[str, list[str]] = dict(root["clauses"])
        for name, vector in self.vectors.items():
            if vector.suite:
                self.groups[vector.suite] = [*self.groups.get(vector.suite, ()), name]
        self.profiles = [
            Profile(row["id"], tuple(row["vectors"]), row["outside"]) for row in root["profiles"]
        ]


def _vector(row: JsonObject) -> VectorMapping:
    cases = row.get("cases", ())
    rows = {name: case for case in cases for name in case.get("names") or [case["name"]]}
    return VectorMapping(rows, row.get("suite"), row.get("reason"))
