"""The drafts of JSON Schema that we know, and the keywords that each of them lacks."""

from functools import cache

import jsonschema_rs

DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"
DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"
DRAFT_7 = "http://json-schema.org/draft-07/schema"
DEFAULT_DRAFT = DRAFT_2020
DRAFTS = {
    DRAFT_2020: jsonschema_rs.Draft202012,
    DRAFT_2019: jsonschema_rs.Draft201909,
    DRAFT_7: jsonschema_rs.Draft7,
}
BUILT_IN = tuple(draft.removesuffix("schema") for draft in DRAFTS)
"""How the URIs of the metaschemas start. The library holds those."""

_ONLY_2020 = ("prefixItems", "$dynamicRef", "$dynamicAnchor")
NOT_IN_DRAFT = {
    DRAFT_2020: {"additionalItems", "dependencies", "$recursiveRef", "$recursiveAnchor"},
    DRAFT_2019: {"dependencies", *_ONLY_2020},
    DRAFT_7: {
        *_ONLY_2020,
        *("$anchor", "$recursiveRef", "$recursiveAnchor", "dependentRequired", "dependentSchemas"),
        *("unevaluatedItems", "unevaluatedProperties", "minContains", "maxContains"),
    },
}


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
