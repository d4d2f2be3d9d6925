"""Writes reports so that none is ever half-written, or left over from an earlier run."""

import json
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from stationcheck.errors import UsageError
from stationcheck.jsondata import JsonObject

REPORT = "report.json"
JUNIT = "report.xml"
MARKDOWN = "report.md"
HTML = "report.html"
HAR = "report.har"
OF_A_RUN = (REPORT, JUNIT, MARKDOWN, HTML, HAR)


def clear(folder: Path, names: Iterable[str]) -> None:
    """Called first, so that even a run that never starts leaves no old report to be mistaken."""
    faults = []
    for file in (folder / name for name in names):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            file.unlink(missing_ok=True)
        except OSError as error:
            is_left = os.path.isfile(file)  # noqa: PTH113 - Path's own may raise
            faults.append(_unwritable(file, error, " It is an earlier run's." if is_left else ""))
    for fault in faults:
        raise fault


def write_all(folder: Path, texts: Mapping[str, str]) -> None:
    """All of them or none. They appear in the order given, once each is whole on the disk."""
    drafts = {folder / name: folder / f".{name}.{os.getpid()}" for name in texts}
    placed: list[Path] = []
    file = folder
    try:
        for (file, draft), text in zip(drafts.items(), texts.values(), strict=True):
            with draft.open("x", encoding="utf-8", errors="backslashreplace") as opened:
                with suppress(FileNotFoundError):
                    shutil.copymode(file, draft)
                opened.write(text)
                opened.flush()
                os.fsync(opened.fileno())
        for file, draft in drafts.items():
            placed.append(draft.replace(file))
        placed.clear()
    except OSError as error:
        raise _unwritable(file, error) from None
    finally:
        for leftover in (*placed, *drafts.values()):
            with suppress(OSError):
                leftover.unlink()


def json_text(value: JsonObject) -> str:
    return json.dumps(value, indent=1) + "\n"


def _unwritable(file: Path, error: OSError, remark: str = "") -> UsageError:
    return UsageError(f"Cannot write {file}: {error.strerror}.{remark}")
