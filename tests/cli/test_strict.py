"""--strict: a warning gates, in every front end and format."""

import pytest

from support.harness import fake_server, forward

RULE = "WIRE-OPERATION-ECHO"


@pytest.fixture
def warning(station):
    async def handler(request):
        response = await forward(request, station)
        response.headers.pop("Arkret-Operation", None)
        return response

    with fake_server(handler) as url:
        yield ("first_write", "stale_write", "--url", url)


def test_a_warning_gates_only_under_strict_and_keeps_its_verdict(cli, warning):
    assert cli("run", *warning).code == 0
    run = cli("run", *warning, "--strict")
    assert (run.code, run.verdicts[RULE], run.report["outcome"]) == (1, "warn", "failed")
    assert f"Under --strict, these warnings fail the run: {RULE}" in run.output
    assert "--strict --out reports/rerun --seed" in run.output
    assert "<failure" in cli("report", "render", "reports", "--format", "junit").output
    assert cli("run", *warning, STATIONCHECK_STRICT="true").code == 1


def test_a_clean_run_passes_under_strict(cli, station):
    assert cli("run", "first_write", "--url", station, "--strict").code == 0


def test_a_warning_can_be_accepted_and_goes_stale(cli, station, warning):
    listed = ("--strict", "--known-failures", "known-failures.yaml")
    cli("run", *warning, "--strict")
    assert cli("report", "accept").code == 0
    assert cli("run", *warning, *listed).code == 0
    fixed = cli("run", *warning[:2], "--url", station, *listed)
    assert (fixed.code, "no longer warns" in fixed.output) == (1, True)


def test_merged_shards_stay_strict_and_must_agree(cli, warning):
    for index in (1, 2):
        cli("run", *warning, "--strict", "--shard", f"{index}/2", "--out", f"shard{index}")
    assert cli("report", "merge", "shard1", "shard2", "--out", "all").code == 1
    cli("run", *warning, "--shard", "2/2", "--out", "shard2")
    mixed = cli("report", "merge", "shard1", "shard2", "--out", "all")
    assert (mixed.code, "--strict" in mixed.output) == (2, True)
