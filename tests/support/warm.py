"""Runs the command, or pytest, in a fork of a process that has already loaded it all."""

import atexit
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from functools import cache
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

from stationcheck.engine.processes import forking

PRELOADED = (
    *(f"cli.{name}" for name in ("run", "report", "init", "lint", "validate", "serve")),
    *("configuration.preparing", "report.concluding", "report.summary", "lint.linting"),
    *("validate.checking", "engine.commands.doctor", "engine.commands.exploring"),
    *("configuration.watching", "watch.commands"),
    *(f"suites.{name}.suite" for name in ("station", "client", "privacy")),
    *(f"suites.{name}.launcher" for name in ("station", "privacy")),
)


def prepare(_arguments):
    from stationcheck.cli import main

    for name in PRELOADED:
        import_module(f"stationcheck.{name}")
    for name in ("boto3", "botocore.client", "psycopg", "redis"):
        import_module(name)
    for name in ("station", "client", "privacy"):
        keep_loaded(import_module(f"stationcheck.suites.{name}.suite"))
    import_module("stationcheck.report.html_page").page_template()

    def command():
        sys.argv[1:], folder, variables = json.load(sys.stdin)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(variables)
        tempfile.tempdir = None
        if sys.argv[1] in ("run", "pytest") and not {"--url", "--start", "client"} & {*sys.argv}:
            fork_embedded_servers(command)
        try:
            if sys.argv[1] == "pytest":
                sys.path.insert(0, folder)
                sys.exit(int(pytest.main(sys.argv[2:])))
            main()
        except SystemExit as leaving:
            atexit._run_exitfuncs()
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(leaving.code or 0)

    return command


def keep_loaded(module):
    usual, bundled = module.load_suite, module.load_suite(module.ENTRY.spec(None))

    def load_suite(spec, *more):
        return usual(spec, *more) if spec.overlay or spec.edition_given_by or more else bundled

    module.load_suite = load_suite


def fork_embedded_servers(command):
    """So that a run's own reference server starts warm too."""
    from stationcheck.engine.commands import embedded_server

    ours, theirs = socket.socketpair()
    if not os.fork():
        ours.close()
        os.chdir("/")
        os.closerange(0, 3)  # whoever reads the run's output waits for all who hold it
        for _ in range(3):
            os.open(os.devnull, os.O_RDWR)
        forking.serve_forks(theirs, command)
        os._exit(0)
    theirs.close()

    class Warm(Command):
        def __init__(self, command, *, stdout, stderr):
            assert ours.recv(1)
            arguments = command[command.index("serve") :]
            super().__init__(arguments, Path.cwd(), dict(os.environ), stderr=stderr, via=ours)
            self.leader = SimpleNamespace(stdout=self.stdout.buffer)

        async def end(self):
            await self._child.end(signal.SIGTERM)

    embedded_server.ProcessTree = Warm


@cache
def channel():
    ours, theirs = socket.socketpair()
    command = [sys.executable, "-P", "-m", forking.__name__, __name__]
    same_path = {"PYTHONPATH": os.pathsep.join(sys.path)}
    with theirs:
        server = subprocess.Popen(command, stdin=theirs, env=os.environ | same_path)
    atexit.register(server.wait)
    atexit.register(ours.close)
    assert ours.recv(1)
    return ours


class Command:
    def __init__(self, arguments, folder, variables, *, stderr=subprocess.STDOUT, via=None):
        reading, writing = os.pipe()
        errors = writing if stderr == subprocess.STDOUT else stderr.fileno()
        self._child = forking.Forked(via or channel(), stdout=writing, stderr=errors)
        os.close(writing)
        self.stdout = os.fdopen(reading, encoding="utf-8")
        with self._child.stdin as request:
            request.write(json.dumps([list(map(str, arguments)), str(folder), variables]).encode())

    def terminate(self):
        os.kill(self._child.pid, signal.SIGTERM)

    def finish(self, seconds=600):
        """Its exit code, and what it printed that has not been read."""
        printed, end = b"", time.monotonic() + seconds
        with self.stdout:
            while select.select([self.stdout], [], [], max(end - time.monotonic(), 0))[0]:
                if not (more := self.stdout.buffer.read1()):
                    break
                printed += more
            else:
                os.kill(self._child.pid, signal.SIGKILL)
        while (code := self._child.exit_code()) is None:
            time.sleep(0.002)
        self._child.close()
        return code, printed.decode().replace("\r\n", "\n")
