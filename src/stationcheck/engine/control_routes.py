"""The control API's serving side, for the reference servers."""

import hmac
from collections.abc import Awaitable, Callable

from aiohttp import web

from stationcheck.engine.adapter import Call, CallTable
from stationcheck.engine.control_api import PREFIX
from stationcheck.engine.openapi import openapi_document
from stationcheck.jsondata import parse_json
from stationcheck.spec.bundle import Spec

Handler = Callable[[web.Request], Awaitable[web.Response]]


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


def _refusal(status: int, detail: str) -> web.Response:
    return web.json_response({"detail": detail}, status=status)
