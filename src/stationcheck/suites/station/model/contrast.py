"""Shows where two large values part, which a report's cut of the exchange might hide."""

from dataclasses import replace
from itertools import takewhile
from operator import eq
from typing import Any

from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Observation
from stationcheck.jsondata import JsonPath, pointer, same_json, show_json

ABSENT = object()

_SHOWN_CHARACTERS = 60
_MOST_MARKED_WHOLE = 600


def contrasting(broken: Expectation, due: Any, found: Any, at: JsonPath = ()) -> Expectation:
    path, due, found = first_difference(due, found, at)
    place, start = f"at {pointer(path)}" if path else "as a whole", 0
    if isinstance(due, str) and isinstance(found, str):
        alike = sum(takewhile(bool, map(eq, due, found)))
        start = max(alike - _SHOWN_CHARACTERS // 2, 0)
    both = (_observed(f"due {place}", due, start), _observed(f"found {place}", found, start))
    if len(both[1].value) > _MOST_MARKED_WHOLE:
        return broken.after(both[0])
    return replace(broken, evidence=(*broken.evidence, *both), offending="", whole=None)


def first_difference(due: Any, found: Any, path: JsonPath = ()) -> tuple[JsonPath, Any, Any]:
    pairs: list[tuple[str | int, Any, Any]] = []
    if isinstance(due, dict) and isinstance(found, dict):
        pairs = [(name, due.get(name, ABSENT), found.get(name, ABSENT)) for name in due | found]
    elif isinstance(due, list) and isinstance(found, list):
        padded = zip([*due, ABSENT], [*found, ABSENT], strict=False)
        pairs = [(index, ours, theirs) for index, (ours, theirs) in enumerate(padded)]
    for name, ours, theirs in pairs:
        if not same_json(ours, theirs):
            return first_difference(ours, theirs, (*path, name))
    return path, due, found


def _observed(name: str, value: Any, start: int) -> Observation:
    if isinstance(value, str) and len(value) > 2 * _SHOWN_CHARACTERS:
        name += f", {len(value):,} characters, from number {start + 1:,} on"
        value = value[start : start + _SHOWN_CHARACTERS]
    return Observation(name, "nothing" if value is ABSENT else show_json(value))
