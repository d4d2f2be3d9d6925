"""Starts and ends every child process."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from stationcheck.engine.endings import Inconclusive
from stationcheck.engine.waiting import waiting_for

_GRACE_SECONDS = 3
_POLL_SECONDS = 0.01


@asynccontextmanager
async def reference_server(serve_arguments: Sequence[str]) -> AsyncIterator[str]:
    """Runs `stationcheck serve` as a child and yields its URL."""
    # -P keeps files in the working directory from shadowing our imports.
    command = [sys.executable, "-P", "-m", "stationcheck", "serve", "--port=0", "--until-eof"]
    with tempfile.TemporaryFile() as log:
        # Started synchronously, so that no cancellation can fall between start and `try`.
        # In a session of its own, so that Ctrl-C reaches us first and we end it in order.
        # Its stdin closes when we die, however that happens, and then it exits too.
        child = subprocess.Popen(  # noqa: ASYNC220
            [*command, *serve_arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        )
        try:
            assert child.stdout
            with waiting_for("the embedded server to start"):
                url = (await asyncio.to_thread(child.stdout.readline)).decode().strip()
            if not url:
                log.seek(0)
                output = log.read().decode(errors="replace").strip()
                raise Inconclusive(f"the embedded server did not start: {output[-400:]}")
            yield url
        finally:
            await _end_group(child)


async def _end_group(child: subprocess.Popen[bytes]) -> None:
    try:
        _signal_group(child, signal.SIGTERM)
        for _ in range(int(_GRACE_SECONDS / _POLL_SECONDS)):
            if child.poll() is not None:
                break
            await asyncio.sleep(_POLL_SECONDS)
    finally:
        _signal_group(child, signal.SIGKILL)
        with child:  # closes its pipes and reaps it
            pass


def _signal_group(child: subprocess.Popen[bytes], number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, number)
