"""A Station whose errors hold all that could break a report, and the caller's own credentials."""

import json
from contextlib import contextmanager

from aiohttp import web

from support.harness import fake_server, forward

WORDS = "<script>alert(1)</script>]]>\0\x1b[31m[bold]*a*[x](//b)<img src=x onerror=alert(2)>"
SHOWN = ("<script>alert(1)</script>]]>", "\\x00\\x1b[31m[bold]*a*[x](//b)<img", "ud800")


@contextmanager
def hostile_station(station):
    """Yields its URL, and the list of credentials that it has seen."""
    secrets = []

    async def handler(request):
        if request.path.endswith("describe"):
            response = await forward(request, station)
            response.body = json.dumps(json.loads(response.body) | {WORDS: WORDS}).encode()
            return response
        if not request.path.startswith("/_arkret/self/"):
            return await forward(request, station)
        grant, proof = request.headers["Authorization"].split()[1], request.headers["DPoP"]
        secrets.extend([grant, proof])
        problem = {"type": f"https://arkret.org/problems/{WORDS} {grant}", "detail": proof}
        if request.method == "GET":
            problem = {"detail": f"\ud800 {grant}"}
        body = json.dumps(problem).encode() + b"\xed\xa0\x80\0" * (request.method == "GET")
        return web.Response(status=400, body=body, headers={"X-Echo": f"<script> {grant}"})

    with fake_server(handler) as url:
        yield url, secrets
