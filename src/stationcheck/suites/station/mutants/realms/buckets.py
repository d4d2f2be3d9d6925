"""Faults that `scenarios/realms/buckets.py` must catch."""

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.buckets import Buckets, Order
from stationcheck.suites.station.reference.realms.windows import Window, Windows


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
