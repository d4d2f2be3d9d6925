"""What only saves time must change no finding."""

import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from stationcheck.jsondata import parse_json
from stationcheck.validate.canonical_form import canonical_bytes, is_canonical
from support.harness import write

TEXT = st.text("ae\n[\u0301é\uff61\ufeff😀", max_size=3)
NUMBERS = st.sampled_from([0, 1.0, 2**53 - 1, 2**53, 1 - 2**53, -(2**53), 2**64])
VALUES = st.recursive(
    TEXT | NUMBERS, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=4
)


@given(VALUES, st.sampled_from([0, 0, 62, 63, 64, 65]))
@example([], 63)
@example([], 64)
@example({"\uff61": 1, "😀": 2}, 0)
def test_the_quick_look_at_canonical_form_agrees_with_the_encoder(value, levels):
    for _ in range(levels):
        value = [value]
    data = json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode()
    parsed = parse_json(data, exact=True)
    assert is_canonical(parsed, data) == (canonical_bytes(parsed) == data)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_file_that_is_shared_out_has_each_fault_at_its_line(cli, tmp_path, end):
    lines = [json.dumps({"a": "x" * 1000})] * 9000
    faults = {1: "1", 4000: '{"a": 1, "a": 2}', 4001: json.dumps("y" * 3 * 2**20), 9000: "[]"}
    for number, line in (faults | {6000: ""}).items():
        lines[number - 1] = line
    write(tmp_path, "s.json", {"type": "object"})
    run = cli("validate", "--schema", "s.json", write(tmp_path, "a.jsonl", end.join(lines)))
    found = [line.split(":")[1] for line in run.output.splitlines() if ": error[" in line]
    assert found == list(map(str, faults))
    assert run.output.endswith("8,999 documents in 1 file: 4 errors\n")
