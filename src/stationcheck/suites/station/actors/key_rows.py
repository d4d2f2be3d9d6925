"""Gives a case its registry row, or makes a case for each row that fits."""

from dataclasses import dataclass

from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.engine.authoring.scenario import BadParameters, Scenario
from stationcheck.engine.authoring.vectors import Expansion, require_members
from stationcheck.errors import did_you_mean
from stationcheck.jsondata import JsonObject
from stationcheck.spec.bundle import Spec
from stationcheck.suites.station.actors.keys import (
    NO_ORDINARY_ROW,
    ORDINARY_STAND_IN,
    is_creatable,
    ordinary_row,
    unfillable,
)


@dataclass(frozen=True)
class RowExpander:
    spec: Spec
    rows: list[KeyRow]

    def __call__(self, scenario: Scenario, members: JsonObject) -> list[Expansion]:
        if not scenario.takes("row"):
            return [Expansion()]
        choice: JsonObject = {
            name: members.pop(name) for name in ("row", "each_row") if name in members
        }
        require_members(self.spec, "rows", choice)
        if len(choice) > 1:
            raise BadParameters(("row",), "give row or each_row, not both")
        if "each_row" in choice:
            fitting = [row for row in self.rows if _fits(row, choice["each_row"])]
            return [_expansion(row, label=row.pattern) for row in fitting]
        if "row" in choice:
            return [_expansion(self._named(choice["row"]))]
        if row := ordinary_row(self.rows):
            return [_expansion(row)]
        return [Expansion("", {"row": ORDINARY_STAND_IN}, NO_ORDINARY_ROW)]

    def _named(self, pattern: str) -> KeyRow:
        rows = {row.pattern: row for row in self.rows}
        if pattern not in rows:
            cause = f'the key registry has no active row "{pattern}".{did_you_mean(pattern, rows)}'
            raise BadParameters(("row",), cause)
        return rows[pattern]


def _fits(row: KeyRow, wanted: JsonObject) -> bool:
    has = {
        "storage": {row.storage},
        "writer_authorities": row.writers,
        "holder_self_operations": row.verbs,
        "lacks_operation": set(Verb) - row.verbs,
        "deletion_mode": {row.deletion_mode},
        "creatable": {is_creatable(row)},
        "source_gated": {row.source_gated},
    }
    return all(value in has[name] for name, value in wanted.items())


def _expansion(row: KeyRow, label: str = "") -> Expansion:
    unknown = ", ".join(f"<{name}>" for name in unfillable(row))
    obstacle = f"stationcheck does not know how to fill {unknown} in {row.pattern}"
    return Expansion(label, {"row": row}, obstacle if unknown else None)
