"""JSON Schema's keywords: which of them assert, and which one a misspelt name stands for."""

import difflib
from collections.abc import Iterator
from functools import cache

from stationcheck.jsondata import JsonPath
from stationcheck.spec.canonical_size import KEYWORD
from stationcheck.spec.schema_file import BY_NAME, DEFINITIONS, DIRECT, SchemaFile

ASSERTING = frozenset(
    (
        *(*BY_NAME, *DIRECT, KEYWORD, "$ref", "$dynamicRef", "$recursiveRef"),
        *("type", "enum", "const", "format", "pattern", "required", "dependentRequired"),
        *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
        *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
        *("minContains", "maxContains", "minProperties", "maxProperties"),
    )
)
_KEYWORDS = ASSERTING | {
    *(*DEFINITIONS, "$schema", "$id", "$anchor", "$comment", "$vocabulary"),
    *("$dynamicAnchor", "$recursiveAnchor", "contentEncoding", "contentMediaType"),
    *("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"),
}
_OF_OTHER_LANGUAGES = {
    "min": "minimum",
    "max": "maximum",
    "regex": "pattern",
    "mandatory": "required",
    "nullable": 'a type that lists "null"',
}
_BY_LOWER_CASE = {keyword.lower(): keyword for keyword in _KEYWORDS} | _OF_OTHER_LANGUAGES
_ALIKE = 0.8


def misspellings(file: SchemaFile) -> Iterator[tuple[JsonPath, str]]:
    """The place of each, and a message."""
    for path, subschema in file.subschemas.items():
        for name in subschema.keywords:
            if name not in _KEYWORDS and (meant := _meant(name)):
                yield (
                    (*path, name),
                    f'"{name}" is no keyword, and asserts nothing. Did you mean {meant}?',
                )


@cache
def _meant(name: str) -> str | None:
    word = name.lower()
    if word.startswith("x-"):
        return KEYWORD if difflib.get_close_matches(word, [KEYWORD], cutoff=0.9) else None
    close = difflib.get_close_matches(word, _BY_LOWER_CASE, n=1, cutoff=_ALIKE)
    close += [known for known in _BY_LOWER_CASE if sorted(known) == sorted(word)]
    return _BY_LOWER_CASE[close[0]] if close else None
