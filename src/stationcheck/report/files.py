"""Writes reports so that none is ever half-written, or left over from an earlier run."""

import json
import os
from pathlib import Path

from stationcheck.errors import UsageError
from stationcheck.jsondata import JsonObject

REPORT = "report.json"
SERVER_LOG = "server.log"


def clear(file: Path) -> None:
    """Called first, so that even a run that never starts leaves no old report to be mistaken."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(file, error) from None


def write_json(file: Path, value: JsonObject) -> None:
    write_text(file, json.dumps(value, indent=1) + "\n")


def write_text(file: Path, text: str) -> None:
    unfinished = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        unfinished.write_text(text, encoding="utf-8")
        unfinished.replace(file)
    except OSError as error:
        raise _unwritable(file, error) from None
    finally:
        unfinished.unlink(missing_ok=True)


def _unwritable(file: Path, error: OSError) -> UsageError:
    return UsageError(f"Cannot write {file}: {error.strerror}. Choose another --out.")
