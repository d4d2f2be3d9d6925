"""The chapters as one page, on which each sentence opens its clauses and what tests them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from markupsafe import Markup

from stationcheck.engine.authoring.suite import Suite
from stationcheck.engine.verdicts.judge import ClauseVerdict
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.report import analysis, extent
from stationcheck.report.catalogue import families_of, why_no_case
from stationcheck.report.html_page import asset, hash_of, page_template
from stationcheck.report.wording import KNOWN_FAIL
from stationcheck.spec.chapters import Chapter
from stationcheck.spec.clauses import Clause
from stationcheck.spec.sentences import Sentence

NO_CLAUSE, NOT_RUN = "no clause", "not run"

# Each with the style of the verdict that it is like, and a sign. The worst comes first.
_LOOKS = {
    "fail": ("fail", "✕"),
    KNOWN_FAIL: ("known-fail", "≈"),
    "error": ("error", "!"),
    "warn": ("warn", "△"),
    NO_CLAUSE: ("error", "∅"),
    "untested": ("untested", "?"),
    "no case": ("untested", "?"),
    NOT_RUN: ("untested", "○"),
    analysis.PARTIAL_PASS: ("partial", "◐"),
    "tested in part": ("partial", "◐"),
    "pass": ("pass", "✓"),
    "tested": ("pass", "✓"),
    "not applicable": ("untested", "-"),
}


@dataclass(frozen=True)
class Traced:
    clause: Clause
    standing: str
    why: str | None = None
    cases: Sequence[str] = ()
    mutants: Mapping[str, str] = field(default_factory=dict)
    vectors: Sequence[str] = ()


def trace_page(chapters: Sequence[Chapter], suites: Sequence[Suite], runs: Sequence[Run]) -> str:
    verdicts = {each.clause.id: each for run in runs for each in run.judgement.clauses}
    traced = {each.clause.id: each for each in _traced(suites, verdicts if runs else None)}

    def clauses_of(chapter: Chapter, sentence: Sentence) -> list[Traced]:
        return [traced[name] for name in chapter.clauses_of(sentence) if name in traced]

    def standing_of(chapter: Chapter, sentence: Sentence) -> str | None:
        own = {each.standing for each in clauses_of(chapter, sentence)}
        unmatched = NO_CLAUSE if sentence.is_binding else None
        return next((standing for standing in _LOOKS if standing in own), unmatched)

    counts = Counter(standing_of(c, each) for c in chapters for each in c.sentences)
    found = {name for c in chapters for each in c.sentences for name in c.clauses_of(each)}
    prefixes = tuple(f"{chapter.id}-" for chapter in chapters)
    style = asset("report.css") + asset("trace.css")
    return page_template("trace.html.jinja").render(
        chapters=chapters,
        titles={c.id[:2]: c.source.partition(" §")[0] for c in suites[0].clauses.values()},
        edition=suites[0].spec.edition.id,
        runs=[f"{run.suite}: {extent.outcome_of(run)}" for run in runs],
        tally={standing: counts[standing] for standing in _LOOKS if counts[standing]},
        lost=[name for name in traced if name.startswith(prefixes) and name not in found],
        clauses_of=clauses_of,
        standing_of=standing_of,
        looks=_LOOKS,
        policy=f"default-src 'none'; img-src data:; style-src {hash_of(style)}",
        style=Markup(style),
    )


def _traced(
    suites: Sequence[Suite], verdicts: Mapping[str, ClauseVerdict] | None
) -> Iterator[Traced]:
    by_subject = {suite.subject: suite for suite in suites}
    for clause in suites[0].clauses.values():
        suite = by_subject.get(clause.subject, suites[0])
        cases = suite.cases_of(clause.id)
        standing = "tested in part" if clause.not_judged else "tested"
        why = None if cases else why_no_case(suite, clause)
        if not cases:
            standing = "no case" if verdicts is None else "untested"
        elif verdicts is not None and (judged := verdicts.get(clause.id)):
            standing, why = analysis.label(judged), judged.reason
        elif verdicts is not None:
            standing = NOT_RUN
        yield Traced(
            clause,
            standing,
            why,
            families_of(cases),
            {mutant.name: mutant.summary for mutant in suite.provers_of(clause.id)},
            [v.id for v in suite.official.vectors if any(clause.id in c.clauses for c in v.cases)],
        )
