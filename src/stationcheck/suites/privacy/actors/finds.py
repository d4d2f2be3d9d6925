"""What can be expected of a search of the stores."""

from collections.abc import Iterable

from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Observation
from stationcheck.suites.privacy.actors.case import IN_DATABASE
from stationcheck.suites.privacy.actors.monitors import NAME
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.actors.residue.canaries import Canary
from stationcheck.suites.privacy.actors.residue.scan import Find

ERASED_BY = {
    "redis": ("PR-3.1-4", ("call_leases", "presence_keys")),
    "export_files": ("PR-3.1-5", ("exports",)),
    "object_storage": ("PR-3.1-6", ("recordings",)),
    "postgresql": ("PR-3.1-11", (*IN_DATABASE, NAME)),
}
_MOST_NAMED = 4


def nowhere(finds: Iterable[Find], expected: str, reply: Reply) -> Expectation:
    faults = {f"{find.canary.kind} in {find}": _as_a_fault(find) for find in finds}
    lines = sorted(faults)
    rest = f", and {len(lines) - _MOST_NAMED} more" if len(lines) > _MOST_NAMED else ""
    evidence = (reply.exchange, Observation("places", "; ".join(lines)))
    actual, parts = "; ".join(lines[:_MOST_NAMED]) + rest, tuple(sorted(faults.values()))
    return Expectation(not lines, expected, actual, evidence, parts=parts)


def _as_a_fault(find: Find) -> str:
    """Each column is a fault of its own. The names of keys and files change from run to run."""
    if find.in_database:
        return f"{find.canary.kind} in {find}"
    return f"{find.canary.kind} in {find.store}, such as {find.place}"


def stored(finds: Iterable[Find]) -> set[Canary]:
    return {find.canary for find in finds if not find.in_logs}


def still_stored(
    canaries: set[Canary], before: set[Find], after: set[Find], done: Reply
) -> Expectation:
    lost = canaries - stored(after)
    gone = (find for find in before if find.canary in lost)
    return nowhere(gone, "the bystander's data to stay; this is gone", done)
