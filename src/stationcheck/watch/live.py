"""Runs the relay here and the judge in a process of its own, so that it cannot hold traffic up."""

import asyncio
import multiprocessing
import os
import pickle
import signal
import socket
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

from stationcheck.engine.processes.process_tree import how_it_ended
from stationcheck.engine.tasks.early_signals import stop_signals
from stationcheck.engine.tasks.interrupts import run_interruptibly
from stationcheck.errors import UsageError, describe_exception, printable
from stationcheck.watch.events import Closed, Event, Miss, Missed, Opened
from stationcheck.watch.relay import Relay
from stationcheck.watch.watcher import Watcher

URL_VARIABLE = "WATCH_URL"
URL_PLACEHOLDER = "{url}"
BACKLOG_BYTES = 64 * 2**20

_GRACE_SECONDS = 10
_EXIT_USAGE, _EXIT_INCOMPLETE = 2, 3

Finish = Callable[[str | None], int]
"""Given why the watch is incomplete, if it is, writes the reports and gives the exit code."""


class Backlog(asyncio.Protocol):
    """The way to the judge. When it is full, whole exchanges are left out, and counted."""

    def __init__(self, most_bytes: int = BACKLOG_BYTES) -> None:
        self._most_bytes = most_bytes
        self._batch: list[Event] = []
        self._dropped: set[int] = set()
        self._misses = Counter[Miss]()
        self._closed = asyncio.Event()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport = transport

    def connection_lost(self, exc: Exception | None) -> None:
        self._closed.set()

    def add(self, event: Event) -> None:
        is_full = self._transport.get_write_buffer_size() > self._most_bytes
        if isinstance(event, Missed):
            if is_full:
                self._misses[event.why] += event.count
            else:
                self._send(event)
        elif event.number in self._dropped:
            if isinstance(event, Closed):
                self._dropped.remove(event.number)
        elif not is_full or isinstance(event, Closed):
            self._send(event)
        else:
            self._dropped.add(event.number)
            if isinstance(event, Opened):
                self._misses[Miss.LAG] += 1
            else:
                self._send(Closed(event.number, event.at, Miss.LAG))

    async def end(self, stopped: str | None) -> None:
        self._batch += [Missed(why, number) for why, number in self._misses.items()]
        self._flush()
        self._write(stopped)
        self._transport.close()
        await self._closed.wait()

    def _send(self, event: Event) -> None:
        if not self._batch:
            asyncio.get_running_loop().call_soon(self._flush)
        self._batch.append(event)

    def _flush(self) -> None:
        batch, self._batch = self._batch, []
        self._write(batch)

    def _write(self, message: object) -> None:
        if not self._transport.is_closing():
            self._transport.write(pickle.dumps(message))


def watch_live(relay: Relay, watcher: Watcher, command: Sequence[str], finish: Finish) -> int:
    ours, theirs = socket.socketpair()

    def judge() -> None:
        ours.close()
        relay.listener.close()
        sys.exit(_judge(theirs, watcher, finish))

    process = multiprocessing.get_context("fork").Process(target=judge)
    process.start()
    theirs.close()

    async def forward(stop: asyncio.Event) -> int:
        _, backlog = await asyncio.get_running_loop().create_connection(Backlog, sock=ours)
        async with relay.running(watcher.routes.find, backlog.add):
            stopped = await _run(command, relay.own_url, stop)
        await backlog.end(stopped)
        await asyncio.to_thread(process.join)
        code = int(process.exitcode or 0)
        if code < 0:
            print(f"The judge {how_it_ended(code)}, so there is no report.", file=sys.stderr)
        return code if code >= 0 else _EXIT_INCOMPLETE

    with ours:
        return run_interruptibly(forward)


def _judge(channel: socket.socket, watcher: Watcher, finish: Finish) -> int:
    for number in stop_signals():  # the relay says when it is over
        signal.signal(number, signal.SIG_IGN)
    try:
        message: object = "the relay was killed"
        with channel.makefile("rb") as file, suppress(EOFError, pickle.UnpicklingError):
            while isinstance(batch := pickle.load(file), list):
                for event in batch:
                    watcher.take(event)
            message = batch
        return finish(message if isinstance(message, str) else None)
    except UsageError as error:
        print(printable(f"Error: {error}"), file=sys.stderr)
        return _EXIT_USAGE
    except Exception as error:
        print(
            printable(f"stationcheck itself failed: {describe_exception(error)}"), file=sys.stderr
        )
        return _EXIT_INCOMPLETE


async def _run(command: Sequence[str], url: str, stop: asyncio.Event) -> str | None:
    """Gives why the traffic may not be all that was meant. A failed test must not end green."""
    if not command:
        await stop.wait()
        return None
    words = [word.replace(URL_PLACEHOLDER, url) for word in command]
    try:
        process = await asyncio.create_subprocess_exec(*words, env=os.environ | {URL_VARIABLE: url})
    except OSError as error:
        return f"the command could not be started: {error.strerror}"
    ending, stopping = asyncio.ensure_future(process.wait()), asyncio.ensure_future(stop.wait())
    await asyncio.wait((ending, stopping), return_when=asyncio.FIRST_COMPLETED)
    stopping.cancel()
    for number in (signal.SIGTERM, signal.SIGKILL):
        if not ending.done():
            with suppress(ProcessLookupError):
                process.send_signal(number)
            await asyncio.wait((ending,), timeout=_GRACE_SECONDS)
    if stop.is_set():
        return "the command was interrupted"
    return f"the command {how_it_ended(code)}" if (code := await ending) else None
