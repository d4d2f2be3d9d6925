"""`stationcheck watch` as a process."""

import os
import signal
import ssl
import sys
from urllib.request import urlopen

import psutil
import pytest
from aiohttp import web

from support.certificates import Authority
from support.harness import COMMAND, fake_server, in_background, serving, with_case, write
from support.recordings import KEY, Person, entry, har
from support.watching import LiveWatch

FETCH = "import os, sys, urllib.request as u; u.urlopen(os.environ['WATCH_URL'] + sys.argv[1])"


async def one_value(case):
    await (await case.device()).given_value(KEY)


def test_a_finding_is_printed_as_it_happens_and_ends_in_the_usual_reports(cli, tmp_path):
    with serving("--mutant", "delete_keeps_revision") as url:
        watch = LiveWatch(tmp_path, "--url", url)
        assert watch.line().startswith(f"Watching the traffic to {url}")
        cli("run", "delete_then_replace", "--url", watch.url, "--out", "other")
        assert watch.line().startswith("FAIL AD-5.1-3 The Station is at fault. expected revision")
        run = watch.end()
    assert (run.code, run.junit_is_red, "AD-5.1-3" in run.having("fail")) == (1, True, True)
    assert "rerun" not in run.output + run.text("report.md")
    assert not (tmp_path / "reports/report.har").exists()
    assert cli("report", "render", "reports/report.json", "--out", "again").code in (0, 1)
    assert (tmp_path / "again/report.html").read_text() == run.text("report.html")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_all_its_processes_is_the_usual_end(tmp_path, station, number):
    with in_background(tmp_path, "watch", "--url", station) as watch:
        with_case(watch.stdout.readline().strip(), one_value)
        os.killpg(watch.pid, number)
        output = watch.communicate()[0]
    assert (watch.returncode, "PASSED" in output) == (0, True), output


def test_the_traffic_goes_on_without_its_judge(tmp_path, station):
    with in_background(tmp_path, "watch", "--url", station) as watch:
        with_case(url := watch.stdout.readline().strip(), one_value)
        (judge,) = psutil.Process(watch.pid).children()
        for stop in (judge.suspend, judge.kill):
            stop()
            with_case(url, one_value)
        watch.terminate()
        output = watch.communicate()[0]
    assert (watch.returncode, "there is no report" in output) == (3, True), output


def test_a_command_gets_the_url_and_its_failure_is_never_green(cli, station):
    inner = [*COMMAND, "run", "first_write", "--url", "{url}", "--out", "inner"]
    assert cli("watch", "--url", station, "--", *inner).code == 0
    run = cli("watch", "--url", station, "--", "sh", "-c", '"$@"; exit 7', "sh", *inner)
    assert (run.code, run.report["stopped"]) == (3, "the command exited with code 7")
    assert "AD-5.1-3" in run.having("pass")


def test_traffic_with_nothing_of_arkret_never_passes(cli):
    async def a_page_for_every_path(_):
        return web.Response(text="<p>Welcome", content_type="text/html")

    with fake_server(a_page_for_every_path) as url:
        for path in ("/", f"/_arkret/self/account_data/{KEY}"):
            run = cli("watch", "--url", url, "--", sys.executable, "-c", FETCH, path)
            assert (run.code, run.junit_is_red, run.having("untested")) == (
                3,
                True,
                {*run.verdicts},
            )
            assert "no exchange with an Arkret Station was seen" in run.output


def test_a_station_that_expects_its_own_url_in_proofs_is_explained(cli, tmp_path):
    with serving("--public-url", "http://127.0.0.1:9") as url:
        watch = LiveWatch(tmp_path, "--url", url)
        cli("run", "first_write", "--url", watch.url, "--out", "other")
        run = watch.end()
    assert (run.code, run.having("fail")) == (3, set())
    assert f"{watch.url}. If the Station checks proofs against a configured" in run.text(
        "report.json"
    )


def test_it_serves_tls_and_keeps_the_base_path(tmp_path):
    async def echo(request):
        return web.Response(text=f"{request.host} {request.path}")

    authority = Authority(tmp_path)
    certificate, key = authority.issue("watch")
    with fake_server(echo, authority.server_context()) as url:
        tls = ["--ca-file", authority.file, "--tls-cert", certificate, "--tls-key", key]
        watch = LiveWatch(tmp_path, "--url", f"{url}/api", *tls)
        trusting = ssl.create_default_context(cafile=authority.file)
        with urlopen(f"{watch.url}/x", context=trusting) as answer:
            assert answer.read().decode() == f"{watch.url.split('/')[2]} /api/x"
        assert watch.end().code == 3


def test_known_failures_of_both_ends_can_be_accepted(cli, tmp_path):
    ann = Person("ann")
    write(
        tmp_path,
        "a.har",
        har(ann.put(0, {"a": 1}), ann.put(1, ann.seal()), ann.get(entry(1, {"a": 1}))),
    )
    assert cli("watch", "--har", "a.har").having("fail") == {"AD-3-1", "AD-5.1-4"}
    assert cli("watch", "--har", "a.har", "--only", "Client").having("fail") == {"AD-3-1"}
    cli("watch", "--har", "a.har")
    assert cli("report", "accept", "--known-failures", "known.yaml").code == 0
    assert cli("watch", "--har", "a.har", "--known-failures", "known.yaml").code == 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((), "Give --url"),
        (("--har",), "at least one file"),
        (("--har", "none.har"), "none.har: cannot be read"),
        (("--har", "a.har", "--port", "1"), "--port is for the proxy"),
        (("--url", "http://127.0.0.1:1", "a.har"), "For a recording, give --har"),
        (("--url", "http://127.0.0.1:1", "--tls-cert", "none.pem"), "cannot be read"),
    ],
)
def test_bad_usage_is_named(cli, arguments, said):
    run = cli("watch", *arguments)
    assert (run.code, said in run.output) == (2, True), run.output
