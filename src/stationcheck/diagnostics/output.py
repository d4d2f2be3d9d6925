"""Prints findings as they come, so that any number of them takes no memory."""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from unicodedata import east_asian_width
from urllib.parse import quote

import click

from stationcheck import __version__
from stationcheck.diagnostics.finding import Finding, Severity
from stationcheck.errors import printable
from stationcheck.jsondata import JsonObject, pointer

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}
_BEFORE, _AFTER = 50, 60  # characters of a long line, around the column
_LONGEST_MESSAGE = 1000


def show(findings: Iterable[Finding], form: str, rules: Mapping[str, str]) -> Counter[Severity]:
    """`rules` has a summary of each rule, for SARIF."""
    counts = Counter[Severity]()
    opening, closing = _frame(form, rules)
    write = {"text": _text, "json": _json, "sarif": _sarif}[form]
    emit(opening)
    for finding in findings:
        emit(("," if counts and form != "text" else "") + write(finding))
        counts[finding.severity] += 1
    emit(closing)
    return counts


def emit(text: str) -> None:
    """A reader may leave, as `head` does. The exit code must still be that of every finding."""
    try:
        click.echo(text, nl=False, color=False if os.environ.get("NO_COLOR") else None)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def tally(counts: Counter[Severity]) -> str:
    parts = (f"{counts[s]:,} {s}{'s' * (counts[s] != 1)}" for s in Severity if counts[s])
    return ", ".join(parts) or "no findings"


def _frame(form: str, rules: Mapping[str, str]) -> tuple[str, str]:
    if form == "text":
        return "", ""
    document: JsonObject = {"format": 1, "findings": []}
    if form == "sarif":
        described = [{"id": rule, "shortDescription": {"text": s}} for rule, s in rules.items()]
        tool = {"driver": {"name": "stationcheck", "version": __version__, "rules": described}}
        document = {
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{"tool": tool, "columnKind": "unicodeCodePoints", "results": []}],
        }
    opening, _, closing = json.dumps(document).rpartition("[]")
    return f"{opening}[", f"\n]{closing}\n"


def _message(finding: Finding) -> str:
    message = finding.message
    return message if len(message) <= _LONGEST_MESSAGE else f"{message[:_LONGEST_MESSAGE]}..."


def _text(finding: Finding) -> str:
    place = printable(f"{finding.file}:{finding.line}:{finding.column}:")
    severity = click.style(finding.severity, fg=_COLOURS[finding.severity], bold=True)
    at = (
        click.style(printable(f" at {pointer(finding.path)[:300]}"), dim=True)
        if finding.path
        else ""
    )
    head = f"{place} {severity}[{finding.rule}]{at}: {printable(_message(finding))}\n"
    if not finding.source.strip():
        return head
    index, source = finding.column - 1, finding.source
    before = source[max(index - _BEFORE, 0) : index].lstrip()
    before = printable(
        f"{'...' * bool(source[: max(index - _BEFORE, 0)].strip())}{before}".replace("\t", " ")
    )
    after = source[index : index + _AFTER] + "..." * (len(source) > index + _AFTER)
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
            "message": _message(finding),
        }
    )


def _sarif(finding: Finding) -> str:
    file = Path(finding.file)
    uri = file.as_uri() if file.is_absolute() else quote(os.fsencode(file.as_posix()))
    region = {"startLine": finding.line, "startColumn": finding.column}
    location: JsonObject = {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}
    }
    if finding.path:
        location["logicalLocations"] = [{"fullyQualifiedName": pointer(finding.path)}]
    # In SARIF, brackets make a link.
    text = _message(finding).replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    result = {"ruleId": finding.rule, "level": finding.severity, "message": {"text": text}}
    return "\n" + json.dumps(result | {"locations": [location]})
