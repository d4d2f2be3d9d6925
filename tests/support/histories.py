"""Made-up histories of registers, fed to the model's checker in the order of time."""

from dataclasses import dataclass
from enum import Enum, auto

from stationcheck.arkret.registry import Op
from stationcheck.suites.station.model.account_data.history import History, Look
from stationcheck.suites.station.model.account_data.writes import Attempt
from stationcheck.suites.station.model.moments import Period
from stationcheck.suites.station.model.traffic import Call


class Outcome(Enum):
    ACCEPTED = auto()
    CONFLICT = auto()
    UNKNOWN = auto()
    READ = auto()


@dataclass(frozen=True, eq=False)
class Operation:
    key: str
    outcome: Outcome
    start: float
    end: float
    expecting: int | None = None
    written: object = None
    """None for a delete."""
    revision: int | None = None
    """What a read or a conflict saw, with `seen`."""
    seen: object = None


def find_violation(operations):
    starts = [(op.start, False, op) for op in operations]
    ends = [(op.end, True, op) for op in operations if op.outcome is not Outcome.UNKNOWN]
    histories, writes = {op.key: History(whole=True) for op in operations}, {}
    for now, has_ended, op in sorted(starts + ends, key=lambda event: event[:2]):
        history, call = histories[op.key], Call(Op.GET, None, period=Period(op.start))
        if not has_ended:
            if op.expecting is not None:
                writes[op] = Attempt(call, {"event_id": id(op)}, op.expecting, op.written)
                history.sent(writes[op])
            continue
        if op.outcome is Outcome.ACCEPTED:
            violation = history.accepted(writes[op], now)
        else:
            violation = history.refused(writes[op]) if op in writes else None
            violation = violation or history.looked(Look(call, None, op.revision, op.seen), now)
        if violation:
            return violation
    return None
