import os
from functools import partial

import pytest
from hypothesis import settings

from stationcheck.suites.station.suite import load_suite
from support import outside
from support.harness import SPEC, serving, stationcheck

# Without it, each process that a test starts would compile the whole source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and not outside.explains(str(report.longrepr)):
        report.outcome = "failed"
        report.longrepr = f"In CI a skipped test fails: {report.longrepr}"
    return report


@pytest.fixture
def cli(tmp_path):
    return partial(stationcheck, tmp_path)


@pytest.fixture(scope="session")
def station():
    with serving() as url:
        yield url


@pytest.fixture(scope="session")
def suite():
    return load_suite(SPEC)
