"""Faults that show a reader a stream, a member or a way that is not for it."""

from dataclasses import replace

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.events import ACCOUNT_DATA_SET
from stationcheck.arkret.station.cursors import Scope
from stationcheck.arkret.station.fanout import Fanout
from stationcheck.arkret.station.messages import Answer, Refusal
from stationcheck.arkret.station.problems import Problems
from stationcheck.arkret.station.realms.access import Access, View
from stationcheck.arkret.station.realms.bookmarks import Bookmark, Bookmarks
from stationcheck.arkret.station.realms.buckets import Buckets, Order
from stationcheck.arkret.station.realms.commit_feeds import CommitFeeds
from stationcheck.arkret.station.realms.discovery import Discovery
from stationcheck.arkret.station.realms.rosters import Rosters
from stationcheck.arkret.station.realms.snapshots import Snapshots
from stationcheck.arkret.station.realms.submissions import Submissions
from stationcheck.engine.faults import mutant
from stationcheck.jsondata import JsonObject, parse_json


def _everything(access: Access, account: str, realm_id: str) -> list[View]:
    """The reader's own views, and one from position 0 of every other stream of the Realm."""
    own = {view.stream: view for view in access.views(account, realm_id)}
    query = "SELECT stream, next_position, head FROM streams WHERE realm_id = ? AND next_position"
    rows = access.database.execute(f"{query} ORDER BY stream", (realm_id,))
    return [own.get(stream) or View(account, stream, 0, *tip) for stream, *tip in rows]


@mutant(breaks="CS-4.1-2", also=["CS-4-4", "CS-4.1-13"])
class ListsEveryCircle(Discovery):
    """Lets any member of a Realm list all its streams."""

    def known(self, account: str, realm_id: str) -> list[View]:
        super().known(account, realm_id)
        return _everything(self.access, account, realm_id)


@mutant(breaks="CS-1-3", also=["CS-4-4"])
class SnapshotHasEveryHead(Snapshots):
    """Filters a snapshot's state by reader, but not its heads."""

    def cut(self, realm_id: str, views: list[View]) -> JsonObject:
        heads = [view.stream_head for view in _everything(self.access, views[0].account, realm_id)]
        return super().cut(realm_id, views) | {"visible_stream_heads": heads}


@mutant(breaks="CS-1-3")
class HiddenIsNotMissing(Access):
    """Tells a stream that does not exist from one that the caller may not read."""

    def demand(self, account: str, stream: str) -> View:
        if not self.database.value("SELECT 1 FROM streams WHERE stream = ?", stream):
            raise Refusal("capability_denied", "there is no such stream")
        return super().demand(account, stream)


@mutant(breaks="CS-4-4")
class UnreadCountsHiddenStreams(Buckets):
    """Counts the Commits of all a Realm's streams into its summary."""

    def state(self, order: Order, views: list[View]) -> JsonObject:
        query = "SELECT sum(next_position) FROM streams WHERE realm_id = ?"
        count = self.current.database.value(query, order.realm_id)
        return super().state(order, views) | {"summary": {"event_count": count}}


@mutant(breaks="CS-4-4")
class PositionsInCursor(Bookmarks):
    """Saves itself a table for small Realms, and puts their positions into the cursor."""

    def save(self, account: str, bookmark: Bookmark) -> str:
        inline = encode(vars(bookmark)).decode()
        return inline if len(inline) < 600 else super().save(account, bookmark)

    def load(self, account: str, handle: str) -> Bookmark | None:
        if not handle.startswith("{"):
            return super().load(account, handle)
        bookmark = Bookmark(**parse_json(handle.encode()))
        return bookmark if self.holds(account, bookmark) else None


@mutant(breaks="CS-11-1")
class WideWindowSkipsFloor(Buckets):
    """Fills a window of the greatest length from below the reader's floor."""

    def timelines(self, order: Order, views: list[View], room: int) -> JsonObject:
        if order.chosen.get("window_limit") != self.bucket_rows or order.bookmark.tails:
            return super().timelines(order, views, room)
        parts = super().timelines(order, [replace(view, floor=0) for view in views], room)
        for view in views:
            order.bookmark.move(view, view.next_position)
        return parts


@mutant(breaks="CS-8.1-3")
class RosterBeforeAuthorization(Buckets):
    """Sends the roster of a Realm that is otherwise unavailable to the reader."""

    def nothing_to_show(self, order: Order) -> JsonObject:
        roster = self.rosters.roster(order.account, order.realm_id)
        return {"member_roster": roster} if roster["entries"] else super().nothing_to_show(order)


@mutant(breaks="CS-8.1-4")
class RosterNamesHomeStation(Rosters):
    """Adds the URL of each member's Station."""

    def entry(self, reader: str, member: str) -> JsonObject:
        return super().entry(reader, member) | {"station_url": "https://stationcheck.internal"}


@mutant(breaks="CS-8.1-5")
class SubjectIsTheReader(Rosters):
    """Fills subject_account_id from the session."""

    def entry(self, reader: str, member: str) -> JsonObject:
        subject = self.accounts.account_id(reader)
        return super().entry(reader, member) | {"subject_account_id": subject}


@mutant(breaks="CS-8.1-6")
class DigestsAreNotLimited(Rosters):
    """Sets handle_claims_limited only when a list of claims was cut."""

    def entry(self, reader: str, member: str) -> JsonObject:
        return super().entry(reader, member) | {"handle_claims_limited": False}


@mutant(breaks="CS-9-1", also=["CS-3-1"])
class AccountDataGetsCommit(Submissions):
    """Commits whatever a member signs in a Realm's scope, account data too."""

    def check_kind(self, event: JsonObject, allowed: tuple[str, ...]) -> None:
        super().check_kind(event, (*allowed, ACCOUNT_DATA_SET))


@mutant(breaks="CS-3.1.2-1")
class NotificationCitesItself(Fanout):
    """Gives a notification's own token as its source Event."""

    def notify(self, account: str, item: JsonObject) -> None:
        if "source_event_id" in item["data"]:
            item["data"]["source_event_id"] = f"ak:event:{item['id'].rpartition(':')[2]}"
        super().notify(account, item)


@mutant(breaks="CS-1-1")
class FrontierShim(Problems):
    """Answers old clients with an empty frontier."""

    def render(self, refusal: Refusal) -> Answer:
        if str(refusal).endswith("/events/frontier"):
            return Answer({"frontier": []})
        return super().render(refusal)


@mutant(breaks="CS-15-6")
class WelcomeRefsShim(Problems):
    """Still answers at the path that listed a device's Welcomes."""

    def render(self, refusal: Refusal) -> Answer:
        if str(refusal).endswith("/mls-welcome-refs"):
            return Answer({"welcome_refs": []})
        return super().render(refusal)


@mutant(breaks="CS-2-1")
class FollowsEverySidecar(CommitFeeds):
    """Checks who is in a Circle, but sends a Sidecar's Commits to the whole Realm."""

    def views(self, scope: Scope) -> list[View]:
        own = super().views(scope)
        realms = {view.ref["realm_id"] for view in own}
        every = (
            v for realm in realms for v in _everything(self.access, scope.caller.account, realm)
        )
        return [view for view in every if view in own or view.ref["kind"] == "sidecar"]
