"""What has not happened yet earns no pass, and a service that is only slow does not fail."""

import json

import pytest
from aiohttp import web

from support.harness import fake_server, forward, serving, write

PRIVACY = ("--suite", "privacy")


@pytest.mark.parametrize(
    ("mutant", "selector", "clause", "without"),
    [
        ("gives_up_at_slow_retry", "storage_outage", "PR-3.1-7", "inspect"),
        ("provider_skipped_at_slow_retry", "outside_index", "PR-3.1-10", "inspect"),
        ("reason_in_lagging_log", "PR-2-10", "PR-2-10", "inspect"),
        ("sample_in_late_audit", "no_copies", "PR-1-4", "calls"),
    ],
)
def test_a_fault_that_shows_late_is_caught(cli, mutant, selector, clause, without):
    run = cli("run", selector, *PRIVACY, "--mutant", mutant, "--without", without, "--timeout", 180)
    assert (run.code, run.having("fail")) == (1, {clause}), run.output


def test_an_audit_record_may_follow_completed(cli):
    with serving(*PRIVACY, "--variation", "late_books") as url:
        run = cli("run", "access_is_audited", *PRIVACY, "--url", url, "--timeout", 180)
    assert (run.code, run.verdicts) == (0, {"PR-3-3": "pass"}), run.output


@pytest.fixture(scope="module")
def service():
    with serving(*PRIVACY) as url:
        yield url


def test_a_log_that_never_grows_earns_no_pass(cli, service, tmp_path):
    write(tmp_path, "logs/yesterday.log", "started\n")
    run = cli(
        "run", "quiet_logs", *PRIVACY, "--url", service, "--store=l=logs:logs", "--timeout", 3
    )
    assert (run.code, run.having("pass"), run.having("fail")) == (3, set(), set()), run.output


def test_a_log_without_ids_is_judged_once_it_has_grown(cli, service, tmp_path):
    log = write(tmp_path, "logs/access.log", "started\n")

    async def logging(request):
        with log.open("a") as file:
            print(request.method, file=file)
        return await forward(request, service)

    with fake_server(logging) as url:
        run = cli("run", "quiet_logs", *PRIVACY, "--url", url, "--store=l=logs:logs")
    assert (run.code, run.having("pass")) == (0, {"PR-1-4", "PR-2-10"}), run.output


def test_a_hook_that_is_left_out_makes_no_marker(cli, service):
    paths = []

    async def noting(request):
        paths.append(request.path)
        return await forward(request, service)

    with fake_server(noting) as url:
        run = cli("run", "outside_index", *PRIVACY, "--url", url, "--without", "outage")
    assert (run.code, [path for path in paths if "outage" in path]) == (0, []), run.output


def test_a_worker_that_keeps_later_requests_waiting_passes_by_its_attempts(cli, service):
    failing, first = set(), []

    async def in_order(request):
        body = await request.content.read()
        if request.path.endswith("outage/set"):
            call = json.loads(body)
            first[:] = first or [call["subject_id"]]
            (failing.add if call["failing"] else failing.discard)(call["subject_id"])
        response = await forward(request, service, body=body)
        if "/v1/privacy-requests/" in request.path and failing.intersection(first):
            detail = json.loads(response.body)
            if detail["subject_id"] not in first:
                waiting = detail | {"status": "SUBMITTED", "subtasks": []}
                return web.Response(text=json.dumps(waiting), headers=response.headers)
        return response

    with fake_server(in_order) as url:
        run = cli("run", "storage_outage", *PRIVACY, "--url", url, "--timeout", 60)
    assert (run.code, run.having("pass")) == (0, {"PR-1-2", "PR-3.1-7"}), run.output
