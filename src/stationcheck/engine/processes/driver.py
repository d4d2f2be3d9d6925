"""A program that answers calls on its stdio, one line of JSON each way."""

import asyncio
import math
import os
import signal
from codecs import BOM_UTF8
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from itertools import count

from stationcheck.engine.processes.forking import Forked
from stationcheck.engine.processes.process_tree import ProcessTree, how_it_ended
from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.settings import Via
from stationcheck.engine.tasks.waiting import deadline
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive, Unanswered
from stationcheck.engine.verdicts.recorder import Ended
from stationcheck.engine.verdicts.records import Observation
from stationcheck.jsondata import JsonObject, members, parse_json, show_json

_MOST_LINE_MIB = 16
_STDERR_BYTES = 2**16
_SHOWN_AS_EVIDENCE, _SHOWN_IN_REASON, _NOISE_SHOWN = 3000, 300, 120
_POLL_SECONDS = 0.02
_LAST_WORDS_SECONDS = 0.5
_EXIT_SECONDS = 2


class Killed(Exception):
    """We ended the driver while it was answering a call."""


class _Pipe(asyncio.Protocol):
    """One of the driver's outputs. Past `most_bytes`, the oldest are dropped."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self.data, self.overflowed = bytearray(), False
        self.changed, self.ended = asyncio.Event(), asyncio.Event()
        reading, self.writing_end = os.pipe()
        self._file = os.fdopen(reading, "rb", buffering=0)
        self._transport: asyncio.BaseTransport | None = None

    async def listen(self) -> None:
        await asyncio.get_running_loop().connect_read_pipe(lambda: self, self._file)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self.data += data
        self.overflowed |= len(self.data) > self._most_bytes
        del self.data[: -self._most_bytes]
        self.changed.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.ended.set()
        self.changed.set()

    def close(self) -> None:
        (self._transport or self._file).close()


class Driver:
    def __init__(self, launcher: "Launcher") -> None:
        self._launcher, self._numbers, self._killed = launcher, count(1), False
        self._stdout, self._stderr = _Pipe(_MOST_LINE_MIB * 2**20), _Pipe(_STDERR_BYTES)
        try:
            self.tree = launcher.spawn(
                stdout=self._stdout.writing_end, stderr=self._stderr.writing_end
            )
        finally:
            os.close(self._stdout.writing_end)
            os.close(self._stderr.writing_end)
        self._stdin = self.tree.stdin
        os.set_blocking(self._stdin.fileno(), False)

    async def listen(self) -> None:
        await self._stdout.listen()
        await self._stderr.listen()

    async def call(self, name: str, arguments: JsonObject) -> JsonObject:
        """The reply with the call's id. Each call has a deadline of its own."""
        if self._killed:
            raise Killed
        number = next(self._numbers)
        line = f"{show_json({'id': number, 'call': name, 'with': arguments})}\n"
        with suppress(BrokenPipeError, BlockingIOError):  # its silence then says what is wrong
            os.write(self._stdin.fileno(), line.encode())
        try:
            async with deadline(self._launcher.timeout):
                answer = await self._next_line(name)
        except Unanswered:
            what = f"did not answer {name} within {self._launcher.timeout:g} s"
            advice = ", or did not end its line" if self._stdout.data else ", or did not flush"
            raise self.fault(what + advice, Unanswered) from None
        with suppress(ValueError):
            if (reply := members(parse_json(answer))).get("id") == number:
                return reply
        noise = self._launcher.secrets.scrub(answer.decode(errors="replace"), _NOISE_SHOWN)
        raise self.fault(
            f"printed {show_json(noise)} in place of its reply to {name}. "
            "Stdout is for replies, and stderr for all else"
        )

    async def kill(self) -> None:
        """For a driver that another will follow."""
        self._killed = True
        await self.tree.end(signal.SIGKILL)
        async with deadline(math.inf):  # it has a limit of its own
            await self.tree.await_reaping()

    async def dismiss(self) -> None:
        """The end of its input tells it to leave. One that lingers is killed, and not blamed."""
        if self._killed:
            return
        self._stdin.close()
        await self._pipes_end(_EXIT_SECONDS)
        if self.tree.exit_code() is not None and not await self._pipes_end(_LAST_WORDS_SECONDS):
            raise self.fault("exited, but left a child that holds its pipes")

    async def end(self) -> None:
        self._killed = True
        try:
            await self.tree.end(signal.SIGKILL)
        finally:
            self._stdout.close()
            self._stderr.close()

    def fault(self, what: str, kind: type[Inconclusive] = Inconclusive) -> Inconclusive:
        printed = self._stderr.data.decode(errors="replace")
        if self._stderr.overflowed:  # the cut may have fallen inside a credential
            printed = printed.partition("\n")[2]
        printed = self._launcher.secrets.scrub(printed, len(printed)).strip()
        if not printed:
            return kind(f"the driver {what}. Its stderr is empty")
        # A stack trace is indented, and the words that matter stand above or below it.
        words = " ".join(line for line in printed.splitlines() if not line[:1].isspace()).split()
        end = " ".join(words)[-_SHOWN_IN_REASON:]
        evidence = Observation("stderr", printed[-_SHOWN_AS_EVIDENCE:])
        return kind(f"the driver {what}. Its stderr ends: {end}", evidence)

    async def _next_line(self, name: str) -> bytes:
        stdout, searched = self._stdout, 0
        while not self._killed:
            if stdout.overflowed:
                raise self.fault(f"printed over {_MOST_LINE_MIB} MiB in answer to {name}")
            if (end := stdout.data.find(b"\n", searched)) >= 0:
                line, searched = bytes(stdout.data[:end]).removeprefix(BOM_UTF8).strip(), 0
                del stdout.data[: end + 1]
                if line:
                    return line
                await asyncio.sleep(0)  # a flood must not starve the deadline
                continue
            searched = len(stdout.data)
            if stdout.ended.is_set() or self.tree.exit_code() is not None:
                await self._pipes_end(_LAST_WORDS_SECONDS)
                if len(stdout.data) == searched and not self._killed:
                    raise await self._departure(name)
            stdout.changed.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await stdout.changed.wait()
        raise Killed

    async def _departure(self, name: str) -> Inconclusive:
        with suppress(TimeoutError):
            async with asyncio.timeout(_EXIT_SECONDS):
                while self.tree.exit_code() is None:
                    await asyncio.sleep(_POLL_SECONDS)
        code = self.tree.exit_code()
        if code is None:
            return self.fault(f"closed its stdout before it answered {name}")
        held = "" if await self._pipes_end(0) else ", and left a child that holds its pipes"
        return self.fault(f"{how_it_ended(code)} before it answered {name}{held}")

    async def _pipes_end(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._stdout.ended.wait()
                await self._stderr.ended.wait()
        return self._stdout.ended.is_set() and self._stderr.ended.is_set()


@dataclass(frozen=True)
class Launcher:
    spawn: Callable[..., ProcessTree | Forked] = field(repr=False)
    """Takes `stdout` and `stderr`."""
    secrets: Secrets
    timeout: float
    via: Via | None = None
    # Starting is most of a driver's work, and too many at once would all miss their deadline.
    _turns: asyncio.Semaphore = field(
        default_factory=lambda: asyncio.Semaphore((os.cpu_count() or 1) + 1)
    )

    @asynccontextmanager
    async def launch(
        self, greeting: str, arguments: JsonObject
    ) -> AsyncIterator[tuple[Driver, JsonObject]]:
        """A new process, with its reply to the first call."""
        driver = None
        try:
            async with deadline(math.inf), self._turns:
                driver = Driver(self)
                await driver.listen()
                reply = await driver.call(greeting, arguments)
            yield driver, reply
            await driver.dismiss()
        except (Blocked, Ended):  # the story is over, but the driver is as it should be
            assert driver
            await driver.dismiss()
            raise
        finally:
            if driver:
                await driver.end()
