"""Reads a known-failures file, and finds the cases that each entry is about."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stationcheck.engine.authoring.suite import Suite
from stationcheck.engine.settings import DEFAULT_SUITE
from stationcheck.engine.verdicts.known_failures import (
    ANY_BREACH,
    EVERY_CASE,
    EXPLORED,
    KnownFailures,
    Listing,
)
from stationcheck.engine.verdicts.records import Verdict
from stationcheck.engine.verdicts.scope import matches_case
from stationcheck.errors import UsageError, did_you_mean
from stationcheck.jsondata import JsonObject, JsonPath, elements, members
from stationcheck.spec.documents import FORMATS, Document, read_document

FORMAT = 1

_SCHEMA = "known-failures"
_MEMBERS = (
    "clause",
    "vector",
    "cases",
    "verdict",
    "reason",
    "intermittent",
    "in_passing",
    "lacks",
    "breach",
)


def read_known_failures(file: Path, suite: Suite) -> KnownFailures:
    document = read_entries(file, suite)
    listings = [
        listing
        for index, entry in enumerate(entries_of(document))
        for listing in listings_of(entry, document.positions.of(("entries", index))[0], suite)
    ]
    return KnownFailures(str(file), listings)


def check_name(file: Path) -> None:
    if file.suffix.lower() not in FORMATS:
        raise UsageError(f"{file}: a known-failures file's name ends in {', '.join(FORMATS)}.")


def read_entries(file: Path, suite: Suite) -> Document:
    check_name(file)
    document = read_document(file.name, file, bundled=False)
    version = members(document.value).get("format", FORMAT)
    if isinstance(version, int) and version > FORMAT:
        raise document.error(("format",), f"format {version} takes a newer stationcheck")
    for index, entry in enumerate(entries_of(document)):
        _check_entry(document, ("entries", index), members(entry))
    schema = suite.spec.own_schema(_SCHEMA)
    schema.fold_case(document.value)
    schema.require(document, document.value)
    owner = document.value.get("suite", DEFAULT_SUITE).lower()
    if owner != suite.name:
        cause = f"it is the {owner} suite's. Give {suite.name} a file of its own, that says"
        raise document.error(("suite",), f'{cause} "suite: {suite.name}"')
    return document


def entries_of(document: Document) -> list[Any]:
    return elements(members(document.value).get("entries"))


def _check_entry(document: Document, at: JsonPath, entry: JsonObject) -> None:
    """The mistakes that deserve better words than the schema has."""
    for name in entry:
        if name not in _MEMBERS:
            hint = did_you_mean(name.lower(), _MEMBERS) or f" It has {', '.join(_MEMBERS)}."
            raise document.error((*at, name), f'an entry has no "{name}".{hint}')
    verdict = str(entry.get("verdict", Verdict.FAIL)).lower()
    if verdict == Verdict.ERROR:
        raise document.error((*at, "verdict"), "nothing excuses an error: fix its cause")
    subjects = entry.keys() & {"clause", "vector"}
    if len(subjects) > 1:
        raise document.error((*at, "vector"), "an entry has a clause or a vector, not both")
    if entry and not subjects and (verdict != Verdict.UNTESTED or "cases" not in entry):
        cause = "an entry needs a clause or a vector. Only one for untested may give just cases"
        raise document.error(at, cause)
    if entry and not str(entry.get("reason") or "").strip():
        raise document.error((*at, "reason"), "an entry needs a reason")


def patterns_of(entry: JsonObject) -> list[str]:
    cases = entry.get("cases", EVERY_CASE)
    return [cases] if isinstance(cases, str) else list(cases)


def listings_of(entry: JsonObject, line: int, suite: Suite) -> Iterator[Listing]:
    verdict = Verdict(entry.get("verdict", Verdict.FAIL))
    subject = str(entry.get("clause", entry.get("vector", ""))).strip()
    vector = next((v for v in suite.official.vectors if v.id.lower() == subject.lower()), None)
    clause = vector.id if vector else subject.upper() or None
    has_no_fixtures = not suite.spec.is_checkout
    in_passing = entry.get("in_passing", False)
    for pattern in patterns_of(entry):
        named = [case for case in suite.cases if matches_case(case.id, pattern)]
        judging = [case for case in named if clause in (None, *case.judged, *case.may_fail)]
        # A monitor can fail a clause in any case.
        watching = verdict is not Verdict.UNTESTED and clause in suite.clauses
        witnesses = named if watching and (in_passing or not judging) else judging
        yield Listing(
            line,
            verdict,
            clause,
            pattern,
            entry["reason"].strip(),
            tuple(case.id for case in witnesses),
            entry.get("intermittent", False),
            in_passing,
            entry["lacks"].strip().lower() if "lacks" in entry else None,
            _breach(entry["breach"]) if "breach" in entry else None,
            explored=clause in (None, *suite.clauses) and _is_explored(pattern, suite),
            needs_fixture=has_no_fixtures and bool(vector or "vector" in entry),
        )


def _is_explored(pattern: str, suite: Suite) -> bool:
    """By our word for all that explore finds, or by an id as its reports have them."""
    if not suite.strategies:
        return False
    family = pattern.strip().lower().partition("[")[0]
    return family in (EXPLORED, *suite.strategies) or bool(re.fullmatch(r"found_[\d_*?]+", family))


def _breach(text: str) -> str:
    return ANY_BREACH if text.strip().lower() == ANY_BREACH else text
