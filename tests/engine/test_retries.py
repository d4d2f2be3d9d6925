"""Retry-After is waited out, and can neither cause a verdict nor hide one."""

import asyncio
import time
from itertools import count

import pytest

from stationcheck.engine.http.retries import retry_after
from stationcheck.engine.verdicts.records import Exchange
from support.harness import fake_server, forward, problem, serving
from support.proxies import Proxy, busy


@pytest.mark.parametrize("status", [429, 503])
def test_the_same_event_is_sent_again_with_a_fresh_proof(cli, station, status):
    writes = []

    async def handler(request):
        if request.method != "PUT":
            return await forward(request, station)
        writes.append((time.monotonic(), request.headers["DPoP"], await request.content.read()))
        if len(writes) == 1:
            return busy(status, "1")
        return await forward(request, station, body=writes[-1][2])

    with fake_server(handler) as url:
        assert cli("run", "first_write", "--url", url).code == 0
    (first_at, first_proof, first), (second_at, second_proof, second) = writes
    assert (first, first_proof != second_proof) == (second, True)
    assert second_at - first_at >= 1


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("2", 2),
        (" 0.5 ", 0.5),
        ("Tue, 01 Dec 2026 09:30:07 GMT", 7),
        ("Tuesday, 01-Dec-26 09:30:07 GMT", 7),
        ("Tue Dec  1 09:30:07 2026", 7),
        ("Tue, 01 Dec 2026 09:00:00 GMT", 0),
        ("-1", None),
        ("nan", None),
        ("soon", None),
        ("Tue, 01 Dec 99999999999999999999 09:30:07 GMT", None),
    ],
)
def test_retry_after_in_seconds_or_as_a_date(value, seconds):
    headers = (("retry-after", value), ("Date", "Tue, 01 Dec 2026 09:30:00 GMT"))
    assert retry_after(Exchange("GET", "", (), "", 429, headers, "")) == seconds


@pytest.mark.parametrize(
    ("value", "attempts", "cause"),
    [("3600", [1], "past the deadline"), ("soon", [1], "no usable"), ("0", range(2, 30), "rate")],
)
def test_a_wait_that_cannot_help_is_an_error(cli, station, value, attempts, cause):
    proxy = Proxy(intercept=lambda request: request.method == "PUT" and busy(429, value))
    with proxy.before(station) as url:
        run = cli("run", "first_write", "--url", url, "--timeout", 2)
    assert (run.verdicts, cause in run.output) == ({"AD-5.1-2": "error"}, True)
    assert proxy.seen["intercepted"] in attempts


def test_a_429_that_the_case_expects_is_the_answer(cli, station):
    async def handler(request):
        response = await forward(request, station)
        if b"quota_exceeded" in response.body:
            return problem(429, "quota_exceeded", {"Retry-After": "3600"})
        return response

    with fake_server(handler) as url:
        run = cli("run", "batch_with_full_recipient", "race_for_last_place", "--url", url)
    assert (run.code, run.having("pass")) == (0, {"CS-10.1-13", "CS-10.1-15", "CS-10.1-16"})


def test_a_write_that_took_effect_behind_a_503_blames_nobody(cli):
    turns = count()

    async def handler(request):
        response = await forward(request, station)
        return busy(503, "0") if request.method == "PUT" and not next(turns) else response

    with serving("--variation", "retry_always_conflicts") as station, fake_server(handler) as url:
        run = cli("run", "first_write", "--url", url)
    assert run.verdicts == {"AD-5.1-2": "error"}
    assert "may have taken effect" in run.output


def test_a_race_that_a_limit_keeps_apart_is_no_pass(cli):
    in_flight = 0

    async def handler(request):
        nonlocal in_flight
        if in_flight and request.method == "PUT":
            await request.read()
            return busy(429, "0")
        in_flight += 1
        try:
            return await forward(request, station, delay=lambda: 0.02)
        finally:
            in_flight -= 1

    with serving("--mutant", "create_races") as station, fake_server(handler) as url:
        run = cli("run", "race[create]", "--url", url)
    assert (run.verdicts["AD-5.1-13"], "nothing was raced" in run.output) == ("error", True)


def test_a_race_is_caught_behind_a_limiter_that_queues(cli):
    turn = asyncio.Lock()

    async def handler(request):
        async with turn:  # as nginx does without `nodelay`: before it reads the body
            await asyncio.sleep(0.025)
        return await forward(request, station)

    with serving("--mutant", "create_races") as station, fake_server(handler) as url:
        assert cli("run", "race[create]", "--url", url).having("fail") == {"AD-5.1-13"}
