"""The user's own server under --start: started, watched, restarted and ended."""

import asyncio
import math
import os
import signal
import socket
import tempfile
import time
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

from stationcheck.engine.http.client import HttpClient, Outgoing
from stationcheck.engine.http.transport_failures import TlsFailure, Unreachable
from stationcheck.engine.processes.process_tree import ProcessTree, how_it_ended
from stationcheck.engine.processes.server_log import ServerLog
from stationcheck.engine.settings import Start, variable_of
from stationcheck.engine.tasks.waiting import deadline
from stationcheck.engine.verdicts.endings import Inconclusive, Unanswered
from stationcheck.errors import UsageError

STATE_VARIABLE = variable_of("state_dir")

_POLL_SECONDS = 0.05
_VACANCY_SECONDS = 2
# Of the start timeout, for what a command leaves in the background as it exits.
_BACKGROUND_SHARE = 1 / 6
_NOTHING_BEHIND_PROXY = (HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


async def is_vacant(http: HttpClient, probe: Outgoing) -> bool:
    """Whether no server is there, or only a proxy with none behind it."""
    try:
        async with deadline(_VACANCY_SECONDS), http.open(probe) as answer:
            return answer.head.status in _NOTHING_BEHIND_PROXY
    except Inconclusive as failure:
        return isinstance(failure, Unreachable)


async def demand_vacancy(http: HttpClient, probe: Outgoing, url: str) -> None:
    if not await is_vacant(http, probe):
        raise UsageError(
            f"Something answers at {url} already, and would be judged in place of the server that "
            "--start starts. Stop it, choose another port, or run without --start."
        )


@dataclass
class StartedServer:
    _start: Start
    _http: HttpClient
    _probes: list[Outgoing]
    """It is up once each has an answer. The first goes to the server itself."""
    _environment: Mapping[str, str] = field(repr=False)
    _log: ServerLog
    _tree: ProcessTree | None = None
    _is_up: bool = False

    async def launch(self) -> None:
        self._tree = ProcessTree(
            ["/bin/sh", "-c", self._start.command],
            stdout=self._log.descriptor,
            stderr=self._log.descriptor,
            folder=self._start.folder,
            environment=self._environment,
        )
        for probe in self._probes:
            await self._await_answer(probe)
        self._is_up = True

    async def restart(self, *, kill: bool = False) -> None:
        if not kill:
            await self._http.reconnect()  # idle connections would hold up an orderly stop
        async with deadline(2 * self._start.timeout + 60):  # each step has a limit of its own
            await self.end(signal.SIGKILL if kill else signal.SIGTERM)
            assert self._tree
            await self._tree.await_reaping()
            await self._http.reconnect()
            self._log.note("killed, starting again" if kill else "stopped, starting again")
            if not await is_vacant(self._http, self._probes[0]):
                raise Inconclusive(
                    "the server still answers after all its processes have ended, so --start "
                    "cannot restart it. Keep it in the foreground, or run --without restart"
                )
            await self.launch()

    async def end(self, number: signal.Signals = signal.SIGTERM) -> None:
        self._is_up = False
        if self._tree:
            await self._tree.end(number)

    async def watch_over(self, work: Coroutine[Any, Any, None]) -> None:
        """Should the server go by itself, that ends the work and is the cause to report."""
        task = asyncio.ensure_future(work)
        try:
            while not task.done():
                await asyncio.wait((task,), timeout=_POLL_SECONDS)
                if self._is_up:
                    self._ensure_alive("during the run")
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
        task.result()

    async def _await_answer(self, probe: Outgoing) -> None:
        assert self._tree
        last_seen, command = "no answer", self._tree.leader
        grace, exited_at = self._start.timeout * _BACKGROUND_SHARE, math.inf
        try:
            async with deadline(self._start.timeout):
                while trouble := await self._trouble_with(probe):
                    last_seen = trouble
                    self._ensure_alive("before it answered")
                    if command.poll() is not None:
                        exited_at = min(exited_at, time.monotonic())
                    if time.monotonic() > exited_at + grace:
                        raise Unanswered(last_seen)
                    await asyncio.sleep(_POLL_SECONDS)
        except Unanswered:
            if (code := command.poll()) is not None:
                raise Inconclusive(
                    f"the start command {how_it_ended(code)}, and what it left in the background "
                    f"did not answer ({last_seen}). The command must stay in the foreground"
                ) from None
            port = self._start.port
            advice = f"Have it listen on $PORT ({port}) or give --url" if port else "Check --url"
            raise Inconclusive(
                f"the started server did not answer within {self._start.timeout:g} s ({last_seen})."
                f" {advice}, or raise --start-timeout"
            ) from None
        self._ensure_alive("though something answers at its address")

    async def _trouble_with(self, probe: Outgoing) -> str | None:
        try:
            async with self._http.open(probe) as answer:
                await answer.whole()
        except TlsFailure:
            return None  # it is up, and first contact will say what is wrong
        except Inconclusive as failure:
            return failure.reason
        starting = answer.head.status in (*_NOTHING_BEHIND_PROXY, HTTPStatus.SERVICE_UNAVAILABLE)
        return f"{answer.head.request} answered {answer.head.status}" if starting else None

    def _ensure_alive(self, when: str) -> None:
        assert self._tree
        code = self._tree.exit_code()
        # A command may end well and leave its server running in the group.
        if code is None or (code == 0 and self._tree.lives):
            return
        advice = ". The command must stay in the foreground" if code == 0 else ""
        raise Inconclusive(f"the started server {how_it_ended(code)} {when}{advice}")


@asynccontextmanager
async def started_server(
    start: Start,
    http: HttpClient,
    probes: list[Outgoing],
    variables: Mapping[str, str],
    log: ServerLog,
) -> AsyncIterator[StartedServer]:
    with tempfile.TemporaryDirectory(prefix="stationcheck-", ignore_cleanup_errors=True) as state:
        port = {"PORT": str(start.port)} if start.port else {}
        environment = {**os.environ, **port, STATE_VARIABLE: state, **variables}
        server = StartedServer(start, http, probes, environment, log)
        try:
            await server.launch()
            yield server
        finally:
            await http.reconnect()
            await server.end()
