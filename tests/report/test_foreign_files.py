"""No command removes or overwrites a file that stationcheck did not write."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from stationcheck.errors import UsageError
from stationcheck.report import files
from support.harness import CHECKOUT, SERVE, environment, write

STORED = CHECKOUT / "tests/stored/format-1/started"
OWN = {
    "report.json": '{"format": 1, "outcome": "passed", "tool": "stationcheck"}\n',
    "report.xml": '<?xml version="1.0"?>\n<testsuites name="pytest tests"></testsuites>\n',
    "report.md": "## stationcheck: what we learnt\n",
    "report.html": "<!doctype html>\n<title>stationcheck</title></html>",
    "report.har": '{"log": {"version": "1.2", "creator": {"name": "Firefox"}}}',
    "server.log": "[stationcheck] is what we test with\n",
    "selftest.json": "{}",
    "found/vectors/found_5.yaml": "format: 1\nid: ours\n",
}


def contents(folder):
    return {str(f.relative_to(folder)): f.read_text() for f in folder.rglob("*") if f.is_file()}


@pytest.fixture
def earlier(tmp_path):
    """A folder as a run of the first release left it."""
    folder = shutil.copytree(STORED, tmp_path / "reports")
    for file in folder.iterdir():
        os.utime(file, (10**9, 10**9))
    return folder


@pytest.mark.parametrize(
    ("command", "named"),
    [
        (["run", "--ulr", "x"], ["--ulr"]),
        (["explore", "--ulr", "x"], ["--ulr"]),
        (["run", "first_write"], files.OF_A_RUN),
        (["run", "first_write", "--start", "touch reports/started"], ["server.log"]),
        (["explore", "--rounds", 1], files.OF_A_RUN),
        (["selftest", "future_revision_accepted"], ["selftest.json"]),
        (["report", "merge", STORED], files.OF_A_RUN),
        (["vectors", "export", "--out", "reports/report.json"], ["report.json"]),
        (["report", "accept", STORED, "--known-failures", "reports/report.json"], ["report.json"]),
    ],
)
def test_a_users_files_stay_and_are_named(cli, tmp_path, command, named):
    for name, text in OWN.items():
        write(tmp_path / "reports", name, text)
    done = cli(*command)
    assert (done.code, contents(tmp_path / "reports")) == (2, OWN)
    assert [name for name in named if name not in done.output] == []


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["explore", "--seed", 5, "--rounds", 1], "found/vectors/found_5.yaml"),
        (["report", "render", STORED, "--out", "reports"], "report.md"),
    ],
)
def test_one_file_is_enough_to_stop_before_the_work(cli, tmp_path, command, name):
    write(tmp_path / "reports", name, OWN[name])
    done = cli(*command)
    assert (done.code, contents(tmp_path / "reports")) == (2, {name: OWN[name]})
    assert done.output.startswith(f"Error: reports/{name} is in the way")


def test_the_plugin_keeps_them_too(tmp_path):
    own = write(tmp_path, "reports/report.xml", OWN["report.xml"])
    command = [sys.executable, "-m", "pytest", "--stationcheck", "-k", "first_write"]
    done = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)
    assert (done.returncode, own.read_text()) == (pytest.ExitCode.USAGE_ERROR, OWN["report.xml"])
    assert "report.xml is in the way" in done.stderr


@pytest.mark.parametrize(
    ("command", "gone"),
    [
        (["run", "--ulr", "x"], {*files.OF_A_RUN, "server.log"}),
        (["report", "merge", "--otu", "x"], {*files.OF_A_RUN, "server.log"}),
        (["report", "merge", "reports", "--otu", "x"], set()),
        (["selftest", "--ful"], {"selftest.json"}),
    ],
)
def test_what_the_first_release_wrote_is_ours(cli, earlier, command, gone):
    assert cli(*command).code == 2
    assert contents(STORED).keys() - contents(earlier).keys() == gone


@pytest.mark.parametrize("name", ["report.md", "report.html", "report.xml", "server.log"])
def test_a_file_that_a_user_added_to_is_theirs_and_the_stale_rest_goes(cli, earlier, name):
    with (earlier / name).open("a") as file:
        file.write("My notes.\n")
    done = cli("run", "first_write", "--start", SERVE)
    assert (done.code, f"{name} is in the way" in done.output) == (2, True)
    assert contents(earlier).keys() == {name, "selftest.json", "found_5.yaml"}


def test_a_log_is_ours_until_a_server_writes_to_it(cli, tmp_path):
    run, log = ("run", "first_write", "--start", SERVE), tmp_path / "reports/server.log"
    assert cli(*run).code == 0
    (tmp_path / "reports/report.json").unlink()
    assert cli(*run).code == 0
    log.write_text(text := log.read_text() + "listening\n")
    assert (cli(*run).code, log.read_text()) == (2, text)


def test_a_file_that_appears_during_the_run_stays(cli, tmp_path):
    done = cli("run", "first_write", "--start", f"echo mine > reports/report.md; {SERVE}")
    assert (done.code, contents(tmp_path / "reports")) == (2, {"report.md": "mine\n"})


def test_links_and_pipes_are_a_users(cli, tmp_path):
    (folder := tmp_path / "reports").mkdir()
    (folder / "report.md").symlink_to(shutil.copy(STORED / "report.md", tmp_path))
    (folder / "report.xml").symlink_to("nowhere")
    os.mkfifo(folder / "report.json")
    assert cli("run", "first_write").code == 2
    assert {file.name for file in folder.iterdir()} == {"report.md", "report.xml", "report.json"}


def test_a_found_vector_replaces_only_one_that_is_as_we_wrote_it(cli, tmp_path):
    explore = ("explore", "sequences", "--seed", 5, "--rounds", 1)
    found = (STORED / "found_5.yaml").read_text()
    write(tmp_path, "reports/found/vectors/found_5.yaml", found)
    assert cli(*explore).code == 0
    write(tmp_path, "reports/found/vectors/found_5.yaml", found.replace("}\n", "}  # why\n", 1))
    assert cli(*explore).code == 2


def test_an_export_renews_its_own_file_and_keeps_a_link(cli, tmp_path):
    file = write(tmp_path, "answers.json", "")
    (link := tmp_path / "link.json").symlink_to(file)
    assert [cli("vectors", "export", "--out", link).code for _ in range(2)] == [0, 0]
    assert (link.is_symlink(), "kinds" in json.loads(file.read_text())) == (True, True)


def test_a_merge_takes_no_transcript_that_is_not_ours(cli, tmp_path):
    assert cli("run", "first_write", "--shard", "1/1", "--out", "shard").code == 0
    log = {"creator": {"name": "Firefox"}, "pages": [{"id": "a"}], "entries": [{"cookie": "hush"}]}
    write(tmp_path, "shard/report.har", {"log": log})
    assert cli("report", "merge", "shard").code == 0
    assert "report.har" not in contents(tmp_path / "reports")


def test_a_file_with_the_name_of_a_draft_stays(tmp_path, monkeypatch):
    monkeypatch.setattr("secrets.token_hex", lambda _: "00")
    own = {f".a.{os.getpid()}": "mine", ".stationcheck-00": "mine"}
    for name, text in own.items():
        write(tmp_path, name, text)
    with pytest.raises(UsageError, match="Cannot write"):
        files.write_all(tmp_path, {"a": "new"})
    assert contents(tmp_path) == own
