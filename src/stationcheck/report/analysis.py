"""What every format says of a run, before any of them says it in its own way."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from stationcheck.engine.tasks.waiting import TIMED_OUT
from stationcheck.engine.verdicts.findings import MOST_OF_A_CLAUSE
from stationcheck.engine.verdicts.judge import ClauseVerdict, Outcome, Results, case_ids
from stationcheck.engine.verdicts.known_failures import EVERY_CASE
from stationcheck.engine.verdicts.records import Result, Verdict
from stationcheck.engine.verdicts.run_record import Exploration, Judged, Run, Watching
from stationcheck.report import official
from stationcheck.report.wording import KNOWN_FAIL, count, some

PARTIAL_PASS = "pass in part"
STANDINGS = ("pass", "fail", KNOWN_FAIL, "error", "warn", "not applicable", "untested")

AT_FAULT = {"station": "the Station", "client": "a client"}

_MOST_NAMED = 5


def standing(judged: ClauseVerdict | Result) -> str:
    """The verdict in words, with listed failures set apart."""
    if judged.verdict is Verdict.FAIL and judged.known:
        return KNOWN_FAIL
    return judged.verdict.replace("_", " ")


def tally(clauses: Iterable[ClauseVerdict]) -> dict[str, int]:
    counts = Counter(map(standing, clauses))
    return {name: counts[name] for name in STANDINGS if counts[name]}


def is_partial_pass(judged: ClauseVerdict) -> bool:
    return judged.verdict is Verdict.PASS and bool(judged.clause.not_judged)


def label(judged: ClauseVerdict) -> str:
    return PARTIAL_PASS if is_partial_pass(judged) else standing(judged)


def partial_passes(run: Run) -> list[ClauseVerdict]:
    return list(filter(is_partial_pass, run.judgement.clauses))


def tally_phrases(clauses: Sequence[ClauseVerdict]) -> dict[str, str]:
    """For each standing, such as "176 pass (31 in part)"."""
    phrases = {name: f"{number} {name}" for name, number in tally(clauses).items()}
    if partial := sum(map(is_partial_pass, clauses)):
        phrases["pass"] += f" ({partial} in part)"
    return phrases


def tally_text(clauses: Sequence[ClauseVerdict]) -> str:
    return ", ".join(tally_phrases(clauses).values())


def sections(run: Run) -> dict[str, list[ClauseVerdict]]:
    by_heading = defaultdict[str, list[ClauseVerdict]](list)
    for judged in run.judgement.clauses:
        by_heading[judged.clause.heading].append(judged)
    return by_heading


def busy_sections(run: Run) -> dict[str, list[ClauseVerdict]]:
    """With all those in which nothing ran as one."""
    every = sections(run)
    rows = {name: own for name, own in every.items() if any(judged.results for judged in own)}
    nothing = "nothing observed" if run.watching else "no case to run"
    if idle := [name for name in every if name not in rows]:
        name = idle[0] if len(idle) == 1 else f"{len(idle)} sections with {nothing}"
        rows[name] = [judged for heading in idle for judged in every[heading]]
    return rows


def new_warnings(run: Run) -> list[ClauseVerdict]:
    return [judged for judged in having(run, "warn") if not judged.known]


def known_breaches(run: Run) -> list[ClauseVerdict]:
    return [*having(run, KNOWN_FAIL), *(each for each in having(run, "warn") if each.known)]


def having(run: Run, wanted: str) -> list[ClauseVerdict]:
    return [judged for judged in run.judgement.clauses if standing(judged) == wanted]


def news_of(judged: ClauseVerdict) -> Results:
    """The results behind the verdict that the known-failures file does not list."""
    return [pair for pair in judged.deciding if not pair[1].known]


def by_finding(run: Run, clauses: list[ClauseVerdict]) -> list[ClauseVerdict]:
    """Each finding of `explore` or `watch` is shown, and not only the first of its clause."""
    if not run.has_findings_for_cases:
        return clauses
    return [replace(judged, results=[pair]) for judged in clauses for pair in news_of(judged)]


@dataclass(frozen=True)
class Cause:
    """One missing hook or dead port stands in the way of many clauses."""

    verdict: Verdict
    reason: str
    without: str | None
    results: Results


def causes(run: Run) -> list[Cause]:
    """Why gating results have no verdict, except where a failure or the stop says why."""
    ran = {record.id for record in run.judgement.cases if record.ran}
    failed = {judged.clause.id for judged in having(run, "fail")}
    grouped = defaultdict[tuple[Verdict, str, str | None], list[tuple[str, Result]]](list)
    for case_id, result in run.judgement.gating:
        is_explained = result.blocked_by in failed or (run.stopped and case_id not in ran)
        if not result.is_breach and not is_explained:
            grouped[result.verdict, str(result.reason), result.without].append((case_id, result))
    found = [Cause(*key, results) for key, results in grouped.items()]
    late = [cause for cause in found if cause.reason.startswith(TIMED_OUT)]
    results = [pair for cause in late for pair in cause.results]
    if len(cases := case_ids(results)) > 1:
        reason = (
            f"{len(cases)} cases got no answer in time. If the target is only slow, raise "
            f"--timeout or lower --jobs. The first {late[0].reason}"
        )
        found = [Cause(Verdict.ERROR, reason, None, results), *(c for c in found if c not in late)]
    return sorted(found, key=lambda cause: (cause.verdict, -len(cause.results)))


def stale_entries(run: Run) -> list[str]:
    cases = defaultdict[tuple[int, str | None, str], list[str]](list)
    for stale in run.judgement.stale:
        cases[stale.listing.line, stale.listing.clause, stale.cause].append(stale.listing.case)
    return [
        f"{run.known and run.known.file}:{line}: {clause or 'this entry'} {cause}"
        + ("" if named == [EVERY_CASE] else f": {some(named, 3)}")
        for (line, clause, cause), named in cases.items()
    ]


def unselected_failures(run: Run) -> list[str]:
    selected = {judged.clause.id for judged in run.judgement.clauses}
    selected.update(vector.id for vector in run.scope.vectors)
    results = (result for record in run.judgement.cases for result in record.results)
    return sorted({r.clause for r in results if r.verdict is Verdict.FAIL and r.gates} - selected)


def changes_of(mutants: Iterable[str], variation: str | None) -> list[str]:
    varied = [f"variation {variation}"] if variation else []
    return [*(f"mutant {name}" for name in mutants), *varied]


def target_text(target: Judged) -> str:
    if not target.embedded:
        return "the client that --client starts" if target.is_client else str(target.url)
    changes = changes_of(target.mutants, target.variation)
    changed = f", with {', '.join(changes)}" if changes else ""
    return (
        f"the embedded reference {'client' if target.is_client else 'server'}, not yours{changed}"
    )


def facts(run: Run) -> dict[str, str]:
    """What it takes to know which run this was, and to repeat it."""
    versions = {"stationcheck": run.version, **run.versions}
    targets = dict.fromkeys(map(target_text, run.shard_targets or [run.target]))
    every = {
        "Target": "; ".join(targets),
        "Client" if run.target.is_client else "Service": run.target_name or "",
        "Label": run.label or "",
        "Server": run.server or "",
        "Suite": "" if run.watching else f"{run.suite}, {count(len(run.judgement.cases), 'case')}",
        "Edition": f"{run.edition}, {run.edition_reason}",
        "Selected": some(run.selectors, 20),
        "Excluded": some(run.excluded, 20),
        "Strict": "warnings gate" if run.strict else "",
        "Without": ", ".join(run.without),
        "Shard": str(run.shard or (run.shard_targets and f"{len(run.shard_targets)} merged") or ""),
        "Known failures": run.known.file if run.known else "",
        **(figures(run.exploration) if run.exploration else {}),
        **(traffic(run.watching) if run.watching else {"Seed": str(run.seed)}),
        "Started": f"{run.started_at.isoformat(' ', 'seconds')}, for {run.seconds:.1f} s",
        "Versions": ", ".join(f"{name} {number}" for name, number in versions.items()),
        "Specification": run.digest,
    }
    return {name: value for name, value in every.items() if value}


def figures(exploration: Exploration) -> dict[str, str]:
    rate = f"{exploration.requests:,}, or {exploration.requests_per_second:,.0f} a second"
    every = {
        "Rounds": ", ".join(f"{number:,} of {name}" for name, number in exploration.rounds.items()),
        "Skipped": "; ".join(f"{name}, as {why}" for name, why in exploration.skipped.items()),
        "Omitted": _omitted(exploration.crowded),
        "Requests": rate if exploration.requests else "",
        "Latency": ", ".join(f"{name} {ms:g} ms" for name, ms in exploration.latency_ms.items()),
    }
    return {name: value for name, value in every.items() if value}


def traffic(watching: Watching) -> dict[str, str]:
    ends = " and ".join(
        "the Station" if end == "station" else "its clients" for end in watching.ends
    )
    every = {
        "Judged": f"{ends}, in {count(watching.judged, 'exchange')}",
        "Skipped": "; ".join(f"{number:,} {why}" for why, number in watching.missed.items()),
        "Omitted": _omitted(watching.crowded),
    }
    return {name: value for name, value in every.items() if value}


def _omitted(crowded: Iterable[str]) -> str:
    return "; ".join(f"findings of {clause} after {MOST_OF_A_CLAUSE}" for clause in crowded)


def whole_run_trouble(run: Run) -> str | None:
    """What keeps a run from passing that no one case or stale entry shows."""
    if run.stopped:
        return (
            "Interrupted: the report is partial." if run.interrupted else f"Stopped: {run.stopped}"
        )
    judgement = run.judgement
    if trouble := official.trouble(run):
        return trouble
    if judgement.outcome is Outcome.INCOMPLETE and not judgement.anything_passed:
        return "No clause passed, so the run cannot pass."
    return None


def remarks(run: Run) -> Iterator[str]:
    if run.watching:
        yield from _on_watching(run, run.watching)
    elif not run.stopped:
        yield from _on_untested(run)
    yield from _on_skipped(run)
    if run.known and (listed := sum(judged.known for judged in run.judgement.clauses)):
        yield f"{run.known.file} accounts for {count(listed, 'clause')}."
    if run.known and any(listing.is_loose for listing in run.known.listings):
        yield "Some known failures excuse any breach. `stationcheck report accept` tightens them."
    if run.judgement.stale:
        yield "The known-failures file is stale. `stationcheck report accept` updates it."
    warned = (r.clause for j in run.judgement.clauses for _, r in j.gating if r.strict)
    if named := some(warned, _MOST_NAMED):
        yield f"Under --strict, these warnings fail the run: {named}."
    yield from official.remarks(run)
    yield from _on_checkout(run)
    yield from run.waivers
    yield from run.side_effects
    if trouble := whole_run_trouble(run):
        yield trouble


def _on_watching(run: Run, watching: Watching) -> Iterator[str]:
    if unobserved := len(having(run, "untested")):
        yield (
            f"This covers only the traffic that was seen. {count(unobserved, 'clause')} could "
            "not be observed in it, which does not gate. `stationcheck run` tests them."
        )
    if watching.is_masked and any(r.is_breach for c in run.judgement.cases for r in c.results):
        yield "Content is masked in the findings. --show-content keeps it."
    yield from watching.remarks


def _on_checkout(run: Run) -> Iterator[str]:
    if run.fallbacks:
        yield f"Ours stood in for what --spec lacks: {some(run.fallbacks, _MOST_NAMED)}."
    if run.unchecked:
        files = some((each.partition("#")[0] for each in run.unchecked), _MOST_NAMED)
        yield (
            f"Not checked: {count(len(run.unchecked), 'definition')} that the schemas of --spec "
            f"refer to and lack, in {files}. The rest of those schemas was, and ours beside them."
        )


def _on_skipped(run: Run) -> Iterator[str]:
    cases, reasons = defaultdict[str | None, list[str]](list), dict[str | None, str | None]()
    for record in run.judgement.cases:
        lacking = {result.without: result.reason for result in record.results if result.optional}
        reasons |= lacking
        for feature in lacking:
            cases[feature].append(record.id)
    for feature, skipped in cases.items():
        cause = str(reasons[feature]).partition("; ")[0]  # the rest is how to leave it out
        yield (
            f"Not tried for want of {feature}: {some(skipped, _MOST_NAMED)} ({cause}). "
            "Such a case gates only when selected by name, or under --strict."
        )


def _on_untested(run: Run) -> Iterator[str]:
    blocked, elsewhere, left_out, caseless = 0, 0, [], 0
    for judged in having(run, "untested"):
        selected = run.scope.clauses[judged.clause.id]
        if judged.results:
            blocked += not judged.known
        elif selected.elsewhere or selected.excluded:
            elsewhere += 1
        elif selected.left_out:
            left_out.append(judged.clause.id)
        else:
            caseless += 1
    if blocked:
        yield f"{count(blocked, 'untested clause')} had a case that could not run to its end."
    if elsewhere:
        yield f"{count(elsewhere, 'untested clause')} had cases only outside this run."
    if left_out:
        named = f": {', '.join(left_out)}" if len(left_out) <= _MOST_NAMED else ""
        yield f"--without left out every case of {count(len(left_out), 'clause')}{named}."
    if caseless:
        hint = "see `stationcheck explain CLAUSE`"
        yield f"{count(caseless, 'untested clause')} had no case to run: {hint}."
