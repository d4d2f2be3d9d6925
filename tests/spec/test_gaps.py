"""A reference that dangles in a checkout costs only the checks that need it."""

import pytest

from stationcheck.spec.bundle import Spec
from support.harness import write

GONE = {"$ref": "./gone.schema.json"}
OURS = "schemas/time.schema.json"


def schema_of(folder, keywords):
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    write(folder, "spec/v1/artifacts/schemas/theirs.schema.json", dialect | keywords)
    spec = Spec(folder)
    return spec, spec.schema_for("a thing", OURS, "schemas/theirs.schema.json")


@pytest.mark.parametrize(
    "keywords",
    [
        {"properties": {"a": GONE}},
        {"not": GONE},
        {"not": {"properties": {"a": GONE}}},
        {"oneOf": [GONE, {"required": ["a"]}]},
        {"oneOf": [GONE, {"required": ["a"]}], "anyOf": [{"type": "object"}]},
        {"if": GONE, "then": False},
        {"if": GONE, "else": False},
        {"allOf": [GONE], "unevaluatedProperties": False},
        {"properties": {"a": {"contains": GONE, "maxContains": 1}}},
        {"not": {"$ref": "#/$defs/b"}, "$defs": {"b": GONE}},
    ],
)
def test_what_a_whole_schema_could_accept_is_accepted_and_the_rest_is_judged(tmp_path, keywords):
    spec, schema = schema_of(tmp_path, keywords | {"required": ["needed"]})
    assert schema.violation({"needed": 1, "a": [1, 2]}) is None
    assert "needed" in str(schema.violation({"a": [1, 2]}))
    assert spec.unchecked == {"gone.schema.json"}


def test_a_gap_that_no_schema_in_use_needs_is_not_reported(tmp_path):
    spec, schema = schema_of(tmp_path, {"not": {"type": "string"}, "$defs": {"unused": GONE}})
    assert (spec.unchecked, bool(schema.violation(""))) == (set(), True)


def test_a_schema_that_the_checkout_lacks_is_ours_and_is_named(tmp_path):
    spec, _ = schema_of(tmp_path, {"type": "object"})
    schema = spec.schema_for("a time", f"{OURS}#/$defs/timestamp")
    assert (spec.fallbacks, bool(schema.violation("noon"))) == (["the schema of a time"], True)
