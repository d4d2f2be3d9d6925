"""The control API: an adapter's calls as JSON over HTTP. This is the calling side."""

import secrets
from http import HTTPStatus
from typing import Any

from stationcheck.engine.adapters.calls import Backend, Call, NoAdapter
from stationcheck.engine.http.client import HttpClient, Outgoing
from stationcheck.engine.http.retries import Redirected, send_with_retries
from stationcheck.engine.settings import CONTROL_TOKEN_VARIABLE
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.jsondata import JsonObject, json_bytes

PREFIX = "/_conformance/v1/"
RUN_HEADER = "Stationcheck-Run"
"""The same on all the calls of one run, so that a shared server can keep runs apart."""

_NOT_SERVED = "Serve the control API there, or name --control-url or --adapter."
_TOKEN_REFUSED = f"Set {CONTROL_TOKEN_VARIABLE} to the token that it expects."
_NOT_LOOPBACK = f"Use a loopback URL, or set {CONTROL_TOKEN_VARIABLE} for the server and the run."
_HINTS: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: _TOKEN_REFUSED,
    HTTPStatus.FORBIDDEN: _TOKEN_REFUSED,
    HTTPStatus.MISDIRECTED_REQUEST: _NOT_LOOPBACK,
    HTTPStatus.NOT_FOUND: _NOT_SERVED,
    HTTPStatus.METHOD_NOT_ALLOWED: _NOT_SERVED,
    HTTPStatus.NOT_IMPLEMENTED: _NOT_SERVED,
}


def control_backend(
    http: HttpClient, control_url: str, token: str | None, *, named: bool
) -> Backend:
    """Unless the user has `named` it, a control API that is not there is no error."""
    headers = {"Content-Type": "application/json", RUN_HEADER: secrets.token_hex(16)}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    has_answered = False

    async def backend(call: Call, arguments: JsonObject) -> Any:
        nonlocal has_answered
        known_to_exist = named or has_answered
        url = control_url + PREFIX + call.route
        outgoing = Outgoing("POST", url, lambda: headers, json_bytes(arguments), confidential=True)
        try:
            response = await send_with_retries(http, outgoing)
        except Redirected as ending:
            raise ending if known_to_exist else NoAdapter(f"{ending.reason}.") from None
        status, is_json = response.exchange.status, not response.json_fault
        if 200 <= status < 300 and (is_json or not response.exchange.response_body):
            has_answered = True
            return response.json if is_json else {}
        # Never the body: it may hold credentials that we have not been told of.
        if has_answered and _HINTS.get(status) == _NOT_SERVED:
            cause = f"POST {url} answered {status}, though other control calls are served."
        elif status < 300:
            cause = f"POST {url} answered {status}, but not with JSON. {_NOT_SERVED}"
        else:
            cause = f"POST {url} answered {status}. {_HINTS.get(status, 'Its log may say why.')}"
        absent = not known_to_exist and (status < 500 or status in _HINTS)
        raise NoAdapter(cause) if absent else Inconclusive(cause)

    return backend
