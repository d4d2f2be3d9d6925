"""doctor and init."""

import json
import re

import pytest
from aiohttp import web

from stationcheck.adapter import Key
from stationcheck.engine.processes.started_server import free_port
from support.harness import CHECKOUT, SERVE, fake_server, forward, problem, write
from support.proxies import Proxy


def steps(doctor):
    return re.findall(r"^(ok|note|problem) +(\w+)", doctor.output, re.MULTILINE)


def unlocks(doctor):
    found = re.findall(r"^  (\w+) +(\d+) clause", doctor.output, re.MULTILINE)
    return {feature: int(number) for feature, number in found}


def test_the_reference_station_is_ready(cli, station, tmp_path):
    doctor = cli("doctor", "--url", station)
    names = ["reach", "TLS", "describe", "clock", "adapter", "devices", "write", "operations"]
    names += ["sizes", "edition"]
    assert (doctor.code, [name for health, name in steps(doctor) if health == "ok"]) == (0, names)
    assert doctor.output.endswith(f"  stationcheck run --url {station}\n")
    assert list(tmp_path.iterdir()) == []


def test_it_needs_a_server_of_yours(cli):
    assert cli("doctor").code == 2


def test_a_closed_port_and_a_failed_start(cli):
    closed = cli("doctor", "--url", f"http://127.0.0.1:{free_port()}")
    assert (closed.code, steps(closed)) == (3, [("problem", "reach")])
    failed = cli("doctor", "--start", "echo no database; exit 1")
    assert (failed.code, steps(failed)) == (3, [("problem", "start")])
    assert "no database" in failed.output


@pytest.mark.parametrize(
    ("part", "answer", "step", "code", "advice"),
    [
        ("describe", lambda: web.Response(status=404), "describe", 3, "--base-path"),
        ("describe", lambda: web.Response(status=502), "describe", 3, "behind this proxy"),
        (
            "describe",
            lambda: web.Response(status=400, text="No SSL certificate"),
            "describe",
            3,
            "--client-cert",
        ),
        ("/self/", lambda: web.Response(status=403), "write", 1, "gateway"),
        ("_conformance", lambda: web.Response(status=404), "adapter", 3, "stationcheck init"),
        ("devices/create", lambda: web.json_response({}), "devices", 3, "create_device"),
        ("/self/", lambda: problem(401, "unauthenticated"), "write", 1, "htu"),
        ("account_data/", lambda: problem(401, "signature_invalid"), "write", 1, "the Event"),
        ("account_data/", lambda: web.json_response({"revision": 0}), "write", 1, "revision 1"),
    ],
)
def test_it_stops_at_the_first_problem_and_says_what_to_fix(
    cli, station, part, answer, step, code, advice
):
    with Proxy(intercept=lambda request: part in request.path and answer()).before(station) as url:
        doctor = cli("doctor", "--url", url)
    assert (doctor.code, steps(doctor)[-1]) == (code, ("problem", step))
    assert advice in doctor.output
    assert "NOT READY" in doctor.output


def test_an_operation_that_always_fails_does_not_count_as_served(cli, station):
    def failing(is_target):
        return Proxy(intercept=lambda r: is_target(r) and web.Response(status=500)).before(station)

    with failing(lambda request: request.method == "DELETE") as url:
        doctor = cli("doctor", "--url", url)
    assert (doctor.code, steps(doctor)[-1]) == (1, ("problem", "operations"))
    with failing(lambda request: "account/subscribe" in request.path) as url:
        doctor = cli("doctor", "--url", url, "--without", "gc")
    assert ("note", "operations") in steps(doctor)
    assert doctor.output.endswith("--without gc,stream\n")


def test_clock_skew_and_a_misspelt_hook_are_noted(cli, station):
    async def handler(request):
        response = await forward(request, station)
        response.headers["Date"] = "Tue, 01 Dec 2020 09:30:00 GMT"
        response.body = response.body.replace(b'"welcomes"', b'"welcome"')
        return response

    with fake_server(handler) as url:
        doctor = cli("doctor", "--url", url)
    assert (doctor.code, ("note", "clock") in steps(doctor)) == (0, True)
    assert "s behind this machine's time" in doctor.output
    assert "s ahead of the server's Date" in doctor.output
    assert "Did you mean welcomes?" in doctor.output


def test_what_a_hook_would_unlock_is_what_a_run_then_gains(cli, station, suite, sample):
    hooks = []

    async def handler(request):
        if request.path.endswith("consent/request"):
            return web.Response(status=404)
        response = await forward(request, station)
        if request.path.endswith("capabilities/get"):
            response.body = json.dumps(json.loads(response.body) | {"hooks": hooks}).encode()
        return response

    with fake_server(handler) as url:
        doctor = cli("doctor", "--url", url)
        before = cli("run", "--url", url).having("pass")
        assert f"READY {len(before)} of the" in doctor.output
        command = doctor.output.split()[-5:]
        assert (command[0], "consent" in command[-1], cli(*command, *sample).code) == (
            "run",
            True,
            0,
        )
        hooks.append("gc")
        waiting = {c for case in suite.cases if "gc" in case.needs for c in case.clauses}
        gained = cli("run", *waiting, "--url", url).having("pass") - before
    assert len(gained) == unlocks(doctor)["gc"] > 0


def test_the_skeleton_works_as_written_and_is_never_overwritten(cli, tmp_path, sample):
    port = free_port()
    assert cli("init", "--url", f"http://127.0.0.1:{port}").code == 0
    start = ("--start", f"PORT={port}; {SERVE}")
    assert cli("doctor", *start).code == 0
    assert cli("run", *sample, *start).code == 0
    (tmp_path / "stationcheck.toml").unlink()
    adapter = write(tmp_path, "station_adapter.py", "mine")
    assert (cli("init").code, adapter.read_text()) == (2, "mine")
    assert not (tmp_path / "stationcheck.toml").exists()


def test_the_manuals_event_is_what_the_public_api_signs():
    wire = (CHECKOUT / "docs/wire.md").read_text(encoding="utf-8")
    event = json.loads(next(b for b in re.findall("```json(.*?)```", wire, re.S) if "jws" in b))
    content = {n: value for n, value in event.items() if n not in ("event_id", "producer_proof")}
    key = Key("QkJC" * 10 + "QkI")
    assert key.sign_event(content, event["producer_proof"]["verification_method"]) == event
    assert f"`{key.public}`" in wire
