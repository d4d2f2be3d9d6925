"""The reference Station where no vector looks: its HTTP layer, its own choices, its database."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.data_keys import draft_key
from stationcheck.arkret.protocol.events import sign_event
from stationcheck.arkret.registry import Op, Registry, Verb
from stationcheck.engine.http.client import Outgoing
from stationcheck.engine.http.retries import send_with_retries
from stationcheck.suites.station.actors.devices import carrying
from support.harness import SPEC, serving, with_case

KEY = "ak.push_rules"
DRAFT = draft_key("ak:did_core:web:agent.example", "one")
SOURCE = {"source_pending_event_id": "ak:event:A" + "Q" * 43}


def with_devices(url, story):
    async def begin(case):
        return await story(*await case.devices("phone", "laptop"))

    return with_case(url, begin)


@pytest.mark.parametrize(
    ("method", "path", "headers", "body", "status", "code"),
    [
        ("PUT", KEY, {"Arkret-Operation": None}, b"{}", 400, "operation_selector_required"),
        ("PUT", KEY, {"Arkret-Operation": Op.GET}, b"{}", 422, "unsupported_operation_version"),
        ("PUT", KEY, {"Authorization": None}, b"{", 401, "unauthenticated"),
        ("PUT", KEY, {"DPoP": "a.b.c"}, b"{}", 401, "unauthenticated"),
        ("PUT", KEY, {"Content-Encoding": "gzip"}, b"{}", 415, "unsupported_content_encoding"),
        ("PUT", KEY, {}, b" " * (8 * 2**20 + 1), 413, "payload_too_large"),
        ("PUT", KEY, {}, b'{"a":1.0}', 400, "json_invalid"),
        ("PUT", KEY, {}, b"[" * 5000, 400, "json_invalid"),
        ("PUT", KEY, {}, b"[]", 422, "schema_violation"),
        ("POST", KEY, {}, b"{}", 405, "method_not_allowed"),
        ("PUT", f"{KEY}/more", {}, b"{}", 404, "unrecognized_endpoint"),
        ("GET", "ak.preferences.v1", {}, b"", 400, "param_invalid"),
        ("GET", "ak.tags.realm.nonsense", {}, b"", 400, "param_invalid"),
        ("GET", "ak.reminders.v1:a%2Fb", {}, b"", 400, "param_invalid"),
        ("GET", f"{DRAFT[:-1]}=", {}, b"", 400, "param_invalid"),
        ("GET", "ak.reminders.v1%3Aencoded", {}, b"", 404, "not_found"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_refusals_are_problems(station, method, path, headers, body, status, code):
    async def story(phone, _):
        link = phone.wire.link
        url = f"{link.url_of(Op.LIST)}/{path}"
        usual = phone.session.headers(method, url, link.now_ms())
        usual["Arkret-Operation"] = Op.GET if method == "GET" else Op.REPLACE
        sent = {name: str(value) for name, value in (usual | headers).items() if value}
        return await send_with_retries(link.http, Outgoing(method, url, lambda: sent, body))

    response = with_devices(station, story)
    assert response.exchange.status == status
    assert response.json["type"] == f"https://arkret.org/problems/{code}"
    assert Registry(SPEC).problem.violation(response.json) is None


def test_a_body_must_be_canonical(station):
    async def story(phone, _):
        request = phone.prepare(Verb.PUT, KEY, 0).request
        return await phone.send(replace(request, body=request.body + b"\n"))

    assert with_devices(station, story).code == "schema_violation"


def test_an_exact_retry_repeats_its_outcome_until_the_key_is_written_again(station):
    async def story(phone, laptop):
        write = phone.prepare(Verb.PUT, KEY, 0)
        resigned = sign_event(write.event, laptop.signing_key, laptop.verification_method)
        other_bytes = replace(write.request, body=encode(carrying(resigned)))
        newer = laptop.prepare(Verb.PUT, KEY, 1)
        return [await phone.send(each) for each in (write, write, other_bytes, newer, write)]

    replies = with_devices(station, story)
    answers = [reply.code or reply.body["revision"] for reply in replies]
    assert answers == [1, 1, "duplicate_conflict", 2, "cas_conflict"]
    assert replies[0].body == replies[1].body


@pytest.mark.parametrize(
    ("verb", "key", "expecting", "changes", "code"),
    [
        (Verb.PUT, DRAFT, 0, dict.fromkeys(SOURCE, ...), "schema_violation"),
        (Verb.DELETE, DRAFT, 0, dict.fromkeys(SOURCE, ...), "schema_violation"),
        (Verb.PUT, DRAFT, 0, SOURCE, "failed_precondition"),
        (Verb.PUT, DRAFT, 1, {}, "cas_conflict"),
        (Verb.PUT, KEY, 0, SOURCE, "schema_violation"),
        (Verb.PUT, KEY, 0, {"encrypted_payload": {"a": "x" * 65536}}, "payload_too_large"),
    ],
)
def test_gates_on_a_write(station, verb, key, expecting, changes, code):
    async def story(phone, _):
        return await phone.send(phone.prepare(verb, key, expecting, changes=changes))

    assert with_devices(station, story).code == code


def test_a_database_serves_the_same_values_and_sessions_to_a_new_process(tmp_path):
    database = tmp_path / "station.db"

    async def before(phone, _):
        return phone, await phone.given_value(KEY), await phone.given_tombstone("ak.dnd_schedule")

    async def after(newcomer, _):
        returning = replace(phone, wire=newcomer.wire)
        return [(await returning.read(state.key)).shows(state).held for state in states]

    with serving("--db", database) as url:
        phone, *states = with_devices(url, before)
    assert phone.session.token.encode() not in database.read_bytes()
    with serving("--db", database) as url:
        assert with_devices(url, after) == [True, True]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE TABLE theirs (a)", "another program's database"),
        ("PRAGMA application_id = 0x53544348; PRAGMA user_version = 99", "newer stationcheck"),
    ],
)
def test_a_foreign_database_is_refused_untouched(cli, tmp_path, script, message):
    with closing(sqlite3.connect(tmp_path / "theirs.db")) as connection:
        connection.executescript(script)
    before = (tmp_path / "theirs.db").read_bytes()
    run = cli("serve", "--port", 0, "--db", "theirs.db")
    assert (run.code, message in run.output) == (2, True)
    assert (tmp_path / "theirs.db").read_bytes() == before


@pytest.mark.parametrize(
    "exposure", [("--host", "0.0.0.0"), ("--host", ""), ("--public-url", "https://station.example")]
)
def test_the_control_api_is_not_exposed_without_a_token(cli, exposure):
    run = cli("serve", "--port", 0, *exposure)
    assert (run.code, "STATIONCHECK_CONTROL_TOKEN" in run.output) == (2, True)


def test_a_taken_port_is_exit_2(cli, station):
    run = cli("serve", "--port", station.rpartition(":")[2])
    assert (run.code, "already in use" in run.output) == (2, True)


def test_two_stations_cannot_share_a_database(cli, tmp_path):
    with serving("--db", tmp_path / "one.db"):
        second = cli("serve", "--port", 0, "--db", "one.db")
    assert (second.code, "database is locked" in second.output) == (2, True)
