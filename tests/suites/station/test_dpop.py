"""RFC 9449 at both ends: the URL in a proof, nonces, and what a stolen grant reaches."""

import json
from itertools import count

import pytest

from stationcheck.arkret.protocol.encoding import from_b64u
from stationcheck.arkret.protocol.signing import jws_segment
from stationcheck.arkret.registry import Op
from stationcheck.engine.http.client import Outgoing
from stationcheck.engine.http.retries import send_with_retries
from support.harness import fake_server, forward, problem, serving, with_case


def claims_of(proof):
    return json.loads(from_b64u(proof.split(".")[1]))


@pytest.mark.parametrize(
    ("mutant", "case"),
    [
        ("proof_never_read", "stolen_grant"),
        ("proof_never_read", "stolen_grant_on_queue"),
        ("ignores_actor", "other_actor[other_account]"),
        ("ignores_actor", "other_actor[namesake]"),
    ],
)
def test_reaching_a_holders_data_fails(cli, mutant, case):
    run = cli("run", case, "--mutant", mutant)
    assert (run.code, run.having("fail")) == (1, {"AD-1-2"})


def test_the_runner_signs_the_normal_form_of_its_url(cli, station):
    signed = set()

    async def handler(request):
        if "DPoP" in request.headers:
            signed.add((request.host, claims_of(request.headers["DPoP"])["htu"].split("/")[2]))
        return await forward(request, station)

    with fake_server(handler) as url:
        host = f"localhost:{url.rpartition(':')[2]}"
        run = cli("run", "first_write", "--url", f"HTTP://{host.upper()}")
    assert (run.code, signed) == (0, {(host, host)})


@pytest.mark.parametrize(
    ("host", "signed", "status"),
    [
        ("station.example", "http://station.example:80/_arkret/self/account_data", 200),
        ("Station.Example:80", "http://station.example/_arkret/self/account_data", 200),
        ("station.example", "HTTP://STATION.example/_arkret/self/account%5fdata", 200),
        ("station.example", "http://station.example:443/_arkret/self/account_data", 401),
        ("station.example", "http://station.example/_ARKRET/self/account_data", 401),
        ("station.example", "http://[station.example/_arkret/self/account_data", 401),
    ],
)
def test_the_station_compares_normal_forms(station, host, signed, status):
    async def story(case):
        session, link = (await case.device()).session, case.wire.link
        headers = session.headers("GET", link.url, link.now_ms())
        claims = claims_of(headers["DPoP"]) | {"htu": signed}
        text = f"{headers['DPoP'].partition('.')[0]}.{jws_segment(claims)}"
        headers["DPoP"] = f"{text}.{session.proof_key.sign(text.encode())}"
        headers |= {"Arkret-Operation": Op.LIST.value, "Host": host}
        request = Outgoing("GET", link.url_of(Op.LIST), lambda: headers)
        return (await send_with_retries(link.http, request)).exchange.status

    assert with_case(station, story) == status


def demanding_nonces(url, lasting):
    """A gateway whose nonce changes after so many requests."""
    served = count()
    nonce = "n0"

    async def handler(request):
        nonlocal nonce
        if "DPoP" in request.headers and claims_of(request.headers["DPoP"]).get("nonce") != nonce:
            await request.content.read()
            challenge = {"WWW-Authenticate": 'DPoP error="use_dpop_nonce"', "DPoP-Nonce": nonce}
            return problem(401, "unauthenticated", challenge)
        nonce = f"n{next(served) // lasting}"
        return await forward(request, url)

    return fake_server(handler)


@pytest.mark.parametrize("lasting", [1000, 25])
def test_a_nonce_challenge_is_answered(cli, station, lasting):
    with demanding_nonces(station, lasting) as url:
        run = cli(
            "run", "stolen_grant*", "overheard_proof", "race[create]", "--url", url, "--jobs", 2
        )
    assert (run.code, set(run.verdicts.values())) == (0, {"pass"})


@pytest.mark.parametrize(
    ("mutant", "case", "clause"),
    [("any_key_proves", "stolen_grant", "AD-1-2"), ("replace_races", "race[replace]", "AD-5.1-13")],
)
def test_a_nonce_challenge_hides_no_fault(cli, mutant, case, clause):
    with serving("--mutant", mutant) as station, demanding_nonces(station, 1000) as url:
        assert cli("run", case, "--url", url).verdicts[clause] == "fail"
