"""Plays cases on a faulty reference until one fails, and names the outcome."""

from stationcheck.engine.verdicts.endings import Unjudged
from stationcheck.engine.verdicts.records import Verdict

OUTCOMES = ("failed", "warned", "stopped", "survived", "unreached")

# Which cases, and how many at once. Few at first: a failure wastes those that run beside it.
# Each round has a new reference, as no case may follow those that disturb the whole of one.
_ROUNDS = ((slice(0, 3), 1), (slice(3, 15), 3), (slice(15, None), 8))
_MOST_HANGS = 16


class _Decided(Exception):
    pass


def try_cases(stage, cases, timeout):
    """The outcome, with the case, the clause and the reason that decided it."""
    records, trouble = {}, None

    def keep(record):
        records[record.id] = record
        hangs = sum(_has_hung(each, timeout) for each in records.values())
        if record.verdict is Verdict.FAIL:
            raise _Decided
        if hangs >= _MOST_HANGS:
            raise Unjudged(f"gave up after {hangs} cases had hung")

    def play(some, jobs):
        if some:
            stage.play(lambda scheduler: scheduler.run_all(some, jobs, keep), timeout)

    try:
        for share, jobs in _ROUNDS:
            play(cases[share], jobs)
        # The deadline is short, so a case may have missed it only for the others beside it.
        for case in cases:
            if _has_hung(records[case.id], timeout):
                play([case], 1)
                if _has_hung(records[case.id], timeout):
                    break
    except _Decided:
        pass
    except Unjudged as ending:
        trouble = ending.reason
    return {**_outcome(records.values(), trouble), "played": len(records)}


def _has_hung(record, timeout):
    return record.unanswered and record.seconds >= timeout


def _outcome(records, trouble):
    results = [(record.id, result) for record in records for result in record.results]
    for outcome, verdicts in (
        ("failed", [Verdict.FAIL]),
        ("warned", [Verdict.WARN]),
        ("stopped", [Verdict.ERROR, Verdict.UNTESTED]),
    ):
        for case, result in results:
            if result.verdict in verdicts:
                found = {"case": case, "clause": result.clause, "reason": result.reason}
                return {"outcome": outcome, **found, **({"cut_short": trouble} if trouble else {})}
    return {"outcome": "stopped", "reason": trouble} if trouble else {"outcome": "survived"}
