"""report.json read back: render, diff, and the merging of shards."""

import json
import shutil

import pytest

from stationcheck.report.stored import read_run, run_to_json
from support.harness import CHECKOUT, stationcheck, write

SOME = ("stale_write", "future_revision", "replace_then_delete", "collected_tombstone")


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    runs = {
        "good": SOME,
        "one": (*SOME, "--mutant", "future_revision_accepted"),
        "two": (
            *SOME,
            "--mutant",
            "future_revision_accepted",
            "--mutant",
            "delete_ignores_revision",
        ),
        "without": (*SOME, "--without", "gc"),
        "fewer": SOME[1:],
        "sparse": (*SOME, "--variation", "never_collects"),
        "down": (*SOME, "--url", "http://127.0.0.1:1"),
        "1": (*SOME, "--shard", "1/2"),
        "2": (*SOME, "--shard", "2/2"),
        "other count": (*SOME, "--shard", "2/3"),
        "other seed": (*SOME, "--shard", "2/2", "--seed", 1),
        "other selection": (*SOME[1:], "--shard", "2/2"),
        "other without": (*SOME, "--shard", "2/2", "--without", "queue"),
        "other target": (*SOME, "--shard", "2/2", "--url", "http://127.0.0.1:1"),
    }
    for name, arguments in runs.items():
        stationcheck(folder, "run", *arguments, "--out", name)
    return folder


@pytest.mark.parametrize("name", ["good", "two", "without", "down", "1"])
def test_a_report_is_read_back_whole_and_renders_as_it_did(cli, reports, tmp_path, name):
    stored = reports / name / "report.json"
    assert json.loads(json.dumps(run_to_json(read_run(stored)))) == json.loads(stored.read_text())
    assert cli("report", "render", stored, "--out", "again").code == 0
    for file in ("report.html", "report.md", "report.xml"):
        assert (tmp_path / "again" / file).read_text() == (reports / name / file).read_text()
    printed = cli("report", "render", reports / name, "--format", "markdown")
    assert printed.output == (reports / name / "report.md").read_text()


def test_files_of_format_1_still_open(cli, suite):
    """They were stored by the first release, and must never be written anew."""
    stored = CHECKOUT / "tests/stored/format-1"
    text = (stored / "report.json").read_text(encoding="utf-8")
    again = json.loads(json.dumps(run_to_json(read_run(stored / "report.json"))))
    assert again.pop("target_name") == again["describe"]["service_id"]
    assert again == json.loads(text)
    assert "KNOWN AD-5.1-14" in cli("report", "render", stored, "--format", "text").output
    known = ("--known-failures", stored / "known-failures.yaml")
    assert (
        cli("run", *SOME[:2], "recreate", "--mutant", "future_revision_accepted", *known).code == 0
    )


@pytest.mark.parametrize(
    ("old", "new", "code", "shown"),
    [
        ("good", "good", 0, "no change"),
        ("one", "one", 0, "no change"),
        ("good", "one", 1, "Regressions: 1 clause\n  AD-5.1-14  pass -> fail, in future_revision"),
        ("one", "two", 1, "AD-5.1-14  pass -> fail, in replace_then_delete"),
        ("one", "good", 0, "Fixes: 1 clause\n  AD-5.1-14  fail -> pass"),
        ("good", "without", 1, "pass -> not run, in collected_tombstone: left out by --without gc"),
        ("without", "good", 0, "New coverage: 1 clause"),
        ("good", "fewer", 1, "pass -> not run, in stale_write: not selected"),
        ("good", "sparse", 1, "pass -> not applicable"),
        ("one", "down", 1, "-> error"),
        ("down", "down", 3, "the new run stopped early"),
    ],
)
def test_diff(cli, reports, old, new, code, shown):
    diff = cli("report", "diff", reports / old, reports / new / "report.json")
    assert (diff.code, shown in diff.output) == (code, True), diff.output
    assert ("Fixes" in diff.output) == ("Fixes" in shown)


@pytest.mark.parametrize(
    ("shards", "message"),
    [
        (["1"], "Shards are missing: 2/2"),
        (["1", "2", "1"], "Shard 1/2 is repeated"),
        (["1", "good"], "no shard's report"),
        (["1", "absent"], "cannot be read"),
        (["1", "other count"], "differ in the number of shards"),
        (["1", "other seed"], "differ in --seed"),
        (["1", "other selection"], "differ in the selectors"),
        (["1", "other without"], "differ in --without"),
        (["1", "other target"], "differ in the kind of target"),
        ([], "Name the report"),
    ],
)
def test_merge_refuses_and_leaves_no_old_report(cli, reports, tmp_path, shards, message):
    shutil.copytree(reports / "good", tmp_path / "reports")
    merge = cli("report", "merge", *(reports / name for name in shards))
    assert (merge.code, message in merge.output) == (2, True), merge.output
    assert list((tmp_path / "reports").iterdir()) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda report: report["cases"].append(report["cases"][0]), "each of the 4 cases once"),
        (lambda report: report["cases"].clear(), "Was it edited?"),
        (lambda report: report.update(digest="sha256:" + "0" * 64), "registries, schemas"),
        (lambda report: report.update(version="9"), "the version"),
        (lambda report: report.update(format=2), "takes a newer stationcheck"),
        (lambda report: report.pop("clauses"), "not a report.json"),
    ],
)
def test_merge_refuses_an_altered_shard(cli, reports, tmp_path, change, message):
    report = json.loads((reports / "2/report.json").read_text())
    change(report)
    merge = cli("report", "merge", reports / "1", write(tmp_path, "altered.json", report))
    assert (merge.code, message in merge.output) == (2, True), merge.output


def test_no_command_writes_over_the_report_that_it_reads(cli, reports, tmp_path):
    shutil.copytree(reports / "1", tmp_path / "reports")
    before = (tmp_path / "reports/report.json").read_text()
    assert cli("report", "merge", "reports", reports / "2").code == 2
    assert cli("report", "render", reports / "good", "--out", "reports").code == 2
    assert cli("report", "render", "reports").code == 0
    assert (tmp_path / "reports/report.json").read_text() == before


def test_an_entry_that_no_shard_can_find_stale_is_stale_in_the_merge(cli, station, tmp_path):
    write(tmp_path, "k.yaml", "entries: [{clause: AD-5.1-14, cases: 'retry_*', reason: r}]")
    for index in (1, 2):
        arguments = ("--shard", f"{index}/2", "--out", index, "--known-failures", "k.yaml")
        assert cli("run", "retry_*", "--url", station, *arguments).code == 0
    merge = cli("report", "merge", 2, 1)
    assert (merge.code, "STALE k.yaml:1" in merge.output, merge.junit_is_red) == (1, True, True)


def test_a_shard_that_stopped_makes_the_merge_incomplete(cli, station):
    for index, url in enumerate((station, "http://127.0.0.1:1"), 1):
        cli("run", *SOME, "--url", url, "--shard", f"{index}/2", "--out", index)
    merge = cli("report", "merge", 1, 2)
    assert (merge.code, merge.report["stopped"][:25]) == (3, "shard 2/2: cannot connect")
