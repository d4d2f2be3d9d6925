"""Known failures: which results an entry excuses, and when it is stale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from stationcheck.engine.records import CaseRecord, Result, Verdict
from stationcheck.engine.scope import Scope, matches_case

EVERY_CASE = "*"

_UNDECIDED = (Verdict.ERROR, Verdict.UNTESTED)


@dataclass(frozen=True)
class Listing:
    """One of the cases, or patterns of cases, in one entry of the file."""

    line: int
    verdict: Verdict
    """`fail` or `untested`. Nothing excuses an `error`."""
    clause: str | None
    case: str
    reason: str
    witnesses: tuple[str, ...]
    """The suite's cases that can show whether it still holds."""
    intermittent: bool = False
    in_passing: bool = False
    """A monitor's finding. It shows in whichever case comes first, so `case` is only a witness."""

    lacks: str | None = None
    """For `untested`: only for want of this feature, and not for any other cause."""

    def covers(self, case_id: str, result: Result) -> bool:
        if result.verdict is not self.verdict or self.clause not in (None, result.clause):
            return False
        if self.lacks not in (None, result.without):
            return False
        return result.incidental if self.in_passing else matches_case(case_id, self.case)


@dataclass(frozen=True)
class Stale:
    listing: Listing
    cause: str


@dataclass(frozen=True)
class KnownFailures:
    file: str
    listings: Sequence[Listing]

    def excuse(self, record: CaseRecord) -> CaseRecord:
        """Gives each result that is listed, or blocked by a listed failure, the entry's reason."""

        def reason_for(result: Result) -> str | None:
            covering = (each for each in self.listings if each.covers(record.id, result))
            return next((listing.reason for listing in covering), None) if record.ran else None

        blockers = {r.clause: reason_for(r) for r in record.results if r.verdict is Verdict.FAIL}
        results = (
            replace(result, known=reason_for(result) or blockers.get(result.blocked_by or ""))
            for result in record.results
        )
        return replace(record, results=tuple(results))

    def stale(self, scope: Scope, records: Sequence[CaseRecord]) -> list[Stale]:
        by_id = {record.id: record for record in records if record.ran}
        listable = [
            (record.id, result)
            for record in records
            for result in record.results
            if result.verdict in (Verdict.FAIL, Verdict.UNTESTED)
        ]
        found = []
        for listing in self.listings:
            if not listing.witnesses:
                found.append(Stale(listing, "matches no case of the suite"))
            elif listing.intermittent or any(listing.covers(*each) for each in listable):
                continue
            elif _is_disproved(listing, scope, by_id):
                cause = (
                    "no longer fails"
                    if listing.verdict is Verdict.FAIL
                    else "is no longer untested"
                )
                found.append(Stale(listing, cause))
        return found


def _is_disproved(listing: Listing, scope: Scope, records: Mapping[str, CaseRecord]) -> bool:
    """Only by all its cases, each judged to the end. Whatever was not asked says nothing."""
    witnesses = set(listing.witnesses).difference(scope.left_out)
    if not witnesses or not witnesses <= records.keys():
        return False
    if listing.clause and not scope.asks(listing.clause):
        return False
    for results in (records[case_id].results for case_id in witnesses):
        own = [result for result in results if result.clause == listing.clause] or results
        if any(result.verdict in _UNDECIDED for result in own):
            return False
    return True
