"""A Station that lacks an operation, and a run that lacks an adapter."""

import json

import pytest
from aiohttp import web

from support.harness import problem
from support.proxies import Proxy

UNROUTED = {
    "a framework's page": lambda: web.Response(status=404, text="Cannot GET"),
    "405": lambda: web.Response(status=405),
    "not_found": lambda: problem(404, "not_found"),
    "unrecognized_endpoint": lambda: problem(404, "unrecognized_endpoint"),
    "not_implemented": lambda: problem(501, "not_implemented"),
}


def without(*paths, answer=UNROUTED["unrecognized_endpoint"], method=None):
    def intercept(request):
        lacks = any(path in request.path for path in paths) and method in (None, request.method)
        return lacks and answer()

    return Proxy(intercept=intercept)


@pytest.mark.parametrize(
    ("path", "operation", "feature", "answer"),
    [
        pytest.param(
            *("account/subscribe", "ak.self.account.stream.subscribe.v1", "stream"),
            "a framework's page",
            marks=pytest.mark.whole,
        ),
        (
            "device_messages/ack",
            "ak.self.device_messages.command.ack.v1",
            "queue",
            "a framework's page",
        ),
        ("account/subscribe", "ak.self.account.stream.subscribe.v1", "stream", "not_found"),
        ("device_messages/ack", "ak.self.device_messages.command.ack.v1", "queue", "405"),
        ("consent", "ak.self.consent.command.request.v1", "consent", "not_implemented"),
        ("actor-private", "ak.self.actor_private_events", "agents", "unrecognized_endpoint"),
    ],
)
def test_a_missing_operation_is_reported_once_with_its_without(
    cli, station, suite, whole_run, path, operation, feature, answer
):
    # A case that never asks for the operation cannot notice, and one that declares it is left out.
    users = cases_asking_for(whole_run, path)
    declaring = [case.id for case in suite.cases if feature in case.needs and case.id in users]
    others = [case.id for case in suite.cases if feature not in case.needs and case.id in users]
    with without(path, answer=UNROUTED[answer]).before(station) as url:
        arguments = ("run", "first_write", *declaring[:4], *others, "--url", url, "--without")
        run = cli(*arguments, "clock,mls")
        blamed = run.having("fail") | run.having("error") | run.having("warn")
        assert (run.code, blamed) == (3, set())
        (line,) = (line for line in run.output.splitlines() if line.startswith("UNTESTED"))
        assert operation in line
        assert line.endswith(f"--without {feature}")
        assert cli(*arguments, f"clock,realms,{feature}").code == 0


def cases_asking_for(run, path):
    entries = json.loads(run.text("report.har"))["log"]["entries"]
    return {entry["pageref"] for entry in entries if path in entry["request"]["url"]}


@pytest.mark.parametrize(
    ("selector", "hook", "paths"),
    [("CS-9-1", "mls", ["self/events"]), ("queue_outlives_restart", "welcomes", [])],
)
def test_a_hook_that_is_left_out_is_never_called(cli, station, selector, hook, paths):
    proxy = without(f"/v1/{hook}/", *paths)
    with proxy.before(station) as url:
        run = cli("run", selector, "--url", url, "--without", hook)
    assert (run.code, proxy.seen["intercepted"]) == (0, len(paths))


@pytest.mark.parametrize("method", ["GET", "PUT", "DELETE"])
def test_a_missing_account_data_route_blames_no_clause(cli, station, method):
    proxy = without("account_data/", answer=UNROUTED["a framework's page"], method=method)
    with proxy.before(station) as url:
        run = cli(
            "run",
            "lifecycle",
            "recreate",
            "race[replace_or_delete]",
            "--url",
            url,
            "--without",
            "stream",
        )
    assert (run.code, run.having("fail")) == (3, set())
    assert run.output.count("the Station lacks") == 1
    assert "no --without can leave out" in run.output


def test_a_404_for_one_request_is_an_answer_and_can_fail(cli, station):
    proxy = without("ak.push_rules", answer=UNROUTED["a framework's page"], method="PUT")
    with proxy.before(station) as url:
        run = cli("run", "lifecycle[ak.push_rules]", "--url", url)
    assert run.having("fail") == {"AD-5.1-2"}


@pytest.mark.parametrize("answer", [*UNROUTED.values(), lambda: problem(401, "unauthenticated")])
def test_without_an_adapter_the_run_is_incomplete_and_points_to_doctor(cli, station, answer):
    proxy = without("_conformance", answer=answer)
    with proxy.before(station) as url:
        run = cli("run", "--url", url)
    assert (run.code, set(run.verdicts.values())) == (3, {"untested"})
    assert run.output.count("no adapter makes test accounts") == 1
    assert "stationcheck doctor" in run.output
    assert proxy.seen["relayed"] > 4  # describe, and the anonymous requests


ENTRY = {"account_data_key": "ak.push_rules", "revision": 1, "content": {}}


@pytest.mark.parametrize(
    ("method", "body"), [("GET", {"account_data_entries": [ENTRY]}), ("PUT", ENTRY)]
)
def test_without_an_adapter_an_open_door_still_fails(cli, station, method, body):
    with without("self", answer=lambda: web.json_response(body), method=method).before(
        station
    ) as url:
        run = cli("run", "--url", url, "--adapter", "none")
    assert (run.code, run.having("fail"), run.having("pass")) == (1, {"AD-1-2"}, set())
