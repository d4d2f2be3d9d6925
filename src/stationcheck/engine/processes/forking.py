"""Starts many processes of one of our own programs, and pays for Python's start-up only once.

Run as a module with the program's module and arguments, it calls that module's `prepare`, and forks
for each request. The child calls what `prepare` returned.
"""

import asyncio
import gc
import os
import signal
import socket
import subprocess
import sys
import tempfile
import traceback
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from typing import NoReturn

from stationcheck.engine.verdicts.endings import Inconclusive

_POLL_SECONDS = 0.002


class Forked:
    """A child of the fork server, which tells us its id and then its exit code, a line each."""

    def __init__(self, channel: socket.socket, *, stdout: int, stderr: int) -> None:
        (its_stdin, stdin), (status, its_status) = os.pipe(), os.pipe()
        self.stdin, self._status = os.fdopen(stdin, "wb", 0), os.fdopen(status, "rb", 0)
        with suppress(OSError):
            socket.send_fds(channel, [b"?"], [its_stdin, stdout, stderr, its_status])
        os.close(its_stdin)
        os.close(its_status)
        if not (pid := self._status.readline()):
            self.close()
            raise Inconclusive("the process that starts the reference has ended")
        self.pid = int(pid)
        self._code: int | None = None
        os.set_blocking(status, False)

    def exit_code(self) -> int | None:
        if self._code is None and (code := self._status.read(16)) is not None:
            self._code = int(code or -signal.SIGKILL)
        return self._code

    def freeze(self) -> None:
        """Stops it where it is. Any thread may call this."""
        if self._code is None:
            self._signal(signal.SIGSTOP)

    async def end(self, number: signal.Signals) -> None:
        if self.exit_code() is None:
            self._signal(number)
        while self.exit_code() is None:
            await asyncio.sleep(_POLL_SECONDS)
        self.close()

    async def await_reaping(self) -> None:
        """Its exit code comes only after that."""

    def close(self) -> None:
        self.stdin.close()
        self._status.close()

    def _signal(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.pid, number)


@asynccontextmanager
async def fork_server(command: Sequence[str]) -> AsyncIterator[socket.socket]:
    """`command` runs this module. The server ends, with its children, when the channel closes."""
    channel, theirs = socket.socketpair()
    with channel, tempfile.TemporaryFile() as log:
        with theirs:
            server = _start(command, theirs.fileno(), log.fileno())
        try:
            channel.setblocking(False)
            if not await asyncio.get_running_loop().sock_recv(channel, 1):
                log.seek(0)
                printed = log.read().decode(errors="replace").strip()
                raise Inconclusive(f"the reference did not start: {printed[-400:]}")
            channel.setblocking(True)
            yield channel
        finally:
            channel.close()
            await asyncio.to_thread(server.wait)


def _start(command: Sequence[str], channel: int, log: int) -> subprocess.Popen[bytes]:
    """In a session of its own, so that Ctrl-C reaches only us."""
    return subprocess.Popen(command, stdin=channel, stdout=log, stderr=log, start_new_session=True)


def serve_forks(channel: socket.socket, main: Callable[[], object]) -> None:
    statuses: dict[int, int] = {}

    def reap(*_: object) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                _tell(status := statuses.pop(ended[0]), os.waitstatus_to_exitcode(ended[1]))
                os.close(status)

    signal.signal(signal.SIGCHLD, reap)
    gc.freeze()  # a collection in the child would copy every page
    with suppress(ConnectionError):
        channel.sendall(b"!")
        while given := socket.recv_fds(channel, 1, 4)[1]:
            *streams, status = given
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
            if not (pid := os.fork()):
                _be_child(main, streams, [*given, *statuses.values()])
            statuses[pid] = status
            _tell(status, pid)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
            for descriptor in streams:
                os.close(descriptor)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for pid in statuses:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def _tell(status: int, number: int) -> None:
    with suppress(BrokenPipeError):
        os.write(status, b"%d\n" % number)


def _be_child(main: Callable[[], object], streams: list[int], spare: list[int]) -> NoReturn:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        for standard, name in enumerate(("stdin", "stdout", "stderr")):
            os.dup2(streams[standard], standard)
            # The old objects remember what kind of file they were opened on.
            errors, mode = getattr(sys, name).errors, "w" if standard else "r"
            stream = os.fdopen(standard, mode, buffering=1, errors=errors, closefd=False)
            setattr(sys, name, stream)
            setattr(sys, f"__{name}__", stream)
        for descriptor in spare:
            os.close(descriptor)
        main()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


if __name__ == "__main__":
    serve_forks(socket.socket(fileno=0), import_module(sys.argv[1]).prepare(sys.argv[2:]))
