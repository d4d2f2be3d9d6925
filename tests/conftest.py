import fcntl
import json
import os
from functools import partial

import pytest
from hypothesis import settings

from stationcheck.suites.station.suite import load_suite
from support import outside
from support.harness import SPEC, Finished, sample_of, serving, stationcheck

# Without it, each process that a test starts would compile the whole source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--whole", action="store_true", help="Run all of a suite, not a sample of it.")


def pytest_xdist_auto_num_workers():
    return min(os.cpu_count() or 1, 8) + 1  # one is always waiting for something


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and not outside.explains(str(report.longrepr)):
        report.outcome = "failed"
        report.longrepr = f"In CI a skipped test fails: {report.longrepr}"
    return report


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--whole"):
        items[:] = [item for item in items if not item.get_closest_marker("whole")]


@pytest.fixture
def cli(tmp_path):
    return partial(stationcheck, tmp_path)


@pytest.fixture(scope="session")
def station():
    with serving() as url:
        yield url


@pytest.fixture(scope="session")
def closed(tmp_path_factory):
    return outside.copy_checkout(tmp_path_factory.mktemp("checkout"))


@pytest.fixture(scope="session")
def suite():
    return load_suite(SPEC)


@pytest.fixture(scope="session")
def sample(suite, pytestconfig):
    return sample_of(suite, pytestconfig)


@pytest.fixture(scope="session")
def whole_run(tmp_path_factory):
    """The embedded run of the station suite, with all transcripts. The workers share one."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "whole-run"
    folder.mkdir(exist_ok=True)
    with (folder / "ending.json").open("a+") as ending:
        fcntl.flock(ending, fcntl.LOCK_EX)
        if not ending.seek(0, os.SEEK_END):
            run = stationcheck(folder, "run", "--transcripts", "all")
            json.dump([run.code, run.output], ending)
        ending.seek(0)
        return Finished(*json.load(ending), folder)
