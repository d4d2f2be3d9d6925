"""What a started server prints. It is read only at the end, when every credential is known."""

import os
import threading
from contextlib import suppress

from stationcheck.engine.processes.output_pipe import OutputPipe
from stationcheck.engine.redaction.scrubbing import Secrets

_MOST_MIB = 16


class ServerLog:
    """Only its end is kept, and in memory, so that nothing unredacted is ever on a disk."""

    def __init__(self) -> None:
        self._end, self._is_cut, self._lock = bytearray(), False, threading.Lock()
        self._pipe = OutputPipe(self._keep)
        self.descriptor = self._pipe.descriptor

    def note(self, remark: str) -> None:
        """Between two servers."""
        os.set_blocking(self.descriptor, True)  # the last one may have changed that
        with suppress(BrokenPipeError):
            os.write(self.descriptor, f"[stationcheck] {remark}\n".encode())

    def close(self, secrets: Secrets) -> str:
        """Returns its text, or the end of it."""
        self._pipe.close()
        with self._lock:
            text, is_cut = self._end.decode(errors="replace"), self._is_cut
        if is_cut:
            # The cut may have fallen inside a credential, which then would not be recognised.
            whole_lines = text.partition("\n")[2]
            text = f"[stationcheck] only the last {_MOST_MIB} MiB are kept\n{whole_lines}"
        return secrets.scrub(text, limit=len(text))

    def _keep(self, data: bytes) -> None:
        with self._lock:
            self._end += data
            self._is_cut |= len(self._end) > _MOST_MIB * 2**20
            del self._end[: -_MOST_MIB * 2**20]
