"""The GitHub Action, the pre-commit hook and the GitLab example, run as their hosts would."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from harness import CHECKOUT, SERVE, Finished, environment, write

ACTION = yaml.safe_load((CHECKOUT / "action.yml").read_text(encoding="utf-8"))
BIN = Path(sys.executable).parent


def shell(folder, script, **variables):
    done = subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
        cwd=folder,
        env=environment(PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}", **variables),
        capture_output=True,
        encoding="utf-8",
    )
    return Finished(done.returncode, done.stdout + done.stderr, folder)


def action(folder, **given):
    (step,) = (step for step in ACTION["runs"]["steps"] if step.get("id") == "run")
    inputs = {name: spec.get("default", "") for name, spec in ACTION["inputs"].items()} | given
    variables = {n: inputs[v.strip("${ }").removeprefix("inputs.")] for n, v in step["env"].items()}
    (folder / "temp").mkdir()
    (folder / "temp/stationcheck").symlink_to(BIN.parent)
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


def test_the_pre_commit_hook_judges_the_configured_server_or_refuses(tmp_path):
    (hook,) = yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    assert shell(tmp_path, f"{hook['entry']} first_write").code == 2
    write(tmp_path, "stationcheck.toml", f"start = '''{SERVE}'''")
    assert shell(tmp_path, f"{hook['entry']} first_write").code == 0


@pytest.mark.parametrize(("fault", "code"), [("", 0), ("--mutant future_revision_accepted", 1)])
def test_the_gitlab_example(tmp_path, fault, code):
    manual = (CHECKOUT / "docs/ci.md").read_text(encoding="utf-8")
    jobs = yaml.safe_load(manual.split("## GitLab")[1].split("```yaml")[1].split("```")[0])
    write(tmp_path, "stationcheck.toml", f"start = '''{SERVE} {fault}'''\nselect = 'cas_*'")
    total = jobs["shard"]["parallel"]
    for index in range(1, total + 1):
        node = {"CI_NODE_INDEX": str(index), "CI_NODE_TOTAL": str(total)}
        assert shell(tmp_path, *jobs["shard"]["script"], **node).code == 0
    assert shell(tmp_path, *jobs["conformance"]["script"]).code == code
    assert (tmp_path / jobs["conformance"]["artifacts"]["reports"]["junit"]).exists()
