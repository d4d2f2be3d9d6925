"""How often each rule of a schema was broken. One reply may break several, and each is a cause."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from stationcheck.spec.violations import Violation

MOST_KINDS = 200
"""A server can invent endless members."""

_ABOUT_A_MEMBER = ("additionalProperties", "unevaluatedProperties")


@dataclass(frozen=True)
class SchemaCount:
    schema_path: str
    message: str
    count: int = 1


def count_of(violation: Violation, schema: str) -> SchemaCount:
    member = f'"{violation.path[-1]}": ' if violation.keyword in _ABOUT_A_MEMBER else ""
    return SchemaCount(violation.schema_path or schema, member + violation.message)


def summed(counts: Iterable[SchemaCount]) -> tuple[SchemaCount, ...]:
    """The commonest first."""
    totals: dict[SchemaCount, int] = {}
    for each in counts:
        kind = replace(each, count=0)
        totals[kind] = totals.get(kind, 0) + each.count
    in_order = sorted(totals, key=lambda kind: (-totals[kind], kind.schema_path, kind.message))
    return tuple(replace(kind, count=totals[kind]) for kind in in_order[:MOST_KINDS])
