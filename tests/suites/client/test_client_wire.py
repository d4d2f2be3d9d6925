"""DPoP at both ends of the client suite, and the SQL that the reference client needs."""

import json
import re
from base64 import urlsafe_b64decode
from contextlib import contextmanager
from pathlib import Path

import pytest
from aiohttp import web

from stationcheck import suites
from stationcheck.arkret.client import Client, Keyring, Refused
from stationcheck.arkret.protocol import dpop
from stationcheck.arkret.protocol.signing import jws_segment
from stationcheck.arkret.registry import OPERATION_HEADER, Op
from stationcheck.suites.client.actors import monitors
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.cast import Cast
from stationcheck.suites.client.reference.wire import Wire
from support.client_world import SECRET, identity, registry, setting
from support.harness import SPEC, fake_server, problem

CHALLENGE = {"WWW-Authenticate": 'DPoP algs="Ed25519", error="use_dpop_nonce"'}
CHALLENGES = {
    "header": lambda nonce: web.Response(status=401, headers=CHALLENGE | nonce),
    "body": lambda nonce: web.json_response({"error": "use_dpop_nonce"}, status=400, headers=nonce),
    "problem": lambda nonce: problem(401, "use_dpop_nonce", nonce),
}


def claims_of(proof):
    return json.loads(urlsafe_b64decode(proof.split(".")[1] + "=="))


@contextmanager
def writing(tmp_path, answer):
    """Yields a function that makes one write, and the claims of each proof that has come."""
    seen = []

    async def handler(request):
        await request.read()
        seen.append(claims_of(request.headers["DPoP"]))
        return answer(seen[-1].get("nonce"))

    with fake_server(handler) as url:
        device = identity("phone", url)
        with Client(tmp_path / "db", device, Keyring(SECRET), print, registry=registry()) as client:
            yield lambda: client.edit("ak.client.ui_state", setting(theme="dark")), seen


@pytest.mark.parametrize("form", CHALLENGES)
def test_a_nonce_challenge_is_answered_and_the_newest_nonce_is_kept(tmp_path, form):
    row = {"account_data_key": "ak.client.ui_state", "revision": 1, "content": {}}
    row["updated_at"] = "2026-01-01T00:00:00.000Z"

    def answer(nonce):
        if nonce is None:
            return CHALLENGES[form]({"DPoP-Nonce": "first"})
        return web.json_response(row, headers={"dpop-nonce": "second"} if nonce == "first" else {})

    with writing(tmp_path, answer) as (write, seen):
        assert [write(), write(), write()] == [1, 2, 3]
    assert [claims.get("nonce") for claims in seen] == [None, "first", "second", "second"]
    assert len({claims["jti"] for claims in seen}) == 4


@pytest.mark.parametrize(
    ("answer", "requests"),
    [
        (lambda nonce: CHALLENGES["header"]({"DPoP-Nonce": f"after-{nonce}"}), 3),
        (lambda _: CHALLENGES["header"]({}), 1),
        (lambda _: problem(401, "unauthorized", {"DPoP-Nonce": "first"}), 1),
    ],
)
def test_only_a_challenge_is_answered_and_not_for_ever(tmp_path, answer, requests):
    with writing(tmp_path, answer) as (write, seen), pytest.raises(Refused):
        write()
    assert len(seen) == requests


def test_the_clients_proof_has_a_normal_url():
    headers = Wire(registry(), identity("phone")).headers(Op.LIST, "GET", "HTTP://LocalHost:80/Ab")
    assert claims_of(headers["DPoP"])["htu"] == "http://localhost/Ab"


@pytest.mark.parametrize(
    ("htu", "fits"),
    [
        ("http://localhost/a:b", True),
        ("HTTP://LocalHost:80/a%3ab", True),
        ("http://localhost:443/a:b", False),
        ("http://localhost/A:b", False),
        ("http://localhost/a:b?q=1", False),
        ("http://[localhost", False),
    ],
)
def test_the_scripted_station_compares_normal_urls(htu, fits):
    cast = Cast(SPEC.edition)
    header = dpop.make_proof(cast.proof_key, cast.grant, {"htu": "http://localhost/"}).split(".")[0]
    claims = {"htm": "GET", "htu": htu, "ath": dpop.grant_hash(cast.grant)}
    signed = f"{header}.{jws_segment(claims)}"
    headers = {
        OPERATION_HEADER: Op.LIST.value,
        "Authorization": f"DPoP {cast.grant}",
        "DPoP": f"{signed}.{cast.proof_key.sign(signed.encode())}",
    }
    call = Call("GET", "http://localhost/a:b?q=1", tuple(headers.items()), b"", Op.LIST)
    assert bool(monitors._well_made(call, cast)) == fits


def test_no_sql_needs_more_than_sqlite_3_34():
    newer = r"\bSTRICT\b|RETURNING|->>|DROP COLUMN|unixepoch|ON CONFLICT DO UPDATE|json_extract"
    package = Path(suites.__file__).parent
    files = [file for kind in ("py", "sql") for file in package.glob(f"*/reference/**/*.{kind}")]
    assert package / "client/reference/schema.sql" in files
    assert [file.name for file in files if re.search(newer, file.read_text("utf-8"))] == []
