"""Prints findings, in memory that does not grow with their number."""

import errno
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from unicodedata import east_asian_width

import click

from stationcheck.diagnostics.finding import Finding, Severity
from stationcheck.diagnostics.sarif import Log
from stationcheck.errors import printable
from stationcheck.jsondata import pointer

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}
_BEFORE, _AFTER = 50, 60  # characters of a long line, around the column
_NOT_BLANK = re.compile(r"\S")


def show(findings: Iterable[Finding], form: str, rules: Mapping[str, str]) -> Counter[Severity]:
    """`rules` has a summary of each rule, for SARIF."""
    counts, log = Counter[Severity](), Log(rules)
    if form == "json":
        emit('{"format": 1, "findings": [')
    for finding in findings:
        if form == "sarif":
            log.add(finding)
        elif form == "text":
            emit(_text(finding))
        else:
            emit(f",{_json(finding)}" if counts else _json(finding))
        counts[finding.severity] += 1
    if form == "json":
        emit("\n]}\n")
    if form == "sarif":
        for piece in log.pieces():
            emit(piece)
    if log.notice:
        click.echo(log.notice, err=True)
    return counts


def emit(text: str) -> None:
    """A reader may leave, as `head` does. The exit code must still be that of every finding."""
    try:
        click.echo(text, nl=False, color=False if os.environ.get("NO_COLOR") else None)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows's word for it
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _text(finding: Finding) -> str:
    place = printable(f"{finding.file}:{finding.line}:{finding.column}:")
    severity = click.style(finding.severity, fg=_COLOURS[finding.severity], bold=True)
    at = (
        click.style(printable(f" at {pointer(finding.path)[:300]}"), dim=True)
        if finding.path
        else ""
    )
    head = f"{place} {severity}[{finding.rule}]{at}: {printable(finding.short_message)}\n"
    if not _NOT_BLANK.search(finding.source):
        return head
    index, source = finding.column - 1, finding.source
    before = source[max(index - _BEFORE, 0) : index].lstrip()
    is_cut = bool(_NOT_BLANK.search(source, 0, max(index - _BEFORE, 0)))
    before = printable((f"...{before}" if is_cut else before).replace("\t", " "))
    after = source[index : index + _AFTER]
    if len(source) > index + _AFTER:
        after += "..."
    width = sum(1 + (east_asian_width(character) in "WF") for character in before)
    caret = click.style("^", fg=_COLOURS[finding.severity], bold=True)
    return f"{head}    {before}{printable(after.replace(chr(9), ' '))}\n    {' ' * width}{caret}\n"


def _json(finding: Finding) -> str:
    return "\n" + json.dumps(
        {
            "rule": finding.rule,
            "severity": finding.severity,
            "file": finding.file,
            "line": finding.line,
            "column": finding.column,
            "pointer": pointer(finding.path),
            "message": finding.short_message,
        }
    )
