"""lint --against: whom a changed schema breaks."""

import pytest

from stationcheck.lint.linting import lint
from support.harness import write

TEXT, NUMBER, CLOSED = {"type": "string"}, {"type": "integer"}, {"additionalProperties": False}
BOTH = "senders and readers"


def having(**properties):
    return {"properties": properties}


def changes(folder, old, new):
    for name, schema in (("old", old), ("new", new)):
        write(folder, f"{name}/schemas/s.json", schema | {"$defs": {"text": TEXT, "n": NUMBER}})
    findings = lint(folder / "new", folder / "old").findings
    assert {finding.rule for finding in findings} <= {"schema-change"}
    return findings


@pytest.mark.parametrize(
    ("old", "new", "what", "who"),
    [
        (having(a=TEXT), having(b=TEXT), "a is renamed to b", BOTH),
        (having(a=TEXT, b=TEXT), having(b=TEXT), "a is removed", "readers"),
        (having(a=TEXT) | CLOSED, having() | CLOSED, "a is removed", BOTH),
        (having(a=TEXT), having(a=NUMBER), "the type of a was string, and is integer", BOTH),
        (NUMBER, {"type": "number"}, "the type was integer, and is number", "readers"),
        (having(a=TEXT), having(a=TEXT) | {"required": ["a"]}, "a is newly required", "senders"),
        ({"required": ["a"]}, {}, "a is no longer required", "readers"),
        ({"enum": [1, 2]}, {"const": 1}, "the values lose 2", "senders"),
        (having(a=TEXT), having(a=TEXT) | CLOSED, "the object is now closed", "senders"),
        ({"maxItems": 2}, {"maxItems": 1}, "maxItems was 2, and is 1", "senders"),
        ({"minLength": 2}, {"minLength": 1}, "minLength was 2, and is 1", "readers"),
        (
            {"not": {}},
            {"not": {"maxItems": 1}},
            "under not, maxItems was absent, and is 1",
            "readers",
        ),
        ({}, {"not": {}}, "not is new", "senders"),
        ({"anyOf": [TEXT, NUMBER]}, {"anyOf": [NUMBER]}, "a branch of anyOf is gone", "senders"),
        ({"allOf": [TEXT, CLOSED]}, {"allOf": [TEXT]}, "a branch of allOf is gone", "readers"),
        (
            {"$ref": "#/$defs/text"},
            {"$ref": "#/$defs/n"},
            "this was #/$defs/text, and is #/$defs/n",
            BOTH,
        ),
    ],
)
def test_a_change_says_whom_it_breaks(tmp_path, old, new, what, who):
    (found,) = changes(tmp_path, old, new)
    said = found.message.partition(". Our cases")[0]
    assert (found.severity, said) == ("error", f"{what}, which breaks {who}")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"enum": [1]}, {"enum": [1, 2]}),
        (having() | CLOSED, having(a=TEXT) | CLOSED),
        ({"anyOf": [TEXT]}, {"anyOf": [NUMBER, TEXT]}),
    ],
)
def test_growth_only_warns(tmp_path, old, new):
    assert [found.severity for found in changes(tmp_path, old, new)] == ["warning"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (having(a=TEXT), having(a=TEXT | {"description": "New words."})),
        (having(a=TEXT), having(a={"$ref": "#/$defs/text"})),
        (having(), having(a=TEXT)),
        ({"enum": [1, 2], "required": ["a", "b"]}, {"enum": [2, 1], "required": ["b", "a"]}),
        ({"oneOf": [TEXT, NUMBER]}, {"oneOf": [NUMBER, TEXT]}),
        (
            {"oneOf": [{"required": ["a", "b"]}, {"enum": [1, 2]}, {"type": ["null", "array"]}]},
            {"oneOf": [{"type": ["array", "null"]}, {"enum": [2, 1]}, {"required": ["b", "a"]}]},
        ),
        ({"const": 1}, {"enum": [1]}),
        ({}, {"additionalProperties": True, "uniqueItems": False}),
    ],
)
def test_a_rewording_is_no_change(tmp_path, old, new):
    assert changes(tmp_path, old, new) == []


def test_our_cases_that_use_the_member_are_named(tmp_path):
    (found,) = changes(tmp_path, having(current_entry=TEXT), having())
    assert "stale_write" in found.message.partition("Our cases that use current_entry: ")[2]
