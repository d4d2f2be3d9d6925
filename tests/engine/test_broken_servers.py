"""Whatever is not a working Station earns no pass, and the run says why."""

import asyncio
import socket
from functools import partial

import pytest
from aiohttp import web

from support.harness import fake_server, forward, problem

refusal = partial(problem, account_data_key="ak.push_rules", current_revision=0)

ANSWERS = {
    "200 but no service_id": lambda: web.json_response({}),
    "400 param_invalid": lambda: refusal(400, "param_invalid"),
    "401 unauthenticated": lambda: refusal(401, "unauthenticated"),
    "404 not_found": lambda: refusal(404, "not_found"),
    "409 cas_conflict": lambda: refusal(409, "cas_conflict"),
    "500 with no Arkret Problem type": lambda: web.Response(status=500),
    "not JSON (text/html)": lambda: web.Response(text="<h1>It works", content_type="text/html"),
    "redirects are not followed": lambda: web.Response(status=307, headers={"Location": "/in"}),
    "429 Too Many Requests": lambda: refusal(429, "rate_limited"),
    "timed out after": None,
}
LIKELIEST_TO_PASS = ("200 but no service_id", "400 param_invalid", "404 not_found")


async def answer(cause):
    return ANSWERS[cause]() if ANSWERS[cause] else await asyncio.Future()


def assert_no_pass(run):
    assert run.code in (1, 3)
    assert run.report["outcome"] != "passed"
    results = [result for case in run.report["cases"] for result in case["results"]]
    assert results
    assert not {"pass", "not_applicable"} & {result["verdict"] for result in results}


@pytest.mark.parametrize("control_works", [False, True])
def test_a_closed_port(cli, station, control_works):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unlistening.getsockname()[1]}"
        run = cli("run", "--url", url, "--control-url", station if control_works else url)
    assert_no_pass(run)
    assert run.report["stopped"] == f"cannot connect to {url}: connection refused"
    assert run.report["stopped"] in run.output


@pytest.mark.parametrize("control_works", [False, True])
@pytest.mark.parametrize("cause", ANSWERS)
def test_one_answer_to_everything_blames_no_clause(cli, station, cause, control_works):
    with fake_server(lambda _: answer(cause)) as url:
        control = station if control_works else url
        timeout = 30 if ANSWERS[cause] else 1
        run = cli("run", "cas_*", "--url", url, "--control-url", control, "--timeout", timeout)
    assert_no_pass(run)
    assert run.code == 3
    assert cause in run.output
    assert cause in run.reason("AD-5.1-2")


@pytest.mark.parametrize("cause", ANSWERS)
def test_one_answer_to_everything_but_describe_and_the_control_api(cli, station, sample, cause):
    chosen = [] if cause in LIKELIEST_TO_PASS else sample

    async def handler(request):
        working = not request.path.startswith("/_arkret/self/")
        return await (forward(request, station) if working else answer(cause))

    with fake_server(handler) as url:
        run = cli("run", *chosen, "--url", url, "--timeout", 30 if ANSWERS[cause] else 2)
    assert_no_pass(run)
    assert cause.removesuffix(" but no service_id") in run.output + run.text("report.md")
    if not ANSWERS[cause]:
        assert "gave up after 24 cases" in run.report["stopped"]


def test_a_missing_control_api_is_named(cli, station):
    run = cli("run", "--url", station, "--control-url", f"{station}/elsewhere")
    assert_no_pass(run)
    assert "adapter call capabilities" in run.output
    assert "--control-url or --adapter" in run.output


def test_a_write_is_not_resent_after_a_dropped_connection(cli, station):
    writes = []

    async def handler(request):
        if request.method == "PUT":
            writes.append(await request.read())
            request.transport.close()
            return web.Response()
        return await forward(request, station)

    with fake_server(handler) as url:
        run = cli("run", "first_write", "--url", url)
    assert (run.code, len(writes)) == (3, 1)
    assert "connection dropped" in run.reason("AD-5.1-2")


def test_a_station_with_no_delete_does_not_pass_for_refusing_one(cli, station):
    async def handler(request):
        if request.method == "DELETE":
            return refusal(404, "unrecognized_endpoint")
        return await forward(request, station)

    with fake_server(handler) as url:
        run = cli("run", "forbidden_delete", "value_tombstone", "forged_write", "--url", url)
    assert_no_pass(run)
    assert "lacks ak.self.account_data.resource.delete.v1" in run.output


def test_one_operation_that_hangs_does_not_cost_the_other_verdicts(cli, station):
    async def handler(request):
        hangs = request.path.endswith("subscribe")
        return await (asyncio.Future() if hangs else forward(request, station))

    selection = ("cursor_of_other_filter", "missing_revision", "revision_alias")
    with fake_server(handler) as url:
        run = cli("run", *selection, "--url", url, "--timeout", 2, "--jobs", 3)
    assert run.verdicts == {"AD-5.1-6": "pass", "AD-5.1-12": "pass", "CS-11.1-1": "error"}
