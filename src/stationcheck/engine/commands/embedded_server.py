"""The reference server as a child process."""

import asyncio
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from stationcheck.engine.authoring.suite import Suite
from stationcheck.engine.processes.process_tree import ProcessTree
from stationcheck.engine.processes.started_server import STATE_VARIABLE, free_port
from stationcheck.engine.settings import Start
from stationcheck.engine.tasks.waiting import waiting_for
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.jsondata import show_json


@dataclass(frozen=True)
class ReferenceProcess:
    tree: ProcessTree
    log: IO[bytes]

    async def url(self) -> str:
        assert self.tree.leader.stdout
        with waiting_for("the embedded server to start"):
            url: bytes = await asyncio.to_thread(self.tree.leader.stdout.readline)
        if not url:
            self.log.seek(0)
            output = self.log.read().decode(errors="replace").strip()
            raise Inconclusive(f"the embedded server did not start: {output[-400:]}")
        if not url.startswith(b"http"):
            raise Inconclusive(url.decode().strip())
        return url.decode().strip()

    async def next_turn(self, mutants: Sequence[str], variation: str | None) -> str:
        """Under --in-turn: ends the last server, and gives the URL of a new one."""
        with suppress(BrokenPipeError):  # its log then says why
            os.write(self.tree.stdin.fileno(), f"{show_json([mutants, variation])}\n".encode())
        return await self.url()


def reference_command(suite: Suite, module: Sequence[str], arguments: Sequence[str]) -> list[str]:
    overlay = [f"--spec={suite.spec.overlay}"] if suite.spec.overlay else []
    edition = f"--edition={suite.spec.edition.id}"
    # -P keeps files in the working directory from shadowing our imports.
    return [sys.executable, "-P", "-m", *module, *overlay, edition, *arguments]


def _serve_command(suite: Suite, *arguments: str) -> list[str]:
    return reference_command(suite, ["stationcheck", "serve", f"--suite={suite.name}"], arguments)


def as_started(suite: Suite, *arguments: str) -> tuple[str, Start]:
    """The URL and the --start of a reference server whose data outlives its process."""
    port = free_port()
    command = shlex.join(_serve_command(suite, f"--port={port}", *arguments))
    start = Start(f'exec {command} --db "${STATE_VARIABLE}/reference.db"', Path(), port=port)
    return f"http://127.0.0.1:{port}", start


@asynccontextmanager
async def reference_process(suite: Suite, *arguments: str) -> AsyncIterator[ReferenceProcess]:
    """Runs `stationcheck serve` as a child."""
    command = _serve_command(suite, "--port=0", *arguments)
    with tempfile.TemporaryFile() as log:
        tree = ProcessTree(command, stdout=subprocess.PIPE, stderr=log)
        try:
            yield ReferenceProcess(tree, log)
        finally:
            await tree.end()
