"""On a Python that lacks what Windows lacks, files can be checked, and the rest is refused."""

import os
import subprocess
import sys
from functools import partial

import pytest

from support.harness import CHECKOUT, environment, stationcheck, write

WITHOUT_POSIX = """
import os, signal, sys
import asyncio, psutil, subprocess  # these have a variant for Windows, which cannot be had here

for name in "SIGHUP SIGKILL SIGSTOP SIGPIPE SIGALRM SIGCHLD SIGQUIT alarm setitimer".split():
    delattr(signal, name)
for name in '''fork killpg getsid getpgid setsid pread geteuid getuid fchmod set_blocking
        get_blocking WNOHANG O_NONBLOCK O_NOFOLLOW O_DIRECTORY register_at_fork'''.split():
    delattr(os, name)
for name in "fcntl grp pwd pty resource termios".split():
    sys.modules[name] = None
"""


@pytest.fixture
def variables(tmp_path):
    site = write(tmp_path, "site/sitecustomize.py", WITHOUT_POSIX).parent
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(site), os.getenv("PYTHONPATH")]))}


@pytest.fixture
def windows(tmp_path, variables):
    return partial(stationcheck, tmp_path, **variables)


def test_validate_works(windows, tmp_path):
    write(tmp_path, "s.json", {"required": ["n"]})
    write(tmp_path, "good.yaml", "n: 1")
    write(tmp_path, "bad.json", {})
    assert windows("validate", "--schema", "s.json", "good.yaml").code == 0
    bad = windows("validate", "--schema", "s.json", "bad.json")
    assert (bad.code, "bad.json:1:1" in bad.output) == (1, True)


@pytest.mark.parametrize(
    "arguments",
    [
        ["lint"],
        ["list"],
        ["explain", "AD-5.1-2"],
        ["init"],
        ["vectors", "export"],
        ["report", "render", min(CHECKOUT.glob("tests/stored/format-1/**/report.json")), "--out=o"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_so_does_whatever_else_starts_nothing(windows, arguments):
    assert windows(*arguments).code == 0


@pytest.mark.parametrize("command", ["run", "explore", "doctor", "serve", "selftest"])
def test_the_rest_is_refused(windows, command):
    refused = windows(command)
    assert (refused.code, f"{command}` needs Linux or macOS" in refused.output) == (2, True)


@pytest.mark.parametrize(("flags", "code"), [([], 0), (["--stationcheck"], 4)])
def test_the_plugin_is_harmless_until_asked_for(tmp_path, variables, flags, code):
    write(tmp_path, "test_own.py", "def test_mine(): pass")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *flags],
        cwd=tmp_path,
        env=environment(**variables),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "needs Linux or macOS" in done.stderr) == (code, bool(flags))
