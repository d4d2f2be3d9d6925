"""The user's own registries, schemas and vectors."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stationcheck.errors import UsageError
from stationcheck.spec import json_source, yaml_source
from stationcheck.spec.bundle import Spec
from stationcheck.suites.station.suite import load_suite
from support.harness import CHECKOUT, bundled, write

KEYS = "registry/account-data-key-registry.json"
OPERATIONS = "registry/operation-registry.json"
TIME = "schemas/time.schema.json"
VECTOR = "vectors/mine.yaml"
MANUAL = (CHECKOUT / "docs/vectors.md").read_text(encoding="utf-8")
EXAMPLE = MANUAL.split("```yaml\n")[1].split("```")[0]


def with_row(**changes):
    registry = bundled(KEYS)
    registry["account_data_key_patterns"].append(registry["account_data_key_patterns"][0] | changes)
    return registry


def edited(name, old, new):
    text = EXAMPLE if name == VECTOR else (CHECKOUT / name).read_text(encoding="utf-8")
    assert old in text
    return name, text.replace(old, new, 1)


def test_the_manuals_vector_runs_and_catches_a_fault(cli, tmp_path):
    file = write(tmp_path, "my-spec/vectors/offline_edit.yaml", EXAMPLE)
    run = cli("run", "offline_edit", "--spec", "my-spec")
    assert (run.code, run.verdicts["AD-5.1-18"]) == (0, "pass")
    supplied = [f["path"] for f in run.report["files"] if f["origin"] == "spec"]
    assert supplied == [str(file.relative_to(tmp_path))]
    faulty = cli("run", "offline_edit", "--spec", "my-spec", "--mutant", "tombstone_is_final")
    assert faulty.having("fail") == {"AD-5.3-4"}


def test_a_new_row_gets_cases_and_the_station_follows_it(cli, station, tmp_path):
    row = {"holder_self_operations": ["put"], "deletion_mode": "value_tombstone"}
    write(tmp_path, f"mine/{KEYS}", with_row(key_pattern="ak.notes.v1:<id>", **row))
    run = cli("run", "*ak.notes*", "--spec", "mine")
    assert (run.code, run.verdicts["AD-5.3-5"], len(run.report["cases"])) == (0, "pass", 5)
    assert cli("run", "*ak.notes*", "--spec", "mine", "--url", station).code == 1


def test_a_row_whose_placeholder_we_cannot_fill_is_untested(cli, tmp_path):
    write(tmp_path, f"mine/{KEYS}", with_row(key_pattern="ak.widgets.v1:<widget_key>"))
    run = cli("run", "cas_convergence", "--spec", "mine")
    unpassed = {c["id"]: c["verdict"] for c in run.report["cases"] if c["verdict"] != "pass"}
    assert run.code == 3
    assert unpassed == {
        "lifecycle[ak.widgets.v1:<widget_key>]": "untested",
        "unwritten_key[ak.widgets.v1:<widget_key>]": "untested",
    }
    assert "does not know how to fill <widget_key>" in run.output


def test_a_registry_of_one_fixed_key_blames_nobody(cli, tmp_path):
    rows = bundled(KEYS)["account_data_key_patterns"][:1]
    write(tmp_path, f"mine/{KEYS}", {"account_data_key_patterns": rows})
    run = cli("run", "--spec", "mine")
    assert (run.code, run.having("fail"), run.having("error")) == (3, set(), set())


def test_looser_schemas_do_not_loosen_the_reference_station(cli, tmp_path):
    operations = bundled(OPERATIONS)["operations"]
    bare = [{name: row[name] for name in ("operation_id", "http")} for row in operations]
    write(tmp_path, f"mine/{OPERATIONS}", {"operations": bare})
    assert cli("run", "write_requests", "key_registry", "--spec", "mine").code == 0


def test_no_station_is_blamed_for_refusing_what_the_runs_schemas_forbid(cli, tmp_path):
    write(tmp_path, f"mine/{KEYS}", with_row(key_pattern="org.example.x"))
    run = cli("run", "lifecycle[org.example.x]", "--spec", "mine")
    assert (run.code, set(run.verdicts.values())) == (3, {"untested"})
    assert "cannot build what schemas/account-data-encrypted-value" in run.output


def test_a_misnamed_file_is_never_ignored_in_silence(cli, tmp_path):
    write(tmp_path, "mine/registry/keys.json", bundled(KEYS))
    alone = cli("run", "first_write", "--spec", "mine")
    assert (alone.code, "registry/keys.json" in alone.output) == (2, True)
    write(tmp_path, f"mine/{VECTOR}", EXAMPLE)
    beside = cli("run", "first_write", "--spec", "mine")
    assert "Not used from --spec: registry/keys.json" in beside.output
    assert beside.report["unused_files"] == ["mine/registry/keys.json"]


BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n"
    for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)
MALFORMED = [
    # The file, the text that stands on the line to blame, and the cause.
    (edited(KEYS, '"active",', '"active"'), '"storage"', "not valid JSON"),
    (edited(KEYS, '"storage"', '"status": 1, "storage"'), '"status": 1', "duplicate key"),
    (edited(KEYS, '"active"', "NaN"), "NaN", "not valid JSON"),
    (edited(KEYS, '"physical_delete"', '"phisical"'), "phisical", "must be one of"),
    (edited(KEYS, '"put"', '"PUT"'), "PUT", "must be one of"),
    (edited(KEYS, '"deletion_mode"', '"deletion"'), "    {", '"deletion_mode" is a required'),
    (edited(KEYS, "physical_delete", "value_tombstone"), "holder_self_op", "cannot list delete"),
    (edited(KEYS, '"ak.client.ui_state"', ' "ak.account.blocklist"'), ':  "ak.', "earlier row"),
    (edited(KEYS, "<id>", "<id"), '<id"', "does not match"),
    ((KEYS, "[]"), "[]", "is not of type"),
    ((KEYS, ""), "", "not valid JSON"),
    (edited(OPERATIONS, "read.list.v1", "read.all.v1"), '"operations"', "is missing"),
    (edited(OPERATIONS, "/{account_data_key}", "/{"), '/{"', "http must read like"),
    (
        edited(
            OPERATIONS, "DELETE /", 'PUT /_arkret/self/account_data/{account_data_key}", "x": "'
        ),
        '"x"',
        "this route too",
    ),
    (edited(OPERATIONS, "account_data_list", "lsit"), "lsit", "has no #/$defs/lsit"),
    (edited(OPERATIONS, "service-describe", "absent"), "absent", "there is no schema"),
    (edited(TIME, '"string"', '"strnig"'), "strnig", "Did you mean string?"),
    (edited(TIME, "^[0-9]{4}", "([0-9]{4}"), '"pattern"', "not a regular expression"),
    (edited(TIME, '"format"', '"$ref": "./gone.json", "format"'), "gone", "names no file"),
    (edited(TIME, '"format"', '"$ref": "#/$defs/gone", "format"'), "gone", "points at nothing"),
    (edited(TIME, '"format"', '"$ref": "http://127.0.0.1:1/x", "f"'), ":1/x", "names no file"),
    (edited(TIME, '"format"', '"$ref": "http://[", "f"'), "http://[", "names no file"),
    (edited(TIME, "https://json-schema.org", "http://127.0.0.1:1"), ":1/", "$schema must be"),
    (("schemas/spare.schema.json", '{\n"required": 3}'), "required", "not a valid JSON Schema"),
    (edited(VECTOR, "    row", "\trow"), "\trow", "not valid YAML"),
    (edited(VECTOR, "    row", "    scenario: race\n    row"), "race", "duplicate key"),
    (edited(VECTOR, "scenario: steps", "scenario: stepz"), "stepz", "Did you mean steps?"),
    (edited(VECTOR, "do: delete", "do: delet"), "delet,", "Did you mean delete?"),
    (edited(VECTOR, "expecting: 2", "expected: 2"), "expected", "not allowed here"),
    (edited(VECTOR, "expecting: 2", "expecting: -2"), "-2", "minimum"),
    (edited(VECTOR, "expecting: 3", "expecting: 4"), "expecting: 4", "outcome is cas_conflict"),
    (edited(VECTOR, "of: edit", "of: edjt"), "edjt", "no earlier put or delete"),
    (edited(VECTOR, "do: list, device: laptop", "do: arrange, revision: 9"), ": 9", "first step"),
    (edited(VECTOR, "ak.dnd_schedule", "ak.dnd"), "ak.dnd", "no active row"),
    (edited(VECTOR, "ak.dnd_schedule", "ak.account.invite_delivery"), "arrange", "cannot create"),
    (edited(VECTOR, "row: ak.dnd_schedule", "each_row: {storage: local_only}"), "- id", "no regis"),
    (edited(VECTOR, "id: edit_after_delete", "id: recreate"), "recreate", "taken already"),
    (edited(VECTOR, "revision: 2", "revision: !!python/name:os.getpid ''"), "!!", "no such value"),
    ((VECTOR, "# nothing\n"), "#", "empty"),
    ((VECTOR, "id: a\nname: \x01\n"), "name", "not valid YAML"),
    ((VECTOR, "&a [*a]"), "&a", "nested more than"),
    ((VECTOR, "[" * 5000), "[", "nest"),
    ((VECTOR, BOMB), "a: &a", "aliases are expanded"),
    ((VECTOR, "#" * (2**22 + 1)), "#", "limit of 4 MiB"),
]


@pytest.mark.parametrize(("file", "blamed", "cause"), MALFORMED, ids=[m[2] for m in MALFORMED])
def test_a_malformed_file_is_refused_with_its_line_and_cause(tmp_path, file, blamed, cause):
    name, text = file
    line = next(n for n, content in enumerate(text.split("\n"), 1) if blamed in content)
    path = write(tmp_path, name, text)
    with pytest.raises(UsageError) as refusal:
        load_suite(Spec(tmp_path))
    assert str(refusal.value).startswith(f"{path}:{line}:")
    assert cause.lower() in str(refusal.value).lower()


@pytest.mark.parametrize("command", ["run", "serve", "list"])
def test_a_malformed_file_is_exit_2(cli, tmp_path, command):
    write(tmp_path, f"mine/{KEYS}", b'{\n"description": "caf\xe9"}')
    run = cli(command, "--spec", "mine")
    assert run.code == 2
    assert f"mine/{KEYS}:2:20: not UTF-8" in run.output


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (VECTOR, b"\xef\xbb\xbf" + EXAMPLE.encode()),
        (VECTOR, EXAMPLE.replace("\n", "\r\n")),
        (VECTOR, "---\n\n" + EXAMPLE.replace("\n", "  \n\n")),
        (VECTOR, EXAMPLE.replace("do: put", "do: PUT").replace(": steps", ": Steps")),
        (VECTOR, EXAMPLE.replace("expecting: 2", "expecting: 2.0").replace(": 3", ": 03")),
        ("Vectors/nested/MINE.YML", EXAMPLE),
        ("vectors/mine.json", json.dumps(yaml_source.parse_one(EXAMPLE, None)[0], indent="\t")),
    ],
    ids=["bom", "crlf", "blank lines", "letter case", "numbers", "file name", "json"],
)
def test_a_vector_reads_the_same_however_it_is_saved(tmp_path, name, content):
    write(tmp_path / "clean", VECTOR, EXAMPLE)
    write(tmp_path / "saved", name, content)
    clean, saved = (load_suite(Spec(tmp_path / f)).vectors[-1] for f in ("clean", "saved"))
    assert saved == clean
    assert repr(saved.cases[0].arguments["steps"]) == repr(clean.cases[0].arguments["steps"])


def test_yaml_scalars_are_read_as_version_1_2_reads_them():
    parsed, _ = yaml_source.parse_one(
        "[no, 010, 0o10, 2026-01-01, 1:30, ~, 'true', True, 1e3]", None
    )
    assert repr(parsed) == repr(["no", 10, 8, "2026-01-01", "1:30", None, "true", True, 1000.0])


VALUES = st.recursive(
    st.none() | st.integers(-9, 9) | st.text('a":,[]{}\\ ', max_size=4),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('ab":,}', max_size=3), inner),
    max_leaves=12,
)


@given(VALUES, st.randoms(), st.sampled_from([None, 0, 2, "\t"]))
def test_every_json_value_is_found_where_it_stands(document, random, indent):
    text, path, value = json.dumps(document, indent=indent), (), document
    while isinstance(value, list | dict) and value:
        part = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        path, value = (*path, part), value[part]
    line, column = json_source.Positions(text).of(path)
    rest = "\n".join(text.split("\n")[line - 1 :])[column - 1 :]
    is_member = path and isinstance(path[-1], str)
    assert json.JSONDecoder().raw_decode(rest)[0] == (path[-1] if is_member else value)


def test_another_suites_vector_is_left_to_that_suite(cli, tmp_path):
    case = {"id": "again", "scenario": "listing"}
    write(
        tmp_path,
        "mine/vectors/v.json",
        {"id": "v", "name": "v", "suite": "privacy", "cases": [case]},
    )
    refused = cli("run", "first_write", "--spec", "mine")
    assert (refused.code, "Nothing in --spec mine would be used" in refused.output) == (2, True)
    assert cli("run", "v", "--suite", "privacy", "--spec", "mine").case_verdicts == {
        "again": "pass"
    }
