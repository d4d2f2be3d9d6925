"""Canonical JSON: RFC 8785, narrowed by Arkret. A receiver refuses, and never repairs."""

import re
import unicodedata
from decimal import Decimal
from itertools import filterfalse
from typing import Any

import rfc8785

from stationcheck.arkret.protocol.encoding import digest
from stationcheck.jsondata import json_bytes, parse_json

MAX_DEPTH = 64
MAX_INTEGER = 2**53 - 1

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
_FORBIDDEN_CHARACTER = re.compile("[\ud800-\udfff\ufeff]")


class NotCanonical(ValueError):
    """JSON that Arkret does not allow."""


def jcs(value: Any) -> bytes:
    """Plain RFC 8785."""
    return rfc8785.dumps(value)


def encode(value: Any) -> bytes:
    # With no fractions, RFC 8785 differs from sorted compact JSON only in how it orders keys
    # beyond U+FFFF. That is many times faster, and both ends sign all the time.
    astral_keys = _check(value, depth=1)
    return jcs(value) if astral_keys else json_bytes(value)


def digest_of(value: object) -> str:
    return digest(encode(value))


def decode(data: bytes) -> Any:
    """Parses JSON in any layout, provided that it has a canonical form."""
    try:
        value = parse_json(data)
    except ValueError as error:
        raise NotCanonical(f"not strict JSON: {error}") from None
    _check(value, depth=1)
    # The parser reads -0 as 0, so only the bytes can tell.
    if b"-0" in data and b"-0" in _STRING.sub(b"", data):
        raise NotCanonical("-0 is not allowed")
    return value


def _check(value: Any, depth: int) -> bool:
    """Returns whether any key, at any depth, has a character beyond U+FFFF."""
    astral_keys = False
    if isinstance(value, dict | list | tuple):
        if depth > MAX_DEPTH:
            raise NotCanonical(f"nested more than {MAX_DEPTH} levels deep")
        if isinstance(value, dict):
            for key in filterfalse(str.isascii, value):
                _check(key, depth)
                astral_keys |= max(key) > "\uffff"
        for child in value.values() if isinstance(value, dict) else value:
            if not (isinstance(child, str) and child.isascii()):
                astral_keys |= _check(child, depth + 1)
    elif isinstance(value, str):
        if _FORBIDDEN_CHARACTER.search(value):
            raise NotCanonical("a string holds U+FEFF or a lone surrogate")
        if not unicodedata.is_normalized("NFC", value):
            raise NotCanonical("a string is not in NFC")
    elif isinstance(value, float | Decimal):
        raise NotCanonical("a number has a fraction or an exponent")
    elif isinstance(value, int):
        if abs(value) > MAX_INTEGER:
            raise NotCanonical("an integer is beyond 2^53 - 1")
    elif value is not None:  # the encoder would turn a date or a dataclass into something else
        raise NotCanonical(f"a {type(value).__name__} is not JSON")
    return astral_keys
