"""Writes or updates a known-failures file from a report. Reasons and comments stay."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from stationcheck.engine.judge import Judgement, judge
from stationcheck.engine.known_failures import KnownFailures, Listing
from stationcheck.engine.known_failures_file import (
    FORMAT,
    check_name,
    entries_of,
    listings_of,
    patterns_of,
    read_entries,
)
from stationcheck.engine.records import Result, Verdict
from stationcheck.engine.run_record import Run
from stationcheck.engine.suite import Suite
from stationcheck.errors import UsageError, printable
from stationcheck.jsondata import JsonObject, elements, members, present, show_json
from stationcheck.report import files
from stationcheck.report.analysis import count, some
from stationcheck.report.entry_editing import edited
from stationcheck.report.terminal import Terminal
from stationcheck.spec import yaml_source

_NEW_YAML = f"""\
# What the target is known not to pass yet. Anything else fails the run, and so does an entry
# that no longer holds. `stationcheck report accept` updates this file, and keeps your reasons.
format: {FORMAT}
suite: {{suite}}
entries:
"""


@dataclass(frozen=True)
class Update:
    added: list[JsonObject]
    removed: list[Listing]
    written: bool
    errors: int
    """Cases in error, which nothing excuses."""


def accept(run: Run, suite: Suite, file: Path, reason: str | None) -> Update:
    if run.stopped:
        raise UsageError(f"That run stopped early, so it cannot say what fails: {run.stopped}")
    check_name(file)
    document = read_entries(file, suite) if file.exists() else None
    entries = entries_of(document) if document else []
    # Numbered by entry here, and not by line.
    listings = [each for i, entry in enumerate(entries) for each in listings_of(entry, i, suite)]
    judgement = judge(run.scope, run.judgement.cases, KnownFailures(str(file), listings))
    # With other vectors than the run's, a case that we cannot find may still exist.
    same_vectors = suite.spec.folders.digest == run.digest
    removed = [s.listing for s in judgement.stale if s.listing.witnesses or same_vectors]
    # A mistyped or renamed case must not cost its entry's reason.
    orphaned = {each.clause: each.reason for each in removed if each.clause and not each.witnesses}
    added = [
        entry
        | {"reason": orphaned.get(entry.get("clause", "")) or printable(reason or entry["reason"])}
        for entry in _new_entries(judgement)
    ]
    if written := bool(added or removed or not document):
        kept = [
            _without(entry, {listing.case for listing in removed if listing.line == index})
            for index, entry in enumerate(entries)
        ]
        _rewrite(file, suite.name, document.text if document else None, kept, added)
    errors = sum(any(r.verdict is Verdict.ERROR for r in c.results) for c in judgement.cases)
    return Update(added, removed, written, errors)


def _new_entries(judgement: Judgement) -> list[JsonObject]:
    gating = [pair for judged in judgement.clauses for pair in judged.gating]
    # A failure of a clause that was not selected matters too, if it blocks one that was.
    blockers = {(case_id, result.blocked_by) for case_id, result in gating}
    gating += [
        (record.id, result)
        for record in judgement.cases
        for result in record.results
        if result.gates and (record.id, result.clause) in blockers
    ]
    groups = defaultdict[tuple[object, ...], dict[str, Result]](dict)
    for case_id, result in gating:
        if result.verdict is Verdict.FAIL:
            groups[0, result.clause, result.incidental].setdefault(case_id, result)
        elif result.verdict is Verdict.UNTESTED and not result.blocked_by:
            groups[1, re.sub(r"\d+", "", str(result.reason))].setdefault(case_id, result)
    return [_entry(groups[key]) for key in sorted(groups, key=lambda key: key[0] == 1)]


def _entry(results: dict[str, Result]) -> JsonObject:
    first = next(iter(results.values()))
    failed = first.verdict is Verdict.FAIL
    about = {"clause": first.clause} if failed else {"verdict": first.verdict.value}
    narrowed = present(in_passing=first.incidental or None, lacks=first.without)
    return about | {"reason": str(first.reason)} | narrowed | {"cases": list(results)}


def _without(entry: JsonObject, gone: set[str]) -> JsonObject | None:
    left = [pattern for pattern in patterns_of(entry) if pattern not in gone]
    return None if not left else entry | {"cases": left} if gone else entry


def _rewrite(
    file: Path, suite: str, text: str | None, kept: list[JsonObject | None], added: list[JsonObject]
) -> None:
    entries = [*filter(None, kept), *added]
    if file.suffix.lower() == ".json":
        new = (
            json.dumps(
                {"format": FORMAT, "suite": suite, "entries": entries}, indent=2, ensure_ascii=False
            )
            + "\n"
        )
    else:
        new = edited(text or _NEW_YAML.format(suite=suite), file, kept, added)
        if not _says(new, entries, file):
            raise UsageError(f"{file} is written in a way that we cannot update, as with anchors.")
    target = file.resolve()  # so that a link stays one
    files.write_all(target.parent, {target.name: new})


def _says(text: str, entries: list[JsonObject], file: Path) -> bool:
    try:
        found = elements(members(yaml_source.parse_one(text, file)[0]).get("entries"))
    except UsageError:
        return False
    return (
        show_json(found).lower() == show_json(entries).lower()
    )  # reading folds the verdict's case


def show_update(terminal: Terminal, update: Update, file: Path, *, is_in_use: bool) -> None:
    for entry in update.added:
        what = entry.get("clause", "untested")
        terminal.prose(("added  ", "yellow"), f" {what} in {some(entry['cases'], 2)}")
    gone = defaultdict[str, list[str]](list)
    for listing in update.removed:
        gone[listing.clause or "untested"].append(listing.case)
    for what, cases in gone.items():
        terminal.prose(("removed", "green"), f" {what} in {some(cases, 2)}")
    terminal.line(f"Wrote {file}" if update.written else f"{file} is up to date.")
    if update.errors:
        terminal.prose(f"{count(update.errors, 'case')} ended in error, which nothing excuses.")
    if not is_in_use:
        terminal.prose(f"A run heeds it with --known-failures {file}, or that setting.")
