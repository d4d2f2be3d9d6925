"""stationcheck explore. `selftest` shows that it finds each mutant that is meant for it."""

import os
import signal
from itertools import count

import pytest
import yaml
from aiohttp import web

from stationcheck.arkret.registry import Registry
from stationcheck.suites.station.actors.steps.plan import step_demands
from stationcheck.suites.station.actors.steps.step import NEEDS
from stationcheck.suites.station.explore.generating import stories
from stationcheck.suites.station.explore.shrinking import simpler, size_of, tidied
from support.harness import (
    SERVE,
    SPEC,
    Finished,
    fake_server,
    forward,
    in_background,
    sampled,
    wait_until,
    write,
)

STRATEGIES = ["sequences", "races", "losses", "upheavals", "crashes"]
FEATURES = set(NEEDS.values())
ROWS = [row for row in Registry(SPEC).rows if row.pattern.startswith("ak.reminders")]


def test_a_short_seeded_run_finds_nothing_on_the_reference(cli, tmp_path):
    run = cli("explore", "--rounds", 1, "--seed", 1)
    assert (run.code, run.case_verdicts) == (
        0,
        dict.fromkeys(STRATEGIES, "pass"),
    )
    figures = run.report["exploration"]
    assert figures["rounds"] == dict.fromkeys(STRATEGIES, 1)
    assert figures["requests"] > 1000
    assert list(figures["latency_ms"].values()) == sorted(figures["latency_ms"].values())
    assert "not your server" in run.output
    assert not run.junit_is_red
    assert [each.name for each in tmp_path.iterdir()] == ["reports"]


@pytest.mark.parametrize(
    "variation", sampled(["all_at_once", "coland_like", "sparse"], ["coland_like"])
)
def test_nor_on_a_variation(cli, variation):
    run = cli("explore", "--rounds", 1, "--seed", 2, "--variation", variation)
    assert (run.code, run.having("warn")) == (0, set()), run.output


def test_a_failing_sequence_is_shrunk_saved_and_replayed_by_the_printed_command(cli, tmp_path):
    run = cli(
        "explore", "sequences", "--mutant", "refusals_are_remembered", "--seed", 5, "--fail-fast"
    )
    assert run.code == 1
    (case,) = yaml.safe_load(run.text("found/vectors/found_5.yaml"))["cases"]
    assert len(case["steps"]) <= 8
    command = next(line for line in run.output.splitlines() if "rerun" in line).split()[2:]
    failed = run.having("fail")
    assert command[:2] == ["run", "found_5"]
    assert cli(*command).having("fail") == failed
    assert cli("run", "found_5", "--spec", "reports/found").code == 0


def test_a_race_is_reported_with_its_timeline_in_every_format(cli, tmp_path):
    run = cli("explore", "races", "--mutant", "rare_stale_read", "--seed", 1, "--fail-fast")
    assert (run.code, run.having("fail"), run.junit_is_red) == (1, {"AD-5.1-4"}, True)
    result = next(r for r in run.report["cases"][0]["results"] if r["verdict"] == "fail")
    earlier, later = result["evidence"][0]["spans"]
    assert earlier["end_ms"] <= later["start_ms"]
    assert "explore races --out reports/rerun --mutant rare_stale_read --seed 1" in run.output
    page = run.text("report.html")
    # Several reads may be stale before the first is noticed, each with its own timeline.
    results = (r for case in run.report["cases"] for r in case["results"])
    timelines = [e for r in results for e in r.get("evidence", ()) if "spans" in e]
    assert page.count("<rect ") == 2 * len(timelines)
    assert later["label"] in run.text("report.md")
    assert cli("report", "render", "reports/report.json", "--out", "again").code == 0
    assert (tmp_path / "again/report.html").read_text(encoding="utf-8") == page


def test_a_conflict_without_its_entry_is_charged_to_that_clause(cli):
    run = cli(
        "explore", "races", "--mutant", "delete_conflict_lacks_entry", "--seed", 1, "--fail-fast"
    )
    assert (run.code, run.having("fail")) == (1, {"AD-5.2-3"})


def test_crashes_go_by_start_and_are_skipped_or_untested_without_a_way_to_kill(cli, station):
    assert cli("explore", "crashes", "--rounds", 1, "--start", SERVE).code == 0
    assert cli("explore", "crashes", "--url", station).code == 3
    run = cli("explore", "--duration", 0.1, "--url", station, "--without", "agents,queue,stream")
    assert (run.code, list(run.report["exploration"]["skipped"])) == (0, ["crashes"])
    assert "crashes, as the adapter has no kill hook" in run.output
    assert not {clause for clause in run.verdicts if clause.startswith("CS")}


@pytest.mark.parametrize(
    ("is_applied", "every", "code"), [(True, 60, 0), (False, 60, 0), (True, 5, 3)]
)
def test_a_write_without_an_answer_may_or_may_not_have_happened(
    cli, station, is_applied, every, code
):
    writes = count(1)

    async def handler(request):
        if request.method != "PUT" or next(writes) % every:
            return await forward(request, station)
        if is_applied:
            await forward(request, station)
        return web.Response(status=504)

    with fake_server(handler) as url:
        run = cli("explore", "races", "--rounds", 1, "--url", url, "--without", "stream")
    assert run.code == code, run.output
    assert next(writes) > 5 * every


@pytest.mark.parametrize("status", [200, 404, 500])
def test_a_server_that_does_nothing_passes_nothing(cli, station, status):
    async def handler(request):
        is_own = request.path.startswith("/_arkret/self/")
        return web.json_response({}, status=status) if is_own else await forward(request, station)

    with fake_server(handler) as url:
        run = cli("explore", "--url", url, "--timeout", 5, "--fail-fast")
    assert run.code in (1, 3)
    assert not run.having("pass")


def test_ctrl_c_leaves_a_report_of_what_was_done(tmp_path):
    with in_background(tmp_path, "explore", "races", "--duration", 600) as explorer:
        wait_until(lambda: list(tmp_path.glob("station*/reference.db-wal")))
        os.killpg(explorer.pid, signal.SIGINT)
        output = explorer.communicate()[0]
    run = Finished(explorer.returncode, output, tmp_path)
    assert (run.code, run.report["interrupted"]) == (3, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["race"], "Did you mean races"),
        (["crashes", "--without", "kill"], "needs kill"),
        (["--duration", "nan"], "number of seconds"),
        (["--rounds", 0], "--rounds"),
    ],
)
def test_bad_usage(cli, arguments, words):
    run = cli("explore", *arguments)
    assert (run.code, words in run.output) == (2, True), run.output


def test_stories_are_seeded_valid_and_keep_to_the_features():
    drawn = stories(ROWS, FEATURES, "1/0", 150)
    assert drawn == stories(ROWS, FEATURES, "1/0", 150) != stories(ROWS, FEATURES, "1/1", 150)
    for row, steps in drawn:
        assert SPEC.own_schema("vector", "steps").violation({"steps": steps}) is None
        assert step_demands(row, tidied(steps)).judges == step_demands(row, steps).judges
    assert len({step["do"] for _, steps in drawn for step in steps}) == 23
    assert not any(step_demands(*story).needs for story in stories(ROWS, set(), "1/0", 50))
    _, steps = drawn[0]
    assert all(size_of(each) < size_of(steps) for each in simpler(steps))


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([{"do": "consume", "of": "x"}], 'no earlier propose is named "x"'),
        ([{"do": "put", "name": "x"}, {"do": "ack", "of": "x"}], "no earlier inbox"),
        ([{"do": "propose", "name": "x"}, {"do": "put", "key": "x"}], "not been consumed"),
        ([{"do": "put", "key": "x"}, {"do": "propose", "name": "x"}], "a key is named"),
        ([{"do": "revoke"}, {"do": "put"}], "has been revoked"),
        ([{"do": "realm", "name": "r"}, {"do": "post", "of": "r", "device": "b.c"}], "no member"),
        ([{"do": "send"}], "to"),
    ],
)
def test_steps_that_cannot_be_played_are_refused_when_they_load(cli, tmp_path, steps, words):
    case = {"id": "mine", "scenario": "steps", "steps": steps}
    write(tmp_path, "spec/vectors/v.json", {"id": "v", "name": "v", "cases": [case]})
    run = cli("run", "mine", "--spec", "spec")
    assert (run.code, words in run.output) == (2, True), run.output
