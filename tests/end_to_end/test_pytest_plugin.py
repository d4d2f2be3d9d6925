"""The pytest plugin, alone and under xdist, against a plain run and merged shards."""

import json
import os
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from support import warm
from support.harness import SERVE, Finished, environment, sampled, wait_until, write

FAULTS = ("delete_keeps_revision", "conflict_echoes_request", "startup_drops_tombstones")
SOME = ("stale_write", "future_revision", "collected_tombstone", "tombstone_outlives_restart")
PYTEST = (sys.executable, "-m", "pytest", "-pno:hypothesispytest", "-pno:cacheprovider")
PROCESSES = pytest.mark.parametrize("processes", ["-n0", "-n2"])


def under_pytest(folder, *arguments, select=(), fresh=False, **variables):
    selectors = [f"--stationcheck-select={name}" for name in select]
    command = [*PYTEST, "--junitxml=items.xml", *arguments, *selectors]
    if fresh:
        how = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        done = subprocess.run(command, cwd=folder, env=environment(**variables), timeout=600, **how)
        code, output = done.returncode, done.stdout
    else:
        code, output = warm.Command(command[2:], folder, environment(**variables)).finish()
    assert "Traceback" not in output
    assert "INTERNALERROR" not in output
    return Finished(code, output, folder)


def items(folder):
    """By name: failure, skipped (which an xfail is, too) or passed."""
    tests = ElementTree.parse(folder / "items.xml").iter("testcase")
    return {test.get("name"): test[0].tag if len(test) else "passed" for test in tests}


@pytest.mark.parametrize(
    ("faults", "code"), [pytest.param((), 0, marks=pytest.mark.whole), (FAULTS, 1)]
)
def test_shards_xdist_and_a_plain_run_agree(cli, tmp_path, faults, code):
    mutants, chosen = [f"--mutant={name}" for name in faults], (*SOME, "lifecycle", "full_queue")
    plain = cli("run", *chosen, *mutants, "--seed", 0)
    expected, transcripts = plain.report, code and json.loads(plain.text("report.har"))["log"]
    verdicts = (code, plain.verdicts, list(plain.case_verdicts.items()))

    for index in (1, 2, 3):
        cli("run", *chosen, *mutants, "--shard", f"{index}/3", "--out", index)
    merged = cli("report", "merge", 3, 1, 2)
    assert (merged.code, merged.verdicts, list(merged.case_verdicts.items())) == verdicts
    assert [c["cases"] for c in merged.report["clauses"]] == [
        c["cases"] for c in expected["clauses"]
    ]

    flags = [f"--stationcheck{each[1:]}" for each in mutants]
    spread = under_pytest(tmp_path, "-n2", "--stationcheck-seed=0", *flags, select=chosen)
    assert (spread.code, spread.verdicts, list(spread.case_verdicts.items())) == verdicts
    red = {name for name, state in items(tmp_path).items() if state == "failure"}
    green = ("pass", "not_applicable")
    assert red >= {case for case, verdict in spread.case_verdicts.items() if verdict not in green}
    assert items(tmp_path).keys() == spread.case_verdicts.keys()
    if transcripts:
        pages = json.loads(spread.text("report.har"))["log"]["pages"]
        assert [page["id"] for page in pages] == [page["id"] for page in transcripts["pages"]]


def test_the_summary_says_what_a_pass_leaves_out(tmp_path, suite):
    run = under_pytest(tmp_path, "-n0", select=["CS-9-1"])
    assert (run.code, run.verdicts["CS-9-1"]) == (0, "pass")
    assert suite.clauses["CS-9-1"].not_judged in run.output
    assert "1 pass (1 in part)" in run.output


def test_it_is_inert_until_asked_for(tmp_path):
    own = "import sys\ndef test_mine(): assert not {'aiohttp', 'click'} & sys.modules.keys()"
    write(tmp_path, "test_own.py", own)
    write(tmp_path, "stationcheck.toml", "not even TOML")
    run = under_pytest(tmp_path, fresh=True, STATIONCHECK_URL="")
    assert (run.code, items(tmp_path)) == (0, {"test_mine": "passed"})
    assert not (tmp_path / "reports").exists()
    refused = under_pytest(tmp_path, "--stationcheck")
    assert (refused.code, "stationcheck.toml:1" in refused.output) == (4, True)


def test_collecting_starts_nothing_and_keeps_the_last_report(tmp_path):
    old = write(tmp_path, "reports/report.json", "{}")
    run = under_pytest(tmp_path, "--co", "-q", "--stationcheck-start=touch started")
    assert "stationcheck::cas_convergence::first_write" in run.output
    assert (old.exists(), (tmp_path / "started").exists()) == (True, False)


ONE_PROCESS_ONLY = """
import os
from stationcheck.adapter import post_json

class Adapter:
    def __init__(self, url):
        self.control = url + "/_conformance/v1/"

    def note(self, what):
        with open("calls", "a") as calls:
            print(os.getpid(), what, file=calls)

    def start(self): self.note("start")
    def stop(self): self.note("stop")

    def capabilities(self):
        return post_json(self.control + "capabilities/get", {}) | {"hooks": []}

    def create_device(self, **given):
        self.note("create")
        return post_json(self.control + "devices/create", given)
"""


@PROCESSES
def test_one_process_owns_the_server_and_the_adapter(tmp_path, processes):
    write(tmp_path, "mine.py", ONE_PROCESS_ONLY)
    settings = {"start": f"echo $PPID server >> calls; {SERVE}", "adapter": "mine.py:Adapter"}
    write(
        tmp_path,
        "stationcheck.toml",
        "".join(f"{n} = {json.dumps(v)}\n" for n, v in settings.items()),
    )
    run = under_pytest(tmp_path, processes, "--stationcheck", select=SOME)
    assert (run.code, run.report["outcome"]) == (1, "incomplete")
    assert items(tmp_path) == dict.fromkeys(SOME, "passed") | {"collected_tombstone": "failure"}
    assert "run --without gc" in run.output
    pids, calls = zip(*map(str.split, (tmp_path / "calls").read_text().splitlines()), strict=True)
    assert len(set(pids)) == 1
    assert [call for call in calls if call != "create"] == [
        "start",
        "server",
        "server",
        "server",
        "stop",
    ]
    # After the restart come only the accounts on which the audit tries what the Station serves.
    assert calls[calls.index("server", 2) :].count("create") <= 3


@PROCESSES
def test_known_failures_are_xfails_and_stale_ones_are_red(tmp_path, processes, station):
    write(tmp_path, "k.yaml", "entries: [{clause: AD-5.1-14, cases: future_revision, reason: r}]")
    flags = (processes, "--stationcheck-known-failures=k.yaml")
    known = under_pytest(
        tmp_path,
        *flags,
        "--stationcheck-mutant=future_revision_accepted",
        select=(*SOME[:2], "first_write"),
    )
    assert (known.code, "2 passed, 1 xfailed" in known.output) == (0, True)
    stale = under_pytest(tmp_path, *flags, f"--stationcheck-url={station}", select=SOME[:2])
    assert (stale.code, items(tmp_path)["outcome"]) == (1, "failure")
    assert "stale: k.yaml:1: AD-5.1-14 no longer fails" in stale.output


SKIPS = """
import pytest
def pytest_collection_modifyitems(items):
    items[0].add_marker(pytest.mark.{})
"""
CRASHES = (
    "import os\ndef pytest_runtest_call(item):\n    item.name == 'stale_write' and os._exit(1)"
)


@pytest.mark.parametrize("processes", sampled(["-n0", "-n2"], ["-n0"]))
@pytest.mark.parametrize(
    ("conftest", "flags"),
    [
        ("", ["--stationcheck-url=http://127.0.0.1:1"]),
        ("", ["--stationcheck-start=false"]),
        ("", [f"--stationcheck-start={SERVE}", "--stationcheck-adapter=none"]),
        ("", ["-k", "no_such_case"]),
        (SKIPS.format("skip"), []),
        ("def pytest_collection_modifyitems(items):\n    del items[0]", []),
        (SKIPS.format("xfail"), ["--stationcheck-url=http://127.0.0.1:1", "-k", "stale_write"]),
    ],
    ids=[
        "unreachable",
        "no start",
        "no adapter",
        "nothing selected",
        "skipped",
        "dropped",
        "xfailed",
    ],
)
def test_what_would_exit_3_is_red(tmp_path, processes, conftest, flags):
    write(tmp_path, "conftest.py", conftest)
    run = under_pytest(tmp_path, processes, *flags, select=SOME)
    assert (run.code, run.report["outcome"], run.junit_is_red) == (1, "incomplete", True)
    assert "failure" in items(tmp_path).values()


def test_so_it_is_under_xdist(tmp_path):
    write(tmp_path, "conftest.py", SKIPS.format("skip"))
    run = under_pytest(tmp_path, "-n2", select=SOME[:2])
    assert (run.code, run.report["outcome"], run.junit_is_red) == (1, "incomplete", True)


def test_a_test_that_ends_the_session_with_0_cannot_make_it_green(tmp_path):
    write(tmp_path, "test_own.py", "import pytest\ndef test_a(): pytest.exit('done', 0)")
    run = under_pytest(tmp_path, select=SOME)
    assert (run.code, run.report["interrupted"]) == (1, True)


def test_a_worker_that_dies_loses_no_case_unnoticed(tmp_path):
    write(tmp_path, "conftest.py", CRASHES)
    run = under_pytest(tmp_path, "-n2", select=SOME)
    assert (run.code, run.case_verdicts) == (
        1,
        dict.fromkeys(SOME, "pass") | {"stale_write": "error"},
    )


@PROCESSES
def test_k_chooses_among_the_exclusive_cases_too(tmp_path, processes):
    run = under_pytest(tmp_path, processes, "-k", "outlives", select=SOME)
    assert (run.code, run.case_verdicts) == (0, {"tombstone_outlives_restart": "pass"})
    assert "not in this part of the run" in run.reason("AD-5.1-14")


def test_stopping_at_the_first_failure_leaves_a_partial_report(tmp_path):
    run = under_pytest(
        tmp_path, "-x", "--stationcheck-mutant=future_revision_accepted", select=SOME
    )
    assert (run.code, run.report["interrupted"], run.having("fail")) == (1, True, {"AD-5.1-14"})


@PROCESSES
def test_an_address_that_answers_already_is_a_usage_error(tmp_path, station, processes):
    flags = (f"--stationcheck-url={station}", "--stationcheck-start=true")
    run = under_pytest(tmp_path, processes, *flags, select=SOME)
    assert (run.code, "answers at" in run.output) == (4, True)


@pytest.mark.parametrize(
    ("processes", "suite", "mutant", "cases", "clause"),
    [
        ("-n2", "client", "acks_on_receipt", ["killed_at_ack", "saved_cursor"], "CS-10.1-10"),
        ("-n0", "client", "acks_on_receipt", ["killed_at_ack", "saved_cursor"], "CS-10.1-10"),
        ("-n2", "privacy", "reason_in_audit", ["reason_is_not_kept", "accepted"], "PR-2-10"),
    ],
)
def test_it_runs_the_other_suites(tmp_path, processes, suite, mutant, cases, clause):
    chosen = (processes, f"--stationcheck-suite={suite}", f"--stationcheck-mutant={mutant}")
    run = under_pytest(tmp_path, *chosen, select=cases)
    assert set(run.case_verdicts.values()) == {"pass", "fail"}
    assert (run.code, run.having("fail")) == (1, {clause})


def test_a_worker_redacts_what_only_the_controller_was_given(tmp_path):
    leak = 'raise OSError("denied for " + self.key)'
    adapter = ONE_PROCESS_ONLY.replace('self.note("create")', leak)
    write(tmp_path, "mine.py", adapter.replace("url):", "url, key):\n        self.key = key"))
    settings = f'start = {json.dumps(SERVE)}\nadapter = "mine.py:Adapter"\n'
    write(tmp_path, "stationcheck.toml", f'{settings}adapter_options.key = "opensesame"')
    run = under_pytest(tmp_path, "-n2", "--stationcheck", select=["stale_write"])
    written = run.output + run.text("report.json") + (tmp_path / "items.xml").read_text()
    assert ("denied for [redacted]" in written, "opensesame" in written) == (True, False)


# What these releases of pytest lack, of all that the plugin might name.
OLDER = {"8.0.0": ["TerminalReporter"], "6.2.5": ["TerminalReporter", "Config", "Parser"]}


def as_release(folder, release):
    lines = ["import pytest", f"pytest.__version__ = {release!r}"]
    lines += [f"vars(pytest).pop({name!r}, None)" for name in OLDER[release]]
    write(folder, "older.py", "\n".join(lines))
    return ("-p", "older", "-pno:xdist", "-pno:xdist.looponfail")


def test_it_runs_on_the_oldest_pytest_that_we_allow(tmp_path):
    run = under_pytest(tmp_path, *as_release(tmp_path, "8.0.0"), select=["first_write"], fresh=True)
    assert (run.code, items(tmp_path)) == (0, {"first_write": "passed"})


def test_an_older_pytest_is_unharmed_and_told_why_it_cannot_run_cases(tmp_path):
    write(tmp_path, "test_own.py", "def test_mine(): pass")
    flags = as_release(tmp_path, "6.2.5")
    assert (under_pytest(tmp_path, *flags).code, items(tmp_path)) == (0, {"test_mine": "passed"})
    refused = under_pytest(tmp_path, *flags, "--stationcheck")
    assert (refused.code, "needs pytest 8 or later, and this is 6.2.5" in refused.output) == (
        4,
        True,
    )


@pytest.mark.parametrize(
    ("processes", "number"),
    [("-n0", signal.SIGTERM), ("-n0", signal.SIGHUP), ("-n1", signal.SIGTERM)],
)
@pytest.mark.parametrize("moment", ["start", "case"])
def test_a_signal_leaves_a_partial_report(tmp_path, processes, number, moment):
    stuck = 'open("stuck", "w"); __import__("time").sleep(600)'
    note = 'self.note("create")' if moment == "case" else 'self.note("start")'
    write(tmp_path, "mine.py", ONE_PROCESS_ONLY.replace(note, stuck))
    flags = [f"start={SERVE}", "adapter=mine.py:Adapter", "select=first_write"]
    command = [*PYTEST, processes, *(f"--stationcheck-{f}" for f in flags)]
    how = {"cwd": tmp_path, "env": environment(), "start_new_session": True}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **how) as runner:
        wait_until((tmp_path / "stuck").exists)
        os.killpg(runner.pid, number)
    report = Finished(runner.returncode, "", tmp_path).report
    assert (runner.returncode, report["interrupted"], report["outcome"]) == (2, True, "incomplete")


def test_sigterm_still_ends_a_child_that_a_test_forks(tmp_path):
    own = """
import os, signal
def test_mine():
    if not (child := os.fork()):
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGTERM
"""
    write(tmp_path, "test_own.py", own)
    assert under_pytest(tmp_path, select=["first_write"]).code == 0
