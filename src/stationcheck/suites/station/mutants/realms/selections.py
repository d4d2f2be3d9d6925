"""Faults that `scenarios/realms/selections.py` must catch."""

from dataclasses import replace

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, parse_json, show_json
from stationcheck.suites.station.reference.messages import Refusal, Request
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.bookmarks import Bookmark, Bookmarks
from stationcheck.suites.station.reference.realms.buckets import Buckets, Order
from stationcheck.suites.station.reference.realms.chains import stream_key
from stationcheck.suites.station.reference.realms.selections import Selections
from stationcheck.suites.station.reference.realms.windows import Window, Windows
from stationcheck.suites.station.reference.stream.cursors import Cursors, Scope
from stationcheck.suites.station.reference.stream.subscriptions import Subscription, Subscriptions


@mutant(breaks="CS-4.1-11")
class OverflowIsForgotten(Windows):
    """Sends the oldest rows of a burst that outgrows the window, and moves on to the head."""

    def wanted(self, view: View, tail: int, limit: int) -> range:
        if tail == view.floor:
            return super().wanted(view, tail, limit)
        return range(tail, view.next_position)[:limit][::-1]


@mutant(breaks="CS-4.1-14")
class LazyLoadingDropsRows(Buckets):
    """Takes lazy_load_members for leave to drop membership Commits from the window."""

    def timelines(self, order: Order, views: list[View], room: int) -> JsonObject:
        parts = super().timelines(order, views, room)
        if order.chosen.get("lazy_load_members"):
            rows = parts["committed_events"]
            rows[:] = [r for r in rows if r.get("event", {}).get("kind") != "ak.member.state"]
        return parts


@mutant(breaks="CS-4.1-11")
class RowsCutAtHundred(Buckets):
    """Gives each stream its whole window_limit, and then cuts the bucket's rows at 100."""

    bucket_rows = 10**6

    def timelines(self, order: Order, views: list[View], room: int) -> JsonObject:
        parts = super().timelines(order, views, room)
        return parts | {"committed_events": parts["committed_events"][: Buckets.bucket_rows]}


@mutant(breaks="CS-4.1-11")
class CrowdedOutCountsAsSent(Windows):
    """Moves past the rows of a stream for which the frame had no bytes left."""

    def cut(self, view: View, tail: int, limit: int, room: int) -> Window:
        window = super().cut(view, tail, limit, room)
        if not window.header["complete"]:
            window.header.update(complete=True, limited=False)
        return replace(window, tail=view.next_position)


def _asked(request: Request) -> JsonObject:
    return dict(parse_json(request.query.get("filter", "{}").encode()))


def _asking(request: Request, refs: list[JsonObject]) -> Request:
    chosen = show_json(_asked(request) | {"stream_refs": refs})
    return replace(request, query={**request.query, "filter": chosen})


def _with_refs(subscription: Subscription, refs: list[JsonObject]) -> Subscription:
    chosen = subscription.scope.filter | {"stream_refs": refs}
    return replace(subscription, scope=replace(subscription.scope, filter=chosen))


@mutant(breaks="CS-4.1-3")
class RealmStreamIsFree(Subscriptions):
    """Does not count the Realm stream among a selection's 64."""

    def open(self, request: Request) -> Subscription:
        refs = _asked(request).get("stream_refs", [])
        if len(refs) <= Selections.cap:
            return super().open(request)
        inner = [ref for ref in refs if ref["kind"] != "realm"]
        return _with_refs(super().open(_asking(request, inner)), refs)


@mutant(breaks="CS-4.1-4")
class WindowForEachMention(Subscriptions):
    """Serves a stream as often as it is named."""

    def open(self, request: Request) -> Subscription:
        refs = _asked(request).get("stream_refs", [])
        distinct = list({stream_key(ref): ref for ref in refs}.values())
        if len(distinct) == len(refs):
            return super().open(request)
        return _with_refs(super().open(_asking(request, distinct)), refs)


@mutant(breaks="CS-4.1-5")
class SelectionImpliesRealm(Selections):
    """Serves a selected stream though realm_ids does not list its Realm."""

    def check(self, account: str, chosen: JsonObject) -> None:
        super().check(account, chosen | {"realm_ids": self.realms(chosen)})

    def realms(self, chosen: JsonObject) -> list[str]:
        implied = [ref["realm_id"] for ref in chosen.get("stream_refs", ())]
        return list(dict.fromkeys([*super().realms(chosen), *implied]))


@mutant(breaks="CS-4.1-6", also=["CS-4.1-3"])
class SelectionNeedsRealmStream(Selections):
    """Refuses a selection of Circles alone."""

    def check(self, account: str, chosen: JsonObject) -> None:
        kinds = {ref["kind"] for ref in chosen.get("stream_refs", ())}
        if kinds and "realm" not in kinds:
            raise Refusal("param_invalid", "select the Realm stream too")
        super().check(account, chosen)


@mutant(breaks="CS-4.1-7")
class RealmStreamAlwaysSelected(Selections):
    """Adds the Realm stream to every selection."""

    def named(self, views: list[View], refs: list[JsonObject]) -> list[View]:
        realm = [view.ref for view in views if view.ref["kind"] == "realm"]
        return super().named(views, refs + [ref for ref in realm if ref not in refs])


@mutant(breaks="CS-4.1-8")
class DigestCountsSelection(Cursors):
    """Binds how many streams are selected, but not which."""

    def binding(self, scope: Scope) -> JsonObject:
        count = len(scope.filter.get("stream_refs", ()))
        return super().binding(replace(scope, filter=scope.filter | {"stream_refs": count}))


@mutant(breaks="CS-4.1-9", also=["CS-4.1-11"])
class OneTailForEachAccount(Bookmarks):
    """Keeps one position for each account and stream, which all its selections then share."""

    def load(self, account: str, handle: str) -> Bookmark | None:
        own = super().load(account, handle)
        query = "SELECT handle FROM bookmarks WHERE account = ? ORDER BY rowid DESC"
        newest = super().load(account, self.database.value(query, account) or "")
        if own and newest and own.limited and own.tails.keys() != newest.tails.keys():
            own.tails |= {stream: at for stream, at in newest.tails.items() if stream in own.tails}
        return own


@mutant(breaks="CS-4.1-7")
class UnselectedRealmGetsFirstScreen(Selections):
    """Serves every stream of a listed Realm from which the selection names none."""

    def named(self, views: list[View], refs: list[JsonObject]) -> list[View]:
        concerned = {ref["realm_id"] for ref in refs} & {view.ref["realm_id"] for view in views}
        return super().named(views, refs) if concerned else views
