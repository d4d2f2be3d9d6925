"""The Station over HTTP. Checks run in the order that the wire prescribes."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from aiohttp import web

from stationcheck.arkret.protocol.canonical import NotCanonical, decode, jcs
from stationcheck.arkret.registry import OPERATION_HEADER, PATH_PARAMETER, Op
from stationcheck.arkret.station.describe import describe
from stationcheck.arkret.station.messages import Answer, Refusal, Request, now_ms
from stationcheck.arkret.station.station import Station
from stationcheck.jsondata import show_json

MAX_BODY_BYTES = 2**20  # that of one Event, and no request here carries more

_COLLECT_EVERY_SECONDS = 3600

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def station_app(station: Station, public_url: str | None) -> web.Application:
    gateway = _Gateway(station, public_url)
    app = web.Application(client_max_size=MAX_BODY_BYTES, middlewares=[gateway.problems])
    for operation in station.registry.operations.values():
        path = PATH_PARAMETER.sub("{key:[^/]+}", operation.path)
        app.router.add_route(operation.method, path, gateway.handler(operation.id))
    app.cleanup_ctx.append(gateway.housekeeping)
    return app


class _Gateway:
    def __init__(self, station: Station, public_url: str | None) -> None:
        self._station = station
        self._public_url = public_url

    def handler(self, op: Op) -> Handler:
        async def handle(http: web.Request) -> web.Response:
            selected = http.headers.getall(OPERATION_HEADER, [])
            if not selected:
                raise Refusal("operation_selector_required", f"send the {OPERATION_HEADER} header")
            if selected != [op]:
                raise Refusal("unsupported_operation_version", f"this route serves {op}")
            response = _respond(await self._answer(op, http), "application/json")
            response.headers[OPERATION_HEADER] = op.value
            return response

        return handle

    @web.middleware
    async def problems(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            return await handler(request)
        except Refusal as raised:
            refusal = raised
        except web.HTTPNotFound:
            refusal = Refusal("unrecognized_endpoint", "there is no such path")
        except web.HTTPMethodNotAllowed:
            refusal = Refusal("method_not_allowed", f"this path does not take {request.method}")
        except web.HTTPRequestEntityTooLarge:
            refusal = Refusal("payload_too_large", f"a body is at most {MAX_BODY_BYTES} bytes")
        except ConnectionError:
            refusal = Refusal("json_invalid", "the body was cut short")
        return _respond(self._station.problems.render(refusal), "application/problem+json")

    async def housekeeping(self, _: web.Application) -> AsyncIterator[None]:
        async def collect_regularly() -> None:
            while True:
                self._station.registers.collect(now_ms())
                await asyncio.sleep(_COLLECT_EVERY_SECONDS)

        collector = asyncio.create_task(collect_regularly())
        yield
        collector.cancel()
        self._station.database.close()

    async def _answer(self, op: Op, http: web.Request) -> Answer:
        station, base_url = self._station, self._base_url(http)
        if op is Op.DESCRIBE:
            return describe(station.accounts, base_url, http.query.get("service_kind", "station"))
        url = base_url + http.rel_url.raw_path
        caller = station.sessions.authenticate(http.method, url, http.headers)
        body = None if http.method == "GET" else await _canonical_body(http)
        operations = {
            Op.LIST: station.account_data.list_entries,
            Op.GET: station.account_data.get,
            Op.REPLACE: station.account_data.replace,
            Op.DELETE: station.account_data.delete,
            Op.REQUEST_CONSENT: station.consent.request,
        }
        return await operations[op](
            Request(caller, http.match_info.get("key", ""), http.query, body)
        )

    def _base_url(self, http: web.Request) -> str:
        """The URL as the client knows it, which is what its DPoP proof names."""

        def forwarded(name: str, direct: str) -> str:
            proxied = http.forwarded[0].get(name.lower()) if http.forwarded else None
            value = proxied or http.headers.get(f"X-Forwarded-{name}", direct).partition(",")[0]
            return value.strip().encode(errors="replace").decode()

        return (
            self._public_url
            or f"{forwarded('Proto', http.scheme)}://{forwarded('Host', http.host)}"
        )


async def _canonical_body(http: web.Request) -> Any:
    if "Content-Encoding" in http.headers:
        raise Refusal("unsupported_content_encoding", "send the body without Content-Encoding")
    data = await http.read()
    try:
        body = decode(data)
    except NotCanonical as error:
        raise Refusal("json_invalid", str(error)) from None
    if jcs(body) != data:
        raise Refusal("schema_violation", "the body is not in canonical form (RFC 8785)")
    return body


def _respond(answer: Answer, content_type: str) -> web.Response:
    body = show_json(answer.body).encode()
    return web.Response(body=body, status=answer.status, content_type=content_type)
