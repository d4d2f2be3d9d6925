"""Runs the real command, and servers for it to talk to. All on loopback."""

import asyncio
import io
import json
import os
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import aiohttp
import pytest
from aiohttp import web
from yarl import URL

from stationcheck.engine.commands.contact import Contact
from stationcheck.engine.settings import Settings
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.jsondata import parse_json
from stationcheck.spec.bundle import Spec
from stationcheck.suites.station.suite import load_suite
from support import warm

CHECKOUT = Path(__file__).resolve().parents[2]
COMMAND = [sys.executable, "-m", "stationcheck"]
SERVE = f"{shlex.join(COMMAND)} serve --port $PORT --db $STATIONCHECK_STATE_DIR/db"
SPEC = Spec()


def environment(**changes):
    unwanted = ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "LINES", "STATIONCHECK_")
    return {n: value for n, value in os.environ.items() if not n.startswith(unwanted)} | changes


@dataclass
class Finished:
    code: int
    output: str
    folder: Path

    @property
    def report(self):
        report = parse_json((self.folder / "reports/report.json").read_bytes())
        assert SPEC.own_schema("report").violation(report) is None
        return report

    @property
    def verdicts(self):
        return {clause["id"]: clause["verdict"] for clause in self.report["clauses"]}

    def text(self, name):
        return (self.folder / "reports" / name).read_text(encoding="utf-8")

    @property
    def case_verdicts(self):
        return {case["id"]: case["verdict"] for case in self.report["cases"]}

    @property
    def junit_is_red(self):
        root = ElementTree.fromstring(self.text("report.xml"))
        red = root.findall(".//failure") + root.findall(".//error")
        assert len(red) == int(root.get("failures")) + int(root.get("errors"))
        return bool(red)

    def vector(self, name):
        return next(each for each in self.report["vectors"] if name in each["id"])

    def having(self, verdict):
        return {clause for clause, own in self.verdicts.items() if own == verdict}

    def reason(self, clause_id):
        return next(c["reason"] for c in self.report["clauses"] if c["id"] == clause_id)


def stationcheck(folder, *arguments, under=None, **variables):
    """It gets a process of its own only `under` a wrapper, or with variables that Python reads."""
    if under is None and not any(name.startswith("PYTHON") for name in variables):
        code, output = warm.Command(arguments, folder, environment(**variables)).finish()
    else:
        done = subprocess.run(
            [*(under or ()), *COMMAND, *map(str, arguments)],
            cwd=folder,
            env=environment(**variables),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=600,
        )
        code, output = done.returncode, done.stdout
    assert "Traceback" not in output, output
    assert "itself failed" not in output, output
    finished = Finished(code, output, folder)
    if arguments[0] == "run" and "Report: reports/report." in output:
        assert finished.junit_is_red == (code != 0)
    return finished


@contextmanager
def serving(*arguments, **variables):
    """Yields the URL of `stationcheck serve` in another process."""
    with tempfile.TemporaryFile() as complaints:
        command = ["serve", "--port", "0", *arguments]
        server = warm.Command(command, Path.cwd(), environment(**variables), stderr=complaints)
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
            code, _ = server.finish()
        complaints.seek(0)
        assert (code, complaints.read().decode()) == (0, "")


@contextmanager
def fake_server(handler, tls=None, clean_up=None, port=0):
    """Yields the URL of a server that answers every request with `handler`."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    async def start():
        runner = web.ServerRunner(
            web.Server(handler, handler_cancellation=True, access_log=None, max_line_size=2**15),
            shutdown_timeout=0.1,
        )
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port, backlog=1024, ssl_context=tls).start()
        return runner

    runner = asyncio.run_coroutine_threadsafe(start(), loop).result()
    try:
        yield f"{'https' if tls else 'http'}://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        if clean_up:
            asyncio.run_coroutine_threadsafe(clean_up(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


async def forward(request, url, delay=None, body=None):
    """The answer of the server at `url`, as a reverse proxy that hides the Host would give it."""
    headers = {name: value for name, value in request.headers.items() if name.lower() != "host"}
    body = body or await request.content.read()
    if delay:
        await asyncio.sleep(delay())
    async with aiohttp.request(
        request.method,
        URL(url + request.raw_path, encoded=True),
        headers=headers | {"X-Forwarded-Host": request.host},
        data=io.BytesIO(body) if body else None,
    ) as answer:
        passed_on = ("content-type", "arkret-operation", "cache-control", "etag")
        kept = {n: v for n, v in answer.headers.items() if n.lower() in passed_on}
        return web.Response(status=answer.status, body=await answer.read(), headers=kept)


def jittery(url, seed):
    """A proxy that holds each request back for 0 to 300 ms."""
    random = Random(seed)
    return fake_server(lambda request: forward(request, url, lambda: random.uniform(0, 0.3)))


def rewriting(url, change):
    """A proxy that calls `change(request, status, body)` to edit Arkret replies in place."""

    async def handler(request):
        response = await forward(request, url)
        if request.path.startswith("/_arkret/self/"):
            body = json.loads(response.body)
            change(request, response.status, body)
            response.body = json.dumps(body).encode()
        return response

    return fake_server(handler)


def editing(url, path, change):
    """A proxy that lets `change` edit the successful answers of one path."""

    async def handler(request):
        response = await forward(request, url)
        if request.path.endswith(path) and response.status == 200:
            body = json.loads(response.body)
            change(body)
            response.body = json.dumps(body).encode()
        return response

    return fake_server(handler)


def with_case(url, story, edition=None):
    """Plays `story(case)` on a Station with the runner's own actors, judging nothing."""

    async def main():
        suite = load_suite(Spec(edition=edition) if edition else SPEC)
        async with Contact(suite, Settings(seed=1, url=url)).open() as access:
            case = (await suite.server.open_target(access)).new_case(
                Recorder(suite.clauses, (), void=suite.void_clauses), Random(1)
            )
            return await asyncio.wait_for(story(case), 60)

    return asyncio.run(main())


def problem(status, code, headers=None, **members):
    body = {"type": f"https://arkret.org/problems/{code}", "title": "No", "status": status}
    text = json.dumps(body | {"detail": "no"} | members)
    return web.Response(
        status=status, text=text, content_type="application/problem+json", headers=headers
    )


def wait_until(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("it never happened")


def in_background(folder, *arguments):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        cwd=folder,
        env=environment(TMPDIR=str(folder)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def write(folder, name, content):
    file = folder / name
    file.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content, indent=2)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def bundled(name):
    return json.loads((CHECKOUT / name).read_text(encoding="utf-8"))


def sampled(values, usual):
    """Parameters, of which only the `usual` ones run without --whole."""
    assert set(usual) <= set(values)
    return [v if v in usual else pytest.param(v, marks=pytest.mark.whole) for v in values]


def sample_of(suite, config):
    """The ids of one case from each file of scenarios, or under --whole of all."""
    if config.getoption("--whole"):
        return [case.id for case in suite.cases]
    firsts = {case.scenario.play.__module__: case.id for case in reversed(suite.cases)}
    return sorted(firsts.values())


def old_report(folder):
    """A report.json of ours, from an earlier run."""
    stored = (CHECKOUT / "tests/stored/format-1/report.json").read_bytes()
    return write(folder, "reports/report.json", stored)
