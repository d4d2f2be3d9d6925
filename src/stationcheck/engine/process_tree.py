"""A child with all that it starts, and how to end them. Run as a module, it ends one tree."""

import asyncio
import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

_GRACE_SECONDS = 10
_POLL_SECONDS = 0.02
# Its stdin closes when we die, even by SIGKILL, and then it ends the tree in our place.
_GUARDIAN = f'read _; exec "$0" -P -m {__name__} "$1" "$2"'
_MARK_VARIABLE = "PROCESS_TREE_OF_STATIONCHECK"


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
        self._guardian = subprocess.Popen(
            ["/bin/sh", "-c", _GUARDIAN, sys.executable, str(self.leader.pid), self._mark],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    @property
    def lives(self) -> bool:
        return self.leader.poll() is None or bool(_running_groups({self.leader.pid}))

    def freeze(self) -> None:
        """Stops it where it is. Any thread may call this."""
        _freeze(self.leader.pid)

    async def end(self, number: signal.Signals = signal.SIGTERM) -> None:
        if self._guardian.returncode is not None:
            return
        try:
            await _end(self.leader.pid, self._mark, number)
        finally:
            self._guardian.kill()
            with self.leader, self._guardian:  # closes their pipes and reaps them
                pass


def how_it_ended(code: int) -> str:
    return f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"


def _freeze(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGSTOP)


async def _end(leader: int, mark: str, number: signal.Signals) -> None:
    """Waits for all: a shell dies at once, while the server that it started may still be saving."""
    sessions = {leader}
    if number == signal.SIGKILL:  # as a crash would: with no time to finish while we look around
        _freeze(leader)
    for pid in psutil.pids() if mark else ():
        with suppress(OSError, psutil.Error):
            if psutil.Process(pid).environ().get(_MARK_VARIABLE) == mark:
                sessions.add(os.getsid(pid))
    with suppress(psutil.Error):
        for descendant in psutil.Process(leader).children(recursive=True):
            with suppress(OSError):
                sessions.add(os.getsid(descendant.pid))
    try:
        for each in (number, signal.SIGKILL):
            _signal(sessions, each)
            with suppress(TimeoutError):
                async with asyncio.timeout(_GRACE_SECONDS):
                    while _running_groups(sessions):
                        await asyncio.sleep(_POLL_SECONDS)
                    return
    except asyncio.CancelledError:
        _signal(sessions, signal.SIGKILL)
        raise


def _signal(sessions: set[int], number: signal.Signals) -> None:
    for group in _running_groups(sessions):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)


def _running_groups(sessions: set[int]) -> set[int]:
    """Wrappers such as `timeout` make a group of their own. Zombies may never be reaped."""
    groups = set()
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) in sessions and _is_running(psutil.Process(pid)):
                groups.add(os.getpgid(pid))
    return groups


def _is_running(process: psutil.Process) -> bool:
    """A process shows as a zombie while its other threads still hold its sockets and locks."""
    return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1


if __name__ == "__main__":
    asyncio.run(_end(int(sys.argv[1]), sys.argv[2], signal.SIGTERM))
