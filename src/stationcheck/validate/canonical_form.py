"""--canonical: what keeps a document from being in Arkret's canonical form, and where."""

import re
from collections.abc import Iterable
from itertools import takewhile
from operator import eq
from typing import Any
from unicodedata import is_normalized

import orjson

from stationcheck.arkret.protocol.canonical import MAX_DEPTH, NotCanonical, encode
from stationcheck.jsondata import JsonPath, elements

_RARE = re.compile(rb"[\xf0-\xf4]|\xef\xbb\xbf")  # beyond U+FFFF keys sort otherwise; U+FEFF
_ALL_BUT_OPENINGS = bytes(set(range(256)) - set(b"[{"))
_TOO_DEEP = b"\n" + b"  " * MAX_DEPTH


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


def is_canonical(value: Any, data: bytes) -> bool:
    """Whether `data`, from which `value` was parsed, is its canonical form and line ends."""
    data = data.rstrip(b"\r\n")
    return _is_plainly_canonical(value, data) or canonical_bytes(value) == data


def _is_plainly_canonical(value: Any, data: bytes) -> bool:
    """Without a walk through the value. orjson refuses a Decimal, as any fraction is here."""
    try:
        if orjson.dumps(value, option=orjson.OPT_SORT_KEYS | orjson.OPT_STRICT_INTEGER) != data:
            return False
    except TypeError:
        return False
    if not data.isascii() and (_RARE.search(data) or not is_normalized("NFC", data.decode())):
        return False
    is_small = len(data.translate(None, _ALL_BUT_OPENINGS)) <= MAX_DEPTH
    return is_small or _TOO_DEEP not in orjson.dumps(value, option=orjson.OPT_INDENT_2)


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
