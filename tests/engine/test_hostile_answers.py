"""Redirects lead nowhere, and no answer can exhaust the runner's memory."""

import json
import zlib
from contextlib import suppress
from functools import cache

import pytest
from aiohttp import web

from support.harness import fake_server, forward, sampled

WITHIN_1_GIB = ("/bin/sh", "-c", 'ulimit -v 1048576 && exec "$@"', "sh")
MIB = 2**20
TARGETS = ["/_arkret/describe", "/_arkret/self/", "/_conformance/"]


@cache
def gzip_bomb():
    """Each block stands alone, so one can be repeated without end."""
    packer = zlib.compressobj(9, wbits=31)
    first, block = (
        packer.compress(b" " * 16 * MIB) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12"
    )
    return first, block


# A start, what then repeats without end, any encoding, and the cause to be named.
ANSWERS = {
    "endless": lambda: (b'"', b"a" * MIB, None, "MiB"),
    "gzip bomb": lambda: (*gzip_bomb(), "gzip", "MiB once decompressed"),
    "endlessly nested": lambda: (b"[", b"[" * MIB, None, "MiB"),
    "deeply nested": lambda: (b"[" * 40_000 + b"]" * 40_000, b"", None, "more than 200 deep"),
    "many values": lambda: (b"[" + b"{}," * 600_000 + b"{}]", b"", None, "100,000 JSON values"),
}


@pytest.mark.parametrize("target", sampled(TARGETS, TARGETS[1:]))
@pytest.mark.parametrize("kind", ANSWERS)
def test_many_cases_at_once_against_answers_without_measure(cli, station, sample, kind, target):
    start, repeated, encoding, cause = ANSWERS[kind]()

    async def handler(request):
        if not request.path.startswith(target):
            return await forward(request, station)
        response = web.StreamResponse(headers={"Content-Encoding": encoding} if encoding else {})
        with suppress(ConnectionError):
            await response.prepare(request)
            await response.write(start)
            while repeated:
                await response.write(repeated)
        return response

    with fake_server(handler) as url:
        run = cli(
            "run", "first_write", *sample, "--url", url, "--without", "restart", under=WITHIN_1_GIB
        )
    assert not run.having("pass")
    assert run.having("fail") <= {"CS-2.3-6", "CS-2.3-7"}  # the stream's own limits
    assert (run.verdicts["AD-5.1-2"], cause in run.reason("AD-5.1-2")) == ("error", True)
    assert cause in run.output


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
@pytest.mark.parametrize("target", TARGETS)
def test_a_redirect_is_not_followed(cli, station, status, target):
    reached = []

    async def elsewhere(request):
        reached.append(request.path)
        return await forward(request, station)

    async def handler(request):
        if request.path.startswith(target):
            return web.Response(status=status, headers={"Location": other + request.path})
        return await forward(request, station)

    with fake_server(elsewhere) as other, fake_server(handler) as url:
        run = cli("run", "first_write", "--url", url, STATIONCHECK_CONTROL_TOKEN="sesame")
    assert (reached, run.verdicts) == ([], {"AD-5.1-2": "error"})
    assert f"{status} to {other}" in run.output


def test_each_credential_goes_to_its_own_origin_alone(cli, station):
    def recording(seen):
        async def handler(request):
            seen.append(json.dumps(dict(request.headers)))
            return await forward(request, station)

        return fake_server(handler)

    at_station, at_control, at_proxy = [], [], []
    with (
        recording(at_station) as url,
        recording(at_control) as control,
        recording(at_proxy) as proxy,
    ):
        run = cli(
            *("run", "first_write", "--url", url, "--control-url", control),
            STATIONCHECK_CONTROL_TOKEN="for-control",
            STATIONCHECK_HEADER_X_API_KEY="for-station",
            http_proxy=proxy,
        )
    assert (run.code, at_proxy, bool(at_control)) == (0, [], True)
    assert all('"X-Api-Key": "for-station"' in sent for sent in at_station)
    assert not any("for-control" in sent for sent in at_station)
    assert all("Bearer for-control" in sent and "for-station" not in sent for sent in at_control)
