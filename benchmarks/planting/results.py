"""The file of results: a line of JSON for each trial. A fault's last line counts."""

import hashlib
import json
import sys
from pathlib import Path

import stationcheck

_FORMAT = 1


def source_digest():
    """Of all that a result depends on, to tell those that are out of date."""
    package, digest = Path(stationcheck.__file__).parent, hashlib.sha256()
    data = (package.parents[1] / name for name in ("registry", "schemas", "vectors"))
    for folder in (package, *data):
        for file in sorted(folder.rglob("*")):
            if file.suffix in (".py", ".sql", ".json", ".yaml"):
                digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


class Results:
    def __init__(self, file, suite, source):
        self.file, self.source, self.by_id = file, source, {}
        self._head = {"format": _FORMAT, "suite": suite}
        content = file.read_bytes() if file.exists() else b""
        # A kill may have cut the last line short. It is then written over.
        *lines, torn = content.split(b"\n")
        self._end = len(content) - len(torn)
        head = json.dumps(self._head).encode().removesuffix(b"}")
        if not all(line.startswith(head) for line in lines) or not head.startswith(torn[:12]):
            sys.exit(f"{file} holds no {suite} results of format {_FORMAT}. Choose another --out.")
        self.by_id = {result["id"]: result for result in map(json.loads, lines)}

    def outcome_of(self, fault):
        return self.by_id.get(fault.id, {}).get("outcome")

    def is_current(self, fault):
        return self.by_id.get(fault.id, {}).get("source") == self.source

    def add(self, fault_id, result):
        self.by_id[fault_id] = {**self._head, "id": fault_id, **result, "source": self.source}
        with self.file.open("ab") as out:
            out.truncate(self._end)
            self._end += out.write(json.dumps(self.by_id[fault_id]).encode() + b"\n")
