"""What changed between two runs, clause by clause and case by case."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from stationcheck.engine.verdicts.breaches import Breach, breach_of
from stationcheck.engine.verdicts.judge import ClauseVerdict, Outcome
from stationcheck.engine.verdicts.official import JudgedVector
from stationcheck.engine.verdicts.records import Result, Verdict, prevailing
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.errors import UsageError
from stationcheck.report.analysis import PARTIAL_PASS, is_partial_pass

_IN_PASSING = "(in passing)"
_JUDGED = (Verdict.PASS, Verdict.WARN, Verdict.FAIL)
_HELD = (Verdict.PASS, Verdict.WARN, Verdict.NOT_APPLICABLE)


class Kind(Enum):
    REGRESSION = auto()
    LOST = auto()
    WARNING = auto()
    FIX = auto()
    GAINED = auto()


@dataclass(frozen=True)
class Change:
    kind: Kind
    clause: str
    before: str
    after: str
    """Both of the first of its cases."""
    cases: list[str]
    reason: str | None


def outcome_of(new: Run, changes: Collection[Change]) -> Outcome:
    """A run that stopped early proves nothing, even if the old one was no better."""
    if any(change.kind in (Kind.REGRESSION, Kind.LOST) for change in changes):
        return Outcome.FAILED
    return Outcome.INCOMPLETE if new.stopped else Outcome.PASSED


def changes_between(old: Run, new: Run) -> list[Change]:
    if old.suite != new.suite:
        raise UsageError(f"The reports are of two suites, {old.suite} and {new.suite}.")
    olds = {judged.clause.id: judged for judged in old.judgement.clauses}
    news = {judged.clause.id: judged for judged in new.judgement.clauses}
    completed = {record.id for record in new.judgement.cases if record.is_complete}
    are_worded_alike = (old.version, old.format_minor) == (new.version, new.format_minor)
    changes = []
    for clause in olds | news:
        was, now = olds.get(clause), news.get(clause)
        before, after = _by_case(was), _by_case(now)
        # A monitor, or a case that can only fail the clause, records nothing when it holds.
        if was and new.scope.asks(clause):
            for case_id, result in was.results:
                if case_id in completed and result.verdict in (Verdict.FAIL, Verdict.WARN):
                    after.setdefault(_key(case_id, result), Verdict.PASS)
        # With other vectors, a case that is gone may only have been renamed.
        is_whole = clause in new.scope.clauses and not new.scope.clauses[clause].elsewhere
        if old.digest != new.digest and after and is_whole and old.selectors == new.selectors:
            before = {c: v for c, v in before.items() if c in after or c in new.scope.left_out}
        kinds = {key: _kind(before.get(key), after.get(key)) for key in before | after}
        unlike = _other_breaches(was, now) if are_worded_alike else {}
        kinds |= dict.fromkeys(unlike, Kind.REGRESSION)
        for kind in Kind:
            if cases := [key for key, own in kinds.items() if own is kind]:
                reason = None if kind in (Kind.FIX, Kind.GAINED) else _reason(now, cases)
                reason = unlike.get(cases[0], reason)
                became = _name(after.get(cases[0]))
                if now and is_partial_pass(now) and after.get(cases[0]) is Verdict.PASS:
                    became, reason = PARTIAL_PASS, f"Not judged: {now.clause.not_judged}"
                changes.append(
                    Change(kind, clause, _name(before.get(cases[0])), became, cases, reason)
                )
    return [*changes, *_official_changes(old, new)]


def _official_changes(old: Run, new: Run) -> Iterator[Change]:
    """In what vectors expect beyond any clause. Only what gates can make a run worse."""
    olds = {each.vector.id: each for each in old.judgement.vectors}
    for now in (each for each in new.judgement.vectors if each.vector.id in olds):
        name, was = now.vector.id, olds[now.vector.id]
        before, after = _own_by_case(was), _own_by_case(now)
        kinds = {key: _kind(before.get(key), after.get(key)) for key in before | after}
        for key, result in was.own:
            if result.advisory and kinds.get(key) is Kind.LOST:
                del kinds[key]
        for key, result in now.own:
            if result.advisory and kinds.get(key) is Kind.REGRESSION:
                kinds[key] = Kind.WARNING
        for kind in Kind:
            if cases := [key for key, own in kinds.items() if own is kind]:
                reason = next((r.reason for key, r in now.own if key == cases[0]), None)
                verdicts = (_name(each.get(cases[0])) for each in (before, after))
                yield Change(kind, name, next(verdicts), next(verdicts), cases, reason)


def _own_by_case(judged: JudgedVector) -> dict[str, Verdict]:
    return {key: prevailing(r.verdict for k, r in judged.own if k == key) for key, _ in judged.own}


def _key(case_id: str, result: Result) -> str:
    """A monitor's finding shows in whichever case comes first, so it belongs to none."""
    return _IN_PASSING if result.incidental else case_id


def _by_case(judged: ClauseVerdict | None) -> dict[str, Verdict]:
    verdicts: dict[str, Verdict] = {}
    if judged is None:
        return verdicts
    for case_id, result in judged.results:
        key = _key(case_id, result)
        verdicts[key] = prevailing([result.verdict, verdicts.get(key, result.verdict)])
    return verdicts


def _other_breaches(was: ClauseVerdict | None, now: ClauseVerdict | None) -> dict[str, str | None]:
    """The cases that failed before and now fail in a further way, each with the reason."""
    if was is None or now is None:
        return {}
    before = defaultdict[str, list[Breach]](list)
    for case_id, result in was.results:
        if result.verdict is Verdict.FAIL:
            before[_key(case_id, result)].append(breach_of(result))
    return {
        key: result.reason
        for case_id, result in now.results
        if result.verdict is Verdict.FAIL and (key := _key(case_id, result)) in before
        if not any(each.covers(breach_of(result)) for each in before[key])
    }


def _kind(before: Verdict | None, after: Verdict | None) -> Kind | None:
    if before is after:
        return None
    if after is Verdict.FAIL:
        return Kind.REGRESSION
    if before in (Verdict.FAIL, Verdict.WARN) and after in _HELD:
        return Kind.FIX
    if after is Verdict.WARN:
        return Kind.WARNING
    if before in _JUDGED or (before is Verdict.NOT_APPLICABLE and after not in _HELD):
        return Kind.LOST
    return Kind.GAINED if after is Verdict.PASS else None


def _name(verdict: Verdict | None) -> str:
    return verdict.replace("_", " ") if verdict else "not run"


def _reason(now: ClauseVerdict | None, keys: list[str]) -> str | None:
    if now is None:
        return "not selected"
    named = (result for case_id, result in now.results if _key(case_id, result) in keys)
    return next((result.reason for result in named), now.reason or "not selected")
