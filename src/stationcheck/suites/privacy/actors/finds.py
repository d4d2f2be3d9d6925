"""What can be expected of a search of the stores."""

from collections.abc import Iterable

from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Observation
from stationcheck.jsondata import show_json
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


def nowhere(finds: Iterable[Find], expected: str, reply: Reply, how: str = "in") -> Expectation:
    """`reply` is the last step before the search."""
    ordered = sorted(finds, key=lambda find: (find.canary.kind, str(find)))
    if not ordered:
        return Expectation(True, expected, "")
    lines = [*dict.fromkeys(f"{find.canary.kind} {how} {find}" for find in ordered)]
    # Each column is a fault of its own. The names of keys and files change from run to run.
    faults = {(f.canary.kind, f.store, f.in_database and f.place): f for f in reversed(ordered)}
    firsts = [*reversed(faults.values())]
    parts = tuple(sorted(_as_a_fault(find, how) for find in firsts))
    # One place of each fault comes first, as a long list is cut.
    places = [*dict.fromkeys([*(f"{f.canary.kind} {how} {f}" for f in firsts), *lines])]
    seen = Observation("the search of the stores afterwards", show_json({"places": places}))
    rest = f", and {len(lines) - _MOST_NAMED} more" if len(lines) > _MOST_NAMED else ""
    actual = "; ".join(lines[:_MOST_NAMED]) + rest
    return Expectation(False, expected, actual, (reply.exchange, seen), "/places", parts)


def _as_a_fault(find: Find, how: str) -> str:
    if find.in_database:
        return f"{find.canary.kind} {how} {find}"
    return f"{find.canary.kind} {how} {find.store}, such as {find.place}"


def stored(finds: Iterable[Find]) -> set[Canary]:
    return {find.canary for find in finds if not find.in_logs}


def still_stored(
    canaries: set[Canary], before: set[Find], after: set[Find], done: Reply
) -> Expectation:
    lost = canaries - stored(after)
    gone = (find for find in before if find.canary in lost)
    return nowhere(gone, "the data of a subject whom nobody deleted to stay", done, "gone from")
