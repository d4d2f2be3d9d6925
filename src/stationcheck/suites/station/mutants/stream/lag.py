"""Faults that `scenarios/stream/lag.py` must catch."""

from stationcheck.arkret.protocol.cursor_form import claims_of, cursor_of, new_handle
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Refusal, Request
from stationcheck.suites.station.reference.realms.bookmarks import Bookmark
from stationcheck.suites.station.reference.realms.frontier import Frontier
from stationcheck.suites.station.reference.stream.subscriptions import Subscription, Subscriptions


@mutant(breaks="CS-12.3.2-2")
class StaleNamesNewCursor(Frontier):
    """Hands a new cursor out with revision_stale."""

    def stale(self, after: str) -> Refusal:
        return super().stale(cursor_of(claims_of(after) | {"h": new_handle()}))


@mutant(breaks="CS-12.3.2-2")
class StaleShowsFrontier(Frontier):
    """Says how far it has come in each stream."""

    def stale(self, after: str) -> Refusal:
        refusal = super().stale(after)
        refusal.details["frontier"] = sorted(self.held_at.values())
        return refusal


@mutant(breaks="CS-12.3.2-3")
class StaleBeforeValidation(Subscriptions):
    """While it lags in a Realm, calls every cursor for that Realm stale without reading it."""

    def open(self, request: Request) -> Subscription:
        if after := request.query.get("after"):
            try:
                self.frontier.check(self.read_filter(request.query.get("filter")), None, None)
            except Refusal as refusal:
                is_behind = refusal.code == "temporarily_unavailable"
                raise self.frontier.stale(after) if is_behind else refusal from None
        return super().open(request)


@mutant(breaks="CS-12.3.2-3")
class StaleOneCommitEarly(Frontier):
    """Calls a cursor stale that is bound to the last Commit which it has."""

    def check(self, chosen: JsonObject, after: str | None, bookmark: Bookmark | None) -> None:
        Frontier({s: at - 1 for s, at in self.held_at.items()}).check(chosen, after, bookmark)
