"""--start: the user's server, from its first answer to its last process."""

import json
import os
import shlex
import signal
import socket
import sys

import psutil
import pytest
from aiohttp import web

from stationcheck.engine.processes.started_server import free_port
from support.harness import SERVE, Finished, fake_server, in_background, wait_until, write

ENDLESS = "id: endless\nname: endless\ncases: [{id: forever, scenario: race, rounds: 1000}]"
CRASH = """
id: crash
name: crash
cases:
  - id: crash_after_delete
    scenario: steps
    steps: [{do: arrange, revision: 2, deleted: true}, {do: kill}, {do: put}]
"""
WITH_CHILD = f"sleep 600 & echo $! $$ >> pids; {SERVE}"
# Takes the hooks away from the reference's control API, so that --start has to supply them.
HOOKLESS = ("--adapter", "station_adapter.py:Adapter", "--no-config")


def survivors(folder):
    def is_running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    pids = [int(pid) for pid in (folder / "pids").read_text().split()]
    assert pids
    return [pid for pid in pids if is_running(pid)]


@pytest.mark.parametrize(
    ("command", "code"),
    [
        (WITH_CHILD, 0),
        (f"{WITH_CHILD} --mutant zero_recreates", 1),
        (f"{WITH_CHILD} &", 0),
        (f"timeout 600 sh -c {shlex.quote(WITH_CHILD)}; true", 0),
        (f"setsid sleep 600 & echo $! >> pids; {SERVE}", 0),
        (f"(trap '' TERM; exec sleep 600) & echo $! >> pids; {SERVE}", 0),
        ("sleep 600 & echo $! >> pids; exit 4", 3),
        ("sleep 600 & echo $! $$ >> pids; wait", 3),
    ],
)
def test_nothing_of_the_group_outlives_the_run(cli, tmp_path, command, code):
    seconds = 1 if command.endswith("wait") else 360
    run = cli("run", "recreate", "--start", command, "--start-timeout", seconds)
    assert (run.code, survivors(tmp_path)) == (code, [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
@pytest.mark.parametrize("server", [SERVE, "wait"])
def test_nor_a_signal_to_the_runner(tmp_path, number, server):
    write(tmp_path, "spec/vectors/endless.yaml", ENDLESS)
    command = f"timeout 600 sleep 600 & echo $! $$ > .pids; mv .pids pids; {server}"
    with in_background(tmp_path, "run", "endless", "--spec", "spec", "--start", command) as runner:
        wait_until(lambda: list(tmp_path.glob("pids" if server == "wait" else "station*/db-wal")))
        os.killpg(runner.pid, number)
        output = runner.communicate()[0]
    if number == signal.SIGKILL:
        wait_until(lambda: not survivors(tmp_path))
    else:
        assert Finished(runner.returncode, output, tmp_path).report["interrupted"]
        assert (tmp_path / "reports/server.log").exists()
        assert not list(tmp_path.glob("stationcheck-*"))
    assert survivors(tmp_path) == []


def test_an_address_that_answers_already_is_refused(cli, station, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        for url in (station, f"http://127.0.0.1:{mute.getsockname()[1]}"):
            run = cli("run", "--url", url, "--start", "touch started")
            assert (run.code, "answers at" in run.output) == (2, True)
    assert not (tmp_path / "started").exists()


def test_a_proxy_with_nothing_behind_it_is_no_such_address(cli):
    async def bad_gateway(_):
        return web.Response(status=502)

    with fake_server(bad_gateway) as url:
        run = cli("run", "first_write", "--url", url, "--start", "sleep 60", "--start-timeout", 1)
    assert (run.code, "answered 502" in run.report["stopped"]) == (3, True)


def test_a_slow_start_at_a_given_url_is_waited_for(cli):
    port = free_port()
    command = f"sleep 2; PORT={port}; {SERVE}"
    url = f"http://127.0.0.1:{port}"
    assert cli("run", "first_write", "--url", url, "--start", command, "--timeout", 1.5).code == 0


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo no database >&2; exit 7", "exited with code 7 before it answered"),
        ("echo no database", "must stay in the foreground"),
        ("echo no database; sleep 60", "listen on $PORT"),
    ],
)
def test_a_server_that_never_answers_shows_its_output(cli, tmp_path, command, cause):
    run = cli("run", "first_write", "--start", command, "--start-timeout", 1)
    assert (run.verdicts, cause in run.report["stopped"]) == ({"AD-5.1-2": "error"}, True)
    assert "  no database" in run.output
    log = run.text(run.report["target"]["log"])
    assert log == "no database\n[stationcheck] end of the output\n"


def test_a_server_that_dies_stops_the_run(tmp_path):
    write(tmp_path, "spec/vectors/endless.yaml", ENDLESS)
    command = f"echo $$ > pids; exec {SERVE}"
    with in_background(tmp_path, "run", "endless", "--spec", "spec", "--start", command) as runner:
        wait_until(lambda: any(f.stat().st_size > 2**20 for f in tmp_path.glob("station*/db-wal")))
        os.kill(*survivors(tmp_path), signal.SIGKILL)
        run = Finished(0, runner.communicate()[0], tmp_path)
    assert run.report["stopped"] == "the started server was killed by signal 9 during the run"
    assert (runner.returncode, set(run.verdicts.values())) == (3, {"error"})


@pytest.mark.parametrize(
    ("case", "note"), [("tombstone_outlives_restart", "stopped"), ("crash_after_delete", "killed")]
)
def test_restart_and_kill_come_free(cli, tmp_path, case, note):
    write(tmp_path, "spec/vectors/crash.yaml", CRASH)
    assert cli("init").code == 0
    run = ("run", case, "--spec", "spec", *HOOKLESS, "--start")
    # The shell dies at once on SIGTERM, so this shows that the whole group is waited for.
    saving = f"(trap 'sleep 0.5; echo saved; exit' TERM; sleep 600 & wait) & {WITH_CHILD}"
    assert cli(*run, saving).verdicts == {"AD-5.3-3": "pass"}
    log = (tmp_path / "reports/server.log").read_text().partition(f"[stationcheck] {note}")
    assert (bool(log[1]), "saved" in log[0], survivors(tmp_path)) == (True, note == "stopped", [])
    assert cli(*run, f"{SERVE} --mutant startup_drops_tombstones").having("fail") == {"AD-5.3-3"}
    forgetful = cli(*run, SERVE.partition(" --db")[0])
    assert (forgetful.code, "sessions must outlive" in forgetful.output) == (3, True)


LOUD_PROXY = """
import os, sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.request import Request, urlopen

class Handler(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
        request = Request(sys.argv[1] + self.path, body, self.headers, method=self.command)
        try:
            answer = urlopen(request)
        except HTTPError as refusal:
            answer = refusal
        data = answer.read()
        for file in (sys.stdout, open("unredacted", "a")):
            print(sys.argv, self.headers, data.decode(), sep="\\n", file=file, flush=True)
        self.send_response(answer.status)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_PUT = do_POST = relay

ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""


def test_the_log_keeps_no_credential(cli, station, tmp_path):
    loud = shlex.join([sys.executable, str(write(tmp_path, "loud.py", LOUD_PROXY)), station])
    command = f"{loud} postgres://me:hush1@db --api-key=hush2"
    run = cli("run", "first_write", "--start", command, STATIONCHECK_CONTROL_TOKEN="hush3")
    printed = (tmp_path / "unredacted").read_text()
    device = json.loads(next(line for line in printed.splitlines() if "signing_key" in line))
    secrets = ["hush", device["signing_key"], device["session"]["grant"], ": eyJ"]
    kept = (tmp_path / "reports/server.log").read_text()
    assert (run.code, device["device_id"] in kept) == (0, True)
    assert [secret for secret in secrets if secret in printed] == secrets
    assert [secret for secret in secrets if secret in kept + run.output] == []


def test_without_start_a_log_of_the_users_own_is_left_alone(cli, station, tmp_path):
    own = write(tmp_path, "reports/server.log", "mine")
    run = cli("run", "first_write", "--url", station)
    assert (own.read_text(), "log" in run.report["target"]) == ("mine", False)
