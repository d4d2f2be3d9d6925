"""Shortens a JSON value around one place in it, and leaves a gap wherever something was.

No string is ever cut in two, so none of a credential can slip past the redaction that follows.
"""

import json
import re
from typing import Any

from stationcheck.jsondata import pointer

MOST_CHARACTERS = 3200
"""Redaction may lengthen it a little, and it must stay within what a report shows."""

_GAP = re.compile(r"\.\.\. \((\d{1,12}) (item|member|character)s? cut\)")
_SHARE_OF_THE_PLACE = 0.6
_ROOM_FOR_A_GAP = 30


def gap(count: int, noun: str) -> str:
    return f"... ({count} {noun}{'' if count == 1 else 's'} cut)"


def size_of_gap(value: object, noun: str | None = None) -> int | None:
    """For a string that stands where so many items, members or characters were."""
    found = _GAP.fullmatch(value) if isinstance(value, str) else None
    return int(found[1]) if found and noun in (None, found[2]) else None


def around(value: Any, place: str) -> str:
    """`place` is a JSON pointer. It may name a member that is missing."""
    return _text(_toward(value, place, MOST_CHARACTERS))


def _toward(value: Any, place: str, room: float) -> Any:
    if _size(value) <= room:
        return value
    if isinstance(value, str):
        return gap(len(value), "character")
    if not isinstance(value, dict | list):
        return value
    parts: dict[Any, Any] = value if isinstance(value, dict) else dict(enumerate(value))
    step = "/" + place.split("/")[1] if place else ""
    chosen = next((name for name in parts if pointer((name,)) == step), None)
    kept: dict[Any, Any] = {}
    if chosen is not None:
        is_the_last = place == step
        own_room = room * (_SHARE_OF_THE_PLACE if is_the_last else 0.9)
        kept[chosen] = _toward(parts[chosen], place.removeprefix(step), own_room)
    room -= _size(kept) + 2 * _ROOM_FOR_A_GAP
    for name in _by_relevance(parts, chosen, is_list=isinstance(value, list)):
        member = _toward(parts[name], "", min(room / 2, 400) if kept or len(parts) > 1 else room)
        if (cost := _size({name: member})) > room:
            break
        kept[name], room = member, room - cost
    return _with_gaps(parts, kept) if isinstance(value, dict) else _items(len(parts), kept)


def _by_relevance(parts: dict[Any, Any], chosen: object, *, is_list: bool) -> list[Any]:
    """In a list the neighbours, and in an object the plain members, which name it."""
    others = [name for name in parts if name != chosen]
    if is_list:
        middle = chosen if isinstance(chosen, int) else 0
        return sorted(others, key=lambda index: abs(index - middle))
    return sorted(others, key=lambda name: isinstance(parts[name], dict | list))


def _with_gaps(parts: dict[Any, Any], kept: dict[Any, Any]) -> dict[Any, Any]:
    lost = len(parts) - len(kept)
    shown = {name: kept[name] for name in parts if name in kept}
    return shown | ({gap(lost, "member"): None} if lost else {})


def _items(length: int, kept: dict[int, Any]) -> list[Any]:
    items, next_index = [], 0
    for index in (*sorted(kept), length):
        items += [gap(index - next_index, "item")] if index > next_index else []
        items += [kept[index]] if index < length else []
        next_index = index + 1
    return items


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def _size(value: Any) -> int:
    return len(_text(value))
