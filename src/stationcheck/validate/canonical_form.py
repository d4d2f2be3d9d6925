"""--canonical: what keeps a document from being in Arkret's canonical form, and where."""

from collections.abc import Iterable
from itertools import takewhile
from operator import eq
from typing import Any

from stationcheck.arkret.protocol.canonical import MAX_DEPTH, NotCanonical, encode
from stationcheck.jsondata import JsonPath, elements


def flaw_of_value(value: Any, path: JsonPath = ()) -> tuple[JsonPath, str] | None:
    """The first value that has no canonical form at all."""
    if len(path) == MAX_DEPTH and isinstance(value, dict | list):
        return path, f"nested more than {MAX_DEPTH} levels deep"
    inner: Iterable[tuple[str | int, Any]] = (
        value.items() if isinstance(value, dict) else enumerate(elements(value))
    )
    for name, member in inner:
        if cause := _refusal(name):
            return (*path, name), cause
        if flaw := flaw_of_value(member, (*path, name)):
            return flaw
    cause = None if isinstance(value, dict | list) else _refusal(value)
    return (path, cause) if cause else None


def _refusal(value: Any) -> str | None:
    try:
        encode(value)
    except NotCanonical as error:
        return str(error)
    return None


def canonical_bytes(value: Any) -> bytes | None:
    try:
        return encode(value)
    except NotCanonical:
        return None


def first_difference(text: str, canonical: str) -> tuple[int, str]:
    """Its offset in `text`, and what is wrong there."""
    offset = sum(takewhile(bool, map(eq, text, canonical)))
    if text[offset : offset + 1].isspace():
        return offset, "canonical JSON has no white space"
    if text.startswith("-0", offset):
        return offset, "-0 is not allowed"
    due = canonical[offset : offset + 24]
    cause = (
        "has no such escape" if "\\" in text[max(offset - 5, 0) : offset + 1] else "sorts members"
    )
    return offset, f"canonical JSON {cause}, and would go on with: {due}"
