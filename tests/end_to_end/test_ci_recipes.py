"""The GitHub Action, the pre-commit hook and the GitLab example, run as their hosts would."""

import os
import shlex
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
import yaml

from support.harness import CHECKOUT, SERVE, Finished, environment, write

ACTION = yaml.safe_load((CHECKOUT / "action.yml").read_text(encoding="utf-8"))
BIN = Path(sys.executable).parent


def shell(folder, script, **variables):
    done = subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
        cwd=folder,
        env=environment(**{"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | variables),
        capture_output=True,
        encoding="utf-8",
    )
    return Finished(done.returncode, done.stdout + done.stderr, folder)


def action_step(name):
    (step,) = (step for step in ACTION["runs"]["steps"] if step.get("id") == name)
    return step


def action(folder, job=None, **given):
    step = action_step("run")
    inputs = {name: spec.get("default", "") for name, spec in ACTION["inputs"].items()} | given
    variables = {n: inputs[v.strip("${ }").removeprefix("inputs.")] for n, v in step["env"].items()}
    if not (folder / "temp").exists():
        (folder / "temp").mkdir()
        (folder / "temp/stationcheck").symlink_to(BIN.parent)
    variables |= job or {}
    files = {f"GITHUB_{n}": str(write(folder, n, "")) for n in ("STEP_SUMMARY", "OUTPUT")}
    return shell(folder, step["run"], RUNNER_TEMP=str(folder / "temp"), **variables, **files)


def test_no_input_of_the_action_becomes_part_of_a_script():
    assert all("${{" not in step.get("run", "") for step in ACTION["runs"]["steps"])


@pytest.mark.parametrize(
    ("server", "code", "outcome"),
    [
        (SERVE, 0, "passed"),
        (f"{SERVE} --mutant future_revision_accepted", 1, "failed"),
        ("echo ::error::its own words", 3, "incomplete"),
    ],
)
def test_the_action_gates_and_fills_the_jobs_page(tmp_path, server, code, outcome):
    run = action(tmp_path, start=server, select="first_write\nfuture_*", without="gc")
    assert (run.code, len(run.report["cases"]), run.report["without"]) == (code, 2, ["gc"])
    assert (tmp_path / "OUTPUT").read_text() == f"log=reports/server.log\noutcome={outcome}\n"
    assert (tmp_path / "STEP_SUMMARY").read_text() == run.text("report.md")
    first, *_, last = run.output.splitlines()
    assert last == first.removeprefix("::stop-commands") + "::"


def test_the_action_never_falls_back_on_the_embedded_server(tmp_path):
    write(tmp_path, "reports/report.md", "PASSED")
    run = action(tmp_path, url="")
    assert (run.code, (tmp_path / "STEP_SUMMARY").read_text()) == (2, "")


def moved_python(folder):
    """One that finds a library only by LD_LIBRARY_PATH, as setup-python's does in a container."""
    mapped = {Path(line.split()[-1]) for line in Path("/proc/self/maps").read_text().splitlines()}
    program = Path(sys.executable).read_bytes()
    library = next(
        file
        for file in sorted(mapped)
        if file.name.startswith(("libpython", "libm.")) and f"\0{file.name}\0".encode() in program
    )
    renamed = library.name.replace("lib", "own", 1)
    python = write(folder, "bin/python", program.replace(library.name.encode(), renamed.encode()))
    python.chmod(0o755)
    write(folder, f"lib/{renamed}", library.read_bytes())
    standard = Path(sysconfig.get_path("stdlib"))
    (folder / "lib" / standard.name).symlink_to(standard)
    return python


def wheel_of_this_environment(folder):
    """It installs without a network."""
    about = "here-1.dist-info"
    with zipfile.ZipFile(wheel := folder / "here-1-py3-none-any.whl", "w") as archive:
        archive.writestr("here.pth", f"{CHECKOUT / 'src'}\n{sysconfig.get_path('purelib')}\n")
        archive.writestr(f"{about}/METADATA", "Metadata-Version: 2.1\nName: here\nVersion: 1\n")
        archive.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        scripts = "[console_scripts]\nstationcheck = stationcheck.cli:main\n"
        archive.writestr(f"{about}/entry_points.txt", scripts)
        archive.writestr(f"{about}/RECORD", "")
    return wheel


@pytest.mark.skipif(sys.platform != "linux", reason="container jobs are Linux's")
def test_the_action_works_in_a_container_and_keeps_its_python_to_itself(tmp_path):
    python = moved_python(tmp_path / "tools")
    assert "shared libraries" in shell(tmp_path, f"{python} -V").output
    installed = shell(
        tmp_path,
        action_step("install")["run"],
        PYTHON=str(python),
        RUNNER_OS="Linux",
        RUNNER_TEMP=str(tmp_path / "temp"),
        GITHUB_ACTION_PATH=str(wheel_of_this_environment(tmp_path)),
    )
    assert installed.code == 0, installed.output
    start = f'echo "[${{LD_LIBRARY_PATH-unset}}] $(command -v python)"; {SERVE}'
    for job in ({}, {"LD_LIBRARY_PATH": "/one:/two"}):
        run = action(tmp_path, job, start=start, select="first_write")
        seen = f"[{job.get('LD_LIBRARY_PATH', os.getenv('LD_LIBRARY_PATH', 'unset'))}] {BIN}/python"
        assert (run.code, run.text("server.log").splitlines()[0]) == (0, seen)


def hook(folder, *arguments, users_path=os.defpath):
    """As pre-commit runs it: with no shell, in the hook's own environment."""
    (own,) = yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    command = shlex.join([*shlex.split(own["entry"]), *arguments])
    return shell(folder, command, VIRTUAL_ENV=str(BIN.parent), PATH=f"{BIN}:{users_path}")


def test_the_pre_commit_hook_judges_the_configured_server_or_refuses(tmp_path):
    assert hook(tmp_path, "first_write").code == 2
    write(tmp_path, "stationcheck.toml", "start = 'stationcheck serve --port $PORT'")
    assert hook(tmp_path, "first_write").code == 0


@pytest.mark.parametrize("is_virtual", [True, False])
@pytest.mark.parametrize(
    "target", [("first_write", "--start"), ("--suite=client", "saved_cursor", "--client")]
)
def test_under_pre_commit_a_command_gets_the_users_python(tmp_path, target, is_virtual):
    python = write(tmp_path, "mine/bin/python", '#!/bin/sh\necho "${VIRTUAL_ENV-none}" > called')
    python.chmod(0o755)
    if is_virtual:
        write(tmp_path, "mine/pyvenv.cfg", "")
    hook(tmp_path, *target, "python server.py", users_path=f"{python.parent}:{os.defpath}")
    assert (tmp_path / "called").read_text() == f"{tmp_path / 'mine' if is_virtual else 'none'}\n"


@pytest.mark.parametrize(("fault", "code"), [("", 0), ("--mutant future_revision_accepted", 1)])
def test_the_gitlab_example(tmp_path, fault, code):
    manual = (CHECKOUT / "docs/ci.md").read_text(encoding="utf-8")
    jobs = yaml.safe_load(manual.split("## GitLab")[1].split("```yaml")[1].split("```")[0])
    write(
        tmp_path, "stationcheck.toml", f"start = '''{SERVE} {fault}'''\nselect = 'future_* *_write'"
    )
    total = jobs["shard"]["parallel"]
    for index in range(1, total + 1):
        node = {"CI_NODE_INDEX": str(index), "CI_NODE_TOTAL": str(total)}
        assert shell(tmp_path, *jobs["shard"]["script"], **node).code == 0
    assert shell(tmp_path, *jobs["conformance"]["script"]).code == code
    assert (tmp_path / jobs["conformance"]["artifacts"]["reports"]["junit"]).exists()
