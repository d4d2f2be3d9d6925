"""JSON Schema's keywords: which of them assert, and which only seem to."""

import difflib
from collections.abc import Iterable, Iterator
from functools import cache

from stationcheck.jsondata import JsonPath
from stationcheck.spec.canonical_size import KEYWORD
from stationcheck.spec.drafts import (
    DRAFT_4,
    NOT_IN_DRAFT,
    REF_STANDS_ALONE,
    known_formats,
    short_name,
)
from stationcheck.spec.schema_file import BY_NAME, DEFINITIONS, DIRECT, SchemaFile, Subschema

ASSERTING = frozenset(
    (
        *(*BY_NAME, *DIRECT, KEYWORD, "$ref", "$dynamicRef", "$recursiveRef"),
        *("type", "enum", "const", "format", "pattern", "required", "dependentRequired"),
        *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
        *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
        *("minContains", "maxContains", "minProperties", "maxProperties"),
    )
)
KEYWORDS = ASSERTING | {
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
_BY_LOWER_CASE = {keyword.lower(): keyword for keyword in KEYWORDS} | _OF_OTHER_LANGUAGES
_ALIKE = 0.8


def idle_keywords(subschemas: Iterable[Subschema]) -> Iterator[tuple[JsonPath, str]]:
    """Those that are misspelt, or that the draft passes over: the place of each, and a message."""
    for subschema in subschemas:
        draft, keywords = subschema.draft, subschema.keywords
        for name in keywords:
            at = (*subschema.path, name)
            if name in NOT_IN_DRAFT.get(draft, ()):
                yield at, f"{name} is no keyword of {short_name(draft)}"
            elif draft in REF_STANDS_ALONE and _is_beside_a_ref(name, subschema):
                cause = f"{short_name(draft)} passes over {name} beside $ref"
                yield at, f"{cause}. Put both into an allOf"
            elif name == "id" and draft == DRAFT_4:
                continue
            elif name not in KEYWORDS and (meant := _meant(name)):
                yield at, f'"{name}" is no keyword, and asserts nothing. Did you mean {meant}?'


def reads_otherwise(file: SchemaFile, draft: str) -> bool:
    """Whether it would assert other things in that draft than in its own."""
    in_one_only = (NOT_IN_DRAFT[draft] ^ NOT_IN_DRAFT[file.root.draft]) & ASSERTING
    differ_on_ref = (draft in REF_STANDS_ALONE) != (file.root.draft in REF_STANDS_ALONE)
    if (draft == DRAFT_4) != (file.root.draft == DRAFT_4):  # there they are booleans
        in_one_only |= {"exclusiveMinimum", "exclusiveMaximum"}
    return any(
        name in in_one_only or (differ_on_ref and _is_beside_a_ref(name, subschema))
        for subschema in file.subschemas.values()
        for name in subschema.keywords
    )


def unknown_formats(subschemas: Iterable[Subschema]) -> Iterator[tuple[Subschema, str]]:
    for subschema in subschemas:
        name = subschema.keywords.get("format")
        if isinstance(name, str) and name not in known_formats(subschema.draft):
            yield subschema, name


def _is_beside_a_ref(name: str, subschema: Subschema) -> bool:
    return "$ref" in subschema.keywords and name in ASSERTING and name != "$ref"


@cache
def _meant(name: str) -> str | None:
    word = name.lower()
    if word.startswith("x-"):
        return KEYWORD if difflib.get_close_matches(word, [KEYWORD], cutoff=0.9) else None
    close = difflib.get_close_matches(word, _BY_LOWER_CASE, n=1, cutoff=_ALIKE)
    close += [known for known in _BY_LOWER_CASE if sorted(known) == sorted(word)]
    return _BY_LOWER_CASE[close[0]] if close else None
