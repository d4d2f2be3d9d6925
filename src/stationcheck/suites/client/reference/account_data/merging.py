"""Carries the changes of one JSON value over to another, member by member."""

from collections.abc import Iterator
from typing import Any

from stationcheck.jsondata import members, same_json

Path = tuple[str, ...]

ABSENT: Any = object()
"""Stands for a member, or a whole value, that is not there."""


def changes(before: Any, after: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each innermost member that differs, with what it is now."""
    if isinstance(after, dict) and (after or isinstance(before, dict)):
        had = members(before)
        for name in had | after:
            yield from changes(had.get(name, ABSENT), after.get(name, ABSENT), (*path, name))
    elif not same(before, after):
        yield path, after


def same(one: Any, other: Any) -> bool:
    return one is other if ABSENT in (one, other) else same_json(one, other)


def member_at(value: Any, path: Path) -> Any:
    """Or whatever stands in the place of an object on the way to it."""
    for name in path:
        if isinstance(value, dict):
            value = value.get(name, ABSENT)
    return value


def with_member(value: Any, path: Path, member: Any) -> Any:
    if not path:
        return value if member == {} and isinstance(value, dict) else member
    if member is ABSENT and not isinstance(value, dict):
        return value
    name, held = path[0], members(value)
    changed = held | {name: with_member(held.get(name, ABSENT), path[1:], member)}
    return {name: each for name, each in changed.items() if each is not ABSENT}
