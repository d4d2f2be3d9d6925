"""lint --partial, and cases whose schema has a gap."""

import json

import pytest

from stationcheck.lint.linting import lint
from support.harness import write
from support.spec_checkout import ARTIFACTS, COMMON, FIXTURE, NOTE, PROSE, checkout


def rules(folder, **options):
    return [(f.rule, f.severity) for f in lint(folder, partial=True, **options).findings]


def test_what_is_absent_is_one_note(cli, tmp_path):
    checkout(tmp_path, (COMMON, None, None), (PROSE, None, None))
    assert rules(tmp_path) == [("partial", "note")]
    assert (cli("lint", ".", "--partial", "--strict").code, cli("lint", ".").code) == (0, 1)


@pytest.mark.parametrize("slip", ["comon.schema.json#/$defs/time", "common.schema.json#/$defs/tim"])
def test_a_slip_of_the_pen_is_not_taken_for_a_cut(tmp_path, slip):
    checkout(tmp_path, (NOTE, "common.schema.json#/$defs/time", slip))
    assert rules(tmp_path) == [("schema-ref", "warning")]


def test_a_place_within_a_definition_that_is_there_was_not_cut(tmp_path):
    checkout(tmp_path, (NOTE, "$defs/timestamp", "$defs/timestamp/properties/day"))
    assert rules(tmp_path) == [("schema-ref", "error")]


GAP = {"$ref": "./absent.schema.json"}
GOOD, BAD = {"id": "a", "n": 1}, {"id": "a", "n": -1}


@pytest.mark.parametrize(
    ("schema", "cases", "is_blamed"),
    [
        # The valid case shows that the absent schema takes this id, so nothing refuses the other.
        ({"properties": {"id": GAP}}, [(GOOD, True), (BAD, False)], True),
        ({"properties": {"id": GAP}}, [(GOOD, True), (BAD | {"id": "b"}, False)], False),
        ({"properties": {"id": GAP}}, [(BAD, False)], False),
        ({"properties": {"other": GAP}}, [(BAD, False)], True),
        ({"properties": {"id": GAP, "n": {"minimum": 0}}}, [(GOOD, True), (BAD, False)], False),
        ({"properties": {"id": GAP, "n": {"minimum": 0}}}, [(BAD, True)], True),
        ({"not": GAP}, [(GOOD, True), (BAD, False)], False),
        ({"oneOf": [GAP, {"type": "object"}]}, [(GOOD, True)], False),
        ({**GAP, "unevaluatedProperties": False}, [(GOOD, True)], False),
    ],
)
def test_a_case_is_judged_where_the_gap_cannot_matter(tmp_path, schema, cases, is_blamed):
    listed = [
        {"name": f"c{n}", "schema_ref": "schemas/s.json", "instance": value, "expect_valid": valid}
        for n, (value, valid) in enumerate(cases)
    ]
    write(tmp_path, f"{ARTIFACTS}schemas/s.json", json.dumps(schema))
    write(tmp_path, FIXTURE, json.dumps({"schema_validation_cases": listed[::-1]}))
    assert rules(tmp_path) == [*[("fixture-case", "error")] * is_blamed, ("partial", "note")]
