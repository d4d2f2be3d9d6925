"""The service over HTTP, with its worker beside it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import cache, partial

from aiohttp import web

from stationcheck.jsondata import parse_json, show_json
from stationcheck.suites.privacy.reference import workbench
from stationcheck.suites.privacy.reference.messages import Answer, Refusal, Request
from stationcheck.suites.privacy.reference.service import Service
from stationcheck.suites.privacy.reference.subjects import LISTS
from stationcheck.suites.privacy.terms import API

_MAX_BODY_BYTES = 2**20

Operation = Callable[[Request], Awaitable[Answer]]


def service_app(service: Service) -> web.Application:
    subject = f"{API}/subjects/{{id:[\\w-]+}}"
    operations: list[tuple[str, str, Operation]] = [
        ("POST", f"{subject}/privacy-requests", service.intake.submit),
        ("GET", f"{subject}/privacy-requests", service.views.listing),
        ("GET", f"{API}/privacy-requests/{{id:[\\w-]+}}", service.views.detail),
        ("GET", subject, service.subjects.show),
        ("POST", f"{subject}/exports", service.subjects.start_export),
        *(("GET", f"{subject}/{n}", partial(service.subjects.rows, t)) for n, t in LISTS.items()),
        ("GET", f"{workbench.PATH}/elders", service.workbench.elders),
    ]

    render = cache(service.workbench.page)

    async def jwks(_: web.Request) -> web.Response:
        return web.json_response(service.issuer.jwks)

    async def page(_: web.Request) -> web.Response:
        html, policy = render()
        headers = {"Content-Security-Policy": policy}
        return web.Response(text=html, content_type="text/html", headers=headers)

    async def working(_: web.Application) -> AsyncIterator[None]:
        service.journal.log("started")
        worker = asyncio.create_task(service.worker.run())
        yield
        worker.cancel()
        await asyncio.wait([worker])
        service.database.close()

    app = web.Application(client_max_size=_MAX_BODY_BYTES)
    for method, path, operation in operations:
        app.router.add_route(method, path, partial(_handle, service, operation))
    app.router.add_get("/.well-known/jwks.json", jwks)
    app.router.add_get(workbench.PATH, page)
    app.cleanup_ctx.append(working)
    return app


async def _handle(service: Service, operation: Operation, http: web.Request) -> web.Response:
    try:
        account_id, body = service.tokens.account_of(http.headers.get("Authorization", "")), None
        with suppress(ValueError):
            body = parse_json(await http.read())
        target = http.match_info.get("id", "")
        answer = await operation(Request(account_id, target, http.headers, body))
    except Refusal as refusal:
        answer = Answer({"code": refusal.code}, refusal.status)
    return web.json_response(
        answer.body, status=answer.status, headers=answer.headers, dumps=show_json
    )
