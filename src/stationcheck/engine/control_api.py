"""The control API: an adapter's calls as JSON over HTTP. This is the calling side."""

from http import HTTPStatus
from typing import Any

from stationcheck.engine.adapter import Backend, Call
from stationcheck.engine.endings import Inconclusive
from stationcheck.engine.http import HttpClient, Response
from stationcheck.engine.settings import CONTROL_TOKEN_VARIABLE
from stationcheck.jsondata import JsonObject, show_json

PREFIX = "/_conformance/v1/"

_NOT_SERVED = "Serve the control API there, or name --control-url or --adapter."
_TOKEN_REFUSED = f"Set {CONTROL_TOKEN_VARIABLE} to the token that it expects."
_HINTS: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: _TOKEN_REFUSED,
    HTTPStatus.FORBIDDEN: _TOKEN_REFUSED,
    HTTPStatus.NOT_FOUND: _NOT_SERVED,
    HTTPStatus.METHOD_NOT_ALLOWED: _NOT_SERVED,
}


def control_backend(http: HttpClient, control_url: str, token: str | None) -> Backend:
    headers = {"Content-Type": "application/json"}
    if token:
        headers["Authorization"] = f"Bearer {token}"

    async def backend(call: Call, arguments: JsonObject) -> Any:
        url = control_url + PREFIX + call.route
        response = await http.send("POST", url, headers, show_json(arguments).encode())
        status = response.exchange.status
        if not 200 <= status < 300 or (response.json_fault and response.exchange.response_body):
            raise Inconclusive(f"POST {url} answered {_what_went_wrong(response)}")
        return {} if response.json_fault else response.json

    return backend


def _what_went_wrong(response: Response) -> str:
    """Never the body: it may hold credentials that we have not been told of."""
    status = response.exchange.status
    if 200 <= status < 300:
        return f"{status}, but not with JSON. {_NOT_SERVED}"
    return f"{status}. {_HINTS.get(status, 'Its log may say why.')}"
