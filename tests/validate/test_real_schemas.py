"""Schemas and YAML as people write them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stationcheck.errors import UsageError
from stationcheck.spec.yaml_source import parse_one
from support.harness import write
from support.validating import findings, places

D4, D6, D7 = (f"http://json-schema.org/draft-0{n}/schema#" for n in (4, 6, 7))


@pytest.mark.parametrize(
    ("schema", "valid", "invalid"),
    [
        ({"$schema": D4, "maximum": 3, "exclusiveMaximum": True}, 2, 3),
        ({"$schema": D4, "type": "integer", "const": 1}, 2, "a"),
        ({"$schema": D6, "const": 1, "if": True, "then": False}, 1, 2),
        ({"$schema": "https://json-schema.org/draft-07/schema", "items": [False]}, [], [1]),
        ({"$schema": "http://json-schema.org/draft/2020-12/schema#", "items": False}, [], [1]),
        ({"$schema": "http://json-schema.org/schema#", "prefixItems": [False]}, [], [1]),
        ({"$ref": "https://json-schema.org/draft-07/schema#"}, {}, {"type": 1}),
        ({"$ref": "#/$defs/List<T>", "$defs": {"List<T>": {"type": "array"}}}, [], 1),
        ({"$ref": "#/$defs/a b[100%]", "$defs": {"a b[100%]": {"type": "array"}}}, [], 1),
        ({"$schema": D7, "$ref": "tuple.json"}, [1, "a"], ["a"]),
        ({"$schema": D4, "$ref": "https://example.org/named"}, 1, "a"),
        ({"$schema": D7, "type": "string", "contentMediaType": "application/json"}, "", 1),
        ({"$schema": D6, "type": "string", "contentEncoding": "base64"}, "%", 1),
        ({"pattern": r"^\<[\>a]\>$"}, "<>>", "a"),
        ({"pattern": r"\bfoo\b"}, "éfooé", "afoo"),
        ({"pattern": r"^.\B.$"}, " é", "aé"),
        ({"pattern": r"^[\b]\\b$"}, "\b\\b", "\b"),
        ({"patternProperties": {r"\ba": False}}, {"ba": 1}, {"éa": 1}),
        (
            {"$ref": r"#/patternProperties/\b", "patternProperties": {r"\b": {"maximum": 1}}},
            1,
            2,
        ),
        ({"properties": {"id": False, "contentEncoding": False}}, {}, {"id": 1}),
    ],
)
def test_a_schema_is_judged(tmp_path, schema, valid, invalid):
    write(tmp_path, "tuple.json", {"items": [{"type": "integer"}]})
    write(
        tmp_path, "old.json", {"$schema": D4, "id": "https://example.org/named", "type": "number"}
    )
    lines = f"{json.dumps(valid)}\n{json.dumps(invalid)}"
    assert {(f.rule, f.line) for f in findings(tmp_path, schema, "a.jsonl", lines)} == {
        ("schema", 2)
    }


@pytest.mark.parametrize(
    ("branches", "message"),
    [
        ([{"type": "integer"}, {"const": "auto"}], 'must be of type integer, or "auto"'),
        (
            [{"type": ["integer", "null"]}, {"const": "a"}, {"enum": ["b"]}],
            "must be of type null or integer, or one of a, b.",
        ),
    ],
)
def test_a_union_of_a_type_and_words_names_both(tmp_path, branches, message):
    (found,) = findings(tmp_path, {"anyOf": branches}, "a.json", '"12"')
    assert found.message == message


@pytest.mark.parametrize("draft", [D4, D6, D7])
def test_what_stands_beside_a_ref_is_remarked_on(cli, tmp_path, draft):
    inner = {"$ref": "#/definitions/a", "required": ["b"]}
    write(tmp_path, "s.json", {"$schema": draft, "items": inner, "definitions": {"a": {}}})
    run = cli("validate", "--schema", "s.json", write(tmp_path, "a.json", "[{}]"))
    assert (run.code, "passes over required beside $ref" in run.output) == (0, True)


def test_every_flaw_of_a_schema_is_named(cli, tmp_path):
    write(tmp_path, "s.json", {"anyOf": [{"$ref": "gone.json"}, {"$ref": "#/lost"}]})
    run = cli("validate", "--schema", "s.json", write(tmp_path, "a.json", "1"))
    first, second = run.output.splitlines()
    assert (run.code, "gone.json" in first, "#/lost" in second) == (2, True, True)


@pytest.mark.parametrize(
    ("pattern", "span"), [(r"[\w-.]", r"\w-."), (r"\[a-\d[a-z0-9_-\s]", r"_-\s"), ("[z-a]", "z-a")]
)
def test_a_bad_range_is_named(tmp_path, pattern, span):
    with pytest.raises(UsageError) as refusal:
        findings(tmp_path, {"pattern": pattern}, "a.json", "1")
    assert f": {span} is no range" in str(refusal.value)


@pytest.mark.parametrize("text", ["# nothing yet\n", "---\n# nothing\n"])
def test_yaml_without_a_value_is_null(tmp_path, text):
    assert findings(tmp_path, {"type": "null"}, "a.yaml", text) == []
    assert places(findings(tmp_path, {"type": "object"}, "a.yaml", text)) == [("schema", 1, 1)]


def test_an_applications_tag_is_passed_over_with_a_note(cli, tmp_path):
    write(tmp_path, "s.json", {"const": {"a": ["b", "c"], "n": 1, "s": "1"}})
    text = "a: !reference [b, c]\nn: !Ref 1\ns: !Ref '1'\n"
    run = cli("validate", "--schema", "s.json", write(tmp_path, "a.yaml", text))
    assert (run.code, run.output.endswith("valid, with 2 notes\n")) == (0, True)
    assert "a.yaml:1:4: note[tag]: the tag !reference" in run.output


def test_a_tag_is_refused_in_our_own_files():
    with pytest.raises(UsageError, match="!secret"):
        parse_one("a: !secret b", None)


AWKWARD = st.text('\\u"d83e0 \x7f\x85\x9f\u2028\ufeff\uffff😀\U0010fffd', max_size=12)


@given(st.dictionaries(AWKWARD, st.lists(AWKWARD, max_size=3), max_size=3), st.booleans())
def test_any_json_is_yaml_of_the_same_value(value, is_escaped):
    assert parse_one(json.dumps(value, ensure_ascii=is_escaped), None)[0] == value


def test_only_double_quotes_have_escapes():
    pair = r"\ud83d\ude00"
    assert parse_one(f"- {pair}\n- '{pair}'\n- \"{pair}\"", None)[0] == [pair, pair, "😀"]


def test_a_pattern_is_quoted_as_it_is_written(tmp_path):
    (found,) = findings(tmp_path, {"pattern": r"\bfoo"}, "a.json", '"afoo"')
    assert found.message.endswith(r'"\bfoo"')


@pytest.mark.parametrize("value", ["&job:base 1", "!!int &job?x 1"])
def test_an_anchor_that_readers_end_differently_is_refused(tmp_path, value):
    (found,) = findings(tmp_path, {}, "a.yaml", f"é😀: &fine 1\na: {value}\n")
    assert (found.line, "where the anchor &job" in found.message) == (2, True)
