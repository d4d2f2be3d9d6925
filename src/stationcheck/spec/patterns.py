"""A schema's regular expressions, which are those of ECMA-262."""

from collections.abc import Iterator
from functools import cache

import jsonschema_rs

from stationcheck.jsondata import JsonPath, members
from stationcheck.spec.schema_file import Subschema


def patterns_of(subschema: Subschema) -> Iterator[tuple[JsonPath, str]]:
    keywords = subschema.keywords
    if isinstance(keywords.get("pattern"), str):
        yield (*subschema.path, "pattern"), keywords["pattern"]
    for pattern in members(keywords.get("patternProperties")):
        yield (*subschema.path, "patternProperties", pattern), pattern


@cache
def matcher(pattern: str) -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for({"pattern": pattern})


is_regex = cache(jsonschema_rs.validator_for({"format": "regex"}, validate_formats=True).is_valid)
