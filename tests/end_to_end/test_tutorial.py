"""The example Station in JavaScript, and the tutorial as a reader would type it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from stationcheck.engine.processes.started_server import free_port
from support.harness import CHECKOUT, environment, write

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")

STATION = (CHECKOUT / "docs/example-station/station.mjs").read_text(encoding="utf-8")
HOOKLESS = "agents,clock,consent,gc,queue,restart,station_write,stream,welcomes"


def test_every_command_of_the_tutorial_prints_what_it_shows(tmp_path):
    shutil.copytree(CHECKOUT / "docs/example-station", tmp_path, dirs_exist_ok=True)
    port = str(free_port())
    tutorial = (CHECKOUT / "docs/tutorial.md").read_text(encoding="utf-8").replace("8448", port)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    how = {"cwd": tmp_path, "encoding": "utf-8", "stdout": subprocess.PIPE}
    (serve, _), *steps = re.findall(r"```sh\n(.*?)```\n(?:```text\n(.*?)```)?", tutorial, re.S)
    codes = []
    with subprocess.Popen(serve.split()[:-1], env=environment(PORT=port), **how) as server:
        try:
            assert "listening" in server.stdout.readline()
            for commands, shown in steps:
                done = subprocess.run(["sh", "-ec", commands], env=environment(PATH=path), **how)
                codes.append(done.returncode)
                pattern = ".*".join(re.escape(piece.strip("\n")) for piece in shown.split("..."))
                assert re.search(pattern, done.stdout, re.S), done.stdout
                assert "WARN" not in done.stdout
        finally:
            server.terminate()
    assert codes == [0, 3, 0, 1, 0, 0, 0]


def run_with(cli, folder, old, new, *arguments):
    assert STATION.count(old) == 1
    write(folder, "faulty.mjs", STATION.replace(old, new))
    return cli("run", "--start", "node faulty.mjs", *arguments)


@pytest.mark.parametrize(
    ("old", "new", "failed"),
    [
        ("expected !== current.revision", "expected < current.revision", {"AD-5.1-14"}),
        (", current_entry: entry }", " }", {"AD-5.2-3"}),
    ],
)
def test_a_planted_fault_fails_its_clause_and_no_other(cli, tmp_path, old, new, failed):
    # Where a write for a later revision overtakes another, the first fault breaks AD-5.1-3 too.
    cases = ("cas_convergence", "--exclude", "back_to_back")
    run = run_with(cli, tmp_path, old, new, *cases, "--without", "gc,stream")
    assert (run.code, run.having("fail")) == (1, failed)


BEFORE_THE_SESSION = "  const account = path.startsWith(DATA) ?"
COMPARES_FIRST = """
  const event = parseOrNull(body)?.set_event?.event;
  const holder = accounts.get(event?.actor_id?.account_id?.principal_id);
  if (holder && !request.headers.authorization) nextRevision(holder, event.payload);
"""
GUEST_DELETES = """
  if (request.method === 'DELETE' && !request.headers.authorization) {
    nextRevision({ registers: new Map() }, parseOrNull(body).set_event.event.payload);
    response.setHeader('Arkret-Operation', operation);
    return { account_data_key: key, revision: 1 };
  }
"""


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("expected !== current.revision", "false", {"AD-5.1-13", "AD-5.1-14", "AD-5.1-18"}),
        (BEFORE_THE_SESSION, COMPARES_FIRST + BEFORE_THE_SESSION, {"AD-1-2"}),
        (BEFORE_THE_SESSION, GUEST_DELETES + BEFORE_THE_SESSION, {"AD-1-2"}),
        ("demand(!needsIntent,", "demand(true,", {"AD-1-6"}),
        ("check(isSignedBy(session.", "check(true || isSignedBy(session.", {"AD-1-2"}),
        ("claims?.htm === request.method", "true", {"WIRE-DPOP"}),
        ("claims.ath === b64u(sha256(grant))", "true", {"WIRE-DPOP"}),
        (
            "same(event.actor_id, { kind: 'account', account_id: account.id })",
            "event.actor_id.account_id.principal_id === account.id.principal_id",
            {"AD-1-2"},
        ),
    ],
    ids=lambda value: " ".join(value.split() if isinstance(value, str) else sorted(value))[:30],
)
def test_faults_that_take_no_hook_to_find(cli, tmp_path, old, new, found):
    chosen = [clause for clause in found if not clause.startswith("WIRE")] or ["holder_access"]
    run = run_with(cli, tmp_path, old, new, *chosen, "--without", HOOKLESS)
    assert run.having("fail") | run.having("warn") == found
