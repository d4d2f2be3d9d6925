"""Known failures: which results an entry excuses, and when it is stale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from stationcheck.engine.verdicts.breaches import breach_of, parse_breach
from stationcheck.engine.verdicts.records import CaseRecord, Result, Verdict
from stationcheck.engine.verdicts.scope import Scope, matches_case

EVERY_CASE = "*"
ANY_BREACH = "any"
EXPLORED = "explore"
"""In an entry's cases, it stands for all that `explore` makes up."""

_UNDECIDED = (Verdict.ERROR, Verdict.UNTESTED)
_NO_LONGER = {
    Verdict.FAIL: "no longer fails",
    Verdict.WARN: "no longer warns",
    Verdict.UNTESTED: "is no longer untested",
}


@dataclass(frozen=True)
class Listing:
    """One of the cases, or patterns of cases, in one entry of the file."""

    line: int
    verdict: Verdict
    """`fail`, `warn` or `untested`. Nothing excuses an `error`."""
    clause: str | None
    """Or the id of an official vector."""
    case: str
    reason: str
    witnesses: tuple[str, ...]
    """The suite's cases that can show whether it still holds."""
    intermittent: bool = False
    in_passing: bool = False
    """A monitor's finding. It shows in whichever case comes first, so `case` is only a witness."""

    lacks: str | None = None
    """For `untested`: only for want of this feature, and not for any other cause."""
    breach: str | None = None
    """The one breach, or cause for `untested`, that it excuses."""
    explored: bool = False
    """It names what `explore` found, so it needs no witness."""
    needs_fixture: bool = False
    """Its cases may be in a fixture that this run has not read, so it needs none either."""

    @property
    def is_loose(self) -> bool:
        """It excuses any breach, and nobody has said that it should."""
        return self.breach is None and self.lacks is None

    def covers(self, case_id: str, result: Result) -> bool:
        if not self.is_about(case_id, result):
            return False
        if self.breach is None or self.breach == ANY_BREACH:
            return True
        return parse_breach(self.breach).covers(breach_of(result))

    def covers_finding(self, result: Result) -> bool:
        """Of `explore`, whose cases have no lasting names, nor their checks lasting numbers."""
        if result.verdict is not self.verdict or self.clause not in (None, result.clause):
            return False
        if self.lacks or result.without:  # under --without, explore makes cases that can run
            return False
        if self.breach is None:
            # With no breach to compare, a fault in one named case would hide all in the clause.
            return result.is_breach and self.case.strip().lower() in (EVERY_CASE, EXPLORED)
        if self.breach == ANY_BREACH:
            return result.is_breach
        return parse_breach(self.breach).has_words_of(breach_of(result))

    def is_about(self, case_id: str, result: Result) -> bool:
        """Whether it would cover the result, were the breach its own."""
        if result.verdict is not self.verdict or self.clause not in (None, result.clause):
            return False
        if result.optional or self.lacks not in (None, result.without):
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
    exploring: bool = False
    """Entries then hold whatever cases they name, and none is stale."""

    def excuse(self, record: CaseRecord) -> CaseRecord:
        """Gives each result that is listed, or blocked by a listed failure, the entry's reason."""

        def reason_for(result: Result) -> str | None:
            covering = (each for each in self.listings if self._covers(each, record.id, result))
            return next((listing.reason for listing in covering), None) if record.ran else None

        results = [replace(result, known=reason_for(result)) for result in record.results]
        failures = [result for result in results if result.is_breach]
        news = {failure.clause for failure in failures if not failure.known}
        blockers = {each.clause: each.known for each in failures if each.clause not in news}
        excused = (replace(r, known=r.known or blockers.get(r.blocked_by or "")) for r in results)
        return replace(record, results=tuple(excused))

    def _covers(self, listing: Listing, case_id: str, result: Result) -> bool:
        return listing.covers_finding(result) if self.exploring else listing.covers(case_id, result)

    def stale(self, scope: Scope, records: Sequence[CaseRecord]) -> list[Stale]:
        if self.exploring:
            return []
        by_id = {record.id: record for record in records if record.ran}
        listable = [
            (record.id, result)
            for record in records
            for result in record.results
            if result.is_breach or result.verdict is Verdict.UNTESTED
        ]
        found = []
        for listing in self.listings:
            if not (listing.witnesses or listing.explored or listing.needs_fixture):
                found.append(Stale(listing, "matches no case of the suite"))
            elif listing.intermittent or any(listing.covers(*each) for each in listable):
                continue
            elif _is_disproved(listing, scope, by_id):
                cause = _NO_LONGER[listing.verdict]
                if any(listing.is_about(*each) for each in listable):
                    cause += " in the listed way"
                found.append(Stale(listing, cause))
        return found


def _is_disproved(listing: Listing, scope: Scope, records: Mapping[str, CaseRecord]) -> bool:
    """Only by all its cases, each judged to the end. Whatever was not asked says nothing."""
    skipped = (record.id for record in records.values() if record.is_skipped)
    witnesses = set(listing.witnesses).difference(scope.left_out, skipped)
    if not witnesses or not witnesses <= records.keys():
        return False
    if listing.clause and not scope.asks(listing.clause):
        return False
    for results in (records[case_id].results for case_id in witnesses):
        own = [result for result in results if result.clause == listing.clause] or results
        if any(result.verdict in _UNDECIDED for result in own):
            return False
    return True
