"""What a run makes of the listings that a known-failures file already has."""

from collections.abc import Sequence
from dataclasses import replace

from stationcheck.engine.verdicts.breaches import breach_of, parse_breach
from stationcheck.engine.verdicts.judge import Judgement
from stationcheck.engine.verdicts.known_failures import ANY_BREACH, Listing
from stationcheck.engine.verdicts.records import Result, Verdict
from stationcheck.engine.verdicts.scope import Scope, matches_case


class Revision:
    def __init__(
        self, listings: Sequence[Listing], judgement: Judgement, scope: Scope, *, same_vectors: bool
    ) -> None:
        """`judgement` is by these listings."""
        self.removed: list[Listing] = []
        self.tightened: list[Listing] = []
        self.changed: list[Listing] = []
        self._old = listings
        self._seen = [
            (record.id, result)
            for record in judgement.cases
            for result in record.results
            if record.ran and result.verdict not in (Verdict.PASS, Verdict.NOT_APPLICABLE)
        ]
        self._news = [pair for pair in self._seen if not pair[1].known]
        self._settled = {record.id for record in judgement.cases if record.ran} | {*scope.left_out}
        stale = {s.listing for s in judgement.stale if s.listing.witnesses or same_vectors}
        self.listings = [
            new
            for old in listings
            for new in (self._succeeded(old) if old in stale else self._tightened(old))
        ]

    def forebear_of(self, case_id: str, result: Result) -> Listing | None:
        """The listing whose reason a new entry takes over."""
        for listing in self._old:
            if listing.intermittent and listing.is_about(case_id, result):
                return listing
        for listing in self.tightened:
            if listing.covers(case_id, result):
                return listing
        # A mistyped or renamed case must not cost its entry's reason.
        orphans = (each for each in self.removed if not each.witnesses)
        return next((each for each in orphans if each.clause == result.clause), None)

    def _succeeded(self, stale: Listing) -> list[Listing]:
        """A release may reword a check, or put another before it. The entry then follows it."""
        if stale.breach and stale.breach != ANY_BREACH:
            was = parse_breach(stale.breach)
            news = [(c, r, breach_of(r)) for c, r in self._news if stale.is_about(c, r)]
            heirs = [each for each in news if was.has_words_of(each[2])]
            heirs += [each for each in news if was.is_at_check_of(each[2])]
            if heirs:
                case_id, result, breach = heirs[0]
                self._news.remove((case_id, result))
                self.changed.append(stale)
                return [replace(stale, breach=breach.text)]
        self.removed.append(stale)
        return []

    def _tightened(self, listing: Listing) -> list[Listing]:
        """Only by a run of all its cases: another of them may show another breach."""
        listed = parse_breach(listing.breach) if listing.breach else None
        lacks_check = listed and listed.check is None and listing.breach != ANY_BREACH
        if not (listing.is_loose or lacks_check) or not self._settled >= {*listing.witnesses}:
            return [listing]
        covered = [pair for pair in self._seen if listing.covers(*pair)]
        if not covered or listed in {breach_of(result) for _, result in covered}:
            return [listing]
        self.tightened.append(listing)
        # What a monitor saw in other cases gets an entry that names those.
        own = [pair for pair in covered if matches_case(pair[0], listing.case)] or covered[:1]
        by_cause = {result.without or breach_of(result): result for _, result in own}
        return [_only_for(listing, result) for result in by_cause.values()]


def _only_for(listing: Listing, result: Result) -> Listing:
    if result.without:
        return replace(listing, lacks=result.without)
    return replace(listing, breach=breach_of(result).text)
