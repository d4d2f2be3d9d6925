"""Tells the files that we wrote from a user's own of the same name, by how they begin and end."""

import os
import re
import stat
from enum import Enum
from pathlib import Path

LOG_ENDING = "[stationcheck] end of the output\n"

_END_BYTES = 2**16
_SAME_MOMENT_SECONDS = 2
_OUTCOME = r'\{\s*"format": \d+,\s*"outcome": "\w+",'


class Kind(Enum):
    """Each pattern must match what every release has written."""

    REPORT = _OUTCOME + r'.*"interrupted": \w+,.*"seed": \d+,\s*"suite": "\w+",.*\}\s*'
    JUNIT = r'<\?xml [^>]*>\n<testsuites name="stationcheck \w+" tests=.*</testsuites>\n'
    MARKDOWN = r"## stationcheck: [A-Z]+[^\n]*\n\n\*\*[^\n]*\*\* against <code>.*\n</details>\n"
    HTML = (
        r"\s*<!doctype html>\n(?:[^\n]*\n){5}<title>[A-Z]+[^\n]* · stationcheck</title>.*</html>\s*"
    )
    HAR = r'\{\s*"log": \{\s*"version": "1.2",\s*"creator": \{\s*"name": "stationcheck",.*\}\s*'
    LOG = ".*" + re.escape(LOG_ENDING)
    SELFTEST = (
        _OUTCOME + r'\s*"suite": "\w+",(?:\s*"edition": "[\w-]+",)?'
        r'\s*"seed": \d+,\s*"full": \w+,\s*"reference_passed".*'
    )
    KNOWN_ANSWERS = r'\{\s*"format": \d+,\s*"kinds": \{.*"value_key": \{.*\}\s*'
    FOUND_VECTOR = (
        r"format: \d+\nid: stationcheck\.vector\.explore\.(?:[^\n#]*\n){8}(?: +- \{[^\n]*\}\n)+"
    )


def is_ours(file: Path, kind: Kind) -> bool:
    text = _ends(file)
    return text is not None and (
        bool(re.fullmatch(kind.value, text, re.DOTALL))
        or (kind is Kind.LOG and _is_log_of_first_release(file))
    )


def _is_log_of_first_release(log: Path) -> bool:
    """It has no ending of ours, but the report that was written with it names it."""
    report = log.with_name("report.json")
    naming = (
        rf'{_OUTCOME}(?!\s*"format_minor").*\n "target": \{{[^{{}}]*"log": "{re.escape(log.name)}"'
    )
    return (
        is_ours(report, Kind.REPORT)
        and bool(re.match(naming, _ends(report) or "", re.DOTALL))
        and abs(report.stat().st_mtime - log.stat().st_mtime) < _SAME_MOMENT_SECONDS
    )


def _ends(file: Path) -> str | None:
    """Its text less the middle. None for what we never make: a link, a folder, a pipe."""
    try:
        if not stat.S_ISREG(file.lstat().st_mode):
            return None
        with file.open("rb") as opened:
            head = opened.read(_END_BYTES)
            opened.seek(max(opened.seek(0, os.SEEK_END) - _END_BYTES, len(head)))
            return (head + opened.read(_END_BYTES)).decode(errors="replace")
    except OSError:
        return None
