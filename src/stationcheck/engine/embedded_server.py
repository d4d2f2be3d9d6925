"""The reference server as a child process."""

import asyncio
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from stationcheck.engine.endings import Inconclusive
from stationcheck.engine.process_tree import ProcessTree
from stationcheck.engine.waiting import waiting_for


@asynccontextmanager
async def reference_server(serve_arguments: Sequence[str]) -> AsyncIterator[str]:
    """Runs `stationcheck serve` as a child and yields its URL."""
    # -P keeps files in the working directory from shadowing our imports.
    command = [sys.executable, "-P", "-m", "stationcheck", "serve", "--port=0", *serve_arguments]
    with tempfile.TemporaryFile() as log:
        tree = ProcessTree(command, stdout=subprocess.PIPE, stderr=log)
        try:
            assert tree.leader.stdout
            with waiting_for("the embedded server to start"):
                url = (await asyncio.to_thread(tree.leader.stdout.readline)).decode().strip()
            if not url:
                log.seek(0)
                output = log.read().decode(errors="replace").strip()
                raise Inconclusive(f"the embedded server did not start: {output[-400:]}")
            yield url
        finally:
            await tree.end()
