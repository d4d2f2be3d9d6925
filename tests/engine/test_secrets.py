"""Credentials reach no output, and a server's text stays text."""

import base64
import json
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.redaction.setting_secrets import secrets_in
from stationcheck.engine.settings import Settings
from stationcheck.engine.verdicts.records import MARK
from support.harness import fake_server, forward, serving

CONTROL_TOKEN = "control-token-that-must-not-show"


@pytest.mark.parametrize("variation", [[], ["--variation", "bearer_sessions"]])
def test_a_server_that_echoes_every_credential_leaks_none(cli, variation):
    issued = [CONTROL_TOKEN]

    async def handler(request):
        if request.method != "PUT":
            response = await forward(request, station)
            if request.path.endswith("devices/create"):
                device = json.loads(response.body)
                session = {n: v for n, v in device["session"].items() if n != "scheme"}
                issued.extend(
                    [device["signing_key"], device["hpke_private_key"], *session.values()]
                )
            return response
        issued.extend(request.headers.getall("DPoP", []))
        echo = f"\x1b[31m[bold]{' '.join(issued)}"
        problem = {"type": f"https://arkret.org/problems/{echo}", "detail": "x" * 30 + issued[1]}
        return web.json_response(problem, status=400, headers={"X-Echo": " ".join(issued[:4])})

    variables = {"STATIONCHECK_CONTROL_TOKEN": CONTROL_TOKEN}
    with serving(*variation, **variables) as station, fake_server(handler) as url:
        run = cli("run", "first_write", "stale_write", "--url", url, "--jobs", 1, **variables)
    everything = run.output + json.dumps(run.report)
    assert run.having("fail") == {"AD-5.1-2"}
    assert MARK in run.output
    # A proof starts like every other JWS, so only its signature tells.
    ends = [end for secret in issued for end in (secret.split(".")[-1][:12], secret[-12:])]
    assert [end for end in ends if end in everything] == []
    assert "\x1b" not in run.output
    assert "\\x1b[31m[bold]" in run.output


@given(st.integers(0, 120), st.integers(1, 100))
def test_no_cut_leaves_a_piece_of_a_secret(offset, limit):
    secrets = Secrets()
    secrets.add("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    scrubbed = secrets.scrub("-" * offset + "ABCDEFGHIJKLMNOPQRSTUVWXYZ" * 2 + "-" * 9, limit)
    assert scrubbed == scrubbed.lower()
    assert scrubbed.startswith("-" * min(offset, limit))


@pytest.mark.parametrize("spelling", ['a/b+c"d', r"a/b+c\"d", r"a\/b+c\"d", "a%2Fb%2Bc%22d"])
def test_a_secret_is_found_however_it_is_escaped(spelling):
    secrets = Secrets()
    secrets.add('a/b+c"d')
    assert secrets.scrub(f"<{spelling}>") == f"<{MARK}>"


KEY = "Zk3+Qm9x/Lw8Tn2Vb5Yc7Rd1HsA="


@pytest.mark.parametrize(
    "spelling",
    [
        quote(KEY),
        quote(KEY, safe="").replace("%2B", "%2b").replace("%2F", "%2f"),
        quote(quote(KEY, safe=""), safe=""),
        KEY.upper(),
        KEY[:-3],
        KEY[2:-2],
        KEY.encode().hex(),
        KEY.encode("utf-16-le").decode(),
        KEY.replace("+", r"\u002b").replace("/", "&#x2F;"),
        base64.b64encode(f"a:{KEY}".encode()).decode(),
    ],
)
def test_of_a_setting_no_six_characters_survive_in_any_spelling(spelling):
    secrets = Secrets()
    secrets.add_lasting(KEY)
    assert max(map(len, secrets.scrub(spelling).split(MARK))) < 6


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("start", "serve --db postgresql://me:open/sesame@db", "open/sesame"),
        ("start", "serve --api-key opensesame", "opensesame"),
        ("adapter_options", {"pin_token": 84412907}, "84412907"),
        ("adapter_options", {"secret": "https://example.net/hook/opensesame"}, "opensesame"),
    ],
)
def test_a_secret_in_the_settings_is_known_for_one(name, value, secret):
    given = SimpleNamespace(command=value) if name == "start" else value
    assert secret not in secrets_in(Settings(0, **{name: given})).scrub(f"{value} failed")
