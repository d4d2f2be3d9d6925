"""The drafts of JSON Schema that we know, and the keywords that each of them lacks."""

from functools import cache

import jsonschema_rs

DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"
DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"
DRAFT_7 = "http://json-schema.org/draft-07/schema"
DRAFT_6 = "http://json-schema.org/draft-06/schema"
DRAFT_4 = "http://json-schema.org/draft-04/schema"
DEFAULT_DRAFT = DRAFT_2020
DRAFTS = {
    DRAFT_2020: jsonschema_rs.Draft202012,
    DRAFT_2019: jsonschema_rs.Draft201909,
    DRAFT_7: jsonschema_rs.Draft7,
    DRAFT_6: jsonschema_rs.Draft6,
    DRAFT_4: jsonschema_rs.Draft4,
}
REF_STANDS_ALONE = (DRAFT_7, DRAFT_6, DRAFT_4)
"""These pass over all that stands beside `$ref`."""
BUILT_IN = tuple(draft.removesuffix("schema") for draft in DRAFTS)
"""How the URIs of the metaschemas start. The library holds those."""

_ONLY_2020 = ("prefixItems", "$dynamicRef", "$dynamicAnchor")
_NOT_IN_7 = {
    *_ONLY_2020,
    *("$anchor", "$recursiveRef", "$recursiveAnchor", "dependentRequired", "dependentSchemas"),
    *("unevaluatedItems", "unevaluatedProperties", "minContains", "maxContains"),
}
_NOT_IN_6 = {*_NOT_IN_7, "if", "then", "else"}
NOT_IN_DRAFT = {
    DRAFT_2020: {"additionalItems", "dependencies", "$recursiveRef", "$recursiveAnchor"},
    DRAFT_2019: {"dependencies", *_ONLY_2020},
    DRAFT_7: _NOT_IN_7,
    DRAFT_6: _NOT_IN_6,
    DRAFT_4: {*_NOT_IN_6, "const", "contains", "propertyNames"},
}
_BY_PLACE = {draft.partition(":")[2]: draft for draft in DRAFTS}
_BY_PLACE["//json-schema.org/schema"] = DEFAULT_DRAFT  # it stands for the latest


def as_published(uri: str) -> str:
    """People write a metaschema's URI with either scheme."""
    scheme, _, place = uri.partition(":")
    return _BY_PLACE.get(place, uri) if scheme in ("http", "https") else uri


def draft_of(schema: dict[str, object], inherited: str) -> str:
    """Its `$schema`, less the `#`."""
    declared = schema.get("$schema")
    return as_published(declared.removesuffix("#")) if isinstance(declared, str) else inherited


def id_keyword(schema: dict[str, object], draft: str) -> str:
    """Many a file of draft 4 has taken up the later spelling, and refers to what it names."""
    return "id" if draft == DRAFT_4 and isinstance(schema.get("id"), str) else "$id"


def short_name(draft: str) -> str:
    return draft.split("/")[-2]


@cache
def known_formats(draft: str) -> list[str]:
    return jsonschema_rs.known_formats(DRAFTS.get(draft, DRAFTS[DEFAULT_DRAFT]))


@cache
def metaschema(draft: str) -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for(
        {"$schema": draft, "$ref": draft}, offline=True, validate_formats=False, mask="the value"
    )
