"""Findings as SARIF 2.1.0, of a size that GitHub takes."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote

from stationcheck import __version__
from stationcheck.diagnostics.finding import Finding, Severity, tally
from stationcheck.jsondata import JsonObject, pointer

MOST_RESULTS = 25_000  # GitHub rejects the whole file for one more

# Brackets make a link, and braces a placeholder.
_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


class Log:
    """Keeps the most severe results, and among equals the first."""

    def __init__(self, rules: Mapping[str, str]) -> None:
        """`rules` has a summary of each rule."""
        self._rules = rules
        self._kept: dict[Severity, list[tuple[int, str]]] = {each: [] for each in Severity}
        self._left_out = Counter[Severity]()
        self._count = 0

    def add(self, finding: Finding) -> None:
        self._count += 1
        self._kept[finding.severity].append((self._count, _result(finding)))
        if self._count > MOST_RESULTS:
            mildest = next(each for each in reversed(Severity) if self._kept[each])
            self._kept[mildest].pop()
            self._left_out[mildest] += 1

    @property
    def notice(self) -> str | None:
        if not self._left_out:
            return None
        return (
            f"GitHub takes {MOST_RESULTS:,} results, so this SARIF has the most severe. "
            f"Left out: {tally(self._left_out)}. --format json has them all."
        )

    def pieces(self) -> Iterator[str]:
        rules = [{"id": r, "shortDescription": _message(s)} for r, s in self._rules.items()]
        run: JsonObject = {
            "tool": {"driver": {"name": "stationcheck", "version": __version__, "rules": rules}},
            "columnKind": "unicodeCodePoints",
        }
        if self.notice:
            notices = [{"level": "warning", "message": _message(self.notice)}]
            run["invocations"] = [
                {"executionSuccessful": True, "toolExecutionNotifications": notices}
            ]
        log = {
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [run | {"results": []}],
        }
        opening, _, closing = json.dumps(log).rpartition("[]")
        yield f"{opening}["
        results = sorted(result for kept in self._kept.values() for result in kept)
        for index, (_, result) in enumerate(results):
            yield f",\n{result}" if index else f"\n{result}"
        yield f"\n]{closing}\n"


def _message(text: str) -> JsonObject:
    return {"text": text.translate(_ESCAPES)}


def _result(finding: Finding) -> str:
    file = Path(finding.file)
    uri = file.as_uri() if file.is_absolute() else quote(os.fsencode(file.as_posix()))
    region = {"startLine": finding.line, "startColumn": finding.column}
    location: JsonObject = {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}
    }
    if finding.path:
        location["logicalLocations"] = [{"fullyQualifiedName": pointer(finding.path)}]
    message = _message(finding.short_message)
    result = {"ruleId": finding.rule, "level": finding.severity, "message": message}
    return json.dumps(result | {"locations": [location]})
