"""Realm cases against adapters and Stations that lack something, and the row monitor."""

import pytest
from aiohttp import web

from stationcheck.arkret.protocol.ids import content_id
from support.harness import editing, problem
from support.proxies import Proxy

REALM_HOOKS = {"realms", "circles", "sidecars", "mentions", "mls", "second_station"}
REALM_VECTORS = ("realm_*", "mls_delivery")
OTHER_ID = content_id("realm_commit", bytes(32))


def test_an_adapter_without_realm_hooks_leaves_their_clauses_untested(cli, suite, station):
    def drop_hooks(body):
        body["hooks"] = sorted(set(body["hooks"]) - REALM_HOOKS)

    with editing(station, "capabilities/get", drop_hooks) as control:
        arguments = ("run", *REALM_VECTORS, "--url", station, "--control-url", control)
        run = cli(*arguments)
    assert (run.code, set(run.verdicts.values())) == (3, {"untested"})
    assert {run.reason(clause).rpartition("--without ")[2] for clause in run.verdicts} == {
        "realms",
        "second_station",
    }


def test_each_realm_hook_needs_realms(suite):
    for case in suite.cases:
        assert "realms" in case.needs or not case.needs & REALM_HOOKS - {"second_station"}, case.id


def test_a_clause_without_a_case_is_one_that_no_tester_can_see(suite):
    causes = {" ".join(c.no_case.split()[:4]).rstrip(":") for c in suite.own_clauses if c.no_case}
    assert causes <= {"No tester can see"}


@pytest.mark.parametrize("path", ["streams/scan", "committed-events", "realm-state-snapshot"])
def test_a_missing_realm_operation_blames_no_clause(cli, station, sample, path):
    def intercept(request):
        return path in request.path and problem(404, "unrecognized_endpoint")

    with Proxy(intercept=intercept).before(station) as url:
        run = cli("run", *sample, "--url", url, "--without", "clock,restart")
    assert (run.code, run.having("fail") | run.having("error")) == (3, set())
    assert run.output.count("the Station lacks") == 1


def test_a_proxy_that_refuses_long_request_lines_fails_nothing(cli, station):
    with Proxy(intercept=lambda r: len(r.raw_path) > 8192 and web.Response(status=414)).before(
        station
    ) as url:
        run = cli("run", "CS-4.1-*", "--url", url)
    assert (run.having("untested"), run.having("fail")) == ({"CS-4.1-3"}, set())
    assert "414" in run.reason("CS-4.1-3")


def last_row(change):
    return lambda body: body["committed_events"] and change(body["committed_events"][-1])


def swap_two(body):
    rows = body["committed_events"]
    rows[2:4] = rows[2:4][::-1]


@pytest.mark.parametrize(
    ("change", "failed", "warned"),
    [
        (last_row(lambda r: r["commit"].update(commit_id=OTHER_ID)), {"CS-5.1-4"}, True),
        (last_row(lambda r: r["commit"]["signature"].update(sig="A" * 86)), {"CS-5.1-4"}, False),
        (last_row(lambda r: r["commit"].pop("signature")), {"CS-5.1-4"}, False),
        (last_row(lambda r: r["commit"].update(committed_at=1.5)), {"CS-5.1-4"}, False),
        (last_row(lambda r: r["commit"].pop("stream_position")), {"CS-5.1-4"}, False),
        (
            last_row(lambda r: r["commit"].update(previous_commit_ref=OTHER_ID)),
            {"CS-5.1-4", "CS-6-2"},
            True,
        ),
        (last_row(lambda r: r["event"]["payload"].update(text="other")), {"CS-5.1-4"}, False),
        (last_row(lambda r: r["event"].update(event_id="ak:event:x")), {"CS-5.1-4"}, False),
        (last_row(lambda r: r["event"].update(prev_refs=[])), {"CS-6-2"}, False),
        (swap_two, {"CS-6-1"}, False),
    ],
)
def test_the_monitor_sees_a_bad_row_in_a_case_about_something_else(
    cli, station, change, failed, warned
):
    with editing(station, "streams/scan", change) as url:
        run = cli("run", "no_frontiers", "--url", url)
    assert (run.code, run.having("fail")) == (1, failed)
    assert ("WIRE-CONTENT-ID" in run.having("warn")) == warned


def test_a_key_that_the_adapter_did_not_name_is_an_error_and_no_failure(cli, station):
    def rename(body):
        body["station_keys"] = {f"{vm}-old": key for vm, key in body["station_keys"].items()}

    with editing(station, "realms/create", rename) as url:
        run = cli("run", "no_frontiers", "--url", url)
    assert run.verdicts == {"CS-1-1": "error"}
    assert "station_keys lack" in run.reason("CS-1-1")
