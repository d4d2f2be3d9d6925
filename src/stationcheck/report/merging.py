"""Puts the reports of all shards together, and judges them as one run."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import timedelta
from itertools import zip_longest
from pathlib import Path

from stationcheck.engine.verdicts.judge import judge
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.engine.verdicts.schema_counts import summed
from stationcheck.errors import UsageError
from stationcheck.jsondata import JsonObject, elements, members
from stationcheck.report import files
from stationcheck.report.authorship import Kind, is_ours
from stationcheck.report.har import har_with
from stationcheck.report.stored import MOST_MIB
from stationcheck.spec import json_source
from stationcheck.textfile import as_text, read_bytes

_MUST_AGREE: dict[str, Callable[[Run], object]] = {
    "the number of shards": lambda run: run.shard and run.shard.count,
    "the suite": lambda run: run.suite,
    "the edition": lambda run: run.edition,
    "the version of stationcheck": lambda run: (run.version, run.format_minor),
    "the registries, schemas or vectors": lambda run: run.digest,
    "the selectors": lambda run: (sorted(run.selectors), run.selected_cases),
    "--exclude": lambda run: sorted(run.excluded),
    "--without": lambda run: run.without,
    "--strict": lambda run: run.strict,
    "--seed": lambda run: run.seed,
    "the kind of target": lambda run: replace(run.target, url=None, log=None),
    "the known failures": lambda run: run.known and run.known.listings,
}


def merge(shards: list[tuple[Path, Run]]) -> Run:
    runs = _in_order(shards)
    first = runs[0]
    # The reverse of dealing them out in turns.
    dealt = zip_longest(*(run.judgement.cases for run in runs))
    records = [record for turn in dealt for record in turn if record]
    if len({record.id for record in records}) != first.selected_cases or (
        len(records) != first.selected_cases
    ):
        raise UsageError(f"The shards do not hold each of the {first.selected_cases} cases once.")
    selected = {
        clause_id: replace(each, elsewhere=0)
        for run in runs
        for clause_id, each in run.scope.clauses.items()
    }
    scope = replace(first.scope, clauses=selected)
    stopped = "; ".join(f"shard {run.shard}: {run.stopped}" for run in runs if run.stopped)
    started = min(run.started_at for run in runs)
    ended = max(run.started_at + timedelta(seconds=run.seconds) for run in runs)
    return replace(
        first,
        target=replace(first.target, log=None),
        describe=next((run.describe for run in runs if run.describe), None),
        target_name=next((run.target_name for run in runs if run.target_name), None),
        scope=scope,
        judgement=judge(scope, records, first.known, stopped=bool(stopped)),
        started_at=started,
        seconds=round((ended - started).total_seconds(), 3),
        interrupted=any(run.interrupted for run in runs),
        stopped=stopped or None,
        side_effects=tuple(dict.fromkeys(each for run in runs for each in run.side_effects)),
        waivers=tuple(dict.fromkeys(each for run in runs for each in run.waivers)),
        violations=summed(each for run in runs for each in run.violations),
        shard=None,
        shard_targets=[run.target for run in runs],
    )


def _in_order(shards: list[tuple[Path, Run]]) -> list[Run]:
    (first_file, first), by_index = shards[0], dict[int, tuple[Path, Run]]()
    for file, run in shards:
        if run.shard is None:
            raise UsageError(f"{file} is no shard's report: that run had no --shard.")
        for what, fact in _MUST_AGREE.items():
            if fact(run) != fact(first):
                raise UsageError(
                    f"{first_file} and {file} are not of one run: they differ in {what}."
                )
        if run.shard.index in by_index:
            raise UsageError(
                f"Shard {run.shard} is repeated: {by_index[run.shard.index][0]}, {file}."
            )
        by_index[run.shard.index] = (file, run)
    assert first.shard
    count = first.shard.count
    if missing := [f"{index}/{count}" for index in range(1, count + 1) if index not in by_index]:
        raise UsageError(f"Shards are missing: {', '.join(missing)}.")
    return [by_index[index][1] for index in range(1, count + 1)]


def transcripts_beside(reports: Iterable[Path]) -> JsonObject | None:
    """Our HAR files beside these reports, as one. Another's may hold credentials."""
    pages, entries = list[JsonObject](), list[JsonObject]()
    for report in reports:
        file = report.with_name(files.HAR)
        if report.name == files.REPORT and is_ours(file, Kind.HAR):
            text = as_text(read_bytes(file, MOST_MIB), file)
            log = members(members(json_source.parse(text, file)).get("log"))
            pages += map(members, elements(log.get("pages")))
            entries += map(members, elements(log.get("entries")))
    return har_with(pages, entries)
