"""A summary in Markdown, for a CI job's page."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from stationcheck.engine.verdicts.judge import ClauseVerdict, case_ids
from stationcheck.engine.verdicts.official import JudgedCase, JudgedVector
from stationcheck.engine.verdicts.records import Result
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.errors import printable
from stationcheck.report import analysis, extent, official
from stationcheck.report.bodies import evidence_lines
from stationcheck.report.groups import Group, groups_of
from stationcheck.report.marking import spot_lines
from stationcheck.report.rerun import rerun_command
from stationcheck.report.wording import FOR_A_PERSON, count, some

_MOST_ITEMS = 20  # of each kind, which keeps the page far below GitHub's 1 MiB
_MARKUP = re.compile(r"[\\`*\[\]~|$]|(?<![^\W_])_|_(?![^\W_])")


def markdown_summary(run: Run) -> str:
    return "\n\n".join(_blocks(run)) + "\n"


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", html.escape(printable(text), quote=False))


def foreign_text(text: str) -> str:
    """For a server's words. In <code>, GitHub makes no mention or issue link of them."""
    # A bare address would still become a link, so its colon, dot or at sign is escaped too.
    inert = re.sub(r":(?=//)|(?<=www)\.|@", lambda found: f"&#{ord(found[0])};", _text(text))
    return f"<code>{inert}</code>"


def _blocks(run: Run) -> Iterator[str]:
    judgement, facts = run.judgement, analysis.facts(run)
    yield f"## stationcheck: {extent.outcome_of(run)}"
    server = f" ({foreign_text(extent.server_of(run))})" if extent.server_of(run) else ""
    target = f"{foreign_text(facts['Target'])}{server}, by the edition {_text(run.edition)}"
    yield f"**{analysis.tally_text(judgement.clauses) or 'No clause'}** against {target}"
    said = (*extent.sentences(run), *analysis.remarks(run))
    if remarks := [f"- {_remark(run, remark)}" for remark in said]:
        yield "\n".join(remarks)
    yield from _part("Failures", [_group(run, group) for group in groups_of(run)])
    beyond = [_official_breach(run, *each) for each in official.failures(run)]
    yield from _part("Official cases that fail beyond any clause", beyond)
    stale = [f"- {foreign_text(each)}" for each in analysis.stale_entries(run)]
    yield from _part("Stale known failures", stale)
    yield from _part("No verdict", [_cause(run, cause) for cause in analysis.causes(run)])
    yield from _part("Warnings", [_breach(run, judged) for judged in analysis.new_warnings(run)])
    violations = [
        f"- {count(each.count, 'time')}, {foreign_text(each.schema_path)}: "
        + foreign_text(each.message)
        for each in run.violations
    ]
    yield from _part("Schema violations", violations)
    known = [
        f"- **{_text(judged.clause.id)}**: {foreign_text(str(judged.deciding[0][1].known))}"
        for judged in analysis.known_breaches(run)
    ]
    yield from _part("Known failures", known)
    sections = analysis.busy_sections(run).items()
    rows = ((_text(name), analysis.tally_text(own)) for name, own in sections)
    yield _table(("Section", "Clauses"), rows)
    yield from _partial_passes(run)
    yield from _for_a_person(run)
    yield from _vectors(run)
    yield "<details><summary>This run</summary>"
    yield _table(("", ""), ((name, foreign_text(value)) for name, value in facts.items()))
    yield "</details>"


def _partial_passes(run: Run) -> Iterator[str]:
    if clauses := [judged.clause for judged in analysis.partial_passes(run)]:
        yield f"<details><summary>{count(len(clauses), 'clause')} passed in part</summary>"
        rows = ((_text(clause.id), _text(str(clause.not_judged))) for clause in clauses)
        yield _table(("Clause", "Not judged"), rows)
        yield "</details>"


def _for_a_person(run: Run) -> Iterator[str]:
    if run.for_a_person:
        yield "### For a person to check"
        yield FOR_A_PERSON
        yield "\n".join(
            f"- **{_text(clause.id)}** ({_text(clause.level)}) {_text(clause.requirement)}"
            for clause in run.for_a_person
        )


def _vectors(run: Run) -> Iterator[str]:
    if vectors := official.worth_showing(run):
        yield f"<details><summary>Official vectors: {official.tally_text(vectors)}</summary>"
        rows = (
            (
                foreign_text(each.vector.id),
                f"**{official.standing(each)}**: "
                + (foreign_text(each.reason) if each.reason else official.in_figures(each)),
            )
            for each in vectors
        )
        yield _table(("Vector", "Verdict"), rows)
        yield "</details>"


def _official_breach(run: Run, judged: JudgedVector, case: JudgedCase) -> str:
    case_id, result = case.deciding[0]
    remarks = [official.OFFLINE] * case.case.offline + ["does not gate"] * result.advisory
    title = f"{foreign_text(case.case.name)} of {foreign_text(judged.vector.id)}"
    title += f" ({'; '.join(remarks)})" if remarks else ""
    fields = [("expected", str(result.expected)), ("actual", str(result.actual))]
    return _item(title, fields, run, case_id, result)


def _remark(run: Run, remark: str) -> str:
    if remark == analysis.whole_run_trouble(run):
        return foreign_text(remark)
    return re.sub(r"\\`(.*?)\\`", r"<code>\1</code>", _text(remark))


def _part(title: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        yield f"### {title}"
        yield "\n".join(items[:_MOST_ITEMS])
    if len(items) > _MOST_ITEMS:
        yield f"report.html has {len(items) - _MOST_ITEMS} more."


def _group(run: Run, group: Group) -> str:
    leader, *others = group
    lines = [_breach(run, leader.judged, "" if run.watching else f" It {leader.figures}.")]
    lines += [
        f"  - The same answer or write breaks **{_text(each.judged.clause.id)}**, "
        f"which {each.figures}: " + foreign_text(str(each.first[1].reason))
        for each in others[:_MOST_ITEMS]
    ]
    return "\n".join(lines)


def _breach(run: Run, judged: ClauseVerdict, figures: str = "") -> str:
    clause, news = judged.clause, analysis.news_of(judged)
    case_id, result = news[0]
    fields = [
        ("cases", some(case_ids(news), 3)),
        ("expected", str(result.expected)),
        ("actual", str(result.actual)),
    ]
    title = f"**{_text(clause.id)}** ({_text(clause.level)}) {_text(clause.requirement)}{figures}"
    return _item(title, fields, run, case_id, result)


def _cause(run: Run, cause: analysis.Cause) -> str:
    cases, clauses = case_ids(cause.results), (r.clause for _, r in cause.results)
    title = f"**{cause.verdict}** in {count(len(cases), 'case')}: {foreign_text(cause.reason)}"
    return _item(title, [("clauses", some(clauses, 5))], run, *cause.results[0])


def _item(title: str, fields: list[tuple[str, str]], run: Run, case_id: str, result: Result) -> str:
    fields += [line for evidence in result.evidence[-3:] for line in evidence_lines(evidence)]
    fields += spot_lines(result)
    fields += [("rerun", command)] if (command := rerun_command(run, case_id)) else []
    lines = (f"  - {label or 'body'}: {foreign_text(text)}" for label, text in fields)
    return "\n".join((f"- {title}", *lines))


def _table(head: tuple[str, str], rows: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"| {left} | {right} |" for left, right in (head, ("---", "---"), *rows))
