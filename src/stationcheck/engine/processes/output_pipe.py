"""A pipe for the output of other programs, which is read as fast as they write."""

import os
import subprocess
import threading
from collections.abc import Callable

# Once we are gone, a program that still writes, perhaps as it cleans up, must not die of SIGPIPE.
_RELAY = "command -p cat; command -p cat >/dev/null"
_CHUNK_BYTES = 2**16
_LAST_WORDS_SECONDS = 3


class OutputPipe:
    def __init__(self, on_data: Callable[[bytes], None]) -> None:
        """`on_data` is called in a thread of the pipe's own."""
        reading, self.descriptor = os.pipe()
        relay = subprocess.Popen(
            ["/bin/sh", "-c", _RELAY],
            stdin=reading,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        os.close(reading)

        def read() -> None:
            assert relay.stdout
            with relay:
                while data := os.read(relay.stdout.fileno(), _CHUNK_BYTES):
                    on_data(data)

        self._reader = threading.Thread(target=read, daemon=True)
        self._reader.start()

    def close(self) -> None:
        """Waits for what has been written, but not for a daemon that keeps the pipe open."""
        os.close(self.descriptor)
        self._reader.join(_LAST_WORDS_SECONDS)
