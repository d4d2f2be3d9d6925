"""One parsed data file that can point at its own lines."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from stationcheck.errors import FileError
from stationcheck.jsondata import JsonPath
from stationcheck.spec import json_source
from stationcheck.textfile import as_text, read_bytes

# Each format's size limit in MiB. YAML is far slower to read.
FORMATS = {".json": 32, ".yaml": 4, ".yml": 4}


class Positions(Protocol):
    def of(self, path: JsonPath) -> tuple[int, int]: ...


@dataclass(frozen=True, eq=False)
class Document:
    name: str
    """Its place in a specification folder, such as `registry/operation-registry.json`."""
    file: Path
    bundled: bool
    data: bytes = field(repr=False)
    text: str = field(repr=False)
    value: Any = field(repr=False)
    positions: Positions = field(repr=False)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def error(self, path: JsonPath, cause: str) -> FileError:
        return FileError(self.file, *self.positions.of(path), cause, path)


def bundled_root() -> Path:
    """Where our own folders are: inside an installed wheel, or at the top of a checkout."""
    package = Path(__file__).resolve().parents[1]
    in_wheel = package / "data"
    return in_wheel if in_wheel.is_dir() else package.parents[1]


def read_document(name: str, file: Path, *, bundled: bool = False, exact: bool = False) -> Document:
    """A file of any other name than YAML's is JSON. `exact` keeps its fractions as decimals."""
    suffix = file.suffix.lower()
    data = read_bytes(file, FORMATS.get(suffix, FORMATS[".json"]))
    text = as_text(data, file)
    positions: Positions
    if suffix in (".yaml", ".yml"):
        from stationcheck.spec import yaml_source

        value, positions = yaml_source.parse_one(text, file, exact=exact)
    else:
        value, positions = json_source.parse(text, file, exact=exact), json_source.Positions(text)
    return Document(name, file, bundled, data, text, value, positions)
