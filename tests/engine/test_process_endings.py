"""How a started server's processes end: wholly, whatever psutil raises, and before a restart."""

import asyncio
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from stationcheck.engine.processes.process_tree import ProcessTree
from stationcheck.engine.processes.started_server import free_port
from support.backends import program
from support.harness import COMMAND, SERVE, wait_until, write

CRASH = """
id: outage
name: outage
cases:
  - id: killed_after_delete
    scenario: steps
    steps: [{do: arrange, revision: 2, deleted: true}, {do: kill}, {do: put}]
"""
ENDS_A_TREE = """
import asyncio, signal, subprocess, sys, psutil
from stationcheck.engine.processes import process_tree

def broken(*_):
    raise SystemError("returned a result with an exception set")

process_tree._GRACE_SECONDS = 1
tree = process_tree.ProcessTree(["sleep", "600"], stdout=subprocess.DEVNULL,
                                stderr=subprocess.DEVNULL, marked=True)
exec(f"psutil.{sys.argv[1]} = broken")
try:
    asyncio.run(tree.end(signal.SIGKILL))
except SystemError:
    print("raised", end=" ")
print(tree.leader.returncode)
"""
# Takes in orphans and never reaps them, as process 1 of many containers.
IDLE_INIT = """
import ctypes, subprocess, sys
ctypes.CDLL(None).prctl(36, 1)
sys.exit(subprocess.call(sys.argv[1:]))
"""
under_idle_init = pytest.mark.skipif(sys.platform != "linux", reason="it takes Linux's prctl")


@pytest.mark.parametrize(
    ("function", "said"),
    [
        ("Process.environ", "-9"),
        ("Process.ppid", "-9"),
        ("Process.status", "-9"),
        ("pids", "raised -9"),
    ],
)
def test_whatever_psutil_raises_the_tree_ends(function, said):
    command = [sys.executable, "-c", ENDS_A_TREE, function]
    assert subprocess.check_output(command, text=True, timeout=60).strip() == said


def test_sessions_that_a_background_process_has_made_end_too(tmp_path):
    script = "(setsid sh -c 'echo $$ > .pid; mv .pid pid; exec sleep 600' & wait) &"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    tree = ProcessTree(["/bin/sh", "-c", script], folder=tmp_path, **quiet)
    wait_until(lambda: (tmp_path / "pid").exists() and tree.leader.poll() == 0)
    pid = int((tmp_path / "pid").read_text())
    asyncio.run(tree.end(signal.SIGKILL))
    with suppress(psutil.NoSuchProcess):
        status = psutil.Process(pid).status()
        psutil.Process(pid).kill()
        assert status == psutil.STATUS_ZOMBIE


def crash(cli, folder, command):
    write(folder, "spec/vectors/crash.yaml", CRASH)
    assert cli("init").code == 0
    adapter = ("--adapter", "station_adapter.py:Adapter", "--no-config")
    init = [sys.executable, "-c", IDLE_INIT]
    return cli("run", "outage", "--spec", "spec", *adapter, "--start", command, under=init)


@under_idle_init
def test_postgresql_starts_again_after_a_kill(cli, tmp_path):
    programs = Path(program("initdb", "postgresql")).resolve().parent
    owner = "setpriv --reuid postgres " if os.geteuid() == 0 else ""  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, "postgres")
        setup = f"{owner}{programs}/initdb -D {folder}/data -N --no-locale"
        subprocess.run(shlex.split(setup), cwd=folder, check=True, capture_output=True)
        where = f"-h 127.0.0.1 -p {free_port()}"
        command = f"""
            {owner}{programs}/postgres -D {folder}/data {where} -k '' -F &
            until {programs}/pg_isready -q {where}; do kill -0 $! || exit 9; sleep 0.1; done
            {SERVE}
        """
        run = crash(cli, tmp_path, command)
    assert run.verdicts == {"AD-5.3-3": "pass"}, run.output
    assert run.text("server.log").count("ready to accept connections") == 2


@under_idle_init
def test_a_killed_driver_is_gone_before_the_next_starts(cli, tmp_path):
    driver = shlex.join([COMMAND[0], "-m", "stationcheck.suites.client.launcher"])
    write(tmp_path, "locking.sh", f'kill -0 "$(cat lock)" && exit 9; echo $$ > lock; exec {driver}')
    run = cli(
        *(
            "run",
            "--suite",
            "client",
            "killed_at_ack[mls_welcome]",
            "--client",
            "sh locking.sh; exit",
        ),
        under=[sys.executable, "-c", IDLE_INIT],
    )
    assert run.code == 0, run.output


def test_a_command_that_exits_and_leaves_no_server_is_named(cli):
    run = cli("run", "first_write", "--start", "sleep 600 &", "--start-timeout", 6)
    assert run.code == 3
    assert "the start command exited with code 0" in run.report["stopped"]
    assert "must stay in the foreground" in run.report["stopped"]
