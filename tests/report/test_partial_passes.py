"""A clause's `not_judged` note, beside its pass in every format."""

import json
from xml.etree import ElementTree

import pytest

from support.harness import CHECKOUT, stationcheck, write

NOTE = "The <far> half | of it. Nobody can see that."
SOME = ("AD-5.1-2", "AD-5.1-14", "AD-5.1-15")
NOTED = "AD-5.1-14"
CASES = ("first_write", "stale_write")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a registry in which one clause alone has a note."""
    folder = tmp_path_factory.mktemp("partial")
    registry = json.loads((CHECKOUT / "registry/clause-registry.json").read_text("utf-8"))
    for row in registry["clauses"]:
        row.pop("not_judged", None)
        if row["id"] == NOTED:
            row["not_judged"] = NOTE
    write(folder, "spec/registry/clause-registry.json", json.dumps(registry))
    return folder


def run(folder, out, *arguments):
    return stationcheck(folder, "run", *arguments, "--spec", "spec", "--out", out)


@pytest.fixture(scope="module")
def passed(folder):
    return run(folder, "passed", *SOME)


def test_the_terminal_shows_the_note_and_counts_the_pass_apart(passed):
    assert passed.code == 0
    assert f"PASS IN PART  Not judged:\n  {NOTED}  {NOTE}\n" in passed.output
    assert "s: 3 pass (1 in part)\n" in passed.output


def test_json_keeps_the_verdict_and_adds_the_note(folder, passed):
    report = json.loads((folder / "passed/report.json").read_text("utf-8"))
    noted = {
        c["id"]: (c["verdict"], c["not_judged"]) for c in report["clauses"] if "not_judged" in c
    }
    assert (report["format"], noted) == (1, {NOTED: ("pass", NOTE)})


def test_markdown_has_the_note_as_text(folder, passed):
    page = (folder / "passed/report.md").read_text("utf-8")
    assert "**3 pass (1 in part)**" in page
    assert f"| {NOTED} | The &lt;far&gt; half \\| of it. Nobody can see that. |" in page


def test_junit_has_the_note_in_the_tests_that_passed_the_clause(folder, passed):
    tests = list(ElementTree.parse(folder / "passed/report.xml").iter("testcase"))
    noted = {test.get("name") for test in tests if NOTE in test.findtext("system-out", "")}
    report = json.loads((folder / "passed/report.json").read_text("utf-8"))
    cases = next(clause["cases"] for clause in report["clauses"] if clause["id"] == NOTED)
    assert noted == {"completed", *cases}
    assert tests[0].findtext("system-out").startswith("3 pass (1 in part)")


def test_a_failure_is_no_pass_in_part(folder):
    failed = run(folder, "failed", NOTED, "--mutant", "future_revision_accepted")
    assert failed.code == 1
    for text in (failed.output, (folder / "failed/report.md").read_text("utf-8")):
        assert "in part" not in text.lower()


def test_merged_shards_keep_the_note(folder):
    for index in (1, 2):
        run(folder, f"shard{index}", *CASES, "--shard", f"{index}/2")
    merged = stationcheck(folder, "report", "merge", "shard1", "shard2", "--out", "merged")
    assert NOTE in merged.output
    assert "pass (1 in part)" in merged.output


def test_diff_says_what_new_coverage_leaves_out(folder, passed):
    run(folder, "fewer", SOME[0])
    diff = stationcheck(folder, "report", "diff", "fewer", "passed")
    (line,) = [line for line in diff.output.splitlines() if NOTED in line]
    assert "not run -> pass in part" in line
    assert line.endswith(f"Not judged: {NOTE}")
    assert (diff.code, "3 pass (1 in part)" in diff.output) == (0, True)


def test_a_report_from_before_the_notes_opens_with_none(folder, passed):
    report = json.loads((folder / "passed/report.json").read_text("utf-8")) | {"format_minor": 1}
    for clause in report["clauses"]:
        clause.pop("not_judged", None)
    write(folder, "older.json", json.dumps(report))
    shown = stationcheck(folder, "report", "render", "older.json", "--format", "text")
    assert "s: 3 pass\n" in shown.output
    assert stationcheck(folder, "report", "diff", "older.json", "passed").code == 0


@pytest.mark.parametrize("command", [("explain", NOTED), ("list", "clauses"), ("list", "matrix")])
def test_the_catalogue_shows_the_note(folder, command):
    shown = stationcheck(folder, *command, "--spec", "spec").output
    assert shown.count("Nobody can see that.") == 1
