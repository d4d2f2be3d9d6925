"""Charges a history that no order explains to a clause, and draws it."""

from collections.abc import Sequence

from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import STATUS, Span, Timeline
from stationcheck.suites.station.model.account_data.history import Flaw, Look, Violation, Witness
from stationcheck.suites.station.model.findings import Finding
from stationcheck.suites.station.model.moments import Period
from stationcheck.suites.station.model.replies import Place, Reply
from stationcheck.suites.station.model.setting import Setting

HISTORY_CLAUSES = (
    *("AD-1-3", "AD-5.1-3", "AD-5.1-4", "AD-5.1-13", "AD-5.1-14", "AD-5.1-15", "AD-5.1-16"),
    *("AD-5.2-1", "AD-5.2-3"),
)


def finding_of(violation: Violation, setting: Setting) -> Finding:
    clause, expected = _charge(violation)
    witnesses = violation.witnesses
    actual, timeline = ", and ".join(map(_describe, witnesses)), _timeline(witnesses, setting)
    answered = [(each, each.reply) for each in witnesses if each.reply]
    if not answered:
        return Finding(clause, Expectation(False, expected, actual, (timeline,)))
    *earlier, (last, reply) = answered
    broken = reply.expect(False, expected, actual, _place(violation.flaw, last, reply))
    return Finding(clause, broken.after(timeline, *(each.exchange for _, each in earlier)))


def _place(flaw: Flaw, witness: Witness, reply: Reply) -> Place | str:
    if not isinstance(witness, Look):
        return STATUS
    is_of_value = flaw in (Flaw.WRONG_VALUE, Flaw.REFUSED_VALUE)
    if witness.row and "payload" in witness.row:
        return witness.row, ("payload",) if is_of_value else ("payload", "expected_server_revision")
    if reply.ok:
        return witness.row or reply.body, ("content" if is_of_value else "revision",)
    if not is_of_value:
        return reply.detail("current_revision")
    return reply.detail("current_entry") if _is_conflict(witness) else STATUS


def _charge(violation: Violation) -> tuple[str, str]:
    first, last = violation.witnesses[0], violation.witnesses[-1]
    is_write = not isinstance(last, Look)
    match violation.flaw:
        case Flaw.TWO_WINNERS:
            in_turn = first.call.period.precedes(last.call.period)
            return "AD-5.1-14" if in_turn else "AD-5.1-13", "one accepted write for each revision"
        case Flaw.NO_WRITER if is_write:
            return "AD-5.1-14", "cas_conflict for a revision that no write has made"
        case Flaw.NO_WRITER:
            return "AD-5.1-16", "only revisions that an accepted write has made"
        case Flaw.REFUSED_VALUE:
            return "AD-5.1-15", "never the value of a refused write"
        case Flaw.WRONG_VALUE if any(_is_conflict(e) and e.content is None for e in (first, last)):
            return "AD-5.2-3", "the live value as a conflict's current_entry"
        case Flaw.WRONG_VALUE:
            clause = "AD-5.2-1" if _is_conflict(last) else "AD-1-3"
            return clause, "the value that the revision's write sent"
        case Flaw.STALE if is_write:
            return "AD-5.1-14", "cas_conflict for a revision that has been passed"
        case Flaw.STALE:
            clause = "AD-5.2-1" if _is_conflict(last) else "AD-5.1-4"
            return clause, "no revision older than one answered before"


def _is_conflict(witness: Witness) -> bool:
    return bool(witness.reply and witness.reply.code == "cas_conflict")


def _describe(witness: Witness) -> str:
    if isinstance(witness, Look):
        who = "a conflict" if _is_conflict(witness) else "a read"
        lacking = " with no value" if witness.content is None else ""
        return f"{who} saw revision {witness.revision}{lacking}"
    answer = {True: "was accepted", False: "was refused", None: "got no answer"}[witness.accepted]
    return f"a {witness.verb} expecting {witness.expecting} {answer}"


def _period(witness: Witness) -> Period:
    if isinstance(witness, Look) and witness.seen_at is not None:
        return Period(witness.call.start, witness.seen_at)
    return witness.call.period


def _timeline(witnesses: Sequence[Witness], setting: Setting) -> Timeline:
    marks: list[tuple[str, str, Period]] = [
        (each.call.caller.name if each.call.caller else "", _describe(each), _period(each))
        for each in witnesses
    ]
    zero = min(period.start for *_, period in marks)
    for upheaval in setting.upheavals_since(zero):
        marks.append(("the Station", f"undergoes a {upheaval.kind}", upheaval.period))
    marks.sort(key=lambda mark: mark[2].start)

    def in_ms(moment: float) -> float:
        return round((moment - marks[0][2].start) * 1000, 2)

    spans = [
        Span(who, what, in_ms(period.start), in_ms(period.end) if period.has_ended else None)
        for who, what, period in marks
    ]
    return Timeline.of(f"on {max(each.call.key for each in witnesses) or 'one key'}", spans)
