"""Answers Coland when it asks its Account Authority about a grant."""

import hmac
from collections.abc import Mapping

from aiohttp import web

from stationcheck.jsondata import members, parse_json
from stationcheck.provisioning import Device, introspection

_MOST_BYTES = 65_536


async def listen(
    host: str, port: int, path: str, secret: str, by_grant: Mapping[str, Device]
) -> web.AppRunner:
    async def introspect(request: web.Request) -> web.Response:
        presented = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(presented, f"Bearer {secret}".encode()):
            raise web.HTTPUnauthorized
        try:
            grant = members(parse_json(await request.read())).get("grant_jwt")
        except ValueError:
            raise web.HTTPBadRequest from None
        return web.json_response(introspection(by_grant.get(str(grant))))

    app = web.Application(client_max_size=_MOST_BYTES)
    app.router.add_post(path, introspect)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    await web.TCPSite(runner, host, port, backlog=1024).start()
    return runner
