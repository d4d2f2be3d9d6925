"""Writes files so that none is half-written or left from an earlier run, and no user's is lost."""

import json
import os
import secrets
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from stationcheck.engine.settings import SERVER_LOG
from stationcheck.errors import UsageError
from stationcheck.jsondata import JsonObject
from stationcheck.report.authorship import Kind, is_ours

REPORT = "report.json"
JUNIT = "report.xml"
MARKDOWN = "report.md"
HTML = "report.html"
HAR = "report.har"
TRACE = "trace.html"
SELFTEST = "selftest.json"
OF_A_RUN = (REPORT, JUNIT, MARKDOWN, HTML, HAR)

_KINDS = {
    REPORT: Kind.REPORT,
    JUNIT: Kind.JUNIT,
    MARKDOWN: Kind.MARKDOWN,
    HTML: Kind.HTML,
    TRACE: Kind.HTML,
    HAR: Kind.HAR,
    SERVER_LOG: Kind.LOG,
    SELFTEST: Kind.SELFTEST,
}


def make_room(folder: Path, names: Collection[str]) -> None:
    """Called first, so that even a run that never starts leaves no old report to be mistaken."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(folder, error) from None
    remove_ours(folder, names)
    demand_free(_in(folder, names))


def remove_ours(folder: Path, names: Collection[str]) -> None:
    """A run's log goes with its report."""
    kinds = _in(folder, [*names, SERVER_LOG] if REPORT in names else names)
    faults = []
    for file in [file for file, kind in kinds.items() if is_ours(file, kind)]:
        try:
            file.unlink(missing_ok=True)
        except OSError as error:
            faults.append(_unwritable(file, error, " It is an earlier run's."))
    if faults:
        raise faults[0]


def demand_free(kinds: Mapping[Path, Kind]) -> None:
    """Each of these must be absent, or be ours."""
    foreign = [str(f) for f, kind in kinds.items() if os.path.lexists(f) and not is_ours(f, kind)]
    if foreign:
        are, them = ("are", "them") if len(foreign) > 1 else ("is", "it")
        raise UsageError(
            f"{', '.join(foreign)} {are} in the way, and not as stationcheck would have written "
            f"{them}. Move {them}, or give another --out."
        )


def write_reports(folder: Path, texts: Mapping[str, str]) -> None:
    """Someone may have taken a name since `make_room`."""
    demand_free(_in(folder, texts))
    write_all(folder, texts)


def write_own(file: Path, text: str, kind: Kind) -> None:
    demand_free({file: kind})
    write_all(file.parent, {file.name: text})


def write_all(folder: Path, texts: Mapping[str, str]) -> None:
    """All or none, over whatever is there. They appear in order, once each is whole on the disk."""
    drafts: dict[Path, Path] = {}
    placed: list[Path] = []
    file = folder
    try:
        for name, text in texts.items():
            file, draft = folder / name, folder / f".stationcheck-{secrets.token_hex(8)}"
            with draft.open("x", encoding="utf-8", errors="backslashreplace") as opened:
                drafts[file] = draft
                with suppress(FileNotFoundError):
                    shutil.copymode(file, draft)
                opened.write(text)
                opened.flush()
                os.fsync(opened.fileno())
        for file, draft in drafts.items():
            placed.append(draft.replace(file))
    except OSError as error:
        raise _unwritable(file, error) from None
    finally:
        if len(placed) < len(texts):
            for leftover in (*placed, *drafts.values()):
                with suppress(OSError):
                    leftover.unlink()


def json_text(value: JsonObject) -> str:
    return json.dumps(value, indent=1) + "\n"


def _in(folder: Path, names: Collection[str]) -> dict[Path, Kind]:
    return {folder / name: _KINDS[name] for name in names}


def _unwritable(file: Path, error: OSError, remark: str = "") -> UsageError:
    return UsageError(f"Cannot write {file}: {error.strerror}.{remark}")
