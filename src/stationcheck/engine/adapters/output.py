"""Redacts what a Python adapter prints or logs, on its way to the terminal."""

import codecs
import logging
import os
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from typing import Any, TextIO

from stationcheck.engine import standard_streams
from stationcheck.engine.processes.output_pipe import OutputPipe
from stationcheck.engine.redaction.environment_secrets import environment_secrets
from stationcheck.engine.redaction.scrubbing import Secrets

_STREAMS = {1: "stdout", 2: "stderr"}
_MOST_HELD_CHARACTERS = 2**20


@dataclass(frozen=True)
class _Lines:
    moment: int
    stream: TextIO
    text: str


class AdapterOutput:
    """A call may print a key before it returns it, so lines wait for the calls then under way."""

    def __init__(self, secrets: Secrets) -> None:
        self.secrets, self.is_importing = secrets, False
        self._lock, self._moments = threading.RLock(), count()
        self._calls: set[int] = set()
        self._unfinished: dict[TextIO, list[str]] = {}
        self._held: deque[_Lines] = deque()
        self._characters = 0
        self._live_log: logging.Handler | None = None
        self._records: deque[logging.LogRecord] = deque()
        self._environment = dict(os.environ)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Around a call, up to where its secrets are known."""
        with self._lock:
            self._stand_in()
            for handler in logging.getLogger().handlers:  # pytest's write past our streams
                handler.addFilter(self._scrub_record)
                if getattr(handler, "capture_manager", None):
                    self._live_log = handler
                    handler.addFilter(self._hold_record)
            self._calls.add(began := next(self._moments))
        try:
            yield
        finally:
            with self._lock:
                self._calls.remove(began)
                if self._environment != os.environ:  # as when it loads a .env file
                    self._environment = dict(os.environ)
                    environment_secrets(self.secrets, self._environment)
                self._release()
                while self._live_log and self._records and not self._calls:
                    self._live_log.handle(self._records.popleft())

    @contextmanager
    def while_importing(self) -> Iterator[None]:
        """Only then does the adapter's code run in the main thread."""
        self.is_importing = True
        try:
            with self.from_children(), self.held():
                yield
        finally:
            self.is_importing = False
            for name in _STREAMS.values():  # a progress bar's thread will need the real ones
                if isinstance(stand_in := getattr(sys, name), _StandIn):
                    setattr(sys, name, stand_in.stream)

    @contextmanager
    def from_children(self) -> Iterator[None]:
        """Also takes what its child processes and C libraries write to descriptors 1 and 2."""
        with ExitStack() as stack:
            stack.callback(self._finish_lines)
            for number, stand_in in self._stand_in().items():
                if number in standard_streams.moved:
                    stack.enter_context(_diverted(number, stand_in))
            yield

    def write(self, stream: TextIO, text: str) -> None:
        with self._lock:
            self._characters += len(text)
            lines, newline, rest = text.rpartition("\n")
            if newline:
                start = "".join(self._unfinished.pop(stream, ()))
                self._held.append(_Lines(next(self._moments), stream, start + lines + newline))
            if rest:
                self._unfinished.setdefault(stream, []).append(rest)
            self._release()
            if self._characters > _MOST_HELD_CHARACTERS:
                self._finish_lines()

    def _stand_in(self) -> dict[int, "_StandIn"]:
        """Anew each time, since pytest and a progress bar put streams of their own in place."""
        stand_ins = {}
        for number, name in _STREAMS.items():
            if stream := getattr(sys, name):
                if not isinstance(stream, _StandIn) or stream.output is not self:
                    setattr(sys, name, stream := _StandIn(self, stream, number))
                stand_ins[number] = stream
        return stand_ins

    def _scrub_record(self, record: logging.LogRecord) -> bool:
        if record.thread != threading.main_thread().ident:
            with suppress(Exception):  # logging itself reports a faulty record
                whole = logging.Formatter().format(record)
                if (scrubbed := self.secrets.scrub(whole, len(whole))) != whole:
                    record.msg, record.args = scrubbed, None
                    record.exc_info = record.exc_text = record.stack_info = None
        return True

    def _hold_record(self, record: logging.LogRecord) -> bool:
        """pytest's live log lifts its capture to write, and a call's child would get past it."""
        with self._lock:
            if self._calls:
                self._records.append(record)
            return not self._calls

    def _finish_lines(self) -> None:
        with self._lock:
            for stream in list(self._unfinished):
                self.write(stream, "\n")

    def _release(self) -> None:
        while self._held and (
            self._characters > _MOST_HELD_CHARACTERS
            or all(self._held[0].moment < began for began in self._calls)
        ):
            lines = self._held.popleft()
            self._characters -= len(lines.text)
            with suppress(OSError, ValueError):  # nobody reads it any more
                lines.stream.write(self.secrets.scrub(lines.text, len(lines.text)))
                lines.stream.flush()


class _StandIn:
    """For sys.stdout or sys.stderr. What the main thread writes is ours, and passes as it is."""

    def __init__(self, output: AdapterOutput, stream: TextIO, number: int) -> None:
        self.output, self.stream, self._number = output, stream, number
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    @property
    def is_for_us(self) -> bool:
        in_main = threading.current_thread() is threading.main_thread()
        return in_main and not self.output.is_importing

    @property
    def buffer(self) -> "_BytesStandIn":
        return _BytesStandIn(self, self.stream.buffer)

    def write(self, text: str) -> int:
        if self.is_for_us or not isinstance(text, str):
            return self.stream.write(text)
        self.output.write(self.stream, text)
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def take_bytes(self, data: bytes) -> None:
        self.output.write(self.stream, self._decoder.decode(data))

    def fileno(self) -> int:
        return self.stream.fileno() if self.is_for_us else self._number

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


class _BytesStandIn:
    def __init__(self, text: _StandIn, buffer: Any) -> None:
        self._text, self._buffer = text, buffer

    def write(self, data: bytes) -> int:
        if self._text.is_for_us:
            return int(self._buffer.write(data))
        self._text.take_bytes(bytes(data))
        return len(data)

    def writelines(self, lines: Iterable[bytes]) -> None:
        self.write(b"".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._buffer, name)


@contextmanager
def _diverted(number: int, stand_in: _StandIn) -> Iterator[None]:
    pipe, original = OutputPipe(stand_in.take_bytes), os.dup(number)
    os.dup2(pipe.descriptor, number)
    try:
        yield
    finally:
        with suppress(OSError, ValueError):
            getattr(sys, f"__{_STREAMS[number]}__").flush()
        os.dup2(original, number)
        os.close(original)
        pipe.close()
