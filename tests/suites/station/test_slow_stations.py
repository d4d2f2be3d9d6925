"""Slowness neither hides a fault nor makes one."""

import asyncio
import json
from contextlib import contextmanager

import pytest

from stationcheck.arkret.protocol.encoding import from_timestamp, now_ms
from support.harness import fake_server, forward, problem, serving


@contextmanager
def delaying(url, is_slow, seconds):
    """A proxy that holds back some answers."""

    async def handler(request):
        response = await forward(request, url)
        if is_slow(request, response):
            await asyncio.sleep(seconds)
        return response

    with fake_server(handler) as proxy:
        yield proxy


def test_a_leak_to_a_peer_is_seen_however_late_it_comes(cli):
    def is_resumed(request, _):
        return "after" in request.query

    with (
        serving("--mutant", "peer_may_relay_cursor") as station,
        delaying(station, is_resumed, 1.3) as url,
    ):
        run = cli("run", "CS-3.3-18", "--url", url)
    assert run.verdicts["CS-3.3-18"] == "fail"


def test_a_leak_into_an_open_poll_is_seen_however_late_it_comes(cli):
    first_reader = []

    def is_the_leak(request, response):
        if not request.path.endswith("account/subscribe"):
            return False
        first_reader.append(request.headers["Authorization"])
        return first_reader[0] == first_reader[-1] and b"content_handoff" in response.body

    with (
        serving("--mutant", "revocation_waits_for_cache") as station,
        delaying(station, is_the_leak, 1.3) as url,
    ):
        run = cli("run", "revoked_while_waiting", "--url", url)
    assert run.verdicts["CS-3.3-16"] == "fail"


def test_a_leak_by_actor_id_is_seen_however_late_it_comes(cli, station):
    foreign_events = []

    async def handler(request):
        if "actor_ids" in request.query:
            await asyncio.sleep(1.3)
            frame = {"kind": "checkpoint", "cursor": "ak:cursor:x", "seen": foreign_events}
            response = problem(200, "")
            response.text = json.dumps(frame)
            return response
        response = await forward(request, station)
        if request.path.endswith("realms/post"):
            foreign_events.extend(json.loads(response.body)["event_ids"])
        return response

    with fake_server(handler) as url:
        run = cli("run", "commits_of_foreign_realm", "--url", url)
    assert run.verdicts["CS-2-1"] == "fail"


def test_a_late_first_frame_in_an_mls_realm_is_no_error(cli, station):
    def opens_subscription(request, _):
        return "committed-events/subscribe" in request.path and "after" not in request.query

    with delaying(station, opens_subscription, 0.8) as url:
        assert cli("run", "commit_public_welcome_private", "--url", url).code == 0


@pytest.mark.parametrize(("timeout", "code"), [(120, 0), (3, 3)])
def test_how_long_a_short_lived_message_may_last_follows_the_timeout(cli, station, timeout, code):
    async def handler(request):
        body = await request.content.read()
        _, found, rest = body.partition(b'"expires_at":"')
        if found and from_timestamp(rest.partition(b'"')[0].decode()) < now_ms() + 3500:
            return problem(400, "param_invalid")
        return await forward(request, station, body=body)

    with fake_server(handler) as url:
        run = cli("run", "expiry_deletes_nothing", "--url", url, "--timeout", timeout)
    assert (run.code, "--timeout" in run.output) == (code, bool(code))


def test_the_audit_of_a_slow_mls_realm_posts_no_plain_marker(cli, station):
    def resumes_subscription(request, _):
        return "committed-events/subscribe" in request.path and "after" in request.query

    with delaying(station, resumes_subscription, 0.8) as url:
        assert cli("run", "commit_public_welcome_private", "--url", url).code == 0
