"""Sends a provisioning step, and names it if it fails."""

from collections.abc import Mapping
from dataclasses import dataclass

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.engine.adapters.calls import StepFailed
from stationcheck.engine.http.client import HttpClient, Outgoing
from stationcheck.engine.http.retries import send_with_retries
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive
from stationcheck.jsondata import JsonObject, members
from stationcheck.provisioning import Submission

_NOT_DONE = ("rejected", "retryable_unavailable")


class Refused(StepFailed):
    """By a 4xx, and so without effect."""


class TooLarge(Refused):
    """Coland keeps a Realm's messages as current state, of at most 8 MiB."""

    ends_as = Blocked


@dataclass(frozen=True)
class Link:
    http: HttpClient
    url: str

    async def send(self, request: Submission, advice: Mapping[int, str]) -> JsonObject:
        """`advice` is by status."""
        step, method, url = request.step, request.method, self.url + request.path
        data = b"" if request.body is None else encode(request.body)

        def headers() -> dict[str, str]:
            named = {"Arkret-Operation": request.operation} if request.operation else {}
            typed = {"Content-Type": "application/json"} if data else {}
            session = request.device.session_headers(method, url) if request.device else {}
            return {**named, **typed, **session, **request.headers}

        try:
            response = await send_with_retries(self.http, Outgoing(method, url, headers, data))
        except Inconclusive as trouble:
            raise StepFailed(step, trouble.reason, *trouble.evidence) from None
        exchange, answer = response.exchange, members(response.json)
        if not 200 <= exchange.status < 300:
            code = str(answer.get("type", "")).rpartition("/")[2]
            why = f"Coland answered {exchange.status} {code}".strip()
            if answer.get("reason_code") == "snapshot_capacity_exceeded":
                raise TooLarge(step, "the Realm is full", exchange)
            hint = advice.get(exchange.status)
            failure = Refused if 400 <= exchange.status < 500 else StepFailed
            raise failure(step, f"{why}. {hint}" if hint else why, exchange)
        if answer.get("status") in _NOT_DONE:
            raise StepFailed(step, f"Coland answered {answer['status']}", exchange)
        for need in request.needs:
            path, _, due = need.partition("=")
            found: object = answer
            for name in path.split("."):
                found = members(found).get(name)
            if not found or (due and found != due):
                raise StepFailed(step, f"the answer has no {need}", exchange)
        return answer
