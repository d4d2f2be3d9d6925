"""Charges what the checker finds in a load's history to a clause, with its timeline."""

from typing import NamedTuple

from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Evidence, Span, Timeline
from stationcheck.suites.station.explore.linearizability import (
    Flaw,
    Operation,
    Outcome,
    Violation,
    find_violation,
)
from stationcheck.suites.station.explore.load import Load

HISTORY_CLAUSES = (
    *("AD-1-3", "AD-5.1-3", "AD-5.1-4", "AD-5.1-13", "AD-5.1-14", "AD-5.1-15", "AD-5.1-16"),
    *("AD-5.2-1", "AD-5.2-3"),
)
STREAM_CLAUSES = ("CS-7-1", "AD-5.1-17")


class Landmark(NamedTuple):
    """Something to draw on a timeline, by the history's clock."""

    who: str
    what: str
    start: float
    end: float | None


def judge_history(load: Load, *landmarks: Landmark) -> None:
    """A violation ends the case."""
    if violation := find_violation(load.history):
        clause, expected = _charge(violation, load)
        actual = ", and ".join(map(_describe, violation.operations))
        load.case.require(
            clause, Expectation(False, expected, actual, _evidence(violation, load, landmarks))
        )
    if all(op.outcome is not Outcome.ACCEPTED for op in load.history):
        raise Inconclusive("no write of the load was accepted, so its history shows nothing")
    for clause in HISTORY_CLAUSES:
        load.case.check(clause, Expectation(True, "a linearizable history", ""))


def _charge(violation: Violation, load: Load) -> tuple[str, str]:
    first, last = violation.operations[0], violation.operations[-1]
    refused = {op.written for op in load.history if op.outcome is Outcome.CONFLICT} - {None}
    is_conflict = last.outcome is Outcome.CONFLICT
    match violation.flaw:
        case Flaw.TWO_WINNERS:
            clause = (
                "AD-5.1-13"
                if max(first.start, last.start) <= min(first.end, last.end)
                else "AD-5.1-14"
            )
            return clause, "one accepted write for each revision"
        case Flaw.NEEDLESS_CONFLICT:
            return "AD-5.1-13", "a write that expects the current revision to be accepted"
        case Flaw.NO_WRITER if last.outcome is Outcome.ACCEPTED:
            return "AD-5.1-14", "cas_conflict for a revision that no write has made"
        case Flaw.NO_WRITER:
            return "AD-5.1-16", "only revisions that an accepted write has made"
        case Flaw.WRONG_VALUE if refused & {op.seen for op in violation.operations}:
            return "AD-5.1-15", "never the value of a refused write"
        case Flaw.WRONG_VALUE if any(
            op.outcome is Outcome.CONFLICT and op.seen is None for op in (first, last)
        ):
            return "AD-5.2-3", "the live value as a conflict's current_entry"
        case Flaw.WRONG_VALUE:
            return (
                "AD-5.2-1" if is_conflict else "AD-1-3",
                "the value that the revision's write sent",
            )
        case Flaw.OUT_OF_ORDER if last.revision is None:
            return "AD-5.1-14", "no revision to be in force before the write that makes it is sent"
        case Flaw.OUT_OF_ORDER:
            return (
                "AD-5.2-1" if is_conflict else "AD-5.1-4",
                "no revision older than one answered before",
            )


def _describe(op: Operation) -> str:
    saw = f"saw revision {op.revision}{'' if op.seen else ' with no value'}"
    if op.outcome is Outcome.READ:
        return f"a read {saw}"
    answer = {Outcome.ACCEPTED: "was accepted", Outcome.CONFLICT: saw}.get(op.outcome)
    verb = "put" if op.written else "delete"
    return f"a {verb} expecting {op.expecting} {answer or 'got no answer'}"


def _evidence(
    violation: Violation, load: Load, landmarks: tuple[Landmark, ...]
) -> tuple[Evidence, ...]:
    marks = list(landmarks)
    for op in violation.operations:
        end = None if op.outcome is Outcome.UNKNOWN else op.end
        marks.append(Landmark(load.sources[op][0].name, _describe(op), op.start, end))
    marks.sort(key=lambda mark: mark.start)

    def in_ms(moment: float) -> float:
        return round((moment - marks[0].start) * 1000, 2)

    spans = [Span(m.who, m.what, in_ms(m.start), m.end and in_ms(m.end)) for m in marks]
    exchanges = (load.sources[op][1] for op in violation.operations)
    return (Timeline.of(f"on {violation.operations[0].key}", spans), *filter(None, exchanges))
