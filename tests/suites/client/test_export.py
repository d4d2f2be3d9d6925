"""`vectors export`, against an implementation that shares no code with ours."""

import json
import shutil
import subprocess

import pytest

from support.harness import CHECKOUT, SPEC, write

RECOMPUTE = CHECKOUT / "tests/recompute"


def recomputed(file):
    if not (shutil.which("node") and (RECOMPUTE / "node_modules").exists()):
        pytest.skip("this takes Node.js, and `npm install` in tests/recompute")
    command = ["node", RECOMPUTE / "recompute.mjs", file]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_the_export_is_valid_and_always_the_same(cli, tmp_path):
    printed = cli("vectors", "export")
    assert SPEC.own_schema("known-answers").violation(json.loads(printed.output)) is None
    assert cli("vectors", "export", "--out", "answers.json").code == 0
    assert (tmp_path / "answers.json").read_text() == printed.output


def test_node_recomputes_every_answer(cli, tmp_path):
    text = cli("vectors", "export").output
    kinds = json.loads(text)["kinds"]
    done = recomputed(write(tmp_path, "answers.json", text))
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.split() == [f"{k}/{c['name']}" for k in kinds for c in kinds[k]["cases"]]


def test_node_notices_a_wrong_answer_of_each_kind(cli, tmp_path):
    answers = json.loads(cli("vectors", "export").output)
    for kind in answers["kinds"].values():
        kind["cases"][0]["expected"] = kind["cases"][1]["expected"]
    done = recomputed(write(tmp_path, "answers.json", answers))
    assert (done.returncode, len(done.stderr.splitlines())) == (1, len(answers["kinds"]))
