"""The Station over HTTP. Checks run in the order that the wire prescribes."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import Any

from aiohttp import web

from stationcheck.arkret import peer_routes, signer_query
from stationcheck.arkret.protocol.canonical import NotCanonical, decode, encode
from stationcheck.arkret.protocol.http_signatures import Post
from stationcheck.arkret.registry import NDJSON, OPERATION_HEADER, PATH_PARAMETER, Op
from stationcheck.jsondata import json_bytes
from stationcheck.suites.station.reference.describe import describe
from stationcheck.suites.station.reference.extensions import Call, Route
from stationcheck.suites.station.reference.messages import Answer, Refusal, Request
from stationcheck.suites.station.reference.routing import handler_of
from stationcheck.suites.station.reference.station import Station

MAX_BODY_BYTES = 8 * 2**20

_COLLECT_EVERY_SECONDS = 3600

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def station_app(station: Station, public_url: str | None) -> web.Application:
    gateway = _Gateway(station, public_url)
    app = web.Application(client_max_size=MAX_BODY_BYTES, middlewares=[gateway.problems])
    for operation in station.registry.operations.values():
        path = PATH_PARAMETER.sub("{key:[^/]+}", operation.path)
        app.router.add_route(operation.method, path, gateway.handler(operation.id))
    app.router.add_post(signer_query.PATH, gateway.signer_keys)
    for each in (peer_routes.SUBMIT, peer_routes.SCAN, peer_routes.BOOTSTRAP):
        app.router.add_post(each.path, gateway.peer_operation(each))
    for route in station.extensions.routes():
        app.router.add_route(*route, gateway.extension(route))
    for route in station.extensions.operations():
        app.router.add_route(*route, gateway.further_operation(route))
    app.cleanup_ctx.append(gateway.housekeeping)
    return app


class _Gateway:
    def __init__(self, station: Station, public_url: str | None) -> None:
        self._station = station
        self._public_url = public_url

    def handler(self, op: Op) -> Handler:
        async def handle(http: web.Request) -> web.StreamResponse:
            _demand_selected(op, http)
            if op in (Op.SUBSCRIBE, Op.FOLLOW_COMMITS):
                return await self._subscribe(op, http)
            response = _respond(await self._answer(op, http), "application/json")
            response.headers[OPERATION_HEADER] = op.value
            return response

        return handle

    async def signer_keys(self, http: web.Request) -> web.StreamResponse:
        _demand_selected(signer_query.OPERATION, http)
        request = await self._admit(signer_query.OPERATION, http)
        response = _respond(self._station.signer_keys.query(request), "application/json")
        response.headers[OPERATION_HEADER] = signer_query.OPERATION
        return response

    def peer_operation(self, route: peer_routes.PeerRoute) -> Handler:
        async def handle(http: web.Request) -> web.StreamResponse:
            _demand_selected(route.operation, http)
            url, station = self._base_url(http) + http.rel_url.raw_path_qs, self._station
            post = Post(url, http.headers, await http.read())
            peer = station.directory.admit(post)
            answer = {
                peer_routes.SUBMIT: station.replicas.receive,
                peer_routes.SCAN: station.peer_reads.scan,
                peer_routes.BOOTSTRAP: station.peer_reads.bootstrap,
            }[route]
            response = _respond(await answer(peer, await _canonical_body(http)), "application/json")
            response.headers[OPERATION_HEADER] = route.operation
            return response

        return handle

    def extension(self, route: Route) -> Handler:
        async def handle(http: web.Request) -> web.StreamResponse:
            data = await http.read()  # first, as a restart may come while the body does
            call = Call(http.headers, http.query, data, self._base_url(http))
            return _respond(self._station.extensions.routes()[route](call), "application/json")

        return handle

    def further_operation(self, route: Route) -> Handler:
        async def handle(http: web.Request) -> web.StreamResponse:
            op, _ = self._station.extensions.operations()[route]
            _demand_selected(op, http)
            request = await self._admit(op, http)  # a restart may come while the body does
            _, answer = self._station.extensions.operations()[route]
            response = _respond(answer(request), "application/json")
            response.headers[OPERATION_HEADER] = op
            return response

        return handle

    @web.middleware
    async def problems(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            return await handler(request)
        except Refusal as raised:
            refusal = raised
        except web.HTTPNotFound:
            refusal = Refusal("unrecognized_endpoint", f"there is no path {request.path}")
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
                await asyncio.sleep(_COLLECT_EVERY_SECONDS)
                for account in self._station.accounts.all_accounts():
                    self._station.collect(account, self._station.clock.now_ms())
                    await asyncio.sleep(0)

        collector = asyncio.create_task(collect_regularly())
        yield
        collector.cancel()
        await self._station.sessions.close()
        self._station.stop()

    async def _answer(self, op: Op, http: web.Request) -> Answer:
        station = self._station
        if op is Op.DESCRIBE:
            return describe(
                station, self._base_url(http), http.query.get("service_kind", "station")
            )
        if op is Op.AUTHORITY_BUNDLE:
            return station.authority.bundle(await _canonical_body(http))
        request = await self._admit(op, http)  # first, as a restart may come while the body does
        return await handler_of(op, vars(station).values())(request)

    async def _subscribe(self, op: Op, http: web.Request) -> web.StreamResponse:
        station, request = self._station, await self._admit(op, http)
        if op is Op.SUBSCRIBE:
            lines = station.subscriptions.round(station.subscriptions.open(request))
        else:
            lines = station.commit_feeds.round(station.commit_feeds.open(request))
        response = web.StreamResponse(headers={"Content-Type": NDJSON, OPERATION_HEADER: op.value})
        with suppress(ConnectionError):  # a client may leave a round at any frame
            await response.prepare(http)
            async for line in lines:
                await response.write(line)
        return response

    async def _admit(self, op: str, http: web.Request) -> Request:
        url = self._base_url(http) + http.rel_url.raw_path
        caller = await self._station.sessions.admit(http.method, url, http.headers)
        realm_ids = http.query.getall("realm_ids", []) if op is Op.FOLLOW_COMMITS else []
        query = {n: value for n, value in http.query.items() if not realm_ids or n != "realm_ids"}
        if len(query) + len(realm_ids) < len(http.query):
            raise Refusal("param_invalid", "a query parameter is repeated")
        body = None if http.method == "GET" else await _canonical_body(http)
        key = http.match_info.get("key", "")
        return Request(caller, key, query, body, http.headers.get("Idempotency-Key"), realm_ids)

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


def _demand_selected(op: str, http: web.Request) -> None:
    selected = http.headers.getall(OPERATION_HEADER, [])
    if not selected:
        raise Refusal("operation_selector_required", f"send the {OPERATION_HEADER} header")
    if selected != [op]:
        raise Refusal("unsupported_operation_version", f"this route serves {op}")


async def _canonical_body(http: web.Request) -> Any:
    if "Content-Encoding" in http.headers:
        raise Refusal("unsupported_content_encoding", "send the body without Content-Encoding")
    data = await http.read()
    try:
        body = decode(data)
    except NotCanonical as error:
        raise Refusal("json_invalid", str(error)) from None
    if encode(body) != data:
        raise Refusal("schema_violation", "the body is not in canonical form (RFC 8785)")
    return body


def _respond(answer: Answer, content_type: str) -> web.Response:
    body = json_bytes(answer.body)
    return web.Response(body=body, status=answer.status, content_type=content_type)
