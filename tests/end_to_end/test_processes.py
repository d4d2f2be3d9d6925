"""The command in a terminal, and when it is interrupted."""

import asyncio
import os
import pty
import re
import signal
import subprocess
import threading
from contextlib import suppress

import pytest

from support.harness import (
    COMMAND,
    Finished,
    environment,
    fake_server,
    forward,
    in_background,
    stationcheck,
    wait_until,
    write,
)

ENDLESS = "id: endless\nname: endless\ncases: [{id: forever, scenario: race, rounds: 1000}]"


def is_running(marker):
    listing = subprocess.check_output(["ps", "-eww", "-o", "args"], text=True)
    return any("serve" in line and str(marker) in line for line in listing.splitlines())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_signal_leaves_the_embedded_station_or_its_database_behind(tmp_path, number):
    write(tmp_path, "spec/vectors/endless.yaml", ENDLESS)
    with in_background(tmp_path, "run", "endless", "--spec", tmp_path / "spec") as runner:
        wait_until(lambda: list(tmp_path.glob("stationcheck-*/reference.db-wal")))
        assert is_running(tmp_path)
        os.killpg(runner.pid, number)
        output = runner.communicate()[0]
    if number == signal.SIGKILL:
        wait_until(lambda: not is_running(tmp_path))
    else:
        run = Finished(runner.returncode, output, tmp_path)
        assert (run.code, run.report["outcome"], run.report["interrupted"]) == (
            3,
            "incomplete",
            True,
        )
    assert not is_running(tmp_path)
    assert not list(tmp_path.glob("stationcheck-*"))
    assert "Traceback" not in output


def test_ctrl_c_keeps_what_was_judged_so_far(tmp_path, station):
    stuck = threading.Event()

    async def handler(request):
        if request.method == "DELETE":
            stuck.set()
            await asyncio.Future()
        return await forward(request, station)

    selection = ("stale_write", "recreate", "--jobs", 1)
    with (
        fake_server(handler) as url,
        in_background(tmp_path, "run", *selection, "--url", url) as runner,
    ):
        wait_until(stuck.is_set)
        runner.send_signal(signal.SIGINT)
        output = runner.communicate()[0]
    run = Finished(runner.returncode, output, tmp_path)
    assert (run.code, run.report["outcome"]) == (3, "incomplete")
    assert [case["verdict"] for case in run.report["cases"]] == ["pass", "untested"]
    assert "Interrupted: the report is partial." in output


def in_terminal(folder, *arguments, **variables):
    ours, theirs = pty.openpty()
    ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    env = environment(TERM="xterm-256color", **variables)
    with subprocess.Popen([*COMMAND, *arguments], cwd=folder, env=env, **ends):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_a_terminal_gets_progress_and_colour_unless_no_color_is_set(tmp_path):
    style = re.compile(r"\x1b\[[0-9;]*m")
    coloured = in_terminal(tmp_path, "run", "first_write")
    plain = in_terminal(tmp_path, "run", "first_write", NO_COLOR="1")
    assert "\x1b[1;32mPASSED" in coloured
    assert "0/1 cases" in plain
    assert "PASSED" in plain
    assert not style.search(plain)


def test_a_reader_that_leaves_costs_neither_report_nor_exit_code(tmp_path):
    with in_background(tmp_path, "run", "first_write") as runner:
        runner.stdout.close()
    assert (runner.returncode, Finished(0, "", tmp_path).report["outcome"]) == (0, "passed")


def test_ctrl_c_while_the_run_still_loads_leaves_a_report_too(tmp_path):
    write(
        tmp_path,
        "early.py",
        "import os\nos.kill(os.getpid(), 2)\nclass A:\n def __init__(s, url): pass",
    )
    run = stationcheck(tmp_path, "run", "--url", "http://127.0.0.1:1", "--adapter", "early:A")
    assert (run.code, run.report["interrupted"]) == (3, True)
