"""Which edition a Station is judged by, and which one a database is served in."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from stationcheck.arkret.registry import Op
from stationcheck.suites.station.actors.devices import Account
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.surfaces import subscription
from support.harness import CHECKOUT, fake_server, forward, serving, with_case

QUEUE_CASE = "CS-10-2"


@pytest.fixture(scope="module")
def later():
    with serving("--edition", "2026-10") as url:
        yield url


@pytest.fixture
def stations(station, later):
    return {"base": station, "2026-10": later}


def renaming(url, path, old, new):
    """A proxy that renames a member in the answers under one path."""

    async def handler(request):
        response = await forward(request, url)
        if path in request.path:
            response.body = response.body.replace(f'"{old}"'.encode(), f'"{new}"'.encode())
        return response

    return fake_server(handler)


@pytest.mark.parametrize(
    ("edition", "signs"),
    [
        ("base", ["auth_metadata", "ack_token", "a number as governance_generation"]),
        ("2026-10", ["authentication_metadata", "acknowledgement_token", "a string as"]),
    ],
)
def test_the_station_shows_its_edition_and_every_report_says_how(cli, stations, edition, signs):
    run = cli("run", QUEUE_CASE, "--url", stations[edition])
    assert (run.code, run.report["edition"], run.having("warn")) == (0, edition, set())
    assert all(sign in run.report["edition_reason"] for sign in signs)
    for text in (run.output, *map(run.text, ("report.md", "report.html", "report.xml"))):
        assert edition in text
        assert signs[1] in text


@pytest.mark.parametrize(("edition", "wrong"), [("base", "2026-10"), ("2026-10", "base")])
@pytest.mark.parametrize("command", ["run", "doctor", "explore"])
def test_the_wrong_edition_is_one_message(cli, stations, command, edition, wrong):
    run = cli(command, "--url", stations[edition], "--edition", wrong)
    said = " ".join(run.output.split())
    assert (run.code, said.count(f"Give --edition {edition}")) == (3, 1)
    assert "FAIL" not in said


def test_a_station_that_mixes_editions_is_one_message_with_the_members(cli, later):
    with renaming(later, "device_messages", "acknowledgement_token", "ack_token") as url:
        run = cli("run", "--url", url)
    assert (run.code, run.having("fail")) == (3, set())
    for word in ("mixes editions", "ack_token", "authentication_metadata"):
        assert word in run.report["stopped"]


def test_a_describe_that_is_out_of_step_is_overruled_by_the_option(cli, later):
    with renaming(later, "describe", "authentication_metadata", "auth_metadata") as url:
        assert "give --edition 2026-10" in cli("run", "first_write", "--url", url).report["stopped"]
        run = cli("run", "first_write", "--url", url, "--edition", "2026-10")
    assert (run.code, run.report["edition_reason"]) == (0, "chosen by --edition")


def test_a_clause_of_the_later_edition_is_found_only_there(cli, stations):
    assert cli("run", "CS-12.2-8", "--url", stations["2026-10"]).verdicts["CS-12.2-8"] == "pass"
    for target in (("--url", stations["base"]), ()):
        run = cli("run", "CS-12.2-8", *target)
        assert (run.code, "in the edition 2026-10" in run.output) == (2, True)
    assert cli("explain", "CS-12.2-8", "--edition", "2026-10").code == 0
    assert "CS-12.2-8" not in cli("list", "clauses").output
    assert "CS-12.2-8" in cli("list", "clauses", "--edition", "2026-10").output


def test_an_unknown_edition_is_refused(cli):
    run = cli("run", "--edition", "2026-11")
    assert (run.code, "2026-10" in run.output) == (2, True)


def edition_served(cli, *arguments):
    with serving(*arguments) as url:
        return cli("run", "first_write", "--url", url).report["edition"]


def test_a_database_keeps_its_edition(cli, tmp_path):
    database = tmp_path / "station.db"
    assert edition_served(cli, "--db", database, "--edition", "2026-10") == "2026-10"
    assert edition_served(cli, "--db", database) == "2026-10"
    run = cli("serve", "--port", 0, "--db", database, "--edition", "base")
    assert (run.code, "is of the edition 2026-10" in run.output) == (2, True)


def rows_of(file):
    with closing(sqlite3.connect(file)) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {name: database.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables}


def test_a_database_of_format_1_is_base_and_loses_nothing(cli, tmp_path):
    database = shutil.copy(CHECKOUT / "tests/stored/format-1/station.db", tmp_path)
    before = rows_of(database)
    assert all(before[name] for name in ("registers", "commits", "current_results"))

    assert cli("serve", "--port", 0, "--db", database, "--edition", "2026-10").code == 2
    after = rows_of(database)
    assert after.pop("station") == [(*before.pop("station")[0], "base")]
    assert {name: after[name] for name in before} == before

    holder, key, revision, *_ = before["registers"][0]
    member, stream, _ = before["members"][0]
    realm_id = json.loads(stream)["realm_id"]

    async def device_of(case, principal):
        own = {"principal_id": principal, "station_id": case.connection.description["service_id"]}
        made = await case.connection.create_device(own)
        return await case.another_device(Account(own, made["control_realm_id"]), "new")

    async def read(case):
        reader = await device_of(case, member)
        for reply in (
            await reader.send(Request(Op.SNAPSHOT_HEAD, query={"realm_id": realm_id})),
            await subscription(reader, None).with_filter({"realm_ids": [realm_id]}).answer(),
        ):
            assert case.registry.operations[reply.op].response.violation(reply.body) is None
            assert '"mls_group"' in json.dumps(reply.body)
        return (await (await device_of(case, holder)).read(key)).body["revision"]

    with serving("--db", database) as url:
        assert with_case(url, read) == revision
        assert cli("run", QUEUE_CASE, "--url", url).report["edition"] == "base"
