"""A run on a `serve` that others use too."""

import asyncio
import json
import sqlite3
import urllib.error
import urllib.request
from contextlib import closing
from dataclasses import replace

import pytest

from stationcheck.arkret.protocol.encoding import DAY_MS, from_timestamp, now_ms
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.realms.reads import authority_bundle
from support.harness import fake_server, forward, serving, with_case

MOVES_THE_CLOCK = "week_old_cursor"


def control(url, route, arguments=None, **headers):
    request = urllib.request.Request(
        f"{url}/_conformance/v1/{route}",
        json.dumps(arguments or {}).encode(),
        {"Content-Type": "application/json"} | headers,
    )
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return answer.status, json.load(answer)
    except urllib.error.HTTPError as refusal:
        return refusal.code, json.load(refusal)


def days_ahead(url):
    return round((from_timestamp(control(url, "capabilities/get")[1]["now"]) - now_ms()) / DAY_MS)


def test_a_run_moves_the_clock_for_nobody_else(cli, tmp_path):
    async def story(case):
        phone = await case.device()
        feed = await Feed(phone).baseline()
        run = await asyncio.to_thread(cli, "run", MOVES_THE_CLOCK, "--url", url)
        await phone.given_value("ak.push_rules")
        await feed.drain()
        return run

    with serving("--db", tmp_path / "station.db") as url:
        run = with_case(url, story)
        assert (run.code, days_ahead(url)) == (0, 0)
    assert "clock forward by 7.0 days, for its own test accounts only" in run.output
    with serving("--db", tmp_path / "station.db") as url:
        assert days_ahead(url) == 0
        assert cli("run", "first_write", "--url", url).code == 0  # over the earlier report


def test_a_run_that_moves_a_clock_for_everybody_says_so_in_every_report(cli):
    async def as_one_caller(request):
        headers = {n: v for n, v in request.headers.items() if n != "Stationcheck-Run"}
        return await forward(request.clone(headers=headers), station)

    with serving() as station, fake_server(as_one_caller) as url:
        run = cli("run", MOVES_THE_CLOCK, "--url", url)
        assert (run.code, days_ahead(station)) == (0, 7)
    for text in (run.output, *map(run.text, ("report.md", "report.html", "report.json"))):
        assert "clock forward by 7.0 days, and cannot move it back" in " ".join(text.split())


def test_a_run_that_leaves_the_clock_alone_does_not_speak_of_it(cli, station):
    assert "clock" not in cli("run", "first_write", "--url", station).output


def test_another_runs_restart_neither_breaks_a_poll_nor_revives_a_proof(station):
    async def story(case):
        phone, link = await case.device(), case.wire.link
        feed = await (await Feed(phone).baseline()).drain()
        used = phone.session.headers("GET", f"{link.url}/_arkret/self/account_data", link.now_ms())
        replaying = replace(phone, session=replace(phone.session))
        vars(replaying.session)["headers"] = lambda *_: used
        await replaying.list_keys()

        waiting = asyncio.ensure_future(feed.poll())
        while not waiting.done():
            await asyncio.to_thread(control, station, "restart/restart")
        await waiting
        with pytest.raises(Exception, match="401 unauthenticated"):
            await replaying.list_keys()
        return json.loads(feed.last[0].response_body)["kind"], feed.frames

    async def frames_before(case):
        return (await (await Feed(await case.device()).baseline()).drain()).frames

    kind, frames = with_case(station, story)
    assert (kind, frames) == ("catchup_complete", with_case(station, frames_before) + 2)


@pytest.mark.parametrize(
    ("suite", "route"), [("station", "devices/create"), ("privacy", "families/create")]
)
def test_without_a_token_only_this_machine_gets_credentials(suite, route):
    foreign = [
        {"Host": "rebound.example"},
        {"Host": "localhost.rebound.example:8448"},
        {"Host": "127.0.0.1.rebound.example"},
        {"X-Forwarded-Host": "public.example"},
        {"X-Forwarded-For": "192.0.2.7, 127.0.0.1"},
        {"Forwarded": 'for="[2001:db8::7]:4711"'},
    ]
    own = [{}, {"Host": "LOCALHOST:1"}, {"Host": "[::1]:8448"}, {"X-Forwarded-For": "::1"}]
    with serving("--suite", suite) as url:
        assert [control(url, route, **headers)[0] for headers in foreign] == [421] * len(foreign)
        assert [control(url, route, **headers)[0] for headers in own] == [200] * len(own)


def test_with_a_token_any_name_will_do():
    with serving(STATIONCHECK_CONTROL_TOKEN="a-long-token") as url:
        headers = {"Host": "station.example", "Authorization": "Bearer a-long-token"}
        assert control(url, "devices/create", **headers)[0] == 200


def test_its_tables_open_in_sqlite_3_34(tmp_path):
    with serving("--db", tmp_path / "station.db"):
        pass
    with closing(sqlite3.connect(tmp_path / "station.db")) as database:
        definitions = [sql for (sql,) in database.execute("SELECT sql FROM sqlite_master") if sql]
    assert definitions
    assert not [sql for sql in definitions if "STRICT" in sql]


def test_a_run_that_holds_the_privacy_worker_holds_it_for_nobody_else(cli):
    with serving("--suite", "privacy") as url:
        control(url, "worker/set", {"paused": True}, **{"Stationcheck-Run": "another"})
        run = cli("run", "--suite", "privacy", "accepted", "--url", url)
    assert run.code == 0


def test_a_run_that_has_moved_its_clock_gets_assertions_of_that_time(station):
    async def story(case):
        phone = await case.device()
        await case.advance_clock(DAY_MS)
        bundle = await authority_bundle(await case.realm(phone), "n" * 43)
        return from_timestamp(bundle.body["current_assertion"]["expires_at"]) - now_ms()

    assert with_case(station, story) > DAY_MS
