"""Writes or updates a known-failures file from a report. Reasons and comments stay."""

import json
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from stationcheck.engine.authoring.suite import Suite
from stationcheck.engine.commands.known_failures_file import (
    FORMAT,
    check_name,
    entries_of,
    listings_of,
    patterns_of,
    read_entries,
)
from stationcheck.engine.verdicts.breaches import breach_of
from stationcheck.engine.verdicts.judge import Judgement, judge
from stationcheck.engine.verdicts.known_failures import ANY_BREACH, EXPLORED, KnownFailures, Listing
from stationcheck.engine.verdicts.records import Verdict
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.errors import UsageError, printable
from stationcheck.jsondata import JsonObject, elements, members, present, show_json
from stationcheck.report import files
from stationcheck.report.entry_editing import edited
from stationcheck.report.revising import Revision
from stationcheck.report.terminal import Terminal
from stationcheck.report.wording import count, some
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
    tightened: list[Listing]
    changed: list[Listing]
    written: bool
    errors: int
    """Cases in error, which nothing excuses."""
    lacking: list[str]
    """The features that `explore` missed, which takes --without and no entry."""


def accept(run: Run, suite: Suite, file: Path, reason: str | None) -> Update:
    if run.stopped:
        raise UsageError(f"That run stopped early, so it cannot say what fails: {run.stopped}")
    check_name(file)
    document = read_entries(file, suite) if file.exists() else None
    entries = entries_of(document) if document else []
    exploring = run.has_findings_for_cases

    def judged_by(listings: list[Listing]) -> Judgement:
        return judge(run.scope, run.judgement.cases, KnownFailures(str(file), listings, exploring))

    # Numbered by entry here, and not by line.
    listings = [each for i, entry in enumerate(entries) for each in listings_of(entry, i, suite)]
    # With other vectors than the run's, a case that we cannot find may still exist.
    same_vectors = suite.spec.folders.digest == run.digest
    revision = Revision(listings, judged_by(listings), run.scope, same_vectors=same_vectors)
    judgement = judged_by(revision.listings)
    added = _new_entries(judgement, revision, reason, exploring=exploring)
    if written := bool(added or revision.listings != listings or not document):
        by_entry = defaultdict[int, list[Listing]](list)
        for listing in revision.listings:
            by_entry[listing.line].append(listing)
        kept = [_copies(entry, by_entry[index]) for index, entry in enumerate(entries)]
        _rewrite(file, suite.name, document.text if document else None, kept, added)
    errors = sum(any(r.verdict is Verdict.ERROR for r in c.results) for c in judgement.cases)
    results = (result for case in judgement.cases for result in case.results)
    lacking = sorted({result.without for result in results if exploring and result.without})
    return Update(
        added, revision.removed, revision.tightened, revision.changed, written, errors, lacking
    )


def _new_entries(
    judgement: Judgement, revision: Revision, reason: str | None, *, exploring: bool
) -> list[JsonObject]:
    gating = list(judgement.gating)
    vectors = {judged.vector.id for judged in judgement.vectors}
    # A failure of a clause that was not selected matters too, if it blocks one that was.
    blockers = {(case_id, result.blocked_by) for case_id, result in gating}
    gating += [
        (record.id, result)
        for record in judgement.cases
        for result in record.results
        if result.gates and (record.id, result.clause) in blockers
    ]
    entries: dict[tuple[object, ...], JsonObject] = {}
    for case_id, result in gating:
        if result.verdict is Verdict.ERROR or result.blocked_by:
            continue
        if exploring and result.without:
            continue
        about = present(verdict=None if result.verdict is Verdict.FAIL else result.verdict.value)
        if result.clause in vectors:
            about["vector"] = result.clause
        elif result.is_breach:
            about["clause"] = result.clause
        forebear = revision.forebear_of(case_id, result)
        entry = present(
            **about,
            reason=forebear.reason if forebear else printable(reason or str(result.reason)),
            intermittent=(forebear and forebear.intermittent) or None,
            in_passing=(result.incidental and not exploring) or None,
            lacks=result.without,
            breach=None if result.without else breach_of(result).text,
            cases=[],
        )
        key = (*about.values(), result.incidental, breach_of(result), forebear and forebear.line)
        listed = EXPLORED if exploring else case_id
        if listed not in (cases := entries.setdefault(key, entry)["cases"]):
            cases.append(listed)
    return sorted(entries.values(), key=lambda entry: "clause" not in entry)


def _copies(entry: JsonObject, listings: list[Listing]) -> list[JsonObject]:
    """One for each breach, with the cases that show it."""
    cases = defaultdict[tuple[str | None, str | None], list[str]](list)
    for listing in listings:
        cases[listing.lacks, listing.breach].append(listing.case)
    copies = []
    for (lacks, breach), own in cases.items():
        narrowed = present(lacks=lacks, breach=None if breach == ANY_BREACH else breach)
        left = [pattern for pattern in patterns_of(entry) if pattern in own]
        fewer = {} if left == patterns_of(entry) else {"cases": left}
        copies.append(entry | narrowed | fewer)
    return copies


def _rewrite(
    file: Path, suite: str, text: str | None, kept: list[list[JsonObject]], added: list[JsonObject]
) -> None:
    entries = [*chain.from_iterable(kept), *added]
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
        what = entry.get("clause", entry.get("vector", "untested"))
        terminal.prose(("added  ", "yellow"), f" {what} in {some(entry['cases'], 2)}")
    for deed, listings in (
        (("changed", "yellow"), update.changed),
        (("tightened", "green"), update.tightened),
        (("removed", "green"), update.removed),
    ):
        cases = defaultdict[str, list[str]](list)
        for listing in listings:
            cases[listing.clause or "untested"].append(listing.case)
        for what, named in cases.items():
            terminal.prose(deed, f" {what} in {some(named, 2)}")
    if update.changed:
        terminal.prose("A changed entry now excuses another breach. See if its reason still fits.")
    terminal.line(f"Wrote {file}" if update.written else f"{file} is up to date.")
    if update.errors:
        terminal.prose(f"{count(update.errors, 'case')} ended in error, which nothing excuses.")
    if update.lacking:
        terminal.prose(f"No entry helps explore here: give --without {','.join(update.lacking)}.")
    if not is_in_use:
        terminal.prose(f"A run uses it with --known-failures {file}, or that setting.")
