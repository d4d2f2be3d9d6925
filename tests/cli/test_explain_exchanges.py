"""`explain` for an operation, and with --exchange."""

import asyncio
import json
import re

import pytest

from stationcheck.arkret.registry import Op, Registry
from stationcheck.engine.commands.demonstration import demonstrate
from stationcheck.engine.commands.loading import load_suite
from stationcheck.spec.editions import editions
from stationcheck.suites.station.showcases import showcase


@pytest.mark.parametrize("edition", list(editions()))
def test_every_operation_has_an_exchange_that_meets_its_schemas(edition):
    suite = load_suite("station", None, edition)

    async def show_all(demonstrator):
        return {op: await showcase(demonstrator, op) for op in Op}

    async def main():
        return await demonstrate(suite, asyncio.Event(), show_all)

    operations = Registry(suite.spec).operations
    for op, shown in asyncio.run(main()).items():
        (exchange,), operation = shown.exhibits[0].evidence, operations[op]
        assert (exchange.method, exchange.status) == (operation.method, 200)
        assert exchange.request_header("Authorization") in (None, "[redacted]")
        answers = list(map(json.loads, exchange.response_body.splitlines()))
        assert answers, op
        if op is not Op.DESCRIBE:  # whose addresses are plain HTTP here
            assert [operation.response.violation(each) for each in answers] == [None] * len(answers)
        if operation.request:
            assert operation.request.violation(json.loads(exchange.request_body)) is None


def in_order(output, *phrases):
    return re.search(".*".join(map(re.escape, phrases)), output, re.DOTALL)


def test_an_operation_is_shown_from_the_reference_whatever_the_settings_name(cli):
    elsewhere = {"STATIONCHECK_URL": "http://127.0.0.1:1", "STATIONCHECK_SUITE": "privacy"}
    shown = cli("explain", Op.SUBSCRIBE.upper(), **elsewhere)
    assert shown.code == 0
    assert in_order(
        shown.output,
        *("GET /_arkret/self/account/subscribe", "account-subscribe-frame.schema.json"),
        *("?catchup=true", "Authorization: [redacted]", "DPoP: [redacted]", "Answer 200"),
        *('"completed_channels"', '"kind": "delta"', '"kind": "catchup_complete"'),
    )


def test_a_near_miss_gets_the_operation(cli):
    missed = cli("explain", "AK.SELF.DEVICE_MESSAGES.ACK.V1")
    assert (missed.code, f"Did you mean {Op.ACK}?" in missed.output) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "phrases"),
    [
        # Only the model judges it, on the read after a conflict.
        (["AD-5.1-15"], ["Held:", "PUT /", "Answer 409", "cas_conflict", "GET /", "Answer 200"]),
        (["CS-12.2-5"], ["edition 2026-10:", "Held:", "cursor_integrity_invalid"]),
        (["CS-6-1"], ["cites no single exchange", "/streams/scan", '"stream_position"']),
        (["AD-3-2"], ["Held:", "PUT /", "Authorization: [redacted]", '"nonce"']),
        (["AD-5.5-6", "--edition", "2026-10"], ["Held:", '"station_cas"']),
        (["PR-4-1"], ["Held:", "POST /api/v1/subjects/", "[redacted]", "Answer 202"]),
    ],
)
def test_a_clause_is_shown_on_the_exchange_that_it_was_judged_on(cli, arguments, phrases):
    shown = cli("explain", *arguments, "--exchange")
    assert shown.code == 0
    assert in_order(shown.output, "Played just now", *phrases), shown.output


def test_without_the_flag_nothing_is_played(cli):
    output = cli("explain", "PR-4-1").output
    assert "stationcheck explain PR-4-1 --suite privacy --exchange" in output
    assert "Played" not in output


@pytest.mark.parametrize("name", ["CS-3.1.3-1", "AK-NC-023"])
def test_what_has_no_case_says_so(cli, name):
    shown = cli("explain", name, "--exchange")
    assert (shown.code, "no exchange to show" in shown.output) == (0, True)
