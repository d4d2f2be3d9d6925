"""Failures by their cause: clauses that one answer broke stand together, the weightiest first."""

from collections import defaultdict
from dataclasses import dataclass

from stationcheck.engine.verdicts.judge import ClauseVerdict, case_ids
from stationcheck.engine.verdicts.records import Exchange, Result
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.report import analysis
from stationcheck.report.wording import count


@dataclass(frozen=True)
class Failure:
    judged: ClauseVerdict
    cases: frozenset[str]
    blocked: frozenset[str]
    """The clauses that it has kept from being judged in some case."""
    provoked: int
    """Of its cases, those that are about it."""

    @property
    def first(self) -> tuple[str, Result]:
        return analysis.news_of(self.judged)[0]

    @property
    def unlisted(self) -> list[str]:
        """Cases that keep no result for it, since they only repeated a breach."""
        return sorted(self.cases.difference(case_ids(self.judged.deciding)))

    @property
    def figures(self) -> str:
        blocks = f", and blocks {count(len(self.blocked), 'clause')}" if self.blocked else ""
        return f"fails in {count(len(self.cases), 'case')}{blocks}"


Group = list[Failure]


def groups_of(run: Run) -> list[Group]:
    failures = _failures(run)
    if run.has_findings_for_cases:  # each is a distinct breach already
        return [[each] for each in failures]
    failures.sort(key=lambda each: _weight([each]), reverse=True)
    groups: list[Group] = []
    by_answer: dict[object, Group] = {}
    for failure in failures:
        answers = [each for pair in analysis.news_of(failure.judged) for each in _answers(*pair)]
        group = next((by_answer[each] for each in answers if each in by_answer), None)
        if group is None:
            groups.append(group := [])
        group.append(failure)
        for answer in answers:
            by_answer.setdefault(answer, group)
    return sorted(groups, key=_weight, reverse=True)


def _failures(run: Run) -> list[Failure]:
    in_passing, blocked = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for record in run.judgement.cases:
        for clause in record.failed_in_passing:
            in_passing[clause].add(record.id)
        for result in record.results:
            blocked[result.blocked_by or ""].add(result.clause)
    failing = analysis.by_finding(run, analysis.having(run, "fail"))
    return [
        Failure(
            judged,
            frozenset(case_ids(news)) | in_passing[judged.clause.id],
            frozenset(blocked[judged.clause.id]),
            len(case_ids([pair for pair in news if not pair[1].incidental])),
        )
        for judged in failing
        for news in [analysis.news_of(judged)]
    ]


def _answers(case_id: str, result: Result) -> list[object]:
    """The answer at fault, and the write behind it, whose own answer may have broken a clause."""
    exchanges = [each for each in result.evidence if isinstance(each, Exchange)]
    if not exchanges:
        return [(case_id, result.reason)]
    last, writes = exchanges[-1], [each for each in exchanges if each.method in ("PUT", "DELETE")]
    # By its head, since its body may have been cut around another value for each clause.
    head = (case_id, last.method, last.url, last.status, last.sender, result.steps)
    return [head, *((case_id, each.url, each.sender, each.response_body) for each in writes[-1:])]


def _weight(group: Group) -> tuple[bool, int, int]:
    """What no case about it has provoked is more likely a consequence than a cause."""
    provoked = max(each.provoked for each in group)
    harmed = {name for each in group for name in (*each.cases, *each.blocked)}
    return provoked > 0, len(harmed), provoked
