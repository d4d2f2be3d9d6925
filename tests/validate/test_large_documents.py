"""Memory and Ctrl-C, when a document is large or has many faults."""

import json
import signal
import subprocess
import time

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stationcheck import textfile
from support.harness import COMMAND, environment, write

OBJECTS = {"items": {"type": "object"}}
ONES = f"[{'1,' * 500_000}1]"


def capped(folder, mib, *arguments):
    """The exit code and the findings, with that much address space."""
    command = ["sh", "-c", f'ulimit -v {mib * 1024}; exec "$@"', "-", *COMMAND, *arguments]
    done = subprocess.run(
        [*command, "--format", "json"],
        cwd=folder,
        env=environment(RUST_BACKTRACE="0"),
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.stderr == ""
    return done.returncode, json.loads(done.stdout)["findings"]


def validated(folder, schema, name, content, *more, mib=200):
    write(folder, "s.json", schema)
    write(folder, name, content)
    return capped(folder, mib, "validate", "--schema", "s.json", name, *more)


@pytest.mark.parametrize(
    ("schema", "name", "content", "more"),
    [
        (OBJECTS, "a.json", ONES, ()),
        ({"oneOf": [{"type": "null"}, OBJECTS]}, "a.json", ONES, ("--canonical",)),
        (OBJECTS, "a.ndjson", f"[]\r\n{ONES}\r\n", ()),
        (OBJECTS, "a.yaml", "- 1\n" * 200_000, ()),
    ],
    ids=["json", "union", "ndjson", "yaml"],
)
def test_many_faults_take_little_memory(tmp_path, schema, name, content, more):
    code, found = validated(tmp_path, schema, name, content, *more)
    assert (code, [f["pointer"] for f in found]) == (1, [*(f"/{n}" for n in range(100)), ""])


def test_a_fault_of_the_whole_document_does_not_copy_it(tmp_path):
    content = json.dumps({"rows": [{"a": 1}] * 300_000})
    code, found = validated(tmp_path, {"required": ["id"]}, "a.json", content, mib=250)
    assert (code, [f["message"] for f in found]) == (1, ['"id" is a required property'])


@pytest.mark.parametrize("width", [1, 6000])
def test_a_large_document_may_also_be_deep(tmp_path, width):
    schema = {"anyOf": [{"type": "null"}, {"type": "array", "items": {"$ref": "#"}}]}
    content = f"[{'null,' * 6000}{'[' * 195}{','.join('1' * width)}{']' * 196}"
    code, (found,) = validated(tmp_path, schema, "a.json", content)
    assert (code, found["pointer"].startswith("/6000/0/0/")) == (1, True)


def test_lint_takes_little_memory_for_a_case_with_many_faults(tmp_path):
    write(tmp_path, "schemas/a.json", OBJECTS | {"examples": [json.loads(ONES)]})
    case = {"name": "n", "schema_ref": "schemas/a.json", "expect_valid": True}
    cases = [case | {"instance": json.loads(ONES)}]
    write(tmp_path, "fixtures/f.json", json.dumps({"schema_validation_cases": cases}))
    code, found = capped(tmp_path, 300, "lint", ".")
    assert (code, [f["rule"] for f in found]) == (1, ["fixture-case", "schema-example"])


@pytest.mark.parametrize(("name", "lines"), [("a.json", [1]), ("a.ndjson", [1, 2])])
def test_a_document_that_will_not_fit_is_refused_and_the_rest_are_checked(tmp_path, name, lines):
    content = f"[{'{},' * 4_000_000}{{}}]" + "\n[1]" * (len(lines) - 1)
    code, found = validated(tmp_path, OBJECTS, name, content)
    assert (code, [f["line"] for f in found], found[0]["rule"]) == (2, lines, "unreadable")
    assert "MiB of memory" in found[0]["message"]


def test_a_document_that_will_fit_is_not_refused(tmp_path):
    row = {"identifier": "ak:note:1", "updated_at": "2026-02-03T10:00:00Z", "text": "é" + "x" * 80}
    content = json.dumps([row] * 100_000, ensure_ascii=False)
    assert validated(tmp_path, OBJECTS, "a.json", content, mib=250) == (0, [])


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    from stationcheck import memory

    monkeypatch.setattr(memory, "_CONTROL_GROUP", tmp_path)
    write(tmp_path, "memory.stat", "anon 4000\nfile 5000\n")
    write(tmp_path, "memory.max", "10000\n")
    assert (memory.has_room(6000), memory.has_room(6001)) == (True, False)
    write(tmp_path, "memory.max", "max\n")
    assert memory.has_room(6001)


def test_ctrl_c_ends_a_validation_that_would_take_long(tmp_path):
    write(tmp_path, "s.json", {"contains": {"pattern": r"^(a+)+\1b$"}})
    write(tmp_path, "a.ndjson", "{\n" + json.dumps(["a" * 60] * 100_000))
    with psutil.Popen(
        [*COMMAND, "validate", "--schema", "s.json", "a.ndjson"],
        cwd=tmp_path,
        env=environment(),
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert b"error[syntax]" in process.stdout.readline()
            busy = process.cpu_times().user + 0.5
            while process.cpu_times().user < busy and process.poll() is None:
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == -signal.SIGINT
        finally:
            if process.is_running():
                process.kill()


@given(st.lists(st.sampled_from(["\n", "\r\n", "a", "a" * 4095, "\n" * 4095])), st.randoms())
def test_lines_and_places_are_those_of_a_plain_split(pieces, random):
    text = "".join(pieces)
    lines, split = textfile.Lines(text), text.split("\n")
    offset = random.randint(0, len(text))
    before = text[:offset].split("\n")
    assert lines.place_of(offset) == (len(before), len(before[-1]) + 1)
    for number in (1, len(before), len(split)):
        assert lines.line(number) == split[number - 1].removesuffix("\r")
    assert lines.line(len(split) + 1) == ""
