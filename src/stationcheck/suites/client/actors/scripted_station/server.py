"""The scripted Station on a loopback socket. It records every request, and acts on cues."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from aiohttp import web

from stationcheck.arkret.registry import (
    NDJSON,
    OPERATION_HEADER,
    PATH_PARAMETER,
    PROBLEM_TYPE_PREFIX,
    Op,
    Registry,
)
from stationcheck.engine.http.transcript import transcribe
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.records import Timed
from stationcheck.engine.verdicts.schema_counts import MOST_KINDS
from stationcheck.jsondata import json_bytes, parse_json
from stationcheck.suites.client.actors.scripted_station import narration
from stationcheck.suites.client.actors.scripted_station.calls import (
    Answer,
    Call,
    HangUp,
    Refusal,
    Stream,
)
from stationcheck.suites.client.actors.scripted_station.listener import Listener

_MOST_REQUESTS = 3000
_MOST_BODY_BYTES = 2**20  # an Event's limit; no case asks for anything near it
_MOST_BYTES = 2**26
_MARKER_PATH = "/_conformance/v1/marker"

Serve = Callable[[Call], Answer]
Act = Callable[[Call, Serve], Awaitable[Answer]]
"""Answers in the Station's place. It may call on the Station for its usual answer."""


@dataclass
class Cue:
    fits: Callable[[Call], bool]
    act: Act
    times: float = 1
    calls: list[Call] = field(default_factory=list)


async def _acknowledge(_: web.Request) -> web.Response:
    return web.Response()


class Server:
    def __init__(self, registry: Registry, serve: Serve) -> None:
        self.registry, self._serve = registry, serve
        self.url = ""
        self.calls: list[Call] = []
        """In the order of their arrival."""
        self.cues: list[Cue] = []
        self.expects_requests = True
        """False while the driver has no call that may lead to one."""
        self._bytes = 0
        self._trouble: Exception | None = None

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        app = web.Application(client_max_size=_MOST_BODY_BYTES)
        for operation in self.registry.operations.values():
            path = PATH_PARAMETER.sub("{key:[^/]+}", operation.path)
            app.router.add_route(operation.method, path, partial(self._handle, operation.id))
        app.router.add_get(_MARKER_PATH, _acknowledge)
        app.router.add_route("*", "/{rest:.*}", partial(self._handle, None))
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, max_line_size=2**15)
        await runner.setup()
        try:
            self._listener = listener = Listener()
            self._port = listener.getsockname()[1]
            self.url = f"http://127.0.0.1:{self._port}"
            await web.SockSite(runner, listener).start()
            yield
            await self.catch_up()
            self.ensure_sound()
        finally:
            await runner.cleanup()
            for call in self.calls:
                transcribe(Timed(call.exchange, call.started, call.seconds))

    async def catch_up(self) -> None:
        """A request of our own goes in last, so all that were sent before it are in `calls`."""
        await asyncio.sleep(0)  # for the connection of the last request to close
        if self._listener.is_idle:
            return
        reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
        with closing(writer):
            writer.write(f"GET {_MARKER_PATH} HTTP/1.0\r\n\r\n".encode())
            await reader.read()

    def ensure_sound(self) -> None:
        """What follows a wrong answer of ours, or a request out of turn, is no evidence."""
        if self._trouble:
            raise self._trouble

    async def _handle(self, op: Op | None, http: web.Request) -> web.StreamResponse:
        expected = self.expects_requests
        try:
            data = await http.read()
        except (ConnectionError, web.RequestPayloadError):
            return web.Response(status=400)
        self._bytes += len(data)
        if len(self.calls) >= _MOST_REQUESTS or self._bytes > _MOST_BYTES:
            excess = f"{_MOST_REQUESTS:,} requests or {_MOST_BYTES >> 20} MiB"
            self._trouble = Inconclusive(f"the client sent over {excess} in one case")
            return web.Response(status=429)
        url, key = f"http://{http.host}{http.raw_path}", http.match_info.get("key", "")
        call = Call(http.method, url, tuple(http.headers.items()), data, op, key, dict(http.query))
        self.calls.append(call)
        if not (expected or self._trouble):
            self._trouble = Inconclusive(
                "the client sent a request after its driver had replied, so a reply does not show "
                "that it is done. Pause any background work before you reply",
                call.exchange,
            )
        try:
            return await self._respond(call, http)
        except HangUp:
            call.disrupted = True
            if http.transport:
                http.transport.close()
            return web.Response()
        except Exception as error:
            self._trouble = error
            return web.Response(status=500)
        finally:
            call.seconds = time.time() - call.started

    async def _respond(self, call: Call, http: web.Request) -> web.StreamResponse:
        try:
            answer = await self._answer(call)
        except Refusal as refusal:
            call.status = self.registry.statuses[refusal.code]
            is_outage = call.op is not None and refusal.code == "temporarily_unavailable"
            call.disrupted = is_outage or call.op in (Op.SUBSCRIBE, Op.LIST_STREAMS)
            problem = {"type": PROBLEM_TYPE_PREFIX + refusal.code, "status": call.status}
            words = dict.fromkeys(("title", "detail"), refusal.code.replace("_", " "))
            call.answer = json_bytes(problem | words | refusal.members)
            kind = "application/problem+json"
            return web.Response(status=call.status, body=call.answer, content_type=kind)
        call.status, echo = 200, {OPERATION_HEADER: call.op.value} if call.op else {}
        if not isinstance(answer, Stream):
            call.answer, call.told = json_bytes(answer), [answer]
            return web.Response(body=call.answer, content_type="application/json", headers=echo)
        kinds = {frame["kind"] for frame in answer.frames}
        call.disrupted = answer.cut or not kinds.isdisjoint(("dropped", "resync_required"))
        call.told = answer.frames[: -1 if answer.cut else None]
        lines = [json_bytes(frame) + b"\n" for frame in answer.frames]
        call.answer = b"".join(lines)[: -len(lines[-1]) // 2 if answer.cut else None]
        response = web.StreamResponse(headers={"Content-Type": NDJSON, **echo})
        with suppress(ConnectionError):
            await response.prepare(http)
            await response.write(call.answer)
        if answer.cut and http.transport:
            http.transport.close()
        return response

    async def _answer(self, call: Call) -> Answer:
        with suppress(ValueError):
            call.body = parse_json(call.data)
        schema = self.registry.operations[call.op].request if call.op else None
        if schema and schema.violation(call.body):
            call.violations = tuple(islice(schema.violations(call.body), MOST_KINDS))
            call.op = None  # so that no story takes it for one that was understood
            raise Refusal("schema_violation", detail=str(call.violations[0]))
        for cue in self.cues:
            if len(cue.calls) < cue.times and cue.fits(call):
                cue.calls.append(call)
                return await self._act(cue, call)
        return self._serve(call)

    async def _act(self, cue: Cue, call: Call) -> Answer:
        asked = f"{call.method} {'/'.join(call.path.split('/')[-2:])}"
        try:
            return await cue.act(call, self._serve)
        except Refusal as refusal:
            narration.tell(f"refuses {asked} with {refusal.code}, on purpose")
            raise
        except HangUp:
            narration.tell(f"hangs up on {asked}, on purpose")
            raise
