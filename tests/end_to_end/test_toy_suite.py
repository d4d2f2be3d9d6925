"""A suite in a package of its own, installed beside stationcheck."""

import json
import os
import subprocess
import sys
from functools import partial

import pytest

from support.harness import CHECKOUT, COMMAND, environment, write


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--target", folder]
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run([*install, *offline, CHECKOUT / "tests/toy_suite"], check=True)
    return folder


def command(folders, cwd, *arguments):
    path = os.pathsep.join(map(str, filter(None, [*folders, os.environ.get("PYTHONPATH")])))
    done = subprocess.run(
        [*COMMAND, *arguments],
        cwd=cwd,
        env=environment(PYTHONPATH=path),
        capture_output=True,
        text=True,
    )
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def installed(packages, tmp_path):
    return partial(command, [packages], tmp_path)


def test_it_runs_and_passes_selftest(installed, tmp_path):
    assert installed("run", "--suite", "toy")[0] == 0
    assert installed("selftest", "--suite", "toy", "--full")[0] == 0
    report = json.loads((tmp_path / "reports/selftest.json").read_text())
    assert report["proven"] == ["TOY-1-1", "TOY-1-2"]


def test_a_selftest_replaces_its_own_earlier_file(installed):
    assert [installed("selftest", "--suite", "toy")[0] for _ in range(2)] == [0, 0]


def test_it_has_its_own_setting(installed, tmp_path):
    start = f"{sys.executable} -m stationcheck serve --suite toy --port $PORT"
    write(tmp_path, "stationcheck.toml", '[paths]\ncounters = "/elsewhere"')
    code, output = installed("run", "first_count", "--suite", "toy", "--start", start)
    assert (code, "GET /elsewhere/" in output) == (1, True)


def test_a_broken_suite_costs_only_who_asks_for_it(tmp_path):
    info = "broken-1.dist-info"
    write(tmp_path, f"packages/{info}/METADATA", "Name: broken\nVersion: 1\n")
    write(tmp_path, f"packages/{info}/entry_points.txt", "[stationcheck.suites]\nbad = absent:X\n")
    beside = partial(command, [tmp_path / "packages"], tmp_path)
    assert beside("list", "features")[0] == 0
    code, output = beside("list", "--suite", "bad")
    assert (code, "The suite bad cannot be loaded" in output) == (2, True)
