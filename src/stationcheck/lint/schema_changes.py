"""How one version of a schema differs from the next, and whom that breaks.

Senders break if the new one refuses what the old one took. Readers break if it takes what they were
never told to expect. The two are compared by their structure, and no value is tried.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import Any

from stationcheck.jsondata import JsonObject, JsonPath, elements, members, show_json
from stationcheck.spec.canonical_size import KEYWORD
from stationcheck.spec.keywords import ASSERTING
from stationcheck.spec.schema_file import DEFINITIONS, Subschema
from stationcheck.spec.schema_set import SchemaSet


class Side(Flag):
    SENDERS = auto()
    READERS = auto()
    BOTH = SENDERS | READERS


@dataclass(frozen=True)
class Change:
    schema: Subschema
    """The new one."""
    at: JsonPath
    what: str
    breaks: Side
    member: str | None = None
    is_addition: bool = False
    """As schemas usually grow. It breaks only a reader that refuses what it does not know."""


_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties", "minContains")
_UPPER = (*(name.replace("min", "max").replace("Min", "Max") for name in _LOWER), KEYWORD)
_CLOSING = ("additionalProperties", "unevaluatedProperties")
_BRANCHES = ("allOf", "anyOf", "oneOf", "prefixItems")
_NAMED = ("patternProperties", "dependentSchemas")
_INNER = (
    *(*_CLOSING, "items", "additionalItems", "unevaluatedItems", "contains", "propertyNames"),
    *("if", "then", "else", "not"),
)
_APART = {"$ref", "type", "enum", "const", "required", "properties"}
_FLIPPED = {Side.SENDERS: Side.READERS, Side.READERS: Side.SENDERS, Side.BOTH: Side.BOTH}


class Comparison:
    def __init__(self, old: SchemaSet, new: SchemaSet) -> None:
        self._old, self._new = old, new
        self._seen: set[tuple[Subschema, Subschema]] = set()

    def of_files(self, old: Subschema, new: Subschema) -> Iterator[Change]:
        yield from self._changes(old, new, None)
        for group in DEFINITIONS:
            kept = members(new.keywords.get(group))
            for name in members(old.keywords.get(group)):
                if name in kept:
                    yield from self._changes(old.child(group, name), new.child(group, name), None)
                else:
                    yield Change(new, (group,), f"the definition {name} is gone", Side.BOTH)

    def _changes(self, old: Subschema, new: Subschema, member: str | None) -> Iterator[Change]:
        """`member` is the nearest that holds it."""
        if (old, new) in self._seen or _meaning(old.value) == _meaning(new.value):
            return
        self._seen.add((old, new))
        if old.value is False or new.value is False:
            state = "forbidden" if new.value is False else "allowed"
            side = Side.SENDERS if new.value is False else Side.READERS
            yield Change(new, (), f"{member or 'this'} is now {state}", side, member)
            return
        was, now = old.keywords, new.keywords
        if was.get("$ref") != now.get("$ref"):
            yield from self._of_references(old, new, member)
            if ("$ref" in was) != ("$ref" in now) and (_is_a_ref(was) or _is_a_ref(now)):
                return
        for at, what, side, is_addition in (*_of_values(was, now), *_of_limits(was, now)):
            subject = f" of {member}" if member else ""
            yield Change(new, (at,), what.replace("{}", subject, 1), side, member, is_addition)
        yield from self._of_members(old, new)
        yield from self._of_parts(old, new, member)

    def _of_references(
        self, old: Subschema, new: Subschema, member: str | None
    ) -> Iterator[Change]:
        """To move a schema behind a reference changes nothing."""
        was, now = (each.keywords.get("$ref") for each in (old, new))
        before = self._old.follow(old) if was else old if _is_a_ref(new.keywords) else None
        after = self._new.follow(new) if now else new if _is_a_ref(old.keywords) else None
        inner = list(self._changes(before, after, member)) if before and after else None
        if inner is None or inner:
            side = Side.SENDERS if not was else Side.READERS if not now else Side.BOTH
            what = f"{member or 'this'} was {was or 'written out'}, and is {now or 'written out'}"
            yield Change(new, ("$ref",), what, _union(inner) if inner else side, member)

    def _of_members(self, old: Subschema, new: Subschema) -> Iterator[Change]:
        was, now = (members(each.keywords.get("properties")) for each in (old, new))
        gone, added = [n for n in was if n not in now], [n for n in now if n not in was]
        needed, due = (list(map(str, elements(e.keywords.get("required")))) for e in (old, new))
        is_closed = any(new.keywords.get(name) is False for name in _CLOSING)
        told = set()
        for name in gone:
            twins = [n for n in added if n not in told and _meaning(now[n]) == _meaning(was[name])]
            told |= {name, *twins[:1]}
            if twins:
                what, side = f"{name} is renamed to {twins[0]}", Side.BOTH
            else:
                what, side = f"{name} is removed", Side.BOTH if is_closed else Side.READERS
            yield Change(new, ("properties", *twins[:1]), what, side, name)
        for name in (name for name in due if name not in needed and name not in told):
            yield Change(
                new, ("required", due.index(name)), f"{name} is newly required", Side.SENDERS, name
            )
        for name in (name for name in needed if name not in due and name not in told):
            yield Change(new, ("required",), f"{name} is no longer required", Side.READERS, name)
        for name in (name for name in added if name not in told and name not in due and is_closed):
            what = f"{name} is new in a closed object"
            yield Change(new, ("properties", name), what, Side.READERS, is_addition=True)
        for name in (name for name in was if name in now):
            at = ("properties", name)
            yield from self._changes(old.child(*at), new.child(*at), name)

    def _of_parts(self, old: Subschema, new: Subschema, member: str | None) -> Iterator[Change]:
        was, now, subject = old.keywords, new.keywords, member or "the object"
        for keyword in _INNER:
            before, after = (each.get(keyword, keyword != "not") for each in (was, now))
            if keyword in _CLOSING and (before is False) != (after is False):
                what = f"{subject} is now {'closed' if after is False else 'open'}"
                side = Side.SENDERS if after is False else Side.READERS
                yield Change(new, (keyword,), what, side, member, is_addition=before is False)
            elif keyword in was and keyword in now:
                for each in self._changes(old.child(keyword), new.child(keyword), member):
                    sides = {"not": _FLIPPED[each.breaks], "if": Side.BOTH}
                    what = f"under {keyword}, {each.what}" if keyword in sides else each.what
                    yield replace(each, what=what, breaks=sides.get(keyword, each.breaks))
            elif _meaning(before) != _meaning(after):
                yield _came_or_went(new, (keyword,), keyword, member, came=keyword in now)
        for keyword in _NAMED:
            before, after = members(was.get(keyword)), members(now.get(keyword))
            for name in before | after:
                at = (keyword, name)
                if name in before and name in after:
                    yield from self._changes(old.child(*at), new.child(*at), member)
                else:
                    what = f"{name} in {keyword} is {'new' if name in after else 'gone'}"
                    yield Change(new, at, what, Side.BOTH, member)
        for keyword in (*_BRANCHES, "items"):
            yield from self._of_branches(old, new, keyword, member)

    def _of_branches(
        self, old: Subschema, new: Subschema, keyword: str, member: str | None
    ) -> Iterator[Change]:
        before, after = old.children(keyword), new.children(keyword)
        if bool(before) != bool(after):
            if keyword != "items":
                yield _came_or_went(new, (keyword,), keyword, member, came=bool(after))
            return
        if keyword.endswith("Of"):  # their order means nothing
            meanings = [[_meaning(each.value) for each in own] for own in (before, after)]
            before = [b for b, m in zip(before, meanings[0], strict=True) if m not in meanings[1]]
            after = [a for a, m in zip(after, meanings[1], strict=True) if m not in meanings[0]]
        for was, now in zip(before, after, strict=False):
            yield from self._changes(was, now, member)
        if len(before) != len(after):
            came, is_choice = len(after) > len(before), keyword in ("anyOf", "oneOf")
            at = after[-1].path[-2:] if came else (keyword,)
            change = _came_or_went(new, at, f"a branch of {keyword}", member, came=came)
            flipped = replace(change, breaks=_FLIPPED[change.breaks], is_addition=came)
            yield flipped if is_choice else change


_Plain = tuple[str, str, Side, bool]
"""A keyword, words with a place for the member, whom it breaks, and whether it only adds."""


def _of_values(was: JsonObject, now: JsonObject) -> Iterator[_Plain]:
    before, after = _types(was), _types(now)
    values, new_values = _values(was), _values(now)
    if before != after and (values is None or values != new_values):
        what = f"the type{{}} was {_either(was.get('type'))}, and is {_either(now.get('type'))}"
        yield "type", what, _side(lost=bool(before - after), gained=bool(after - before)), False
    if values != new_values and {*(values or ())} != {*(new_values or ())}:
        keyword = "const" if "const" in now else "enum"
        if values is None or new_values is None:
            state = (
                "no longer fixed" if new_values is None else f"now {', '.join(new_values)[:200]}"
            )
            side = _side(lost=values is None, gained=new_values is None)
            yield keyword, f"the values{{}} are {state}", side, False
            return
        lost = ", ".join(each for each in values if each not in new_values)[:200]
        gained = ", ".join(each for each in new_values if each not in values)[:200]
        parts = filter(None, (lost and f"lose {lost}", gained and f"gain {gained}"))
        side = _side(lost=bool(lost), gained=bool(gained))
        yield keyword, f"the values{{}} {' and '.join(parts)}", side, not lost


def _of_limits(was: JsonObject, now: JsonObject) -> Iterator[_Plain]:
    for keyword in sorted(ASSERTING - _APART - {*_INNER, *_BRANCHES, *_NAMED}):
        before, after = was.get(keyword), now.get(keyword)
        if before == after or (keyword == "uniqueItems" and not before and not after):
            continue
        side = Side.SENDERS if before is None else Side.READERS if after is None else Side.BOTH
        are_numbers = isinstance(before, int | float) and isinstance(after, int | float)
        if keyword in (*_LOWER, *_UPPER) and are_numbers:
            side = (
                Side.SENDERS
                if (now[keyword] > was[keyword]) == (keyword in _LOWER)
                else Side.READERS
            )
        elif keyword == "uniqueItems":
            side = Side.SENDERS if after else Side.READERS
        old, new = ("absent" if v is None else show_json(v)[:200] for v in (before, after))
        yield keyword, f"{keyword}{{}} was {old}, and is {new}", side, False


def _came_or_went(
    schema: Subschema, at: JsonPath, what: str, member: str | None, *, came: bool
) -> Change:
    words = f"{what}{f' of {member}' if member else ''} is {'new' if came else 'gone'}"
    return Change(schema, at, words, Side.SENDERS if came else Side.READERS, member)


def _union(changes: list[Change]) -> Side:
    sides = {each.breaks for each in changes}
    return sides.pop() if len(sides) == 1 else Side.BOTH


def _side(*, lost: bool, gained: bool) -> Side:
    return Side.BOTH if lost and gained else Side.SENDERS if lost else Side.READERS


def _types(keywords: JsonObject) -> set[str]:
    said = keywords.get("type", ["null", "boolean", "object", "array", "string", "number"])
    names = set(map(str, elements(said) or [said]))
    return names | {"integer"} if "number" in names else names


def _either(said: Any) -> str:
    return " or ".join(map(str, elements(said) or [said or "any"]))


def _values(keywords: JsonObject) -> list[str] | None:
    if "const" in keywords:
        return [show_json(keywords["const"])]
    return list(map(show_json, elements(keywords["enum"]))) if "enum" in keywords else None


def _is_a_ref(keywords: JsonObject) -> bool:
    return ASSERTING & keywords.keys() == {"$ref"}


def _meaning(schema: Any) -> Any:
    """Without its annotations, or an order that means nothing, so that two can be compared."""
    if isinstance(schema, list):
        return list(map(_meaning, schema))
    if not isinstance(schema, dict):
        return {} if schema is True else schema
    meaning = JsonObject()
    for keyword in ASSERTING & schema.keys():
        value = schema[keyword]
        if keyword in ("properties", *_NAMED):
            meaning[keyword] = {name: _meaning(own) for name, own in members(value).items()}
        elif keyword in ("required", "enum", "type"):
            meaning[keyword] = sorted(map(_as_text, value if isinstance(value, list) else [value]))
        elif keyword.endswith("Of") and isinstance(value, list):
            meaning[keyword] = sorted(map(_meaning, value), key=_as_text)
        else:
            is_inner = keyword in (*_INNER, *_BRANCHES)
            meaning[keyword] = _meaning(value) if is_inner else _as_text(value)
    return meaning


def _as_text(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str)
