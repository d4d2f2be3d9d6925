"""Puts a reference server on a socket until it is told to stop."""

import asyncio
import os
import socket
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from aiohttp import web

from stationcheck.engine.hosting.control_routes import is_loopback
from stationcheck.engine.settings import CONTROL_TOKEN_VARIABLE, SuiteOptions
from stationcheck.engine.tasks.interrupts import unless_stopped
from stationcheck.errors import UsageError
from stationcheck.jsondata import parse_json
from stationcheck.spec.bundle import Spec

_MAX_LINE_BYTES = 2**15  # a query may hold a long JSON filter, and a header a long token


@dataclass(frozen=True)
class ServeOptions:
    spec: Spec
    host: str
    port: int
    public_url: str | None
    database: Path | None
    """Without one, a temporary database lasts as long as the process."""
    mutants: tuple[str, ...]
    variation: str | None
    control_token: str | None = field(repr=False)
    suite_options: SuiteOptions
    control_api: bool = True


BuildApp = Callable[[ServeOptions, Path], web.Application]


async def serve(
    build: BuildApp, options: ServeOptions, announce: Callable[[str], None], stop: asyncio.Event
) -> None:
    async with _running(build, options) as url:
        announce(url)
        await stop.wait()


async def serve_in_turn(
    build: BuildApp, options: ServeOptions, announce: Callable[[str], None], stop: asyncio.Event
) -> None:
    """A new server for each line on stdin, which names its mutants and variation as JSON."""
    lines = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(lines), sys.stdin
    )

    async def take_turns() -> None:
        line = await lines.readline()
        while line:
            mutants, variation = parse_json(line)
            chosen = replace(options, mutants=tuple(mutants), variation=variation)
            async with AsyncExitStack() as stack:
                try:
                    announce(await stack.enter_async_context(_running(build, chosen)))
                except UsageError as error:
                    announce(f"Error: {error}")
                line = await lines.readline()

    await unless_stopped(take_turns(), stop)


@asynccontextmanager
async def _running(build: BuildApp, options: ServeOptions) -> AsyncIterator[str]:
    if options.control_api:
        _guard_control_api(options)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(options.host, options.port))
        database = options.database
        if database is None:
            # A run's scan may still have the database open, and so make its journal files anew.
            folder = tempfile.TemporaryDirectory(prefix="stationcheck-", ignore_cleanup_errors=True)
            database = Path(stack.enter_context(folder), "reference.db")
        runner = web.AppRunner(
            build(options, database),
            access_log=None,
            handler_cancellation=True,
            shutdown_timeout=1,
            auto_decompress=False,
            max_line_size=_MAX_LINE_BYTES,
            max_field_size=_MAX_LINE_BYTES,
        )
        await runner.setup()
        try:
            await web.SockSite(runner, listener, backlog=1024).start()
            host = f"[{options.host}]" if ":" in options.host else options.host
            yield f"http://{host}:{listener.getsockname()[1]}"
        finally:
            await runner.cleanup()


def _guard_control_api(options: ServeOptions) -> None:
    """It hands out private keys to whoever asks."""
    public_host = options.public_url and urlsplit(options.public_url).hostname
    for host in (options.host, public_host):
        if host is not None and not is_loopback(host) and not options.control_token:
            raise UsageError(
                f'"{host}" is not a loopback address, so the control API needs a token. '
                f"Set {CONTROL_TOKEN_VARIABLE}, here and for the runner."
            )


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise UsageError(f"Cannot listen on {host} port {port}: {cause.lower()}.") from None
