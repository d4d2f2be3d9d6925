"""What a Python adapter prints still shows, but without its secrets."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from stationcheck.engine.verdicts.records import MARK
from support.harness import COMMAND, SERVE, environment, write

LOUD = """
import logging, os, subprocess, sys, threading
from stationcheck.adapter import now, post_json

logging.basicConfig()
print("import", os.environ["API_SECRET_KEY"])

class Adapter:
    def __init__(self, url, admin_token):
        self.control, self.token = url + "/_conformance/v1/", admin_token
        print("constructor", admin_token)

    def start(self):
        os.environ["LOADED_PASSWORD"] = "hush-from-a-file"
        print("start", "hush-for-the-server", "hush-from-a-file")
        return {"SERVER_TOKEN": "hush-for-the-server"}

    async def capabilities(self):
        print("stderr", self.token, file=sys.stderr)
        return {"hooks": [], "now": now()}

    def create_device(self, **given):
        made = post_json(self.control + "devices/create", given)
        print(made["signing_key"], file=open("keys", "a"), flush=True)
        print("key", made["signing_key"], flush=True)
        logging.warning("logging %s", self.token)
        for character in f"pieces {self.token}\\n":
            print(character, end="", flush=True)
        sys.stdout.buffer.write(f"bytes {self.token}\\n".encode())
        thread = threading.Thread(target=print, args=("thread", self.token))
        thread.start()
        thread.join()
        if not os.environ.get("NO_CHILD"):
            subprocess.run(["echo", "child", self.token])
        if os.environ.get("FAIL"):
            raise OSError("down")
        return made

    def stop(self):
        print("stop", self.token, end="")
"""
IN_A_CALL = ["logging", "pieces", "bytes", "thread", "child"]
WAYS = ["import", "constructor", "start", "stderr", "key", *IN_A_CALL, "stop"]
VARIABLES = {
    "API_SECRET_KEY": "hush-of-the-job",
    "STATIONCHECK_ADAPTER_OPTION_ADMIN_TOKEN": "hush-of-the-admin",
    "STATIONCHECK_ADAPTER": "loud.py:Adapter",
    "STATIONCHECK_SELECT": "first_write",
}


def shown_by(command, folder, ends, **variables):
    write(folder, "loud.py", LOUD)
    ours, theirs = ends()
    env = environment(TERM="xterm-256color", **VARIABLES, **variables)
    with subprocess.Popen(command, cwd=folder, env=env, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how Linux says that a terminal's other end has closed
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return process.returncode, shown.decode()


@pytest.mark.parametrize(
    ("command", "ends"), [("run", os.pipe), ("run", pty.openpty), ("doctor", os.pipe)]
)
def test_however_it_prints_a_secret_is_redacted(tmp_path, station, command, ends):
    code, shown = shown_by([*COMMAND, command, "--url", station], tmp_path, ends)
    secrets = ["hush", *(tmp_path / "keys").read_text().split()]
    assert [secret for secret in secrets if secret in shown] == []
    assert (code, [way for way in WAYS if f"{way} {MARK}" not in shown]) == (0, [])


def test_a_password_that_it_loads_into_the_environment_stays_out_of_the_log(tmp_path):
    start = f"echo got $LOADED_PASSWORD; {SERVE}"
    assert shown_by([*COMMAND, "run", "--start", start], tmp_path, os.pipe)[0] == 0
    assert (tmp_path / "reports/server.log").read_text().startswith(f"got {MARK}\n")


@pytest.mark.parametrize("flag", ["-n0", "--log-cli-level=INFO", "-s", "-n1"])
def test_nor_does_pytest_show_it(tmp_path, station, flag):
    command = [sys.executable, "-m", "pytest", flag, f"--stationcheck-url={station}"]
    is_captured = flag not in ("-s", "-n1")
    ways = IN_A_CALL if is_captured else ["pieces", "bytes", "thread"]
    code, shown = shown_by(
        command, tmp_path, os.pipe, FAIL="1", NO_CHILD="" if is_captured else "1"
    )
    assert "hush" not in shown
    assert (code, [way for way in ways if f"{way} {MARK}" not in shown]) == (1, [])


def test_a_call_that_is_given_up_has_time_to_end(tmp_path, station):
    """Or it would print later, perhaps when pytest has the terminal to itself."""
    adapter = """
import time
class Adapter:
    def __init__(self, url, admin_token): pass
    def capabilities(self):
        time.sleep(1.5)
        open("ended", "w").close()
"""
    write(tmp_path, "slow.py", adapter)
    command = [*COMMAND, "run", "--url", station, "--adapter", "slow.py:Adapter"]
    assert shown_by([*command, "--adapter-timeout", "0.5"], tmp_path, os.pipe)[0] == 3
    assert (tmp_path / "ended").exists()
