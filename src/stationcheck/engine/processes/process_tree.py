"""A child with all that it starts, and how to end them. Run as a module, it ends one tree."""

import asyncio
import ctypes
import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

_GRACE_SECONDS = 10
_POLL_SECONDS = 0.02
# Its stdin closes when we die, even by SIGKILL, and then it ends the tree in our place.
_GUARDIAN = f'read _; exec "$0" -P -m {__name__} "$1" "$2"'
_MARK_VARIABLE = "PROCESS_TREE_OF_STATIONCHECK"
_PR_SET_CHILD_SUBREAPER = 36

_adopters: set[object] = set()


class ProcessTree:
    """It starts synchronously, so that no cancellation can fall between that and a `try`, and in a
    session of its own, so that Ctrl-C reaches us first and we end it in order.
    """

    def __init__(
        self,
        command: Sequence[str],
        *,
        stdout: IO[bytes] | int,
        stderr: IO[bytes] | int,
        folder: Path | None = None,
        environment: Mapping[str, str] | None = None,
        marked: bool = False,
    ) -> None:
        """`marked` also finds, by a variable that they inherit, those that detach themselves."""
        self._mark = secrets.token_hex(16) if marked else ""
        if marked:
            environment = {**(environment or os.environ), _MARK_VARIABLE: self._mark}
        self.leader = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,  # held open, as some servers leave when it closes
            stdout=stdout,
            stderr=stderr,
            cwd=folder,
            env=environment,
            start_new_session=True,
        )
        assert self.leader.stdin
        self.stdin = self.leader.stdin
        self._members = _Members(self.leader.pid, self._mark)
        self._guardian = subprocess.Popen(
            ["/bin/sh", "-c", _GUARDIAN, sys.executable, str(self.leader.pid), self._mark],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    @property
    def lives(self) -> bool:
        return self.leader.poll() is None or self._members.any_runs()

    def exit_code(self) -> int | None:
        return self.leader.poll()

    def freeze(self) -> None:
        """Stops it where it is. Any thread may call this."""
        _signal_group(self.leader.pid, signal.SIGSTOP)

    async def end(self, number: signal.Signals = signal.SIGTERM) -> None:
        if self._guardian.returncode is not None:
            return
        try:
            with _adopting_orphans():
                await self._members.end(number)
        finally:
            self._guardian.kill()
            self._guardian.communicate()
            # One that we may not signal, such as sudo, must not hold us for ever.
            with suppress(subprocess.TimeoutExpired):
                self.leader.wait(_GRACE_SECONDS)
                with self.leader:  # closes its pipes
                    pass

    async def await_reaping(self) -> None:
        """After `end`. A successor that finds a zombie's id in a lock file takes it for alive."""
        await _comes_true(lambda: not any(map(psutil.pid_exists, self._members.signalled)))


def how_it_ended(code: int) -> str:
    return f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"


class _Members:
    """A tree's processes, found by session: wrappers such as `timeout` make a group of their own.

    What psutil raises about one process never ends a search. It is not always psutil's own error.
    """

    def __init__(self, leader: int, mark: str) -> None:
        self._leader, self._mark, self._sessions = leader, mark, {leader}
        self.signalled: set[int] = set()

    def any_runs(self) -> bool:
        return any(map(_is_running, self._groups_by_pid()))

    async def end(self, number: signal.Signals) -> None:
        """Waits for all: a shell dies at once, while its server may still be saving."""
        try:
            for each in (number, signal.SIGKILL):
                if each == signal.SIGKILL:
                    self._freeze()
                else:
                    self._find_sessions()
                self._signal(each)
                if await _comes_true(self._have_ended):
                    return
        except BaseException:
            _signal_group(self._leader, signal.SIGKILL)  # in case it is the search that fails
            self._signal(signal.SIGKILL)
            raise

    def _freeze(self) -> None:
        """As a crash would: none has time to finish, or to start another, while we look around."""
        _signal_group(self._leader, signal.SIGSTOP)
        self._signal(signal.SIGSTOP)
        while self._find_sessions():
            self._signal(signal.SIGSTOP)

    def _find_sessions(self) -> bool:
        """Adds those that members have made, as PostgreSQL does for each of its processes."""
        before = len(self._sessions)
        births = set()
        for pid in psutil.pids():
            with suppress(Exception):
                session, process = os.getsid(pid), psutil.Process(pid)
                if parent := process.ppid():  # for 0, getsid would give our own
                    with suppress(OSError):
                        births.add((os.getsid(parent), session))
                if self._mark and process.environ().get(_MARK_VARIABLE) == self._mark:
                    self._sessions.add(session)
        while new := {own for old, own in births if old in self._sessions} - self._sessions:
            self._sessions |= new
        return len(self._sessions) > before

    def _signal(self, number: signal.Signals) -> None:
        groups = self._groups_by_pid()
        self.signalled.update(filter(_is_running, groups))
        for group in set(groups.values()):
            _signal_group(group, number)

    def _have_ended(self) -> bool:
        pids = self._groups_by_pid().keys()
        have_ended = not any(map(_is_running, pids))
        for pid in pids - {self._leader}:  # its Popen reaps that one
            with suppress(ChildProcessError):
                os.waitpid(pid, os.WNOHANG)
        return have_ended

    def _groups_by_pid(self) -> dict[int, int]:
        groups = {}
        for pid in psutil.pids():
            with suppress(OSError):
                if os.getsid(pid) in self._sessions:
                    groups[pid] = os.getpgid(pid)
        return groups


@contextmanager
def _adopting_orphans() -> Iterator[None]:
    """So that we can reap them. In a container, process 1 often never does."""

    def adopt() -> None:
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(bool(_adopters)))

    _adopters.add(adopter := object())
    try:
        adopt()
        yield
    finally:
        _adopters.remove(adopter)
        adopt()


async def _comes_true(condition: Callable[[], bool]) -> bool:
    """By the clock: in a cancelled task, `asyncio.timeout` raises no TimeoutError before 3.11.3."""
    end = time.monotonic() + _GRACE_SECONDS
    while not (is_true := condition()) and time.monotonic() < end:
        await asyncio.sleep(_POLL_SECONDS)
    return is_true


def _signal_group(group: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def _is_running(pid: int) -> bool:
    """A process shows as a zombie while its other threads still hold its sockets and locks."""
    try:
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.NoSuchProcess:
        return False
    except Exception:
        return True


if __name__ == "__main__":
    asyncio.run(_Members(int(sys.argv[1]), sys.argv[2]).end(signal.SIGTERM))
