"""Checks files against a schema. Valid JSON takes the short way: parse, ask, next."""

import os
import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any, BinaryIO

from stationcheck.diagnostics.finding import Finding, Severity
from stationcheck.errors import FileError, UsageError
from stationcheck.jsondata import JsonPath, parse_json
from stationcheck.spec import json_source
from stationcheck.spec.documents import FORMATS, Positions
from stationcheck.spec.folders import data_files
from stationcheck.spec.json_memory import SURELY_SMALL, NoRoom, require_room
from stationcheck.textfile import Lines, as_text, read_at_most
from stationcheck.validate.choosing import Chosen
from stationcheck.validate.sifting import sift

SYNTAXES = {
    ".json": "json",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".jsonl": "ndjson",
    ".ndjson": "ndjson",
}
STDIN = "-"
RULES = {
    "syntax": "The file is strict UTF-8 JSON, NDJSON or YAML 1.2.",
    "tag": "A YAML tag is an application's own, so its meaning is not judged.",
    "unreadable": "The file can be read.",
    "schema": "The document is valid under the schema.",
    "canonical": "The document is in Arkret's canonical form.",
}

_STDIN_NAME = "<stdin>"
_MOST_MIB = {"json": 256, "ndjson": 32, "yaml": FORMATS[".yaml"]}
_MOST_FINDINGS = 100  # of one document
_BUFFER_BYTES = 2**20


@dataclass
class Checker:
    schema: Chosen
    canonical: bool
    syntax: str | None
    """Without one, a file's name tells."""
    documents: int = 0
    files: int = 0
    unreadable: int = 0
    _is_valid: Callable[[Any], bool] = field(init=False)

    def __post_init__(self) -> None:
        self._is_valid = self.schema.validator.is_valid
        if self.canonical:
            from stationcheck.validate.canonical_form import is_canonical

            self._is_canonical = is_canonical

    def check_all(self, names: Iterable[str]) -> Iterator[Finding]:
        for name in names:
            try:
                if name != STDIN and os.path.isdir(name):  # noqa: PTH112 - a Path costs more
                    files = [str(file) for file in data_files(Path(name), SYNTAXES)]
                    if not files:
                        raise UsageError(f"no file in it ends in {', '.join(SYNTAXES)}")
                    yield from self.check_all(files)
                else:
                    yield from self._check_file(name)
            except (OSError, UsageError, MemoryError) as error:
                yield self._not_checked(_STDIN_NAME if name == STDIN else name, 1, error)

    def _not_checked(self, name: str, line: int, error: Exception) -> Finding:
        self.unreadable += 1
        cause = error.cause if isinstance(error, NoRoom) else str(error)
        if isinstance(error, OSError | MemoryError):
            cause = getattr(error, "strerror", "there is not enough memory")
        return Finding("unreadable", Severity.ERROR, name, line, 1, (), f"not checked: {cause}")

    def _check_file(self, name: str) -> Iterator[Finding]:
        syntax = self.syntax or SYNTAXES.get(name[name.rfind(".") :].lower(), "json")
        source, shown = (sys.stdin.fileno(), _STDIN_NAME) if name == STDIN else (name, name)
        buffering = _BUFFER_BYTES if syntax == "ndjson" else -1
        with open(source, "rb", buffering, closefd=name != STDIN) as file:
            self.files += 1
            if syntax == "ndjson":
                yield from self._check_lines(file, shown)
                return
            data = read_at_most(file, _MOST_MIB[syntax] * 2**20 + 1)
        if len(data) > _MOST_MIB[syntax] * 2**20:
            self.documents += 1
            yield _too_large(shown, 1, "the file", syntax)
        elif syntax == "yaml":
            yield from self._check_yaml(data, shown)
        else:
            yield from self._check_json(data, shown)

    def _check_lines(self, file: BinaryIO, name: str) -> Iterator[Finding]:
        numbers = count(1)
        is_at_start = file.seekable() and not file.tell()
        for end, passed in sift(file.fileno(), self._passes) if is_at_start else ():
            if passed:
                self.documents += passed
                numbers = count(next(numbers) + passed)
                file.seek(end)
            else:
                yield from self._check_lines_until(end, file, name, numbers)
        yield from self._check_lines_until(None, file, name, numbers)

    def _check_lines_until(
        self, end: int | None, file: BinaryIO, name: str, numbers: Iterator[int]
    ) -> Iterator[Finding]:
        limit = _MOST_MIB["ndjson"] * 2**20
        read_line, passes = partial(file.readline, limit + 1), self._passes
        while (end is None or file.tell() < end) and (line := read_line()):
            number = next(numbers)
            if passes(line):
                self.documents += 1
            elif len(line) > limit:
                self.documents += 1
                yield _too_large(name, number, "the line", "ndjson")
                while line and not line.endswith(b"\n"):
                    line = read_line()
            elif line.removeprefix(BOM_UTF8).strip(b" \t\r\n"):
                yield from self._check_line(_without_line_end(line), name, number)

    def _check_line(self, line: bytes, name: str, number: int) -> Iterator[Finding]:
        try:
            yield from (replace(each, line=number) for each in self._check_json(line, name))
        except (NoRoom, MemoryError) as error:
            yield self._not_checked(name, number, error)

    def _check_json(self, data: bytes, name: str) -> Iterator[Finding]:
        if len(data) > SURELY_SMALL:
            require_room(data, Path(name))
        self.documents += 1
        try:
            value = parse_json(data.removeprefix(BOM_UTF8), exact=True)
        except ValueError as error:
            yield _syntax_finding(_fault_in(data, name, error), data, name, self._advice_on(name))
            return
        if self._is_valid(value) and (not self.canonical or self._is_canonical(value, data)):
            return
        text = as_text(data, Path(name))
        located = _Located(name, Lines(text), json_source.Positions(text))
        yield from self._explain(value, located)
        if self.canonical:
            yield from _layout_findings(value, data, text, located)

    def _passes(self, data: bytes) -> bool:
        """False only means that `_check_json` must look."""
        if len(data) > SURELY_SMALL:
            return False
        try:
            value = parse_json(data, exact=True)
            return self._is_valid(value) and (not self.canonical or self._is_canonical(value, data))
        except ValueError:
            return False

    def _advice_on(self, name: str) -> str:
        is_guess = not self.syntax and name[name.rfind(".") :].lower() not in SYNTAXES
        return ". For another syntax, give --as ndjson or --as yaml" if is_guess else ""

    def _check_yaml(self, data: bytes, name: str) -> Iterator[Finding]:
        from stationcheck.spec import yaml_source

        tags, before = yaml_source.Tags(), self.documents
        try:
            text = as_text(data, Path(name))
            if not text.strip():  # more likely a failed export than a null
                raise FileError(name, 1, 1, "the file is empty")
            lines = Lines(text)
            for value, positions in yaml_source.parse_all(text, Path(name), exact=True, tags=tags):
                self.documents += 1
                yield from self._explain(value, _Located(name, lines, positions))
        except FileError as error:
            self.documents += 1
            yield _syntax_finding(error, data, name)
            return
        if self.documents == before:  # as every loader has it
            self.documents += 1
            yield from self._explain(None, _Located(name, lines, yaml_source.Positions(0)))
        for tag, (line, column) in islice(tags.items(), _MOST_FINDINGS):
            message = f"the tag {tag} is passed over, and what it marks is judged as it stands"
            yield Finding("tag", Severity.NOTE, name, line, column, (), message, lines.line(line))

    def _explain(self, value: Any, located: "_Located") -> Iterator[Finding]:
        violations = () if self._is_valid(value) else self.schema.violations(value)
        first = islice(violations, _MOST_FINDINGS + 1)
        found = [located.finding("schema", each.path, each.message) for each in first]
        yield from sorted(found[:_MOST_FINDINGS], key=lambda each: (each.line, each.column))
        for more in found[_MOST_FINDINGS:]:
            remark = f"only the first {_MOST_FINDINGS} findings of a document are shown"
            yield replace(more, severity=Severity.NOTE, message=remark, path=(), source="")
        if self.canonical:
            from stationcheck.validate.canonical_form import canonical_bytes, flaw_of_value

            if canonical_bytes(value) is None and (flaw := flaw_of_value(value)):
                yield located.finding("canonical", *flaw)


@dataclass
class _Located:
    name: str
    lines: Lines
    positions: Positions

    def finding(self, rule: str, path: JsonPath, message: str) -> Finding:
        return self.finding_at(rule, *self.positions.of(path), path, message)

    def finding_at(
        self, rule: str, line: int, column: int, path: JsonPath, message: str
    ) -> Finding:
        source = self.lines.line(line)
        return Finding(rule, Severity.ERROR, self.name, line, column, path, message, source)


def _fault_in(data: bytes, name: str, error: ValueError) -> FileError:
    try:
        return json_source.syntax_error(error, as_text(data, Path(name)), Path(name))
    except FileError as not_text:
        return not_text


def _layout_findings(value: Any, data: bytes, text: str, located: _Located) -> Iterator[Finding]:
    from stationcheck.validate.canonical_form import canonical_bytes, first_difference

    canonical = canonical_bytes(value)
    if data.startswith(BOM_UTF8):
        yield located.finding_at("canonical", 1, 1, (), "canonical JSON has no byte order mark")
    elif canonical is not None and canonical != _without_line_end(data):
        offset, cause = first_difference(text, canonical.decode())
        # Canonical JSON has no line break, so the two part on the first line.
        yield located.finding_at("canonical", 1, offset + 1, (), cause)


def _without_line_end(data: bytes) -> bytes:
    return data.rstrip(b"\r\n")


def _syntax_finding(error: FileError, data: bytes, name: str, advice: str = "") -> Finding:
    lines = Lines(data.decode("utf-8-sig", errors="replace"))
    finding = Finding.of_error("syntax", error, lines)
    return replace(finding, file=name, message=finding.message + advice)


def _too_large(name: str, line: int, what: str, syntax: str) -> Finding:
    cause = f"{what} is larger than the limit of {_MOST_MIB[syntax]} MiB"
    return Finding("syntax", Severity.ERROR, name, line, 1, (), cause)
