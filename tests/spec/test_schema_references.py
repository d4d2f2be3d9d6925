"""A schema means the same through each of our loaders as it does to the standard."""

import pytest

from stationcheck.errors import UsageError
from stationcheck.lint.linting import lint
from stationcheck.spec.bundle import Spec
from stationcheck.validate.choosing import choose_schema
from support.harness import write

D7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
D20 = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
INTEGER, TEXT = {"type": "integer"}, {"type": "string"}
HOME = "https://a.example/"


def ref(target):
    return {"allOf": [{"$ref": target}]}


def with_member(member, draft=D7):
    return {"a.json": draft | {"required": ["n"], "properties": {"n": member}}}


# The files, a fragment of a.json, a valid document, and an invalid one.
MEANINGS = {
    "anchor as $id": (with_member({"$id": "#n"}), "", {"n": 1}, {}),
    "pointer as $id": (with_member({"$id": "#/properties/n"}), "", {"n": 1}, {}),
    "empty $id": (with_member({"$id": ""}, D20), "", {"n": 1}, {}),
    "$id of #": (with_member({"$id": "#"}, D20), "", {"n": 1}, {}),
    "$id of the file": (with_member({"$id": "a.json"}, D20), "", {"n": 1}, {}),
    "anchor in another file": (
        {"a.json": D20 | ref("b.json"), "b.json": with_member({"$id": "#n"})["a.json"]},
        "",
        {"n": 1},
        {},
    ),
    "anchor as the fragment": (with_member({"$id": "#n"} | INTEGER), "#n", 1, "x"),
    "pointer past an anchor": (with_member({"$id": "#n"} | INTEGER), "#/properties/n", 1, "x"),
    "draft 7 passes over $id beside $ref": (
        {
            "a.json": D7 | {"allOf": [{"$id": "sub/", "$ref": "b.json"}]},
            "b.json": D7 | INTEGER,
            "sub/b.json": D7 | TEXT,
        },
        "",
        1,
        "x",
    ),
    "a copied $id, within": (
        {
            "a.json": D20 | {"$id": f"{HOME}a.json", "$defs": {"n": {}}} | ref("b.json"),
            "b.json": D20 | {"$id": f"{HOME}a.json", "$defs": {"n": INTEGER}} | ref("#/$defs/n"),
        },
        "",
        1,
        "x",
    ),
    "a copied $id, from without": (
        {
            "a.json": {"$id": f"{HOME}a.json", "allOf": [{"$ref": "b.json"}, {"$ref": "c.json"}]},
            "b.json": {"$id": f"{HOME}c.json", "minimum": 0},
            "c.json": {"$id": f"{HOME}c.json"} | INTEGER,
        },
        "",
        1,
        "x",
    ),
    "a nested $id keeps the draft of its file": (
        {
            "a.json": D7 | {"allOf": [{"$ref": "b.json"}, {"$ref": "urn:x:pair"}]},
            "b.json": D20 | {"$defs": {"pair": {"$id": "urn:x:pair", "prefixItems": [INTEGER]}}},
        },
        "",
        [1],
        ["x"],
    ),
    "a file without $schema, behind another draft": (
        {"a.json": D7 | ref("b.json"), "b.json": D20 | ref("c.json")}
        | {"c.json": {"prefixItems": [INTEGER]}},
        "",
        [1],
        ["x"],
    ),
    "a fragment within a nested $id": (
        {
            "a.json": D20
            | {"$defs": {"n": {}, "in": {"$id": "in", "$defs": {"n": INTEGER}} | ref("#/$defs/n")}}
        },
        "#/$defs/in/allOf/0",
        1,
        "x",
    ),
    "under no keyword": (
        {"a.json": {"components": {"pet": ref("b%20c.json")}}, "b c.json": INTEGER},
        "#/components/pet",
        1,
        "x",
    ),
    "a changed copy of a metaschema": (
        {"a.json": D7 | {"$id": D7["$schema"], "type": ["array", "null"], "items": {"$ref": "#"}}},
        "",
        [None],
        [{}],
    ),
}
every_meaning = pytest.mark.parametrize(
    ("files", "fragment", "valid", "invalid"), MEANINGS.values(), ids=MEANINGS
)


def save(folder, files):
    for name, schema in files.items():
        write(folder, f"schemas/{name}", schema)
    return folder / "schemas/a.json"


def chosen(folder, files, fragment=""):
    return choose_schema(f"{save(folder, files)}{fragment}", (), Spec, formats=True)


@every_meaning
def test_validate(tmp_path, files, fragment, valid, invalid):
    is_valid = chosen(tmp_path, files, fragment).validator.is_valid
    assert (is_valid(valid), is_valid(invalid)) == (True, False)


@every_meaning
def test_a_supplied_specification(tmp_path, files, fragment, valid, invalid):
    save(tmp_path, files)
    schema = Spec(tmp_path).schemas.get(f"schemas/a.json{fragment}")
    assert (schema.violation(valid), bool(schema.violation(invalid))) == (None, True)


@every_meaning
def test_lint(tmp_path, files, fragment, valid, invalid):
    save(tmp_path, files)
    case = {"schema_ref": f"schemas/a.json{fragment}", "expect_valid": True}
    cases = [case | {"name": "a", "instance": valid}, case | {"name": "b", "instance": invalid}]
    write(tmp_path, "fixtures/f.json", {"schema_validation_cases": cases})
    found = [f for f in lint(tmp_path).findings if f.rule != "schema-keyword"]
    ids = [schema["$id"] for schema in files.values() if "$id" in schema]
    if len(set(ids)) < len(ids):
        assert [finding.rule for finding in found] == ["id-duplicate"]
    else:
        assert [(f.rule, f.path[1:3]) for f in found] == [("fixture-case", (1, "instance"))]


@pytest.mark.parametrize(
    ("files", "fragment", "cause"),
    [
        (
            {
                "a.json": {"$defs": {"a": {"$anchor": "n"} | TEXT, "b": {"$anchor": "n"}}}
                | ref("#n")
            },
            "",
            "is the name of two schemas",
        ),
        (
            {"a.json": {"$defs": {"a": {"$id": "n"} | TEXT, "b": {"$id": "n"}}} | ref("n")},
            "",
            "is the name of two schemas",
        ),
        (
            {
                "a.json": D7 | {"allOf": [{"$ref": "b.json"}, {"$ref": "c.json"}]},
                "b.json": D20 | ref("c.json"),
                "c.json": {"prefixItems": [INTEGER]},
            },
            "",
            "Give c.json a $schema",
        ),
        ({"a.json": {"components": {"schemas": {"pet": TEXT}}}}, "#/components", "is no schema"),
        ({"a.json": {"parts": {"pet": {"allOf": []}}}}, "#/parts/pet", "not a valid JSON Schema"),
    ],
)
def test_a_schema_with_no_single_meaning_is_refused(tmp_path, files, fragment, cause):
    with pytest.raises(UsageError) as refusal:
        chosen(tmp_path, files, fragment)
    assert cause in str(refusal.value)


def test_a_file_without_a_draft_is_read_in_that_of_its_referrer(tmp_path):
    files = {"a.json": D7 | ref("b.json"), "b.json": {"items": [INTEGER]}}
    is_valid = chosen(tmp_path, files).validator.is_valid
    assert (is_valid([1, "x"]), is_valid(["x"])) == (True, False)


@pytest.mark.parametrize(
    ("keywords", "remark"),
    [
        ({"$ref": "#/definitions/a", "required": ["n"]}, "passes over required beside $ref"),
        ({"unevaluatedProperties": False}, "unevaluatedProperties is no keyword of draft-07"),
    ],
)
def test_a_keyword_that_the_draft_passes_over_is_remarked_on(tmp_path, keywords, remark):
    (said,) = chosen(tmp_path, {"a.json": D7 | {"definitions": {"a": {}}} | keywords}).remarks
    assert remark in said


def test_a_message_shows_the_reference_as_it_was_written(tmp_path):
    schema = {"$defs": {"n": INTEGER}, "not": {"$ref": "#/$defs/n"}}
    save(tmp_path, {"a.json": schema})
    violation = Spec(tmp_path).schemas.get("schemas/a.json").violation(1)
    assert violation.message.endswith('{"$ref":"#/$defs/n"}')


def test_lint_names_a_flaw_outside_the_folder_that_keeps_a_case_from_running(tmp_path):
    save(tmp_path, {"a.json": ref("../parts/b.json")})
    write(tmp_path, "parts/b.json", {"type": "strnig"})
    case = {"name": "n", "schema_ref": "schemas/a.json", "expect_valid": True, "instance": 1}
    write(tmp_path, "fixtures/f.json", {"schema_validation_cases": [case]})
    assert [(f.rule, f.path) for f in lint(tmp_path).findings] == [("schema-invalid", ("type",))]


def test_the_numbers_of_a_schema_in_yaml_are_not_rounded(tmp_path):
    file = write(tmp_path, "s.yaml", "minimum: 1.0000000000000000001")
    is_valid = choose_schema(str(file), (), Spec, formats=True).validator.is_valid
    assert (is_valid(2), is_valid(1)) == (True, False)
