"""The control API's serving side, for the reference servers."""

import hmac
import ipaddress
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from urllib.parse import urlsplit

from aiohttp import web

from stationcheck.engine.adapters.calls import Call, CallTable
from stationcheck.engine.adapters.control_api import PREFIX, RUN_HEADER
from stationcheck.engine.hosting.openapi import openapi_document
from stationcheck.jsondata import parse_json
from stationcheck.spec.bundle import Spec

Handler = Callable[[web.Request], Awaitable[web.Response]]

calling_run: ContextVar[str | None] = ContextVar("calling_run", default=None)
"""The run for which the present request is made, if that is known."""


class BadCall(Exception):
    """The arguments are well-formed, but name something that does not exist."""


def control_routes(
    table: CallTable, spec: Spec, adapter: object, token: str | None
) -> list[web.RouteDef]:
    def handler(call: Call) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            offered = request.headers.get("Authorization", "").encode(errors="replace")
            if token and not hmac.compare_digest(offered, f"Bearer {token}".encode()):
                return _refusal(401, "the control token is missing or wrong")
            if not token and not _comes_from_this_machine(request):
                return _refusal(421, "without a control token, only loopback names are served")
            calling_run.set(request.headers.get(RUN_HEADER))
            # No web page can send this type to another origin without asking first.
            if request.content_type != "application/json":
                return _refusal(415, "send application/json")
            try:
                arguments = parse_json(await request.read())
            except ValueError as error:
                return _refusal(400, f"not JSON: {error}")
            if violation := spec.own_schema(table.schema, call.arguments).violation(arguments):
                return _refusal(400, str(violation))
            try:
                return web.json_response(await getattr(adapter, call.name)(**arguments))
            except BadCall as error:
                return _refusal(400, str(error))

        return handle

    async def document(_: web.Request) -> web.Response:
        return web.json_response(openapi_document(table, spec))

    offered = [call for call in table.calls if hasattr(adapter, call.name)]
    routes = [web.post(PREFIX + call.route, handler(call)) for call in offered]
    return [*routes, web.get(f"{PREFIX}openapi.json", document)]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower().removesuffix(".") == "localhost"


def _comes_from_this_machine(request: web.Request) -> bool:
    """A web page can point its own name at loopback, and a proxy can pass anybody on."""
    headers = request.headers
    listed = (*headers.getall("X-Forwarded-Host", ()), *headers.getall("X-Forwarded-For", ()))
    names = [request.host, *(name.strip() for line in listed for name in line.split(","))]
    names += [hop[key] for hop in request.forwarded for key in ("host", "for") if key in hop]
    try:
        return all(is_loopback(n) or is_loopback(urlsplit(f"//{n}").hostname or "") for n in names)
    except ValueError:
        return False


def _refusal(status: int, detail: str) -> web.Response:
    return web.json_response({"detail": detail}, status=status)
