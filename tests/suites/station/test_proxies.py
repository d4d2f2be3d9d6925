"""What stands between the runner and a Station changes no verdict."""

import pytest

from stationcheck.engine.processes.started_server import free_port
from support.certificates import Authority
from support.harness import serving, stationcheck
from support.proxies import Proxy, every, token_bucket

SOME = (
    "lifecycle[ak.push_rules]",
    "race[replace]",
    "cursor_of_other_filter",
    "stolen_grant",
    "full_queue",
)
HABITS = {
    "gzip": lambda: Proxy(gzips=True),
    "rechunking": lambda: Proxy(rechunks=True),
    "reordering": lambda: Proxy(reorders=True),
    "closing": lambda: Proxy(closes="openly"),
    "closing silently": lambda: Proxy(closes="silently"),
    "429": lambda: Proxy(intercept=token_bucket(60, retry_after="1")),
    "503": lambda: Proxy(intercept=every(5, status=503)),
}


@pytest.fixture(scope="module")
def direct(station, tmp_path_factory):
    run = stationcheck(tmp_path_factory.mktemp("direct"), "run", *SOME, "--url", station)
    assert run.code == 0
    return run


@pytest.mark.parametrize("habit", HABITS)
def test_one_habit(cli, station, direct, habit):
    proxy = HABITS[habit]()
    with proxy.before(station) as url:
        run = cli("run", *SOME, "--url", url)
    assert (run.verdicts, run.case_verdicts) == (direct.verdicts, direct.case_verdicts)
    assert bool(proxy.seen["intercepted"]) == bool(proxy.intercept)


def everything():
    return Proxy(gzips=True, rechunks=True, reorders=True, closes="openly", intercept=every(9))


def test_each_kind_of_case_behind_every_habit_and_a_private_ca(cli, tmp_path, sample, whole_run):
    authority = Authority(tmp_path)
    with serving() as station, everything().before(station, authority.server_context()) as url:
        run = cli("run", *sample, "--url", url, "--ca-file", authority.file, "--timeout", 120)
    assert run.code == 0
    assert run.case_verdicts.items() <= whole_run.case_verdicts.items()


@pytest.mark.parametrize(
    ("mutant", "case", "clause"),
    [("replace_races", "race[replace]", "AD-5.1-13"), ("zero_recreates", "recreate", "AD-5.1-14")],
)
def test_a_fault_is_found_behind_them_too(cli, mutant, case, clause):
    with serving("--mutant", mutant) as station, everything().before(station) as url:
        run = cli("run", case, "--url", url)
    assert clause in run.having("fail")


@pytest.mark.parametrize("path", ["/tenants/a", "tenants/a/"])
def test_a_base_path_leads_to_the_station_and_its_control_api(cli, path):
    port = free_port()
    public = f"http://127.0.0.1:{port}"
    with (
        serving("--public-url", f"{public}/tenants/a") as station,
        Proxy(prefix="/tenants/a").before(station, port=port),
    ):
        assert cli("run", "stale_write", "--url", public, "--base-path", path).code == 0
