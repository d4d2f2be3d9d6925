"""From what a watcher has kept to the record of a run."""

from dataclasses import replace
from datetime import UTC, datetime

from stationcheck.engine.commands.run import run_of
from stationcheck.engine.verdicts.judge import judge
from stationcheck.engine.verdicts.records import CaseRecord, Result, Verdict
from stationcheck.engine.verdicts.run_record import Judged, Run, Watching
from stationcheck.engine.verdicts.schema_counts import summed
from stationcheck.engine.verdicts.scope import Scope, SelectedClause
from stationcheck.report.wording import count
from stationcheck.spec.clauses import WIRE_SUBJECT, Clause
from stationcheck.watch.judges import ENDS, STATION, end_of
from stationcheck.watch.situations import SITUATIONS
from stationcheck.watch.watcher import Watcher


def conclude(watcher: Watcher, source: str, started: datetime, stopped: str | None = None) -> Run:
    """`source` is the Station's URL, or the names of the recordings."""
    first, options = watcher.judges.first, watcher.options
    suite = first.suite
    binding = (c for c in suite.clauses.values() if c.subject in (*ENDS, WIRE_SUBJECT))
    clauses = [clause for clause in binding if end_of(clause.id, suite) in options.ends]
    scope = Scope(
        {clause.id: SelectedClause(_as_watched(clause, watcher.broken)) for clause in clauses},
        frozenset(clause.id for clause in clauses if clause.subject == WIRE_SUBJECT),
        (),
    )
    records = list(watcher.findings.as_cases({}))
    for end in options.ends:
        own = (_passed(watcher, c.id) for c in clauses if c.subject == end)
        if results := tuple(filter(None, own)):
            records.append(CaseRecord(end, end, results, "What the traffic has shown to hold."))
    stopped = watcher.stopped or stopped or _lack(watcher, records)
    mask = watcher.masker.phrase
    violations = (replace(v, message=mask(v.message)) for v in first.recorder.violations)
    watching = Watching(
        tuple(options.ends),
        watcher.judged,
        {why.value: number for why, number in watcher.misses.items() if number},
        tuple(sorted(watcher.findings.crowded)),
        is_masked=not options.shows_content,
        remarks=(*filter(None, [watcher.proofs.advice, _on_sessions(watcher)]), *watcher.remarks),
    )
    judgement = judge(scope, records, options.known, stopped=bool(stopped))
    seconds = round((datetime.now(UTC) - started).total_seconds(), 3)
    return replace(
        run_of(suite, watcher.judges.edition, scope, judgement, started, seconds),
        target=Judged(embedded=False, url=source),
        known=options.known,
        stopped=stopped,
        strict=options.strict,
        label=options.label,
        violations=summed(violations),
        watching=watching,
    )


def _lack(watcher: Watcher, records: list[CaseRecord]) -> str | None:
    """Well-made requests that a Station has all refused must not end green."""
    if not watcher.judged:
        return "no exchange with an Arkret Station was seen"
    if STATION in watcher.options.ends and all(record.vector != STATION for record in records):
        return "nothing in the traffic shows whether the Station keeps any clause"
    return None


def _on_sessions(watcher: Watcher) -> str | None:
    number = watcher.judges.first.station.unattributed
    said = "went to sessions whose account was not known yet, and could show less."
    return f"{count(number, 'answer')} {said}" if number else None


def _passed(watcher: Watcher, clause: str) -> Result | None:
    times, situation = watcher.judges.times_held(clause), SITUATIONS.get(clause)
    if not (times and situation and watcher.broken.isdisjoint([clause, *situation.rivals])):
        return None
    reason = f"held {'once' if times == 1 else f'{times:,} times'}, for {situation.seen}"
    return Result(clause, Verdict.PASS, reason, observed=times)


def _as_watched(clause: Clause, broken: set[str]) -> Clause:
    if not (situation := SITUATIONS.get(clause.id)):
        return replace(clause, no_case="not observed: traffic alone cannot show that it holds")
    why = f"not observed: it takes {situation.seen}"
    if rivals := broken.intersection(situation.rivals):
        why = f"the breach of {min(rivals)} may be one of this clause too"
    return replace(clause, no_case=why, not_judged=situation.beyond or clause.not_judged)
