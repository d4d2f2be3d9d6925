"""What a suite holds, without running it: `list`, `explain` and the matrix."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable

from stationcheck.engine.authoring.scenario import Case
from stationcheck.engine.authoring.suite import Suite
from stationcheck.engine.settings import list_command, suite_flags
from stationcheck.engine.verdicts.official import OfficialCase
from stationcheck.errors import UsageError, did_you_mean
from stationcheck.report.rerun import run_command
from stationcheck.report.terminal import Terminal
from stationcheck.report.wording import count
from stationcheck.spec.chapters import Chapter
from stationcheck.spec.clauses import WIRE_SUBJECT, Clause
from stationcheck.spec.editions import BASE

Rows = Iterable[tuple[str, str]]


def _vectors(suite: Suite) -> Rows:
    return ((v.name, f"{count(len(v.cases), 'case')}. {v.description}") for v in suite.vectors)


def _cases(suite: Suite) -> Rows:
    return ((case.id, case.description) for case in suite.cases)


def _clauses(suite: Suite) -> Rows:
    for clause in suite.own_clauses:
        cases = len(suite.cases_of(clause.id))
        covered = count(cases, "case") if cases else "no case"
        note = f" Not judged: {clause.not_judged}" if clause.not_judged else ""
        yield clause.id, f"{clause.level:<8}  {covered:<8}  {clause.requirement}{note}"


def _mutants(suite: Suite) -> Rows:
    return ((m.name, f"{m.breaks:<9}  {m.summary}") for m in suite.mutants.values())


def _variations(suite: Suite) -> Rows:
    return ((variation.name, variation.summary) for variation in suite.variations.values())


def _features(suite: Suite) -> Rows:
    for name, feature in suite.features.items():
        needing = sum(name in case.needs for case in suite.cases)
        yield name, f"{feature.summary} ({count(needing, 'case')})"


def _official(suite: Suite) -> Rows:
    for vector in suite.official.vectors:
        judged = sum(bool(case.judged_by) for case in vector.cases)
        why = vector.note or (None if judged else vector.cases[0].note)
        yield vector.id, why or f"{judged} of {count(len(vector.cases), 'case')} can be judged."


_LISTS: dict[str, Callable[[Suite], Rows]] = {
    "vectors": _vectors,
    "cases": _cases,
    "clauses": _clauses,
    "mutants": _mutants,
    "variations": _variations,
    "features": _features,
    "official": _official,
}
_WIDEST_NAME = 32


def show_list(terminal: Terminal, suite: Suite, kind: str) -> None:
    if kind == "matrix":
        for line in matrix(suite):
            terminal.line(line)
        return
    rows = list(_LISTS[kind](suite))
    terminal.table(
        rows, name_width=min(max((len(name) for name, _ in rows), default=0), _WIDEST_NAME)
    )


def matrix(suite: Suite) -> list[str]:
    """Clauses against cases and mutants, as Markdown."""
    command = " ".join(["stationcheck list matrix", *flags_for(suite)])
    lines = [
        f"# Clauses, cases and mutants of the {suite.name} suite",
        "",
        f"Written by `{command}`. A number counts the rows or variants of a case.",
        "",
        "| Clause | Cases | Mutants | Not judged |",
        "|---|---|---|---|",
    ]
    for clause in suite.own_clauses:
        cases = ", ".join(families_of(suite.cases_of(clause.id))) or clause.no_case
        mutants = ", ".join(m.name for m in suite.provers_of(clause.id))
        lines.append(f"| {clause.id} | {cases} | {mutants} | {clause.not_judged or ''} |")
    return lines


def _show_sentences(terminal: Terminal, chapter: Chapter, clause: str) -> None:
    sentences, lost = chapter.words_by_clause.get(clause, ()), chapter.lost_by(clause)
    if sentences or lost:
        terminal.line()
        terminal.line(("In the specification's words", "bold"))
    for sentence in sentences:
        terminal.prose(sentence, indent=2)
    if lost:
        changed = f"This text has changed or dropped its sentence {', '.join(lost)}"
        terminal.prose(f"{changed}, so the clause may be out of date.", indent=2)


def show_clause(
    terminal: Terminal,
    suite: Suite,
    clause_id: str,
    other_names: Collection[str],
    chapters: list[Chapter],
) -> Clause:
    wanted = clause_id.strip().upper()
    clause = suite.clauses.get(wanted)
    if clause is None:
        hint = did_you_mean(wanted, suite.clauses) or did_you_mean(clause_id, other_names)
        hint = hint or did_you_mean(wanted.lower(), other_names)
        hint = hint or f" See `{list_command(suite.name, 'clauses')}`."
        raise UsageError(f'There is no clause "{clause_id}".{hint}')
    terminal.line((clause.id, "bold"), f"  {clause.source}")
    terminal.prose(clause.requirement, indent=2)
    for chapter in chapters:
        _show_sentences(terminal, chapter, clause.id)
    terminal.line()
    facts = f"Level {clause.level}, basis {clause.basis}, subject {clause.subject}"
    terminal.line(f"{facts}, edition {suite.spec.edition.id}.")

    cases = suite.cases_of(clause.id)
    if not cases:
        terminal.prose(why_no_case(suite, clause))
        return clause
    if clause.not_judged:
        terminal.line()
        terminal.line(("Not judged, so a pass does not cover it", "bold"))
        terminal.prose(clause.not_judged, indent=2)
    descriptions = {case.family: case.description for case in cases}
    sections = {
        "Judged by": list(zip(families_of(cases), descriptions.values(), strict=True)),
        "Proven by the mutants": [(m.name, m.summary) for m in suite.provers_of(clause.id)],
    }
    for title, rows in sections.items():
        if rows:
            terminal.line()
            terminal.line((title, "bold"))
            terminal.table(rows, name_width=max(len(name) for name, _ in rows), indent=2)
    terminal.line()
    target = ("--url", "URL") if suite.judges_a_server else ("--client", "COMMAND")
    terminal.line(run_command(clause.id, *flags_for(suite), *target))
    return clause


def offer_exchange(terminal: Terminal, suite: Suite, clause: Clause) -> None:
    command = " ".join(["stationcheck explain", clause.id, *flags_for(suite), "--exchange"])
    terminal.line(command, ("  # shows an exchange that passes", "dim"))


def show_official(terminal: Terminal, suite: Suite, selector: str) -> bool:
    """Whether it names a vector, a suite, a normative clause or a profile of the specification."""
    for profile in (profiles := suite.official.profiles_named(selector)):
        inside = [v.id for v in suite.official.vectors if v.id in profile.vectors and not v.outside]
        at_least = "" if profile.is_whole else "At least "
        terminal.line((profile.id, "bold"))
        terminal.prose(
            f"{at_least}{profile.outside} of its vectors lie outside our chapters.", indent=2
        )
        terminal.prose(f"Within them: {', '.join(inside) or 'none'}.", indent=2)
    for vector in (vectors := suite.official.vectors_named(selector)):
        terminal.line((vector.id, "bold"))
        if vector.note:
            terminal.prose(vector.note, indent=2)
        terminal.table([(c.name, _how_judged(c)) for c in vector.cases], _WIDEST_NAME, indent=2)
    return bool(profiles or vectors)


def _how_judged(case: OfficialCase) -> str:
    judged = [f"Judged by {', '.join(case.judged_by)}."] if case.judged_by else []
    proven = [f"Proven by the mutant {case.mutant}."] if judged and case.mutant else []
    unobserved = [f"Not observed: {what}." for what in case.unobserved]
    return " ".join([*judged, *proven, *filter(None, [case.note]), *unobserved])


def flags_for(suite: Suite) -> list[str]:
    edition = suite.spec.edition
    return [*suite_flags(suite.name), *([] if edition == BASE else ["--edition", edition.id])]


def why_no_case(suite: Suite, clause: Clause) -> str:
    if clause.subject == WIRE_SUBJECT:
        return (
            "This is our own rule, not a clause. It rests on a neighbouring revision of the "
            "specification, so a breach warns. A rule about a schema fails if --spec supplies that."
        )
    if clause.subject != suite.subject:
        return f"It binds the {clause.subject}, which no suite judges."
    return clause.no_case or "No case judges it."


def families_of(cases: Iterable[Case]) -> list[str]:
    sizes = Counter(case.family for case in cases)
    return [family if size == 1 else f"{family} ({size})" for family, size in sizes.items()]
