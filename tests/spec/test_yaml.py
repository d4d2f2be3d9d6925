"""Merge keys, aliases, and the corners where YAML 1.2 parts from libyaml."""

import pytest
import yaml

from stationcheck.engine.commands.known_failures_file import read_entries
from stationcheck.errors import FileError
from stationcheck.spec.bundle import Spec
from stationcheck.spec.yaml_source import parse_one
from stationcheck.suites.station.suite import load_suite
from support.harness import SPEC, write

BASES = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nboth: &both [*a, *b]\n"


def test_a_wrong_value_that_arrives_by_a_merge_is_found_where_it_is_written(cli, tmp_path):
    job = {"properties": {"retries": {"type": "integer"}}}
    write(tmp_path, "s.json", {"properties": {"job": job}})
    write(tmp_path, "a.yaml", "base: &base\n  retries: many\njob: {<<: *base}\n")
    run = cli("validate", "--schema", "s.json", "a.yaml")
    assert (run.code, run.output.startswith("a.yaml:2:3: error[schema] at /job/retries")) == (
        1,
        True,
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{<<: *a}", {"x": 1, "y": 1}),
        ("{<<: *a, y: 3}", {"x": 1, "y": 3}),
        ("{y: null, <<: *a}", {"x": 1, "y": None}),
        ("{<<: [*a, *b]}", {"x": 1, "y": 1, "z": 2}),
        ("{<<: [*b, {w: 0}, {}, *a]}", {"w": 0, "x": 1, "y": 2, "z": 2}),
        ("{<<: *both}", {"x": 1, "y": 1, "z": 2}),
        ("{<<: {<<: *a, x: 4}}", {"x": 4, "y": 1}),
        ("{<<: {n: {p: 1}}, n: {q: 2}}", {"n": {"q": 2}}),
        ("{<<: []}", {}),
        ("{!!merge <<: *a}", {"x": 1, "y": 1}),
        ('{"<<": *a}', {"<<": {"x": 1, "y": 1}}),
        ("{'<<': 1, <<: *a}", {"<<": 1, "x": 1, "y": 1}),
        ("{!!str <<: 1}", {"<<": 1}),
    ],
)
def test_a_merge_gives_what_pyyaml_gives(text, expected):
    text = f"{BASES}job: {text}"
    assert parse_one(text, None)[0]["job"] == yaml.safe_load(text)["job"] == expected


def test_each_member_of_a_merge_keeps_its_place():
    _, positions = parse_one(f"{BASES}job:\n  <<: [*a, *b]\n  x: 0\n", None)
    assert [positions.of(("job", name)) for name in "xyz"] == [(6, 3), (1, 14), (2, 14)]


def chain(link, length):
    return "k0: &k0 {n: 0}\n" + "".join(
        f"k{n + 1}: &k{n + 1} {link.replace('*', f'*k{n}')}\n" for n in range(length)
    )


def test_a_long_chain_of_merges_is_not_deep():
    assert parse_one(chain("{<<: *}", 100), None)[0]["k100"] == {"n": 0}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (f"{BASES}job: {{<<: 1}}", 4, "merges a mapping"),
        (f"{BASES}job:\n  <<:\n", 5, "merges a mapping"),
        (f"{BASES}job: {{<<: [*a, [*b]]}}", 4, "merges a mapping"),
        (f"{BASES}job:\n  <<: *a\n  <<: *b", 6, "<<: [*a, *b]"),
        (f"{BASES}job:\n  <<: *a\n  x: 1\n  x: 2", 7, "duplicate key"),
        ("a: &a\n  <<: *a", 2, "its own anchor"),
        ("a: &a 1\n---\nb: *a", 3, "undefined alias"),
        (chain("{<<: [*, *, *, *]}", 40), 1, "aliases are expanded"),
        (chain("{<<: {a: *, b: *, c: *}}", 40), 1, "aliases are expanded"),
        (chain("{<<: {a: *}}", 70), 65, "nested more than 64"),
    ],
    ids=range(10),
)
def test_a_bad_merge_or_alias_is_refused(text, line, cause):
    with pytest.raises(FileError) as refusal:
        parse_one(text, None)
    assert (refusal.value.line, cause in refusal.value.cause) == (line, True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[<<, a << b]", ["<<", "a << b"]),
        ("[&a 1, *a, &a 2, *a]", [1, 1, 2, 2]),
        ("[! 12, ! true]", ["12", "true"]),
        (
            '- "a\x85b"\n- a \u2028 b\n- "\\U0010fffd\u2029"',
            ["a\x85b", "a \u2028 b", "\U0010fffd\u2029"],
        ),
        ("a: 1 # not\u2028b: 2", {"a": 1}),
    ],
)
def test_as_version_1_2_has_it(text, expected):
    assert parse_one(text, None)[0] == expected


def test_changing_what_an_alias_gave_leaves_its_anchor_alone():
    value, _ = parse_one("a: &a {n: [1]}\nb: {<<: *a}\nc: *a", None)
    value["b"]["n"].append(2)
    value["c"]["n"].append(3)
    assert value["a"] == {"n": [1]}


def test_a_vector_may_merge(tmp_path):
    text = """\
id: org.example.vector.twice.v1
name: twice
cases:
  - &first
    id: first_of_two
    scenario: steps
    row: ak.dnd_schedule
    steps: [{do: put, device: phone, expecting: 0}]
  - {<<: *first, id: second_of_two}
"""
    write(tmp_path, "vectors/twice.yaml", text)
    first, second = load_suite(Spec(tmp_path)).vectors[-1].cases
    assert (second.id, second.arguments) == ("second_of_two", first.arguments)


def test_a_known_failures_file_may_merge(tmp_path):
    text = "entries:\n- &one {clause: AD-5.1-14, reason: Later}\n- {<<: *one, clause: AD-5.1-15}"
    document = read_entries(write(tmp_path, "known.yaml", text), load_suite(SPEC))
    assert document.value["entries"][1] == {"clause": "AD-5.1-15", "reason": "Later"}
