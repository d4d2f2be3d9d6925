"""A schema's regular expressions, which are those of ECMA-262."""

import re
from collections.abc import Iterator
from functools import cache

import jsonschema_rs

from stationcheck.jsondata import JsonPath, members
from stationcheck.spec.schema_file import Subschema

_TOKEN = re.compile(r"\\[pP]\{\w*(?:=\w*)?\}|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\\.|.", re.DOTALL)
_CLASS = re.compile(r"\\.|\[\^?((?:\\.|[^\]\\])*+)\]", re.DOTALL)
_SET = re.compile(r"\\[dDsSwWpP]")
_ESCAPE = re.compile(r"\\.", re.DOTALL)
_WORD = "[0-9A-Za-z_]"
_BRACKETS = {r"\<": r"\x3C", r"\>": r"\x3E"}
_BOUNDARIES = {
    r"\b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
}


def patterns_of(subschema: Subschema) -> Iterator[tuple[JsonPath, str]]:
    keywords = subschema.keywords
    if isinstance(keywords.get("pattern"), str):
        yield (*subschema.path, "pattern"), keywords["pattern"]
    for pattern in members(keywords.get("patternProperties")):
        yield (*subschema.path, "patternProperties", pattern), pattern


def for_library(pattern: str) -> str:
    """Left alone, it would take é for a word's letter, and `\\<` for the start of a word."""
    pattern = _ESCAPE.sub(lambda found: _BRACKETS.get(found[0], found[0]), pattern)
    return _CLASS.sub(lambda found: _BOUNDARIES.get(found[0], found[0]), pattern)


def as_written(message: str) -> str:
    """The library's, which quotes the pattern that it was given."""
    for escape, spelt_out in _BOUNDARIES.items():
        message = message.replace(spelt_out, escape)
    return message


@cache
def matcher(pattern: str) -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for({"pattern": for_library(pattern)})


is_regex = cache(jsonschema_rs.validator_for({"format": "regex"}, validate_formats=True).is_valid)


def flaw_of_pattern(pattern: str) -> str | None:
    if is_regex(pattern):
        return None
    cause = f'"{pattern}" is not a regular expression of ECMA-262'
    for first, last in _ranges(pattern):
        if _SET.match(first) or _SET.match(last) or (len(first + last) == 2 and first > last):
            return f"{cause}: {first}-{last} is no range. For a hyphen, write \\- or put it last"
    return cause


def _ranges(pattern: str) -> Iterator[tuple[str, str]]:
    for inner in _CLASS.findall(pattern):
        tokens, at = _TOKEN.findall(inner), 0
        while at + 2 < len(tokens):
            if is_range := tokens[at + 1] == "-":
                yield tokens[at], tokens[at + 2]
            at += 3 if is_range else 1
