"""One parsed data file that can point at its own lines."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stationcheck.errors import FileError
from stationcheck.jsondata import JsonPath
from stationcheck.spec import json_source, yaml_source
from stationcheck.textfile import as_text, read_bytes

# Each format's reader and its size limit in MiB. YAML is parsed in Python, far more slowly.
FORMATS = {".json": (json_source, 32), ".yaml": (yaml_source, 1), ".yml": (yaml_source, 1)}


@dataclass(frozen=True)
class Document:
    name: str
    """Its place in a specification folder, such as `registry/operation-registry.json`."""
    file: Path
    bundled: bool
    sha256: str
    text: str = field(repr=False)
    value: Any = field(repr=False)

    def error(self, path: JsonPath, cause: str) -> FileError:
        source, _ = FORMATS[self.file.suffix.lower()]
        line, column = source.locate(self.text, path)
        return FileError(self.file, line, column, cause)

    def lines_of_items(self, path: JsonPath) -> list[int]:
        """Of each item of the list at `path`, in one pass."""
        source, _ = FORMATS[self.file.suffix.lower()]
        lines: list[int] = source.lines_of_items(self.text, path)
        return lines


def read_document(name: str, file: Path, *, bundled: bool) -> Document:
    source, limit_mib = FORMATS[file.suffix.lower()]
    data = read_bytes(file, limit_mib)
    text = as_text(data, file)
    digest = hashlib.sha256(data).hexdigest()
    return Document(name, file, bundled, digest, text, source.parse(text, file))
