"""The Node.js process that runs ts-mls. It starts at the first call, and ends with us."""

import atexit
import json
import os
import select
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from stationcheck.arkret.mls import extra
from stationcheck.jsondata import JsonObject

_SILENCE_SECONDS = 120


class Invalid(Exception):
    """The library has refused its input."""


class Unavailable(Exception):
    """The library has not answered, which says nothing about the input."""


class Helper:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._owner = 0

    def options(self) -> list[str]:
        """Node's. Version 20 warns that its Ed25519 is experimental."""
        return ["--no-warnings"]

    def call(self, name: str, **arguments: Any) -> JsonObject:
        with self._lock:
            process = self._running()
            assert process.stdin
            assert process.stdout
            line = b""
            with suppress(BrokenPipeError):
                process.stdin.write(json.dumps({"call": name, **arguments}).encode() + b"\n")
                process.stdin.flush()
                waiting = select.poll()
                waiting.register(process.stdout, select.POLLIN)
                line = process.stdout.readline() if waiting.poll(_SILENCE_SECONDS * 1000) else b""
            if not line.endswith(b"\n"):
                raise Unavailable(
                    f"the MLS helper gave no answer: {self.close() or 'nor a reason'}"
                )
        reply: JsonObject = json.loads(line)
        if "refused" in reply:
            raise Invalid(reply["refused"])
        return reply

    def close(self) -> str:
        """Gives the end of its stderr. A later call starts it again."""
        process, self._process = self._process, None
        atexit.unregister(self.close)
        if not process or self._owner != os.getpid():
            return ""
        process.kill()
        return process.communicate()[1].decode(errors="replace").strip()[-500:]

    def _running(self) -> subprocess.Popen[bytes]:
        if not self._process or self._owner != os.getpid():  # a fork must not share the pipes
            if lack := extra.lack():
                raise Unavailable(lack)
            script, pipe = Path(__file__).with_name("helper.mjs"), subprocess.PIPE
            command = ["node", *self.options(), str(script), str(extra.modules())]
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
            self._owner = os.getpid()
            atexit.register(self.close)
        return self._process
