"""stationcheck validate."""

import json
import subprocess

import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st

from stationcheck.errors import UsageError
from stationcheck.spec.bundle import Spec
from stationcheck.spec.canonical_size import MaxCanonicalBytes
from stationcheck.validate.choosing import choose_schema
from support.harness import COMMAND, SPEC, environment, fake_server, write
from support.spec_checkout import checkout
from support.validating import findings, places

PERSON = {"type": "object", "required": ["name"], "properties": {"age": {"type": "integer"}}}


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.json", '{\n"name": 1,\n"age": "x"}', 3),
        ("A.JSON", '\ufeff\r\n{\r\n\t"name":\t1,\r\n\r\n"age": "x"}\r\n', 5),
        ("a.jsonl", '{"name": 1}\n\n{"age": "x", "name": 1}', 3),
        ("A.NDJSON", '\ufeff{"name": 1}\r\n \t\r\n{"age": "x", "name": 1}\r\n\r\n', 3),
        ("a.yaml", "name: 1\nage: x\n", 2),
        ("A.YML", "\ufeff---\r\nname:\t1\r\n---\r\n\r\nname: 名\r\nage:\tx\r\n---\r\n", 6),
    ],
)
def test_however_a_file_is_saved_the_fault_is_found_at_its_line(cli, tmp_path, name, content, line):
    write(tmp_path, "s.json", "\ufeff" + json.dumps(PERSON, indent="\t"))
    write(tmp_path, f"data/{name}", content)
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run = cli("validate", "--schema", "s.json", "data", "--format", "json", **locale)
    printed = json.loads(run.output)
    assert SPEC.own_schema("findings").violation(printed) is None
    assert (run.code, [(f["line"], f["pointer"]) for f in printed["findings"]]) == (
        1,
        [(line, "/age")],
    )
    write(tmp_path, f"data/{name}", content.replace('"x"', "7").replace("x", "7"))
    assert cli("validate", "--schema", "s.json", "data", **locale).code == 0


BOMB = "a: &a [" + "x, " * 9 + "]\n"
BOMB += "".join(
    f"{b}: &{b} [{f'*{a}, ' * 9}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("a.json", '{"a": 1,\n"a": 2}', 2, "duplicate key"),
        ("a.json", "[1,\n\nNaN]", 3, "JSON has no NaN"),
        ("a.json", "[\n-Infinity]", 2, "JSON has no Infinity"),
        ("a.json", "", 1, "not valid JSON"),
        ("a.json", "[" * 10_000, 1, "nested more than 200"),
        ("a.json", b'{\n"a": "caf\xe9"}', 2, "not UTF-8"),
        ("a.jsonl", '1\n{"a": 1, "a": 2}\n3', 2, "duplicate key"),
        ("a.jsonl", b"1\n2\n\xff\n", 3, "not UTF-8"),
        ("a.jsonl", '1\n"' + "a" * 2**25 + '"\n3', 2, "limit of 32 MiB"),
        ("a.yaml", "\n", 1, "empty"),
        ("a.yaml", "a: 1\na: 2", 2, "duplicate key"),
        ("a.yaml", "a: 1\nb: .nan", 2, "no NaN"),
        ("a.json", "[\n1e99999999999999999999\n]", 2, "exponent"),
        ("a.yaml", "a: 1e99999999999999999999", 1, "exponent"),
        ("a.yaml", "a: -.inf", 1, "infinity"),
        ("a.yaml", "a:\n\tb: 1", 2, "not valid YAML"),
        ("a.yaml", BOMB, 1, "aliases are expanded"),
        ("a.yaml", f"a: &a {'x' * 10**5}\nb: [{'*a, ' * 10**4}]", 1, "aliases are expanded"),
        ("a.txt", "1\n2", 2, "--as ndjson"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_an_unparsable_document_is_a_finding_at_its_line(tmp_path, name, content, line, cause):
    (finding,) = findings(tmp_path, "true", name, content)
    assert (finding.rule, finding.line, cause in finding.message) == ("syntax", line, True)


def test_yaml_is_read_as_version_1_2(tmp_path):
    schema = {"const": ["no", 10, "2026-01-01", None]}
    assert findings(tmp_path, schema, "a.yaml", "[no, 010, 2026-01-01, ~]") == []


def test_numbers_are_not_rounded(tmp_path):
    schema = '{"type": "number", "exclusiveMinimum": 0.1}'
    found = findings(tmp_path, schema, "a.jsonl", "0.1\n0.1000000000000000000001\n1e999")
    assert places(found) == [("schema", 1, 1)]


def branch(action, **properties):
    return {
        "type": "object",
        "required": ["action", *properties],
        "properties": {"action": {"const": action}, **properties},
        "additionalProperties": False,
    }


@pytest.mark.parametrize("keyword", ["oneOf", "anyOf"])
@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"action": "remove", "state": "live"}, ["/state: must be one of consumed, expired."]),
        (
            {"action": "remove", "revision": 1},
            [': "state" is a required', "/revision: this member"],
        ),
        ({"action": "upsert", "revision": "1"}, ['/revision: the value is not of type "integer"']),
        ({"action": "upsert", "revison": 1}, [': "revision" is a', "Did you mean revision?"]),
        (
            {"action": "upsrt"},
            ["/action: must be one of upsert, remove, touch. Did you mean upsert?"],
        ),
        ({"revision": 1}, [': "action" is required: one of upsert, remove, touch']),
        ([], [": the value is not of type null or object"]),
    ],
)
def test_a_union_is_explained_by_the_branch_that_was_meant(tmp_path, keyword, document, expected):
    definitions = {
        "upsert": branch("upsert", revision={"type": "integer"}),
        "remove": {"allOf": [branch("remove", state={"enum": ["consumed", "expired"]})]},
    }
    branches = [{"type": "null"}, *({"$ref": f"#/$defs/{n}"} for n in definitions), branch("touch")]
    schema = {"$defs": definitions | {"a b": {keyword: branches}}, "$ref": "#/$defs/a%20b"}
    found = findings(tmp_path, schema, "a.json", document)
    said = [f"{''.join(f'/{part}' for part in each.path)}: {each.message}" for each in found]
    assert [words in text for words, text in zip(expected, said, strict=True)] == [True] * len(said)


@pytest.mark.parametrize(
    ("draft", "keywords"),
    [
        ("http://json-schema.org/draft-07/schema#", {"items": [{"format": "email"}]}),
        ("https://json-schema.org/draft/2019-09/schema", {"items": [{"format": "email"}]}),
        ("https://json-schema.org/draft/2020-12/schema", {"prefixItems": [{"format": "email"}]}),
    ],
)
def test_each_draft_asserts_formats_unless_told_not_to(tmp_path, draft, keywords):
    schema, lines = {"$schema": draft} | keywords, '["a@example.net", 1]\n["a"]'
    assert places(findings(tmp_path, schema, "a.jsonl", lines)) == [("schema", 2, 2)]
    assert findings(tmp_path, schema, "a.jsonl", lines, formats=False) == []


@pytest.mark.parametrize(
    ("own_id", "reference", "name", "its_id"),
    [
        (None, "parts/age.json", "parts/age.json", None),
        (None, "age.yaml", "age.yaml", None),
        ("https://a.example/v1/s.json", "./age.json", "age.json", "https://a.example/v1/age.json"),
        ("https://a.example/v1/s.json", "parts/age.json", "parts/age.json", None),
        ("https://a.example/v1/s.json", "age.json", "age.json", "https://old.example/age.json"),
        ("https://a.example/v1/s.json", "age", "deep/other.JSON", "https://a.example/v1/age"),
        (None, "urn:example:age", "other.json", "urn:example:age"),
    ],
)
def test_a_sibling_is_found_by_path_or_by_id(tmp_path, own_id, reference, name, its_id):
    age = {"$defs": {"whole": {"type": "integer"}}, "$ref": "#/$defs/whole"}
    write(tmp_path, name, age | ({"$id": its_id} if its_id else {}))
    write(tmp_path, "broken.json", '{"$id": ')
    schema = {"items": {"$ref": reference}} | ({"$id": own_id} if own_id else {})
    assert places(findings(tmp_path, schema, "a.jsonl", '[1]\n["x"]')) == [("schema", 2, 2)]


@pytest.mark.parametrize("keyword", ["$ref", "$schema"])
def test_the_network_is_never_used(cli, tmp_path, keyword):
    asked = []

    async def handler(request):
        asked.append(request.path)

    with fake_server(handler) as url:
        write(tmp_path, "s.json", {keyword: f"{url}/s.json"})
        run = cli("validate", "--schema", "s.json", write(tmp_path, "a.json", "1"))
    assert (run.code, asked, "s.json:2:3" in run.output) == (2, [], True)


@pytest.mark.parametrize(
    ("schema", "fragment", "message"),
    [
        ('{\n"type": "strnig"}', "", "2:1: not a valid JSON Schema"),
        ('{\n"pattern": "("}', "", "2:1"),
        ('{\n"$ref": "gone.json"}', "", "2:1"),
        ('{"type": "object",}', "", "not valid JSON"),
        ("[]", "", "is no schema"),
        ('{"$schema": "http://json-schema.org/draft-03/schema#"}', "", "$schema must be one of"),
        ('{"$defs": {"entry": {}}}', "#/$defs/entyr", "Did you mean entry?"),
        ('{"$defs": {"entry": {}}}', "#entry", "Did you mean #/$defs/entry?"),
        ('{"title": "t", "$defs": {"entry": {}}}', "", "everything would pass"),
    ],
)
def test_a_broken_schema_is_refused(tmp_path, schema, fragment, message):
    with pytest.raises(UsageError) as refusal:
        choose_schema(f"{write(tmp_path, 's.json', schema)}{fragment}", (), Spec, formats=True)
    assert message in str(refusal.value)


def test_a_registered_id_with_and_without_a_fragment(cli, tmp_path):
    checkout(tmp_path / "spec")
    write(tmp_path, "note.json", {"text": "yes", "at": "soon"})
    run = cli(
        "validate", "--spec", "spec", "--schema", "ak.schema.note.v1#/$defs/Note", "note.json"
    )
    assert (run.code, 'at /at: the value is not a "date-time"' in run.output) == (1, True)
    for name, code in (
        ("ak.schema.agent_draft_pending_intent.v1", 1),
        ("schemas/time.schema.json#/$defs/timestamp", 1),
        ("ak.schema.agent_sidecar_view_state.v1", 2),
        ("ak.schema.note.v1", 2),
    ):
        assert cli("validate", "--schema", name, "note.json").code == code


def test_the_size_limit_counts_canonical_bytes(tmp_path):
    schema = {"properties": {"a": {"x-arkret-max-canonical-bytes": 10}}}
    lines = '{"a": [ "\\u00e9" , 1.00, 1 ]}\n{"a": ["é", 1.5, 1]}'
    (finding,) = findings(tmp_path, schema, "a.jsonl", lines)
    assert (finding.line, finding.message) == (
        2,
        "12 bytes as canonical JSON, over the limit of 10",
    )


SCALARS = st.floats(allow_nan=False, allow_infinity=False) | st.text() | st.integers(-99, 99)


@given(st.recursive(SCALARS, lambda v: st.lists(v) | st.dictionaries(st.text(), v), max_leaves=8))
def test_the_size_is_that_of_rfc_8785(value):
    size = len(rfc8785.dumps(value))
    MaxCanonicalBytes({}, size, []).validate(value)
    with pytest.raises(ValueError, match=f"{size} bytes"):
        MaxCanonicalBytes({}, size - 1, []).validate(value)


@pytest.mark.parametrize(
    ("content", "column", "cause"),
    [
        ('{"a":1,"b":["é"]}\r\n', None, None),
        ('{"a":1, "b":2}', 8, "no white space"),
        ('{"b":1,"a":2}', 3, "sorts members"),
        ('{"a":"\\u00e9"}', 7, "no such escape"),
        ('{"a":[1.0]}', 7, "a fraction"),
        ("[-0]", 2, "-0"),
        ("[9007199254740992]", 2, "beyond 2^53"),
        ('{"e\u0301":1}', 2, "NFC"),
        ("\ufeff1", 1, "byte order mark"),
        ("[" * 65 + "]" * 65, 65, "more than 64"),
    ],
)
def test_canonical_form(tmp_path, content, column, cause):
    assert findings(tmp_path, "true", "a.json", content) == []
    found = findings(tmp_path, "true", "a.json", content, canonical=True)
    assert places(found) == ([("canonical", 1, column)] if cause else [])
    assert all(cause in finding.message for finding in found)


def test_one_bad_file_does_not_hide_the_others(cli, tmp_path):
    write(tmp_path, "s.json", PERSON)
    for name, content in (
        ("a.json", "{"),
        ("b.json", "{}"),
        ("c.json", '{"name": 1}'),
        ("d.md", ""),
    ):
        write(tmp_path, f"data/{name}", content)
    run = cli("validate", "--schema", "s.json", "data")
    assert (run.code, run.output.splitlines()[-1]) == (1, "3 documents in 3 files: 2 errors")
    run = cli("validate", "--schema", "s.json", "absent.json", "data")
    assert (run.code, run.output.splitlines()[-1]) == (2, "3 documents in 3 files: 3 errors")


def test_nothing_to_validate_is_no_pass(cli, tmp_path):
    write(tmp_path, "s.json", PERSON)
    write(tmp_path, "empty/notes.md", "")
    for names in (["empty"], [write(tmp_path, "a.jsonl", "\n")], ["--as", "ndjson"]):
        assert cli("validate", "--schema", "s.json", *names).code == 2


@pytest.mark.parametrize(
    ("arguments", "text"), [([], '\n{"age": 1}'), (["-", "--as", "ndjson"], '{"name": 1}\n{}')]
)
def test_stdin(tmp_path, arguments, text):
    command = [*COMMAND, "validate", "--schema", write(tmp_path, "s.json", PERSON), *arguments]
    done = subprocess.run(command, input=text, text=True, capture_output=True, env=environment())
    assert (done.returncode, done.stdout[:11]) == (1, "<stdin>:2:1")


@pytest.mark.parametrize(
    ("schema", "fragment", "cause"),
    [
        ({"$defs": {"a": PERSON}}, "#/$defs", "is no schema"),
        (PERSON, "#/properties", "is no schema"),
        ({"name": "Bo", "age": 3}, "", "everything would pass"),
        ({"items": {"$ref": "#/items"}}, "", "leads back to itself"),
    ],
)
def test_a_schema_that_would_take_anything_by_mistake_is_refused(tmp_path, schema, fragment, cause):
    with pytest.raises(UsageError, match=cause):
        choose_schema(f"{write(tmp_path, 'schema.json', schema)}{fragment}", (), Spec, formats=True)


def test_a_misspelt_keyword_is_remarked_on(tmp_path):
    file = write(tmp_path, "schema.json", '{"type": "object",\n"requierd": ["a"]}')
    (remark,) = choose_schema(str(file), (), Spec, formats=True).remarks
    assert remark.startswith(f"{file}:2:1: ")
    assert remark.endswith("Did you mean required?")


def test_yaml_numbers_are_not_rounded(tmp_path):
    text = "- 1.0000000000000000001\n- 1e-400\n- 1.0\n- 1.\n- 1e999\n"
    found = findings(tmp_path, {"items": {"type": "integer"}}, "a.yaml", text)
    assert places(found) == [("schema", 1, 3), ("schema", 2, 3)]


def test_a_union_keyed_on_a_number_takes_it_in_any_spelling(tmp_path):
    branches = [{"properties": {"k": {"const": k}, "v": {"type": "string"}}} for k in (1, True)]
    (found,) = findings(tmp_path, {"oneOf": branches}, "a.json", '{"k": 1.0, "v": null}')
    assert found.path == ("v",)


def test_a_byte_that_is_no_utf_8_is_found_at_its_column(tmp_path):
    found = findings(tmp_path, PERSON, "a.json", b'{\n"\xc3\xa9\xff": 1}')
    assert places(found) == [("syntax", 2, 3)]


@pytest.mark.parametrize(
    ("schema", "document", "message"),
    [
        (
            {"propertyNames": {"maxLength": 1}},
            {"ab": 1},
            "name is not allowed: it is longer than 1",
        ),
        ({"not": {"type": "object"}}, {}, 'fits what "not" rules out'),
        ({"pattern": r"^(a+)+\1b$"}, json.dumps("a" * 60), "could not be checked"),
    ],
)
def test_a_message_names_the_rule_that_was_broken(tmp_path, schema, document, message):
    (found,) = findings(tmp_path, schema, "a.json", document)
    assert message in found.message
