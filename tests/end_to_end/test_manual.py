"""Each command of the README and the manual, typed into a shell in a reader's folder."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from stationcheck.suites.client.known_answers import known_answers
from support.certificates import Authority
from support.harness import CHECKOUT, SERVE, environment, serving, write
from support.spec_checkout import PROSE, TEXT, checkout

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")

BIN = Path(sys.executable).parent
# The tutorial's test also compares what it prints.
PAGES = [
    "README.md",
    *sorted({f"docs/{p.name}" for p in CHECKOUT.glob("docs/*.md")} - {"docs/tutorial.md"}),
]
# They install packages, so .ci/run runs them.
INSTALLS = "python3 -m venv"
# They take minutes, so .ci/run runs them for each suite.
SELFTESTS = "stationcheck selftest"
SHOWS_A_FAULT = re.compile("--mutant |# red")
# The last that fits a line is what it selects, unless it names something itself.
FEW_CASES = {
    "stationcheck run": "first_write stale_write lifecycle[ak.push_rules]",
    "pytest": "first_write",
    "--suite client": "saved_cursor",
    "--suite privacy": "accepted",
    "--store db=sqlite": "*",
    "$URL": "future_* first_write",
}
SHORTER = {
    "client (.*)--duration [0-9]+": r"client \1--rounds 1 --without realms,restart,contacts",
    "--duration [0-9]+": "--duration 0.1 sequences",
    "--mutant rare_stale_read": "--mutant rare_stale_read --fail-fast",
    r"'ak\.vector\.\*'": "ak.vector.sync.delivery_ack.v1",
    "-n 4": "-n 1",
    "privacy residue": "privacy 'nothing_left[postgresql]'",
    "select=cas_convergence": "select=first_write",
    "client envelopes": "client 'malformed*'",
}

TLS_STATION = """
import signal, ssl
from support.harness import fake_server, forward, serving
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain(%r, %r)
with serving("--public-url", "https://localhost:8443") as url:
    with fake_server(lambda request: forward(request, url), tls, port=8443):
        signal.pause()
"""
NODE_DRIVER = """
import { spawnSync } from "node:child_process";
spawnSync("python", ["-m", "stationcheck.suites.client.launcher"], { stdio: "inherit" });
"""


def commands_of(page):
    blocks = re.findall(r"```sh\n(.*?)```", (CHECKOUT / page).read_text(encoding="utf-8"), re.S)
    return [line for block in blocks for line in block.replace("\\\n", "").splitlines()]


def script(folder, name, text):
    write(folder, name, f"#!/bin/sh\n{text}\n").chmod(0o755)


def furnish(folder):
    """Returns the authority of the TLS server that serve.sh starts."""
    (folder / ".venv").symlink_to(BIN.parent)
    (folder / "tests").symlink_to(CHECKOUT / "tests")
    (folder / "docs").mkdir()
    (folder / "reports").mkdir()
    shutil.copy(CHECKOUT / "docs/example-station/station.mjs", folder)
    write(folder, "driver.mjs", NODE_DRIVER)
    script(folder, "run-my-station.sh", f"exec {SERVE}")
    authority = Authority(folder)
    station = TLS_STATION % tuple(map(str, authority.issue("localhost")))
    script(folder, "serve.sh", f"PYTHONPATH=tests exec python -c {shlex.quote(station)}")

    write(folder, "path/to/arkret-spec/artifacts/fixtures/empty.json", {})
    write(folder, "path/to/arkret-spec/zh/models/account-data.md", TEXT)
    example = (
        (CHECKOUT / "docs/vectors.md").read_text("utf-8").split("```yaml\n")[1].split("```")[0]
    )
    write(folder, "my-spec/vectors/offline_edit.yaml", example)
    for name in ("s.json", "frame.schema.json", "operations.schema.json"):
        write(folder, name, {"type": "object", "$defs": {"entry": {"type": "object"}}})
    for name in ("frames.ndjson", "samples/one.json", "entry.yaml"):
        write(folder, name, "{}\n")
    return authority


def furnish_a_specification(folder):
    checkout(folder)
    checkout(folder / "path/to/arkret-spec")
    checkout(folder / "path/to/some-files", (PROSE, None, None))
    checkout(folder.parent / "arkret-spec-main")
    shutil.copy(CHECKOUT / "registry/account-data-key-registry.json", folder)
    git = "git -c user.name=Test -c user.email=test@example.net"
    steps = f"git init -q && git add -A && {git} commit -qm All"
    steps += " && git update-ref refs/remotes/origin/main HEAD"
    subprocess.run(steps, shell=True, cwd=folder, check=True)


def shell_for(command, folder, variables):
    return subprocess.Popen(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=environment(PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}", **variables),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def typed(line, folder, variables):
    with shell_for(line, folder, variables) as shell:
        output = shell.communicate()[0]
    assert "Traceback" not in output
    return shell.returncode, output


@contextmanager
def served(line, folder, variables):
    """Its URL, on a port that is free."""
    with shell_for(f"exec {re.sub('--port [0-9]+', '--port 0', line)}", folder, variables) as shell:
        try:
            url = shell.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            yield url
        finally:
            shell.terminate()
            output = shell.communicate()[0]
    assert (shell.returncode, "Traceback" in output) == (0, False), output


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)])
def test_each_command_exits_as_the_page_leads_one_to_expect(page, tmp_path, suite):
    (folder := tmp_path / "project").mkdir()
    variables = {}
    if page == "docs/lint.md":
        furnish_a_specification(folder)
    else:
        authority = furnish(folder)
    if page == "docs/validate.md":
        envelope = known_answers()["kinds"]["seal"]["cases"][0]["expected"]["envelope"]
        variables["URL"] = write(folder, "served.json", envelope).as_uri()
    if page == "docs/ci.md":
        (folder / "tests").unlink()  # the reader's project has none of ours
        write(folder, "pytest.ini", "[pytest]\nnorecursedirs = *")
    fault = ["--mutant", "future_revision_accepted"] if page == "docs/known-failures.md" else []
    with serving(*fault) as url, ExitStack() as terminal:
        variables.setdefault("URL", url)
        own_url = ""
        for line in commands_of(page):
            command = line.partition("  #")[0].partition(" # ")[0].strip()
            if command.startswith(INSTALLS):
                assert command in (CHECKOUT / ".ci/run").read_text(encoding="utf-8")
            elif command.startswith(SELFTESTS):
                named = re.sub(r"--(suite|edition) \S+|--full", "", command).split()[2:]
                assert set(named) <= suite.mutants.keys()
            elif command.startswith("stationcheck serve"):
                terminal.close()
                own_url = terminal.enter_context(served(line, folder, variables))
            else:
                line = line.replace("http://127.0.0.1:8080", own_url)
                for usual, shorter in SHORTER.items():
                    line = re.sub(usual, shorter, line)
                chosen = [case for words, case in FEW_CASES.items() if words in line]
                own = {"STATIONCHECK_SELECT": chosen[-1]} if chosen else {}
                if "https://" in line:
                    own["STATIONCHECK_CA_FILE"] = str(authority.file)
                code, output = typed(
                    line.replace("http://127.0.0.1:8448", url), folder, variables | own
                )
                assert code == bool(SHOWS_A_FAULT.search(line)), f"{line}\n{output}"
