"""A reverse proxy with the habits of real ones. It passes a stream on as it comes."""

import io
import json
import time
import zlib
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import cycle

import aiohttp
from aiohttp import web
from yarl import URL

from support.harness import fake_server


def reversed_members(value):
    if isinstance(value, dict):
        return {name: reversed_members(value[name]) for name in sorted(value, reverse=True)}
    return [reversed_members(item) for item in value] if isinstance(value, list) else value


def every(number, status=429, retry_after="0"):
    """Turns away each `number`th request."""
    turns = cycle(range(1, number + 1))
    return lambda _: next(turns) == number and busy(status, retry_after)


def token_bucket(per_second, retry_after):
    tokens, last = float(per_second), time.monotonic()

    def limit(_):
        nonlocal tokens, last
        now = time.monotonic()
        tokens, last = min(per_second, tokens + (now - last) * per_second), now
        if tokens < 1:
            return busy(429, retry_after)
        tokens -= 1
        return False

    return limit


def busy(status, retry_after):
    return web.Response(status=status, text="Slow down", headers={"Retry-After": retry_after})


@dataclass
class Proxy:
    gzips: bool = False
    rechunks: bool = False
    reorders: bool = False
    closes: str | None = None
    """ "openly" says Connection: close, and "silently" does not."""
    intercept: object = None
    """Given the request, returns an answer of the proxy's own, or False."""
    prefix: str = ""
    seen: Counter = field(default_factory=Counter)

    @contextmanager
    def before(self, url, tls=None, port=0):
        sessions = []

        async def handler(request):
            if not sessions:
                connector = aiohttp.TCPConnector(limit=0)
                sessions.append(aiohttp.ClientSession(connector=connector))
            body = await request.content.read()
            if self.intercept and (own := self.intercept(request)) is not False:
                self.seen["intercepted"] += 1
                return own
            headers = {
                name: value
                for name, value in request.headers.items()
                if name.lower() not in ("host", "connection", "accept-encoding")
            }
            headers |= {"X-Forwarded-Host": request.host, "X-Forwarded-Proto": request.scheme}
            target = URL(url + request.raw_path.removeprefix(self.prefix), encoded=True)
            async with sessions[0].request(
                request.method, target, headers=headers, data=io.BytesIO(body) if body else None
            ) as answer:
                return await self._relay(request, answer)

        async def close():
            for session in sessions:
                await session.close()

        with fake_server(handler, tls, close, port) as proxy_url:
            yield proxy_url

    async def _relay(self, request, answer):
        self.seen["relayed"] += 1
        kept = ("Content-Type", "Arkret-Operation")
        headers = {name: answer.headers[name] for name in kept if name in answer.headers}
        response = web.StreamResponse(status=answer.status, headers=headers)
        packer = zlib.compressobj(1, wbits=31)
        if self.gzips:
            response.headers["Content-Encoding"] = "gzip"
        if self.closes == "openly":
            response.force_close()
        with suppress(ConnectionError):
            await response.prepare(request)
            async for data in self._pieces(answer):
                packed = (
                    packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH) if self.gzips else data
                )
                size = max(len(packed) // 5 + 1, 1) if self.rechunks else len(packed)
                for start in range(0, len(packed), size):
                    await response.write(packed[start : start + size])
            await response.write_eof(packer.flush() if self.gzips else b"")
        if self.closes == "silently" and request.transport:
            request.transport.close()
        return response

    async def _pieces(self, answer):
        pending = b""
        async for data in answer.content.iter_any():
            if not self.reorders:
                yield data
                continue
            *lines, pending = (pending + data).split(b"\n")
            for line in lines:
                yield json.dumps(reversed_members(json.loads(line))).encode() + b"\r\n"
        if pending:
            yield json.dumps(reversed_members(json.loads(pending)), indent=2).encode()
