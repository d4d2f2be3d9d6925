"""What a started server prints. It is read only at the end, when every credential is known."""

import os
import tempfile

from stationcheck.engine.redaction import Secrets

_MOST_MIB = 16


class ServerLog:
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115

    def note(self, remark: str) -> None:
        self.file.write(f"[stationcheck] {remark}\n".encode())

    def close(self, secrets: Secrets) -> str:
        """Returns its text, or the end of it."""
        with self.file:
            start = max(os.fstat(self.file.fileno()).st_size - _MOST_MIB * 2**20, 0)
            text = os.pread(self.file.fileno(), _MOST_MIB * 2**20, start).decode(errors="replace")
        if start:
            # The cut may have fallen inside a credential, which then would not be recognised.
            whole_lines = text.partition("\n")[2]
            text = f"[stationcheck] only the last {_MOST_MIB} MiB are kept\n{whole_lines}"
        return secrets.scrub(text, limit=len(text))
