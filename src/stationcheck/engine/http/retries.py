"""Sends again what a server turns away with Retry-After or a challenge, and nothing else."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from itertools import count

from stationcheck.engine.http.client import HttpClient, Outgoing
from stationcheck.engine.http.racing import StartingGate
from stationcheck.engine.http.responses import OpenResponse, Response
from stationcheck.engine.http.transport_failures import NO_HTTP_1
from stationcheck.engine.tasks.waiting import explain_delay, seconds_left, waiting_for
from stationcheck.engine.verdicts.endings import Inconclusive, Unanswered
from stationcheck.engine.verdicts.records import Exchange

_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
# These come from load or from a proxy, and say nothing of how the server treats the request.
_UNAVAILABLE = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT)
_WRONG_VERSION = (HTTPStatus.UPGRADE_REQUIRED, HTTPStatus.HTTP_VERSION_NOT_SUPPORTED)
_BACK_OFF_SECONDS = 0.02  # for each attempt so far, so that "Retry-After: 0" starts no flood
_MOST_CHALLENGES = 20  # requests of one session may use up each other's nonces
_RELIEF = "Lift its rate limit for the test, raise --timeout or lower --jobs."


class Redirected(Inconclusive):
    """Following it would judge another resource, and hand our credentials to another host."""


@asynccontextmanager
async def open_with_retries(
    http: HttpClient,
    outgoing: Outgoing,
    gate: StartingGate | None = None,
    is_expected: Callable[[Response], bool] = lambda _: False,
) -> AsyncIterator[OpenResponse]:
    """Yields the server's own answer. `is_expected` may claim a 429 or a 503 as one."""
    maybe_repeated, challenges = False, 0
    for attempt in count(1):
        async with http.open(outgoing, gate) as answer:
            head, answer.maybe_repeated = answer.head, maybe_repeated
            if head.status in _WRONG_VERSION:
                raise Inconclusive(f"{head.request} answered {head.status}. {NO_HTTP_1}", head)
            challenged = outgoing.meets_challenge(head) and challenges < _MOST_CHALLENGES
            evasive = head.status in (*_BUSY, *_UNAVAILABLE) or 300 <= head.status < 400
            if challenged:
                await answer.whole()
                challenges, pause = challenges + 1, 0.0
            elif not evasive or (head.status in _BUSY and is_expected(await answer.whole())):
                if gate:
                    gate.served()
                yield answer
                return
            else:
                asked = _pause_for((await answer.whole()).exchange)
                pause = max(asked, attempt * _BACK_OFF_SECONDS)
                maybe_repeated |= head.status != HTTPStatus.TOO_MANY_REQUESTS
                explain_delay(
                    f"The server had made us wait, by {head.status} with Retry-After. {_RELIEF}"
                )
        with waiting_for(f"the end of a Retry-After on {head.request}"):
            if gate:
                gate = await gate.turned_away(pause)
            else:
                await asyncio.sleep(pause)


async def send_with_retries(http: HttpClient, outgoing: Outgoing) -> Response:
    async with open_with_retries(http, outgoing) as answer:
        return await answer.whole()


def _pause_for(exchange: Exchange) -> float:
    """Raises unless waiting can help."""
    status = exchange.status
    if status < 400:
        where = (exchange.header("Location") or "nowhere").partition("?")[0]
        cause = f"answered {status} to {where}, and redirects are not followed"
        raise Redirected(f"{exchange.request} {cause}", exchange)
    answered = f"{exchange.request} answered {status} {HTTPStatus(status).phrase}"
    if status not in _BUSY:
        raise Inconclusive(answered, exchange)
    pause = retry_after(exchange)
    if pause is None:
        raise Inconclusive(f"{answered} with no usable Retry-After", exchange)
    if pause >= seconds_left():
        raise Unanswered(f"{answered} with a Retry-After past the deadline. {_RELIEF}", exchange)
    return pause


def retry_after(exchange: Exchange) -> float | None:
    """In seconds. A date counts from the answer's own Date, since our clock may differ."""
    text = (exchange.header("Retry-After") or "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return float(text)
    if until := http_date(text):
        now = http_date(exchange.header("Date")) or datetime.now(UTC)
        return max((until - now).total_seconds(), 0)
    return None


def http_date(text: str | None) -> datetime | None:
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(text or "")
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None
