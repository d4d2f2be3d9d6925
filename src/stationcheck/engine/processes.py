"""Starts and ends every child process."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

from stationcheck.engine.endings import Inconclusive
from stationcheck.engine.waiting import waiting_for

GRACE_SECONDS = 10

_POLL_SECONDS = 0.01
# Its stdin closes when we die, even by SIGKILL, and then it ends the group in our place.
_GUARDIAN = f"""
read _; kill -TERM -$0 || exit
for _ in {"x " * GRACE_SECONDS}; do sleep 1; kill -0 -$0 || exit; done; kill -KILL -$0
"""


class ProcessGroup:
    """A child with all that it starts.

    It starts synchronously, so that no cancellation can fall between that and a `try`, and in a
    session of its own, so that Ctrl-C reaches us first and we end it in order.
    """

    def __init__(
        self,
        command: Sequence[str],
        *,
        stdout: IO[bytes] | int,
        stderr: IO[bytes],
        folder: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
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
            ["/bin/sh", "-c", _GUARDIAN, str(self.leader.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    @property
    def lives(self) -> bool:
        """A shell dies at once on SIGTERM, while the server that it started may still be saving."""
        if self.leader.poll() is None:
            return True
        return self._signal(0) and any(map(self._is_running_member, psutil.pids()))

    async def end(self, number: signal.Signals = signal.SIGTERM) -> None:
        """Whatever outlasts the signal by the grace period is killed."""
        if self._guardian.returncode is not None:
            return
        try:
            for each in (number, signal.SIGKILL):
                self._signal(each)
                with suppress(TimeoutError):
                    async with asyncio.timeout(GRACE_SECONDS):
                        while self.lives:
                            await asyncio.sleep(_POLL_SECONDS)
        finally:
            self._signal(signal.SIGKILL)
            self._guardian.kill()
            with self.leader, self._guardian:  # closes their pipes and reaps them
                pass

    def _signal(self, number: int) -> bool:
        try:
            os.killpg(self.leader.pid, number)
        except (ProcessLookupError, PermissionError):
            return False
        return True

    def _is_running_member(self, pid: int) -> bool:
        """In a container with no init, nobody reaps the zombies of a group."""
        with suppress(OSError, psutil.Error):
            ours = os.getpgid(pid) == self.leader.pid
            return ours and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        return False


@asynccontextmanager
async def reference_server(serve_arguments: Sequence[str]) -> AsyncIterator[str]:
    """Runs `stationcheck serve` as a child and yields its URL."""
    # -P keeps files in the working directory from shadowing our imports.
    command = [sys.executable, "-P", "-m", "stationcheck", "serve", "--port=0", *serve_arguments]
    with tempfile.TemporaryFile() as log:
        group = ProcessGroup(command, stdout=subprocess.PIPE, stderr=log)
        try:
            assert group.leader.stdout
            with waiting_for("the embedded server to start"):
                url = (await asyncio.to_thread(group.leader.stdout.readline)).decode().strip()
            if not url:
                log.seek(0)
                output = log.read().decode(errors="replace").strip()
                raise Inconclusive(f"the embedded server did not start: {output[-400:]}")
            yield url
        finally:
            await group.end()
