"""Faults in Realm buckets and in discovery."""

from dataclasses import replace

from stationcheck.arkret.protocol.ids import content_id
from stationcheck.arkret.registry import Channel
from stationcheck.arkret.station.realms.access import View
from stationcheck.arkret.station.realms.buckets import Buckets, Order
from stationcheck.arkret.station.realms.discovery import Discovery
from stationcheck.arkret.station.realms.selections import Selections
from stationcheck.arkret.station.realms.windows import Window, Windows
from stationcheck.engine.faults import mutant
from stationcheck.jsondata import JsonObject, parse_json


@mutant(breaks="CS-4-1")
class NextPositionIsHead(Windows):
    """Gives the head's own position as next_position, once there are two Commits."""

    def cut(self, view: View, tail: int, limit: int, room: int) -> Window:
        window = super().cut(view, tail, limit, room)
        window.header["next_position"] = max(view.next_position - 1, 1)
        return window


@mutant(breaks="CS-4-2")
class BucketKeepsLimited(Buckets):
    """Still has the `limited` of the time when a bucket was one timeline."""

    def timelines(self, order: Order, views: list[View], room: int) -> JsonObject:
        parts = super().timelines(order, views, room)
        return parts | {"limited": any(window["limited"] for window in parts["streams"])}


@mutant(breaks="CS-4-2")
class OneLimitedForAll(Buckets):
    """Marks every window limited as soon as one is."""

    def timelines(self, order: Order, views: list[View], room: int) -> JsonObject:
        parts = super().timelines(order, views, room)
        limited = any(window["limited"] for window in parts["streams"])
        return parts | {"streams": [window | {"limited": limited} for window in parts["streams"]]}


@mutant(breaks="CS-4-3")
class RowsLackTheirStream(Buckets):
    """Leaves stream_ref out of a bucket's Commits, as the windows name the streams."""

    def timelines(self, order: Order, views: list[View], room: int) -> JsonObject:
        parts = super().timelines(order, views, room)
        for row in parts["committed_events"]:
            del row["commit"]["stream_ref"]
        return parts


@mutant(breaks="CS-4-5")
class SilentTruncation(Selections):
    """Cuts the streams at the cap, and does not say so."""

    def select(self, account: str, realm_id: str, chosen: JsonObject) -> tuple[list[View], bool]:
        return super().select(account, realm_id, chosen)[0], False


@mutant(breaks="CS-4-6")
class RealmSortedOut(Selections):
    """Keeps the first 64 by their bytes, and Circles sort before the Realm."""

    def truncate(self, views: list[View]) -> list[View]:
        return views[: self.cap]


@mutant(breaks="CS-4-7")
class TruncatesByCollation(Selections):
    """Sorts as its database does, without regard to letter case."""

    def truncate(self, views: list[View]) -> list[View]:
        return super().truncate(sorted(views, key=lambda view: view.stream.lower()))


@mutant(breaks="CS-4-7")
class HiddenStreamsCount(Selections):
    """Sets streams_limited by how many streams the Realm has, visible or not."""

    def select(self, account: str, realm_id: str, chosen: JsonObject) -> tuple[list[View], bool]:
        query = "SELECT count(*) FROM streams WHERE realm_id = ?"
        many = self.access.database.value(query, realm_id) > self.cap
        return super().select(account, realm_id, chosen)[0], many and "stream_refs" not in chosen


@mutant(breaks="CS-4.1-1")
class DiscoveryStopsAtCap(Discovery):
    """Lists no more streams than a bucket holds."""

    def known(self, account: str, realm_id: str) -> list[View]:
        return super().known(account, realm_id)[-Selections.cap :]


@mutant(breaks="CS-4.1-11")
class OverflowIsForgotten(Windows):
    """Sends the oldest rows of a burst that outgrows the window, and moves on to the head."""

    def wanted(self, view: View, tail: int, limit: int) -> range:
        if tail == view.floor:
            return super().wanted(view, tail, limit)
        return range(tail, view.next_position)[:limit][::-1]


@mutant(breaks="CS-4.1-13")
class DiscoveryIsCached(Discovery):
    """Remembers which streams a caller had at its first enumeration."""

    def known(self, account: str, realm_id: str) -> list[View]:
        views = super().known(account, realm_id)
        first = vars(self).setdefault(f"{account} {realm_id}", {view.stream for view in views})
        return [view for view in views if view.stream in first]


@mutant(breaks="CS-4.1-14")
class LazyLoadingDropsRows(Buckets):
    """Takes lazy_load_members for leave to drop membership Commits from the window."""

    def timelines(self, order: Order, views: list[View], room: int) -> JsonObject:
        parts = super().timelines(order, views, room)
        if order.chosen.get("lazy_load_members"):
            rows = parts["committed_events"]
            rows[:] = [r for r in rows if r.get("event", {}).get("kind") != "ak.member.state"]
        return parts


@mutant(breaks="CS-4.1-15")
class WindowBeforeFirstCommit(Buckets):
    """Shows its creator a Circle that has no Commit yet, with an empty head."""

    def timelines(self, order: Order, views: list[View], room: int) -> JsonObject:
        parts = super().timelines(order, views, room)
        query = "SELECT stream FROM streams WHERE realm_id = ? AND creator = ? AND head IS NULL"
        empty = {"next_position": 0, "limited": False, "window_limit": 20, "complete": True}
        for (stream,) in self.current.database.execute(query, (order.realm_id, order.account)):
            ref = parse_json(stream.encode())
            parts["streams"].insert(0, empty | {"stream_ref": ref, "head_commit_ref": None})
        return parts


@mutant(breaks="CS-3-1")
class AccountDataInTimeline(Buckets):
    """Dresses the reader's account data as rows of the Realm, for clients with one reducer."""

    def timelines(self, order: Order, views: list[View], room: int) -> JsonObject:
        parts = super().timelines(order, views, room)
        query = "SELECT position, item FROM changes WHERE account = ? AND channel = ?"
        for position, item in self.current.database.execute(query, (order.account, Channel.EVENTS)):
            commit = {
                "commit_id": content_id("realm_commit", position.to_bytes(32)),
                "stream_ref": views[0].ref,
                "stream_position": position,
            }
            parts["committed_events"].append({"commit": commit, "event": parse_json(item.encode())})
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
